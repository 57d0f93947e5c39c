//! What a drain is told, and what it tells.

use std::num::NonZeroU32;
use std::sync::Arc;

use super::crew::Desk;
use super::slots::Wake;
use crate::model::{JobId, Lane, Span};
use crate::queue::Queue;

/// How to drain. The default runs every due job, as many at once as `parallel` allows, and then returns.
#[derive(Clone, Debug, Default)]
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
    /// Start other jobs only while one of these, which are in id order, is pending.
    pub(crate) wanted: Option<Vec<JobId>>,
}

impl DrainOptions {
    /// The lanes in which others can count on it. One that works for a waiting caller has none.
    pub(super) fn shown_lanes(&self) -> &[Lane] {
        if self.wanted.is_some() { &[] } else { &self.lanes }
    }
}

/// How a drain went.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct DrainReport {
    /// Jobs that succeeded.
    pub succeeded: u64,
    /// Jobs that failed for good or expired, and attempts that were lost.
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
pub struct DrainControl(pub(super) Arc<Desk>);

impl DrainControl {
    /// Claim no more, and let running jobs finish.
    pub fn finish(&self) {
        self.0.post(Wake::Finish);
    }

    /// Claim no more, and stop running jobs.
    pub fn stop(&self) {
        self.0.post(Wake::Stop);
    }
}
