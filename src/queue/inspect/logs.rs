//! Reading jobs' output, and keeping what a caller has yet to read from being cut or pruned.

use std::io::{self, Write};
use std::path::PathBuf;

use crate::model::{JobId, Result, Stream, Time};
use crate::presence::Activity;
use crate::queue::Queue;
use crate::store::LogReader;

/// Follows one job's output from attempt to attempt, and misses none of it.
pub struct LogFollower<'a> {
    queue: &'a Queue,
    job: JobId,
    attempt: u32,
    only: Option<Stream>,
    reader: LogReader,
}

impl Queue {
    /// An attempt's output: one stream, or with `None` both as they arrived. It is empty for a `run`.
    pub fn read_log(&self, id: JobId, attempt: u32, only: Option<Stream>) -> LogReader {
        self.files().log(id, attempt).reader(only)
    }

    /// The file that has an attempt's stdout and stderr, up to half of `max_log_size`. There is none until the attempt
    /// prints something. [`Queue::read_log`] reads all that is kept.
    pub fn log_path(&self, id: JobId, attempt: u32) -> PathBuf {
        self.files().log(id, attempt).head().into()
    }

    /// Keeps the output of these jobs, and of those between them, from being cut until this handle has followed it.
    /// Whatever it kept of other jobs is let go.
    pub(crate) fn keep_output(&self, first: JobId, last: JobId) -> Result<()> {
        self.presence
            .share_only(Activity::Unread(first, 0), Activity::Unread(last, u32::MAX), |job| Activity::Unread(job, 0))
    }

    /// Jobs are followed in id order.
    pub(crate) fn follow_log(&self, job: JobId, attempt: u32, only: Option<Stream>) -> LogFollower<'_> {
        let reader = self.read_log(job, attempt, only).keeping_unread();
        LogFollower { queue: self, job, attempt, only, reader }
    }

    /// Keeps every job that finishes from this time on from being pruned, and lets earlier ones go.
    pub(crate) fn keep_finished_since(&self, since: Time) -> Result<()> {
        self.presence.share_all(Activity::Unprinted(since), Activity::Unprinted(Time::NEVER))?;
        self.presence.give_up_between(Activity::Unprinted(Time(0)), Activity::Unprinted(since));
        Ok(())
    }

    /// Brings a log that was kept whole for this process within `max_log_size`, unless another still wants it.
    pub(crate) fn cut_log(&self, job: JobId, attempt: u32) {
        if !self.presence.others_do(Activity::Unread(job, attempt))
            && let Ok(limit) = self.read(|tx| Ok(tx.settings.max_log_size))
        {
            self.files().log(job, attempt).cut(limit);
        }
    }
}

impl LogFollower<'_> {
    /// Copies what has been written since the last call, up to the end of attempt `last`.
    pub fn copy_new(&mut self, out: &mut impl Write, last: u32) -> io::Result<()> {
        // Asked first: once a later attempt has begun, the log of this one is complete.
        let started = self.queue.attempts_started(self.job).map_err(io::Error::other)?.min(last);
        loop {
            self.reader.copy_available(out)?;
            if self.reader.has_begun() {
                // From here on the reader's own lock keeps what it has yet to read.
                self.give_up_through(self.attempt);
            }
            if self.attempt >= started {
                return out.flush();
            }
            self.next_attempt();
        }
    }

    fn next_attempt(&mut self) {
        let done = self.attempt;
        self.attempt += 1;
        self.reader = self.queue.read_log(self.job, self.attempt, self.only).keeping_unread();
        self.give_up_through(done);
        // A `drain --output` may have yet to print it, and cuts it then.
        if !self.queue.presence.others_do(Activity::Unprinted(self.queue.now())) {
            self.queue.cut_log(self.job, done);
        }
    }

    fn give_up_through(&self, attempt: u32) {
        self.queue.presence.give_up_between(Activity::Unread(JobId(0), 0), Activity::Unread(self.job, attempt + 1));
    }
}

impl Drop for LogFollower<'_> {
    fn drop(&mut self) {
        self.next_attempt();
        self.queue.presence.give_up_between(Activity::Unread(JobId(0), 0), Activity::Unread(JobId(self.job.0 + 1), 0));
    }
}
