//! Keeping the queue sound and small.

pub mod backup;
pub mod copies;
pub mod doctor;
mod folders;
pub mod orphans;
pub mod prune;
pub mod recovery;
pub mod retention;
pub mod successes;

/// Upkeep looks at no more jobs than this in one transaction, so that other writers never wait long.
const JOBS_PER_TRANSACTION: usize = 1000;
