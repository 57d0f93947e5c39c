//! Keeping the queue sound and small.

mod backup;
mod copies;
mod doctor;
mod folders;
pub mod orphans;
pub mod prune;
mod recovery;
pub mod retention;
mod successes;

/// Upkeep looks at no more jobs than this in one transaction, so that other writers never wait long.
const JOBS_PER_TRANSACTION: usize = 1000;
