//! What a live process can be seen to do, and the byte that it locks to show each.

use crate::model::{JobId, Lane, Time, Token};

/// Something that a live process does, and that others can see.
#[derive(Clone, Copy)]
pub enum Activity {
    /// A dispatcher claims jobs from this lane.
    Claiming(Lane),
    /// A dispatcher claims jobs from every lane.
    ClaimingAll,
    /// Only one dispatcher at a time runs previews.
    Previewing,
    /// Only one dispatcher at a time empties the inbox.
    Collecting,
    /// While a backup is made, no payload file is deleted.
    BackingUp,
    /// Somebody sleeps on a job's channel.
    Watching,
    /// A dispatcher starts jobs while fewer than so many run.
    Filling(u32),
    /// The process with this token has the queue open.
    Living(Token),
    /// The process with this token is a dispatcher.
    Dispatching(Token),
    /// This dispatcher claims no more: it is stopping, or suspended.
    Resting(Token),
    /// The caller that waits for this job has a dispatcher of its own for it.
    Serving(JobId),
    /// This job's preview is running.
    PreviewOf(JobId),
    /// A further caller waits for this job, under its key.
    Joining(JobId),
    /// Somebody has yet to read this job's result, so it is not pruned.
    Awaiting(JobId),
    /// Something inside this running job waits for a job that needs a slot.
    Stalling(JobId),
    /// A stalling job waits for this job.
    Needed(JobId),
    /// Somebody has yet to print the output of jobs that finished at this time, so they are not pruned.
    Unprinted(Time),
    /// Somebody has yet to open this attempt's log, so it is not cut.
    Unread(JobId, u32),
    /// The processes of this attempt inherit this mark, and hold it while they live.
    Attempt(JobId, u32),
}

/// How many tokens there are. Each kind of activity has a range of this many bytes.
pub(crate) const TOKENS: i64 = 1 << 48;

impl Activity {
    pub(super) fn mark(self) -> i64 {
        match self {
            Self::Claiming(lane) => lane as i64,
            Self::ClaimingAll => 8,
            Self::Previewing => 9,
            Self::Collecting => 10,
            Self::BackingUp => 11,
            Self::Watching => 12,
            Self::Filling(limit) => (1 << 32) + i64::from(limit),
            Self::Living(token) => TOKENS + token.0,
            Self::Dispatching(token) => 2 * TOKENS + token.0,
            Self::Serving(job) => 3 * TOKENS + job.0,
            Self::PreviewOf(job) => 4 * TOKENS + job.0,
            Self::Joining(job) => 5 * TOKENS + job.0,
            Self::Awaiting(job) => 6 * TOKENS + job.0,
            Self::Stalling(job) => 7 * TOKENS + job.0,
            Self::Needed(job) => 8 * TOKENS + job.0,
            Self::Unprinted(time) => 9 * TOKENS + (time.0 / 1000).clamp(0, TOKENS - 1),
            Self::Resting(token) => 10 * TOKENS + token.0,
            Self::Unread(job, attempt) => 11 * TOKENS + (job.0 << 16) + i64::from(attempt.min(u16::MAX.into())),
            // This one is in the signals file, so its numbers do not clash with those above.
            Self::Attempt(job, attempt) => 8 * TOKENS + (job.0 << 16) + i64::from(attempt as u16),
        }
    }

    /// Whether it is held in the signals file, through a descriptor of its own: see `Presence::apart`.
    pub(super) fn is_apart(self) -> bool {
        matches!(self, Self::Joining(_) | Self::Attempt(..))
    }
}
