//! What a dispatcher does between rounds, each at its own pace.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use super::log_copier::tend_pipes;
use super::orphans::OrphanWatch;
use crate::model::{Doubt, JobEvent, JobId, Result};
use crate::queue::{Queue, describe_doubt};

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

pub struct Upkeep<F> {
    feed: Option<F>,
    pub fed: Fed,
    orphan_watch: OrphanWatch,
    next_feed: Instant,
    next_upkeep: Instant,
    next_copies: Instant,
    next_unreported: Instant,
    /// Failures that others have recorded and nobody has reported, for this drain to report.
    pub unreported: Vec<JobEvent>,
    pub has_more_unreported: bool,
    /// What it has warned of, so that it does not again at each upkeep.
    said: HashSet<String>,
}

impl<F: Feed> Upkeep<F> {
    pub fn new(feed: Option<F>) -> Self {
        let now = Instant::now();
        Self {
            feed,
            fed: Fed::Nothing,
            orphan_watch: OrphanWatch::new(),
            next_feed: now,
            next_upkeep: now,
            next_copies: now,
            next_unreported: now,
            unreported: Vec::new(),
            has_more_unreported: false,
            said: HashSet::new(),
        }
    }

    pub fn before_round(&mut self, queue: &Queue, is_claiming: bool) -> Result<()> {
        self.orphan_watch.tend(queue)?;
        for (job, doubt) in self.doubts() {
            self.warn_once(queue, describe_doubt(job, doubt));
        }
        let now = Instant::now();
        if now >= self.next_unreported || self.has_more_unreported {
            self.take_unreported(queue);
        }
        if is_claiming && now >= self.next_feed {
            self.feed(queue)?;
        }
        if is_claiming && now >= self.next_upkeep {
            self.next_upkeep =
                now + queue.settings().keep_finished.map_or(UPKEEP, |age| age.duration().clamp(IDLE, UPKEEP));
            self.tolerate(queue, queue.sweep_after_crashes());
            self.tolerate(queue, tend_pipes(queue));
            if self.tolerate(queue, queue.prune_kept()) {
                self.next_upkeep = now;
            }
        }
        Ok(())
    }

    pub fn feed(&mut self, queue: &Queue) -> Result<()> {
        let began = Instant::now();
        if let Some(feed) = &mut self.feed {
            self.fed = feed.feed(queue)?;
        }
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

    pub fn before_leaving(&mut self, queue: &Queue) {
        self.take_unreported(queue);
        while self.tolerate(queue, queue.prune_kept()) {}
    }

    fn take_unreported(&mut self, queue: &Queue) {
        let (failures, has_more) = self.tolerate(queue, queue.take_unreported());
        self.unreported.extend(failures);
        self.has_more_unreported = has_more;
        self.next_unreported = Instant::now() + IDLE;
    }

    pub fn next(&self) -> Instant {
        self.next_feed.min(self.next_upkeep)
    }

    /// The running jobs that may have ended without padq being able to tell.
    pub fn doubts(&self) -> Vec<(JobId, Doubt)> {
        self.orphan_watch.doubts()
    }

    /// Upkeep that fails must not keep jobs from running, nor their results from being recorded.
    fn tolerate<T: Default>(&mut self, queue: &Queue, result: Result<T>) -> T {
        result.unwrap_or_else(|error| {
            self.warn_once(queue, error.to_string());
            T::default()
        })
    }

    fn warn_once(&mut self, queue: &Queue, message: String) {
        if self.said.insert(message.clone()) {
            queue.warn(message);
        }
    }
}
