//! What operators do to jobs and to the queue.

pub mod cancel;
pub mod configure;
mod merge;
pub mod pause;
pub mod replay;
pub mod reprioritize;
mod reset_clock;
