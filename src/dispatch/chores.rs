//! What a dispatcher does between rounds, each at its own pace.

use std::time::{Duration, Instant};

use super::keeper::Keeper;
use crate::model::{Error, JobId, Result};
use crate::queue::Queue;

/// Something that brings jobs in while a drain runs.
pub trait Feed: Send {
    /// Brings in some of what there is, and returns soon.
    fn feed(&mut self, queue: &Queue) -> Result<Fed>;
}

#[derive(Clone, Debug, PartialEq)]
pub enum Fed {
    Nothing,
    /// There is more, or will be after this long. A drain stays for it.
    More(Duration),
    /// What is left cannot come in, for this reason.
    Blocked(String),
}

/// How long an idle dispatcher sleeps. The bell and its timers wake it for all but the inbox.
pub const IDLE: Duration = Duration::from_secs(1);
const UPKEEP: Duration = Duration::from_secs(10);
const COPY_RETRY: Duration = Duration::from_secs(60);

pub struct Chores<F> {
    feed: F,
    pub fed: Fed,
    keeper: Keeper,
    next_feed: Instant,
    next_upkeep: Instant,
    next_copies: Instant,
}

impl<F: Feed> Chores<F> {
    pub fn new(feed: F) -> Self {
        let now = Instant::now();
        Self { feed, fed: Fed::Nothing, keeper: Keeper::new(), next_feed: now, next_upkeep: now, next_copies: now }
    }

    pub fn before_round(&mut self, queue: &Queue, is_claiming: bool) -> Result<()> {
        self.keeper.tend(queue)?;
        let now = Instant::now();
        if is_claiming && now >= self.next_feed {
            self.feed(queue)?;
        }
        if is_claiming && now >= self.next_upkeep {
            self.next_upkeep =
                now + queue.settings().keep_finished.map_or(UPKEEP, |age| age.duration().clamp(IDLE, UPKEEP));
            spare(queue, queue.sweep_after_crashes())?;
            if spare(queue, queue.prune_kept())? {
                self.next_upkeep = now;
            }
        }
        Ok(())
    }

    pub fn feed(&mut self, queue: &Queue) -> Result<()> {
        let began = Instant::now();
        self.fed = self.feed.feed(queue)?;
        // Looking through many files that cannot come in yet must not become the dispatcher's main work.
        self.next_feed =
            Instant::now() + if let Fed::More(wait) = self.fed { wait } else { IDLE.max(began.elapsed() * 50) };
        Ok(())
    }

    /// A folder that cannot be written is reported once a minute, not once a job.
    pub fn make_copies(&mut self, queue: &Queue) {
        if Instant::now() >= self.next_copies && !queue.make_copies(JobId(0)) {
            self.next_copies = Instant::now() + COPY_RETRY;
        }
    }

    pub fn before_leaving(&mut self, queue: &Queue) -> Result<()> {
        while spare(queue, queue.prune_kept())? {}
        Ok(())
    }

    pub fn next(&self) -> Instant {
        self.next_feed.min(self.next_upkeep)
    }
}

/// Upkeep that fails for want of space or of the lock must not keep jobs from finishing, which may be what frees both.
fn spare<T: Default>(queue: &Queue, result: Result<T>) -> Result<T> {
    if let Err(Error::Busy(message)) = result {
        queue.warn(message);
        return Ok(T::default());
    }
    result
}
