//! What the dispatcher behind `--drain` may start: its waiter's jobs, and the commands that stand in their way.
//!
//! That dispatcher has its waiter's environment. A command brings its own, but other people's messages and clock rules
//! would get the waiter's, secrets included, so they are left to an ordinary drain.
//!
//! It starts from the waiter's jobs. While it has a free slot, it *explores*: it asks what is in the way of each job
//! that it wants, and then wants those jobs too. What is in the way changes, so each round looks again at the first
//! few jobs that it wants, and at a few of the others.

use std::collections::BTreeSet;

use crate::model::{Event, Job, JobId, Lane, Preview, Result, Stage, Turn};
use crate::presence::Activity;
use crate::queue::transaction::Transaction;

/// What such a dispatcher remembers from round to round, so that no round looks at all its jobs.
pub struct Wanted {
    /// The waiter's jobs, in id order.
    own: Vec<JobId>,
    /// Those and the jobs that were found in their way, less some that have finished.
    open: BTreeSet<JobId>,
    /// Jobs that were found, and of which it is not known yet what is in their own way.
    unexplored: Vec<JobId>,
    /// Besides the first open jobs, each round looks at the next few from here on.
    revisit_from: JobId,
    has_warned: bool,
}

/// What a look at the open jobs has brought.
#[derive(Default)]
pub(crate) struct Explored {
    /// Jobs that could start, but have not been woken because unrelated ones that fit too are ahead of them.
    pub unwoken: Vec<JobId>,
    pub has_more: bool,
}

const REVISITED_PER_ROUND: usize = 32;
const EXPLORED_PER_TRANSACTION: usize = 2000;
/// How many runs of unrelated ready jobs a claim skips. Jobs behind more than that are found by exploring.
const RUNS_SKIPPED: usize = 64;

impl Wanted {
    pub fn new(mut own: Vec<JobId>) -> Self {
        own.sort_unstable();
        let open = own.iter().copied().collect();
        Self { own, open, unexplored: Vec::new(), revisit_from: JobId(0), has_warned: false }
    }

    pub(crate) fn is_own(&self, job: JobId) -> bool {
        self.own.binary_search(&job).is_ok()
    }

    /// Own jobs count even if they are no longer open, since a failed one may have been replayed.
    fn next_after(&self, job: JobId) -> Option<JobId> {
        let own = self.own.get(self.own.partition_point(|own| *own <= job));
        let open = self.open.range(JobId(job.0 + 1)..).next();
        own.into_iter().chain(open).min().copied()
    }

    fn add(&mut self, job: JobId) {
        if self.open.insert(job) {
            self.unexplored.push(job);
        }
    }

    /// The next jobs to look at again, apart from the first ones.
    fn next_to_revisit(&mut self) -> Vec<JobId> {
        let next: Vec<JobId> = self.open.range(self.revisit_from..).take(REVISITED_PER_ROUND).copied().collect();
        self.revisit_from = next.last().map_or(JobId(0), |last| JobId(last.0 + 1));
        next
    }
}

