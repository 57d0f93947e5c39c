//! Checking work, and admitting it to the queue.

pub mod admit;
pub mod batch;
pub mod cycles;
pub mod draft;
pub mod import;
pub mod keys;
pub mod publish;
