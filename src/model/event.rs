use serde::{Deserialize, Serialize};

use super::{Attempt, Job, JobId, Outcome, Skip, Span, Time};

/// Something that happened while the queue was being worked.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "event", rename_all = "lowercase")]
#[non_exhaustive]
pub enum Event {
    /// Something is wrong, though no job has failed for it.
    Warning {
        /// What, and what padq does about it.
        message: String,
    },
    /// A clock has left rules unfired.
    Skipped(Skip),
    /// A job has moved on.
    #[serde(untagged)]
    Job(JobEvent),
}

/// How a job has moved on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Change {
    /// An attempt was claimed.
    Started,
    /// It is done.
    Succeeded,
    /// An attempt failed, and a retry follows.
    Retrying,
    /// An attempt met an outage. It is tried again later, and no retry is used up.
    Deferred,
    /// It has failed for good.
    Failed,
    /// It was killed on request, or lost its caller or a dependency.
    Cancelled,
    /// It did not start in time.
    Expired,
}

/// One step in a job's life.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct JobEvent {
    /// What happened.
    #[serde(rename = "event")]
    pub change: Change,
    /// To which job.
    pub id: JobId,
    /// When.
    pub at: Time,
    /// The job's label, else its command, or its subject and source.
    pub title: String,
    /// The number of its latest attempt.
    pub attempt: u32,
    /// How that attempt ended, if this event is its end.
    pub outcome: Option<Outcome>,
    /// That attempt's exit code.
    pub exit_code: Option<u8>,
    /// What went wrong, in words.
    pub error: Option<String>,
    /// How long that attempt ran.
    #[serde(skip)]
    pub took: Option<Span>,
    /// When it will be tried again.
    pub retry_at: Option<Time>,
    /// How many jobs were cancelled because they depend on it.
    pub dependents_cancelled: u64,
}

impl JobEvent {
    pub(crate) fn new(change: Change, job: &Job, at: Time, attempt: Option<&Attempt>) -> Self {
        Self {
            change,
            id: job.id,
            at,
            title: job.title(),
            attempt: job.attempts,
            outcome: attempt.map(|attempt| attempt.outcome),
            exit_code: attempt.and_then(|attempt| attempt.exit_code),
            error: attempt.map_or(&job.note, |attempt| &attempt.error).clone(),
            took: attempt.map(|attempt| attempt.finished_at - attempt.started_at),
            retry_at: job.not_before,
            dependents_cancelled: 0,
        }
    }

    /// Whether a newer job has taken its job's key over.
    pub(crate) fn is_replacement(&self) -> bool {
        self.error.as_ref().is_some_and(|error| error.starts_with(super::job::REPLACED))
    }

    pub(crate) fn is_failure(&self) -> bool {
        matches!(self.change, Change::Failed | Change::Expired) || self.outcome == Some(Outcome::Lost)
    }
}

impl Event {
    /// Whether a quiet drain reports it.
    pub(crate) fn is_trouble(&self) -> bool {
        match self {
            Self::Warning { .. } => true,
            Self::Skipped(skip) => !skip.is_coalesced(),
            Self::Job(_) => self.is_failure(),
        }
    }

    /// Whether it makes a drain exit with 1: a job failed for good, was lost or expired.
    pub fn is_failure(&self) -> bool {
        matches!(self, Self::Job(job) if job.is_failure())
    }
}