impl Transaction<'_> {
    /// The first ready job that this dispatcher may start.
    pub(crate) fn first_wanted(&self, wanted: &Wanted, lanes: &[Lane]) -> Result<Option<Job>> {
        let mut from = Turn::FIRST;
        for _ in 0..RUNS_SKIPPED {
            let Some(turn) = self.store.next_ready(lanes, from)? else { break };
            if wanted.open.contains(&turn.job()) || wanted.is_own(turn.job()) {
                let job = self.store.job(turn.job())?;
                if self.may_start(wanted, &job) {
                    return Ok(Some(job));
                }
            }
            from = match wanted.next_after(turn.job()) {
                Some(next) => Turn::new(turn.priority(), next),
                None => turn.priority_end(),
            };
        }
        Ok(None)
    }

    fn may_start(&self, wanted: &Wanted, job: &Job) -> bool {
        if wanted.is_own(job.id) {
            return true;
        }
        // One whose own waiter has a dispatcher is left to that, or this waiter would have to stay for it.
        job.has_own_environment() && !self.peers.others_do(Activity::Serving(job.id))
    }

    /// Finds more of what is in the way of the open jobs.
    pub(crate) fn explore(&mut self, wanted: &mut Wanted) -> Result<Explored> {
        let needed = self.peers.jobs_with(Activity::Needed);
        if !needed.is_empty() && self.is_awaited_by_wanted_job(wanted)? {
            needed.into_iter().for_each(|child| wanted.add(child));
        }
        let mut jobs = self.first_open_pending(wanted)?;
        jobs.extend(wanted.next_to_revisit());
        let mut explored = Explored::default();
        for _ in 0..EXPLORED_PER_TRANSACTION {
            let Some(id) = jobs.pop().or_else(|| wanted.unexplored.pop()) else { break };
            let job = self.store.find_job(id)?;
            let Some(job) = job.filter(|job| !job.stage.is_finished()) else { continue };
            let blockers = self.in_way_of(&job)?;
            if blockers.is_empty() && job.stage.is_eligible() && self.may_start(wanted, &job) {
                explored.unwoken.push(id);
            }
            if blockers.is_empty() {
                self.warn_if_left_to_nobody(wanted, &job);
            }
            blockers.into_iter().for_each(|blocker| wanted.add(blocker));
        }
        explored.unwoken.sort_unstable_by(|a, b| b.cmp(a));
        explored.has_more = !wanted.unexplored.is_empty();
        Ok(explored)
    }

    /// Whether a running job that is wanted, or in the way, has called padq to wait for another.
    fn is_awaited_by_wanted_job(&self, wanted: &Wanted) -> Result<bool> {
        let is_stalled = |job| wanted.open.contains(&job) && self.peers.others_do(Activity::Stalling(job));
        Ok(self.store.running()?.iter().any(|running| is_stalled(running.job)))
    }

    /// This also forgets the finished jobs that it passes.
    fn first_open_pending(&self, wanted: &mut Wanted) -> Result<Vec<JobId>> {
        let mut pending = Vec::new();
        let mut finished = Vec::new();
        for &id in &wanted.open {
            match self.store.stage_of(id)? {
                Some(Stage::Running) => {}
                Some(stage) if stage.is_pending() => pending.push(id),
                _ => finished.push(id),
            }
            if pending.len() == REVISITED_PER_ROUND {
                break;
            }
        }
        for id in finished {
            wanted.open.remove(&id);
        }
        Ok(pending)
    }

    /// Some of the jobs that must start or end before this one can start.
    pub(crate) fn in_way_of(&self, job: &Job) -> Result<Vec<JobId>> {
        let mut blockers = Vec::new();
        for awaited in self.awaited(job)? {
            if awaited.jobs.len() >= awaited.enough {
                blockers.extend(awaited.jobs);
            }
        }
        if job.stage.is_eligible() {
            blockers.extend(self.first_conflict(job, &job.lines())?.map(|conflict| conflict.turn.job()));
            blockers.extend(self.instance_obstacle(job)?);
        }
        if job.stage == Stage::Previewing && job.preview == Some(Preview::Done) {
            blockers.extend(self.store.first_pending([Stage::Previewing], &Lane::DISPATCHED, 1)?.pop().map(Turn::job));
        }
        Ok(blockers)
    }

    /// For a job that nothing is in the way of.
    fn warn_if_left_to_nobody(&mut self, wanted: &mut Wanted, job: &Job) {
        let is_due = job.stage.is_eligible() || job.stage == Stage::Previewing;
        let is_left = !wanted.is_own(job.id) && !job.has_own_environment();
        if !is_due || !is_left || wanted.has_warned || self.peers.is_served(job.id, job.lane) {
            return;
        }
        let kind = if job.is_firing() { "a clock's rule" } else { "somebody else's message" };
        let message = format!(
            "job {} goes first; it is {kind}, which --drain leaves to an ordinary drain, and no dispatcher is live; \
             run `padq drain`",
            job.id
        );
        self.events.push(Event::Warning { message });
        wanted.has_warned = true;
    }
}
