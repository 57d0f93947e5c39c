use serde::Serialize;

use super::{JobId, State};

/// A job to which a request did not apply. The other jobs of the request went ahead.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Refusal {
    /// The job's id.
    pub id: JobId,
    /// Why the request did not apply, for programs. It is not part of the JSON.
    #[serde(skip)]
    pub cause: RefusalCause,
    /// The same in words, with what would work.
    pub reason: String,
}

/// Why a request did not apply to a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RefusalCause {
    /// The queue has no job with this id.
    UnknownJob,
    /// The request does not apply to a job in this state.
    WrongState(State),
    /// The job belonged to `padq run`, so only its caller can run it again.
    RunByCaller,
    /// The job depends on this one, which has failed or was cancelled.
    DependsOn(JobId),
    /// This later job of its source has succeeded or is running.
    OvertakenBy(JobId),
    /// The job's logs cannot be deleted.
    UndeletableLogs,
}

impl Refusal {
    pub(crate) fn unknown_job(id: JobId) -> Self {
        Self { id, cause: RefusalCause::UnknownJob, reason: id.unknown().to_string() }
    }
}
