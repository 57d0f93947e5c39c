//! The loop in which a process waits for something to happen to a job.

use std::time::{Duration, Instant};

use super::orphans::{OrphanWatch, POLL};
use crate::model::{JobId, Result, Span};
use crate::presence::Channel;
use crate::queue::Queue;

pub struct Waiter<'a> {
    queue: &'a Queue,
    deadline: Option<Instant>,
    orphan_watch: OrphanWatch,
}

/// What one look at the queue has found.
pub enum Look<T> {
    Done(T),
    NotYet,
    /// The wait is not over, and a timer is due after this long.
    NotBefore(Duration),
}

impl<'a> Waiter<'a> {
    /// `max_wait` counts from now, over all calls of [`Self::wait_for`].
    pub fn new(queue: &'a Queue, max_wait: Option<Span>) -> Self {
        let deadline = max_wait.map(|span| Instant::now() + span.duration());
        Self { queue, deadline, orphan_watch: OrphanWatch::new() }
    }

    /// Calls `look` whenever the job's bell rings, and several times a second, until it is done. Returns `None` if
    /// the time runs out first.
    pub fn wait_for<T>(&mut self, job: JobId, mut look: impl FnMut(&mut Self) -> Result<Look<T>>) -> Result<Option<T>> {
        let presence = self.queue.presence();
        let channel = Channel::job(job);
        loop {
            // Listening comes before looking, so that a ring in between cuts the sleep short.
            let heard = presence.listen(channel);
            let longest = match look(self)? {
                Look::Done(value) => return Ok(Some(value)),
                Look::NotYet => POLL,
                Look::NotBefore(timer) => POLL.min(timer),
            };
            if self.is_out_of_time() {
                return Ok(None);
            }
            presence.sleep(channel, heard, longest.min(self.time_left()));
        }
    }

    /// An orphan may be what the job waits for, and there may be no dispatcher to notice its end.
    pub fn tend_orphans(&mut self) -> Result<()> {
        self.orphan_watch.tend(self.queue)
    }

    pub fn is_out_of_time(&self) -> bool {
        self.time_left().is_zero()
    }

    fn time_left(&self) -> Duration {
        match self.deadline {
            Some(deadline) => deadline.saturating_duration_since(Instant::now()),
            None => Duration::MAX,
        }
    }
}
