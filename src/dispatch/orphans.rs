//! Looking after the jobs of processes that have died. Every process that waits on the queue takes part.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use super::log_copier::adopt_pipes;
use crate::model::{Doubt, JobId, Liveness, Result, Running, Token};
use crate::presence::Orphan;
use crate::queue::Queue;

/// A death rings no bell, so whoever could be held up by one looks this often.
pub const POLL: Duration = Duration::from_millis(100);
/// Each waiting caller asks after all the others, so the more there are, the less often each does.
const POLL_PER_CALLER: Duration = Duration::from_millis(5);
/// Looking for an orphan that cannot be found takes a search of `/proc`, and may go on for days.
const POLL_IN_DOUBT: Duration = Duration::from_secs(1);

pub struct OrphanWatch {
    next: Instant,
    orphans: HashMap<(JobId, u32, Token), Watched>,
}

#[derive(Default)]
struct Watched {
    orphan: Orphan,
    /// Why padq could not tell whether the orphan lives, and when it last tried.
    doubt: Option<(Doubt, Instant)>,
}

impl OrphanWatch {
    pub fn new() -> Self {
        Self { next: Instant::now(), orphans: HashMap::new() }
    }

    /// Enforces the timeouts of orphans and records their ends, unless it did so a moment ago.
    pub fn tend(&mut self, queue: &Queue) -> Result<()> {
        if Instant::now() < self.next {
            return Ok(());
        }
        let (orphans, callers) = queue.survey()?;
        self.next = Instant::now() + POLL.max(POLL_PER_CALLER * callers as u32);
        let key = |running: &Running| (running.job, running.attempt, running.owner.process);
        self.orphans.retain(|known, _| orphans.iter().any(|running| key(running) == *known));
        for running in &orphans {
            self.orphans.entry(key(running)).or_default().tend(queue, running)?;
        }
        Ok(())
    }

    /// The orphans of which it cannot tell whether they live, by id.
    pub fn doubts(&self) -> Vec<(JobId, Doubt)> {
        let mut doubts = Vec::new();
        for (&(job, ..), watched) in &self.orphans {
            if let Some((doubt, _)) = watched.doubt {
                doubts.push((job, doubt));
            }
        }
        doubts.sort_unstable_by_key(|(job, _)| *job);
        doubts
    }
}

impl Watched {
    fn tend(&mut self, queue: &Queue, running: &Running) -> Result<()> {
        if self.doubt.is_some_and(|(_, since)| since.elapsed() < POLL_IN_DOUBT) {
            return Ok(());
        }
        adopt_pipes(queue, running);
        self.doubt = None;
        match self.orphan.liveness(queue.presence(), running) {
            Liveness::Alive => self.stop_if_due(queue, running),
            Liveness::Dead => queue.record_orphan(running),
            Liveness::Unknown(doubt) => {
                self.doubt = Some((doubt, Instant::now()));
                Ok(())
            }
        }
    }

    /// The time of the TERM is stored, so the KILL does not depend on the process that sent it.
    fn stop_if_due(&mut self, queue: &Queue, running: &Running) -> Result<()> {
        let Some(family) = self.orphan.family() else { return Ok(()) };
        let now = queue.now();
        let grace = queue.settings().kill_grace.duration();
        if let Some(terminated_at) = running.terminated_at {
            family.stop(Some((now - terminated_at).duration()), grace);
            return Ok(());
        }

        let has_timed_out = running.deadline.is_some_and(|deadline| deadline <= now);
        // As under a live dispatcher, what outlives the main process is stopped.
        let is_left_over = family.root_is_alive() == Some(false);
        let is_due = running.stop_requested || has_timed_out || is_left_over;
        if !is_due || !family.can_be_stopped() {
            return Ok(());
        }
        let is_first_to_stop_it = queue.begin_stopping(running, now)?;
        if is_first_to_stop_it {
            family.stop(None, grace);
        }
        Ok(())
    }
}
