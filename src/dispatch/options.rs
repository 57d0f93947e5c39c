//! A drain's options, its report, and the handle that ends it.

use std::num::NonZeroU32;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::mailbox::Mailbox;
use super::wake::Wake;
use crate::model::{JobId, Lane, Result, Span, Token};
use crate::queue::Queue;

/// How to drain. The default runs every due job, as many at once as `parallel` allows, and then returns.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DrainOptions {
    /// Start a job only while fewer than this run under all dispatchers together.
    pub limit: Option<NonZeroU32>,
    /// Claim from these lanes only. Empty is all.
    pub lanes: Vec<Lane>,
    /// Keep waiting for work.
    pub follow: bool,
    /// Stop claiming after this long.
    pub max_time: Option<Span>,
    /// Stop claiming after this many attempts have started.
    pub max_jobs: Option<usize>,
    /// Stop claiming at the first failure.
    pub fail_fast: bool,
    /// Do nothing if another dispatcher claims from all lanes.
    pub unless_running: bool,
    /// Start only these jobs, which are in id order, and the commands that are in their way.
    pub(crate) wanted: Option<Vec<JobId>>,
    pub(crate) starter: Option<Starter>,
}

/// What a dispatcher process needs to know of the process that has started it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Starter {
    /// The running jobs that the starter is a part of, if a job has called padq.
    pub enclosing_jobs: Vec<JobId>,
    /// The token of the starter, if it is pid 1.
    pub init: Option<Token>,
    /// The token of the starter, if it prints every log.
    pub printer: Option<Token>,
    /// The token of the starter, if it shows every failure and exits by them, as `padq drain` does.
    pub reporter: Option<Token>,
}

impl Starter {
    /// For a dispatcher that runs in the process that has asked for it.
    pub(super) fn this_process(queue: &Queue) -> Result<Self> {
        let reporter = Some(queue.presence().token());
        Ok(Self { enclosing_jobs: queue.enclosing_job_ids()?, init: None, printer: None, reporter })
    }
}

impl DrainOptions {
    /// The lanes in which others can count on this dispatcher. One that works for a waiting caller has none.
    pub(super) fn shown_lanes(&self) -> &[Lane] {
        if self.wanted.is_some() { &[] } else { &self.lanes }
    }
}

/// How a drain went.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DrainReport {
    /// Jobs that succeeded.
    pub succeeded: u64,
    /// Jobs that failed for good or expired, and attempts that were lost. This includes earlier failures that nobody
    /// had reported.
    pub failed: u64,
    /// Why due work is left, if a pause, a window, a hold or an outage is in its way.
    pub blocked: Option<String>,
    /// Whether it did nothing, because of [`DrainOptions::unless_running`].
    pub stood_down: bool,
}

impl DrainReport {
    /// The exit code of `padq drain`.
    pub fn exit_code(&self) -> u8 {
        match self {
            Self { failed: 1.., .. } => 1,
            Self { blocked: Some(_), .. } => 75,
            _ => 0,
        }
    }
}

/// Where a drain stands.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Progress<'a> {
    /// The queue that it drains.
    pub queue: &'a Queue,
    /// The totals so far.
    pub report: &'a DrainReport,
    /// Unfinished jobs in its lanes that are not put off to later, running ones included.
    pub left: u64,
}

/// Ends a drain from another thread.
#[derive(Clone)]
pub struct DrainControl(pub(super) Arc<Mailbox>);

impl DrainControl {
    /// Claim no more, and let running jobs finish.
    pub fn finish(&self) {
        self.0.post(Wake::Finish);
    }

    /// Claim nothing until [`Self::resume`] is called.
    pub(super) fn suspend(&self) {
        self.0.post(Wake::Suspend);
    }

    pub(super) fn resume(&self) {
        self.0.post(Wake::Resume);
    }

    /// Claim no more, and stop running jobs.
    pub fn stop(&self) {
        self.0.post(Wake::Stop);
    }
}
