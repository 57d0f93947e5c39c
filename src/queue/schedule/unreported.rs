//! Every failure is reported by a drain, or by a waiter for that job.
//!
//! Any padq process may come across a failure, so the steps are these:
//!
//! 1. The transaction that records a failure also stores it as *unreported*. If a drain records it, that drain is
//!    named as its *reporter*.
//! 2. Each drain takes over the unreported failures that have no live reporter and no waiter.
//! 3. A drain shows the failures of which it is the reporter, and then has them forgotten: see [`Receipts`]. A waiter
//!    does the same for its own jobs.
//!
//! So a process that dies in between leaves a failure to be shown twice, and never leaves it unshown.

use std::time::{Duration, Instant};

use crate::model::{Event, JobEvent, JobId, Result, Time, Token};
use crate::presence::Activity;
use crate::queue::Queue;
use crate::queue::transaction::Transaction;

const TAKEN_PER_TRANSACTION: usize = 1000;

/// Tells the queue which failures a drain has shown. That takes a commit, so it is done once a second at most.
#[derive(Default)]
pub struct Receipts {
    shown_until: Option<Time>,
    last_sent: Option<Instant>,
}

impl Receipts {
    /// Everything up to this time has been shown, these events last.
    pub fn note(&mut self, events: &[Event], until: Time) {
        if events.iter().any(Event::is_failure) {
            self.shown_until = Some(until);
        }
    }

    pub fn send_if_due(&mut self, queue: &Queue) {
        if self.last_sent.is_none_or(|sent| sent.elapsed() >= Duration::from_secs(1)) {
            self.send(queue);
        }
    }

    /// If this fails, the next drain reports those failures again.
    pub fn send(&mut self, queue: &Queue) {
        if let Some(until) = self.shown_until.take() {
            let _ = queue.write(|tx| tx.store.forget_unreported_of(queue.presence.token(), until));
            self.last_sent = Some(Instant::now());
        }
    }
}

impl Queue {
    /// Names the drain that shows the failures which are recorded through this handle.
    pub(crate) fn set_reporter(&self, reporter: Option<Token>) {
        self.reporter.set(reporter);
    }

    /// Takes over some failures that nobody has reported and nobody is about to. Says whether there may be more.
    pub(crate) fn take_unreported(&self) -> Result<(Vec<JobEvent>, bool)> {
        let Some(reporter) = self.reporter.get().filter(|reporter| self.presence.is_alive(*reporter)) else {
            return Ok((Vec::new(), false));
        };
        let is_left_to_us = |job, its_reporter: Option<Token>| {
            let has_reporter = its_reporter.is_some_and(|other| self.presence.is_alive(other));
            !has_reporter && !self.presence.others_do(Activity::Awaiting(job))
        };
        let events = self
            .write_if_needed(|tx| tx.store.take_unreported(reporter, tx.now, TAKEN_PER_TRANSACTION, is_left_to_us))?;
        let has_more = events.len() == TAKEN_PER_TRANSACTION;
        Ok((events, has_more))
    }

    /// For a waiter that has told its caller how these jobs ended. If this fails, a drain reports them too.
    pub(crate) fn note_reported(&self, ids: &[JobId]) {
        if !ids.is_empty() {
            let _ = self.write_if_needed(|tx| ids.iter().try_for_each(|&id| tx.store.forget_unreported(id)));
        }
    }
}

impl Transaction<'_> {
    /// Adds an event that may be a failure to what this transaction tells.
    pub(crate) fn tell(&mut self, event: JobEvent) -> Result<()> {
        if event.is_failure() {
            self.store.add_unreported(&event, self.queue.reporter.get())?;
        }
        self.events.push(Event::Job(event));
        Ok(())
    }
}
