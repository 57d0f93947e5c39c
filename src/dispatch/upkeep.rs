//! What a dispatcher does between rounds, each at its own pace.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use super::log_copier::tend_pipes;
use super::orphans::OrphanWatch;
use crate::model::{Doubt, JobEvent, JobId, Result};
use crate::presence::describe_doubt;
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
/// How often to sweep and prune, unless `keep_finished` is shorter.
const TIDYING: Duration = Duration::from_secs(10);
const COPY_RETRY: Duration = Duration::from_secs(60);

pub struct Upkeep<F> {
    feed: Option<F>,
    fed: Fed,
    orphan_watch: OrphanWatch,
    next_feed: Instant,
    next_tidying: Instant,
    next_copies: Instant,
    next_unreported: Instant,
    /// Failures that others have recorded and nobody has reported, for this drain to report.
    unreported: Vec<JobEvent>,
    has_more_unreported: bool,
    /// The warnings that have been given, so that none is repeated.
    warned: HashSet<String>,
}

impl<F: Feed> Upkeep<F> {
    pub fn new(feed: Option<F>) -> Self {
        let now = Instant::now();
        Self {
            feed,
            fed: Fed::Nothing,
            orphan_watch: OrphanWatch::new(),
            next_feed: now,
            next_tidying: now,
            next_copies: now,
            next_unreported: now,
            unreported: Vec::new(),
            has_more_unreported: false,
            warned: HashSet::new(),
        }
    }

    /// Looks after orphans, and collects the failures that nobody has reported.
    pub fn tend_orphans_and_failures(&mut self, queue: &Queue) -> Result<()> {
        self.orphan_watch.tend(queue)?;
        for (job, doubt) in self.doubts() {
            self.warn_once(queue, describe_doubt(job, doubt));
        }
        if self.has_more_unreported || Instant::now() >= self.next_unreported {
            self.collect_unreported(queue);
        }
        Ok(())
    }

    /// Only a dispatcher that is claiming does this.
    pub fn feed_and_tidy_if_due(&mut self, queue: &Queue) -> Result<()> {
        let now = Instant::now();
        if now >= self.next_feed {
            self.feed(queue)?;
        }
        if now >= self.next_tidying {
            self.next_tidying = now + self.tidy(queue);
        }
        Ok(())
    }

    /// Clears up after crashes, and prunes some finished jobs. Returns how soon to do so again.
    fn tidy(&mut self, queue: &Queue) -> Duration {
        self.tolerate(queue, queue.sweep_after_crashes());
        self.tolerate(queue, tend_pipes(queue));
        let has_more_to_prune = self.tolerate(queue, queue.prune_kept());
        if has_more_to_prune {
            return Duration::ZERO;
        }
        match queue.settings().keep_finished {
            Some(age) => age.duration().clamp(IDLE, TIDYING),
            None => TIDYING,
        }
    }

    pub fn feed(&mut self, queue: &Queue) -> Result<()> {
        let began = Instant::now();
        if let Some(feed) = &mut self.feed {
            self.fed = feed.feed(queue)?;
        }
        let wait = match self.fed {
            Fed::More(wait) => wait,
            // Looking through many files that cannot come in yet must not become the dispatcher's main work.
            Fed::Nothing | Fed::Blocked(_) => IDLE.max(began.elapsed() * 50),
        };
        self.next_feed = Instant::now() + wait;
        Ok(())
    }

    /// The latest answer of the feed.
    pub fn fed(&self) -> &Fed {
        &self.fed
    }

    pub fn feed_has_more(&self) -> bool {
        matches!(self.fed, Fed::More(_))
    }

    /// A folder that cannot be written is reported once a minute, not once a job.
    pub fn make_copies(&mut self, queue: &Queue) {
        if Instant::now() < self.next_copies {
            return;
        }
        let has_succeeded = queue.make_copies(JobId(0));
        if !has_succeeded {
            self.next_copies = Instant::now() + COPY_RETRY;
        }
    }

    pub fn before_leaving(&mut self, queue: &Queue) {
        self.collect_unreported(queue);
        while self.tolerate(queue, queue.prune_kept()) {}
    }

    fn collect_unreported(&mut self, queue: &Queue) {
        let (failures, has_more) = self.tolerate(queue, queue.take_unreported());
        self.unreported.extend(failures);
        self.has_more_unreported = has_more;
        self.next_unreported = Instant::now() + IDLE;
    }

    pub fn take_unreported(&mut self) -> Vec<JobEvent> {
        std::mem::take(&mut self.unreported)
    }

    pub fn has_more_unreported(&self) -> bool {
        self.has_more_unreported
    }

    pub fn next_due(&self) -> Instant {
        self.next_feed.min(self.next_tidying)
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
        if self.warned.insert(message.clone()) {
            queue.warn(message);
        }
    }
}
