//! Keeping the queue sound and small.

pub mod backup;
pub mod copies;
pub mod doctor;
pub mod orphans;
pub mod prune;
pub mod recovery;
pub mod retention;
pub mod successes;
