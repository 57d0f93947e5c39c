//! What operators do to jobs and to the queue.

pub mod cancel;
pub mod configure;
pub mod merge;
pub mod pause;
pub mod replay;
pub mod reprioritize;
pub mod reset_clock;
