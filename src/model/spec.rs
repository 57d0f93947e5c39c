use std::ffi::OsString;
use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Environment, JobId, Lane, Policy, Time};

/// What a job does.
#[derive(Clone, Debug)]
pub enum Work {
    /// A program and its exact arguments. No shell sees them.
    Command(Vec<OsString>),
    /// A subject, run by the handler that is configured for it.
    Message(String),
}

/// What a job gets on stdin.
pub enum Payload {
    /// These bytes.
    Bytes(Vec<u8>),
    /// What this file holds when the job is enqueued.
    File(PathBuf),
    /// All that this reader gives.
    Stream(Box<dyn Read + Send>),
}

/// A job that must succeed first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Parent {
    /// One that is in the queue already.
    Job(JobId),
    /// An earlier entry of the same batch, counted from 0.
    Entry(usize),
}

/// A job to enqueue. Start from [`JobSpec::command`] or [`JobSpec::message`] and set what differs.
#[non_exhaustive]
pub struct JobSpec {
    /// What it does.
    pub work: Work,
    /// Its stdin. Without one, stdin is empty.
    pub payload: Option<Payload>,
    /// Higher starts first. The default is 0.
    pub priority: Option<i32>,
    /// Jobs of one source never overlap, and those of one priority run in id order.
    pub source: Option<String>,
    /// Padlocks of which it takes one unit each.
    pub locks: Vec<String>,
    /// Padlocks that it shares with other sharers.
    pub shared_locks: Vec<String>,
    /// Whether it runs with no other job beside it.
    pub exclusive: bool,
    /// Overrides the lane that priority and payload size would give.
    pub lane: Option<Lane>,
    /// Text to find it by.
    pub label: Option<String>,
    /// Jobs that must succeed first. If one does not, this job is cancelled.
    pub after: Vec<Parent>,
    /// It does not start before this.
    pub not_before: Option<Time>,
    /// It is cancelled if it has not started by this.
    pub expires_at: Option<Time>,
    /// Timeout and retries.
    pub policy: Policy,
    /// While the same work with this key has not started, enqueueing it again adds nothing.
    pub key: Option<String>,
    /// Whether this job takes the key over. An old job that is pending or has failed is then cancelled, and its
    /// dependents follow this one. Otherwise different work under the key is refused.
    pub replace: bool,
    /// What a command inherits. `None` is the environment of the enqueueing process.
    pub environment: Option<Arc<Environment>>,
    /// A directory and variables that are laid over the inherited ones.
    pub overrides: Environment,
}

impl JobSpec {
    /// A job that runs a program with exactly these arguments.
    pub fn command(argv: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        Self::new(Work::Command(argv.into_iter().map(Into::into).collect()))
    }

    /// A job that is run by the handler of `subject`.
    pub fn message(subject: impl Into<String>) -> Self {
        Self::new(Work::Message(subject.into()))
    }

    pub(crate) fn new(work: Work) -> Self {
        Self {
            work,
            payload: None,
            priority: None,
            source: None,
            locks: Vec::new(),
            shared_locks: Vec::new(),
            exclusive: false,
            lane: None,
            label: None,
            after: Vec::new(),
            not_before: None,
            expires_at: None,
            policy: Policy::default(),
            key: None,
            replace: false,
            environment: None,
            overrides: Environment::default(),
        }
    }
}
