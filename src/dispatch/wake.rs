//! Everything that makes a dispatcher hold a round, other than the passing of time.

use crate::model::Error;
use crate::queue::{Claim, PreviewResult, Report};

pub enum Wake {
    /// The task in this slot is over, so the slot is free.
    TaskOver {
        slot: usize,
        result: TaskResult,
    },
    Warning(String),
    /// Something has gone wrong that would go wrong for every further job.
    FatalError(Error),
    /// Another process has changed the queue.
    QueueChanged,
    /// Claim nothing until [`Wake::Resume`].
    Suspend,
    Resume,
    /// Claim no more, and let running jobs finish.
    Finish,
    /// Claim no more, and stop running jobs.
    Stop,
}

pub enum TaskResult {
    Ended(Report),
    Previewed(PreviewResult),
    /// The machine kept the task from starting. An attempt has a claim to give back, and a preview has none.
    NotStarted {
        claim: Option<Box<Claim>>,
        reason: String,
    },
}
