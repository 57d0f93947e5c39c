//! Checking work, and admitting it to the queue.
//!
//! A `batch` turns each job that is pushed into a `draft`, without any lock. Its commit then takes the write lock
//! and stores every draft (`admit`), which is where `keys` and `cycles` are checked.

mod admit;
pub mod batch;
mod cycles;
pub mod draft;
pub mod import;
mod inherited;
mod keys;
pub mod publish;
