//! Looking after the jobs of processes that have died. Every process that waits on the queue takes part.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use super::supervisor::marks_of;
use crate::model::{JobId, Result, Running};
use crate::process::Family;
use crate::queue::{Duty, Queue, Task};

/// A death rings no bell, so whoever could be held up by one looks this often.
pub const POLL: Duration = Duration::from_millis(100);
/// Each waiting caller asks after all the others, so the more there are, the less often each does.
const POLL_PER_CALLER: Duration = Duration::from_millis(5);

pub struct Keeper {
    next: Instant,
    orphans: HashMap<(JobId, u32), Orphan>,
}

struct Orphan {
    /// `None` if its pid was never noted, or means nothing in this pid namespace.
    family: Option<Family>,
    /// When this process sent TERM.
    terminated: Option<Instant>,
}

impl Keeper {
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
        for (job, attempt) in self.orphans.keys().copied().collect::<Vec<_>>() {
            if !orphans.iter().any(|running| (running.job, running.attempt) == (job, attempt)) {
                self.orphans.remove(&(job, attempt));
                queue.presence().give_up(Duty::Adopting(job));
            }
        }
        for running in &orphans {
            let orphan = self.orphans.entry((running.job, running.attempt)).or_insert_with(|| Orphan {
                family: queue.presence().root_of(running).map(|root| Family::new(root, marks(queue, running))),
                terminated: None,
            });
            if !orphan.tend(queue, running) {
                queue.record_lost(running)?;
            }
        }
        Ok(())
    }
}

impl Orphan {
    /// Says whether it still lives.
    fn tend(&mut self, queue: &Queue, running: &Running) -> bool {
        let presence = queue.presence();
        let mut must_stop = running.stop_requested || running.deadline.is_some_and(|deadline| deadline <= queue.now());
        let mut found;
        let family = match &mut self.family {
            Some(family) if family.root_is_alive() => family,
            Some(family) => {
                if !family.is_alive() {
                    return false;
                }
                // As under a live dispatcher, what outlives the main process is stopped.
                must_stop = true;
                family
            }
            None => {
                let is_marked = presence.others_do(Duty::Attempt(running.job, running.attempt));
                found = if must_stop || !is_marked { Family::search(marks(queue, running)) } else { None };
                let Some(family) = &mut found else { return is_marked };
                family
            }
        };
        if must_stop && presence.take(Duty::Adopting(running.job)) {
            match self.terminated {
                None => family.terminate(),
                Some(since) if since.elapsed() >= queue.settings().kill_grace.duration() => family.kill(),
                Some(_) => {}
            }
            self.terminated.get_or_insert_with(Instant::now);
        }
        true
    }
}

fn marks(queue: &Queue, running: &Running) -> Vec<Vec<u8>> {
    marks_of(&Task::identity(queue.path(), running.job, running.attempt))
}
