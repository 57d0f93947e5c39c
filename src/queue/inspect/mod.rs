//! What users see of the queue.

pub mod clocks;
pub mod logs;
mod lookup;
pub mod padlocks;
pub mod stats;
pub mod summary;
pub mod tracker;
