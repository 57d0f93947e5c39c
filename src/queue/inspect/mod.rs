//! What users see of the queue.

pub mod clocks;
pub mod logs;
pub mod stats;
pub mod summary;
pub mod tracker;
