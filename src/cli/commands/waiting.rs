//! The waiting that `wait` and `enqueue --wait` share.

use std::io;
use std::time::{Duration, Instant};

use super::own_dispatcher::OwnDispatcher;
use crate::cli::exit::Exit;
use crate::cli::render::messages::{say, say_findings, say_some};
use crate::model::{Error, JobId, Result, Span, State, Time};
use crate::presence::Peers;
use crate::process::signals;
use crate::queue::Queue;

/// A wait is not explained before this, since a dispatcher that was started just before may not have shown itself yet.
const GRACE: Duration = Duration::from_millis(200);
/// After this, even a wait that will end by itself is explained.
const LONG_WAIT: Duration = Duration::from_secs(5);
/// The most jobs whose failure is looked up for the closing messages.
const FAILURES_READ: usize = 1000;

pub struct Waiting {
    pub drain: bool,
    pub max_wait: Option<Span>,
    /// Whether to copy the jobs' logs to stderr.
    pub copies_logs: bool,
    /// Whether to exit with the one job's own code.
    pub is_single: bool,
}

/// A wait that has begun.
struct Wait<'a> {
    options: &'a Waiting,
    queue: &'a Queue,
    own_dispatcher: Option<OwnDispatcher<'a>>,
    deadline: Option<Time>,
    began: Instant,
    has_explained: bool,
}

impl Waiting {
    pub fn wait(&self, queue: &Queue, mut ids: Vec<JobId>) -> Exit {
        ids.sort_unstable();
        ids.dedup();
        let mut wait = self.begin(queue, &ids)?;
        let waited = wait.for_all(&ids);
        say_findings(queue, &ids);
        if waited.is_err()
            && let Some(signal) = signals::ending()
        {
            return Ok(128 + signal as u8);
        }
        let code = self.report(queue, &waited?)?;
        if let Some(own_dispatcher) = wait.own_dispatcher {
            signals::catch_ending();
            own_dispatcher.dismiss(wait.deadline);
        }
        Ok(code)
    }

    fn begin<'a>(&'a self, queue: &'a Queue, ids: &[JobId]) -> Result<Wait<'a>> {
        queue.keep_for_reading(ids)?;
        let mut own_dispatcher = None;
        if let Some(&first) = ids.first()
            && let Some(&last) = ids.last()
        {
            if self.copies_logs {
                queue.keep_output(first, last)?;
            }
            if self.drain {
                own_dispatcher = Some(OwnDispatcher::start(queue, ids)?);
            }
        }
        let deadline = self.max_wait.map(|span| Time::now() + span);
        Ok(Wait { options: self, queue, own_dispatcher, deadline, began: Instant::now(), has_explained: false })
    }

    /// Names the jobs that failed or were cancelled, and returns the exit code.
    fn report(&self, queue: &Queue, unsuccessful: &[JobId]) -> Result<u8> {
        let trackers = queue.trackers(&unsuccessful[..unsuccessful.len().min(FAILURES_READ)])?;
        say_some(trackers.iter().map(|tracker| format!("job {} {}", tracker.id, tracker.message)));
        queue.note_reported(unsuccessful);
        if self.is_single
            && let Some(tracker) = trackers.first()
        {
            return Ok(tracker.exit_status());
        }
        Ok(u8::from(!unsuccessful.is_empty()))
    }
}

impl Wait<'_> {
    /// Returns the jobs that failed or were cancelled.
    fn for_all(&mut self, ids: &[JobId]) -> Result<Vec<JobId>> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        if !self.options.copies_logs {
            return self.queue.wait_with(ids, self.time_left(), |id| self.while_waiting(id));
        }
        // Logs are copied whole and in order, so the jobs are waited for one by one.
        let mut unsuccessful = Vec::new();
        for &id in ids {
            unsuccessful.extend(self.for_one_with_log(id)?);
        }
        Ok(unsuccessful)
    }

    fn for_one_with_log(&mut self, id: JobId) -> Result<Vec<JobId>> {
        let queue = self.queue;
        let mut follower = queue.follow_log(id, 1, None);
        let mut copy_log = || {
            // A closed stderr is no reason to stop waiting.
            let _ = follower.copy_new(&mut io::stderr(), u32::MAX);
        };
        let unsuccessful = queue.wait_with(&[id], self.time_left(), |id| {
            copy_log();
            self.while_waiting(id)
        })?;
        copy_log();
        Ok(unsuccessful)
    }

    fn time_left(&self) -> Option<Span> {
        self.deadline.map(|deadline| deadline - Time::now())
    }

    /// Is called again and again with a job that has not finished. An error ends the wait.
    fn while_waiting(&mut self, id: JobId) -> Result<()> {
        if let Some(own_dispatcher) = &mut self.own_dispatcher {
            own_dispatcher.check()?;
        }
        if !self.has_explained
            && self.is_time_to_explain()
            && let Some(explanation) = self.explanation(id)?
        {
            say(explanation);
            self.has_explained = true;
        }
        if signals::ending().is_some() {
            return Err(Error::Refused("interrupted".into()));
        }
        Ok(())
    }

    fn is_time_to_explain(&self) -> bool {
        let may_end_within_grace = self.options.max_wait.is_some_and(|span| span.duration() <= GRACE * 2);
        may_end_within_grace || self.began.elapsed() > GRACE
    }

    /// Why the job is pending, if the wait is long or could be endless.
    fn explanation(&self, id: JobId) -> Result<Option<String>> {
        let Some(tracker) = self.queue.trackers(&[id])?.pop() else { return Ok(None) };
        if tracker.state != State::Pending {
            return Ok(None);
        }
        if self.own_dispatcher.is_none() && !self.queue.presence().is_served(id, tracker.lane) {
            return Ok(Some(format!(
                "job {id} is pending and no dispatcher is live; run `padq drain`, or add --drain"
            )));
        }
        if self.began.elapsed() > LONG_WAIT || self.queue.is_held(id)? {
            return Ok(Some(format!("job {id}: {}", tracker.message)));
        }
        Ok(None)
    }
}
