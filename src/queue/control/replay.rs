//! Bringing failed jobs back.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::model::{
    Error, Event, Job, JobId, Line, Mode, Refusal, RefusalCause, Result, Selection, Stage, State, Turn,
};
use crate::queue::Queue;
use crate::queue::transaction::Transaction;

/// How [`Queue::replay_failed`] goes about it.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReplayOptions {
    /// Replay a job even if a later one of its source has overtaken it. Otherwise it is refused.
    pub out_of_order: bool,
    /// Work out the result, and change nothing.
    pub dry_run: bool,
}

/// What [`Queue::replay_failed`] did.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Replayed {
    /// The jobs that are pending again, dependents included.
    pub replayed: Vec<JobId>,
    /// The jobs that were left as they are.
    pub refused: Vec<Refusal>,
}

impl Queue {
    /// Makes failed jobs pending again, under the same id and place and with fresh retries, in one transaction.
    pub fn replay_failed(&self, selection: &Selection, options: ReplayOptions) -> Result<Replayed> {
        if let Selection::Matching(filter) = selection
            && let Some(state) = filter.states.iter().find(|state| !matches!(state, State::Failed | State::Cancelled))
        {
            return Err(Error::Invalid(format!("a {state} job cannot be replayed; leave that state out")));
        }
        self.write_unless(options.dry_run, |tx| {
            let ids = tx.select(selection, &[State::Failed])?;
            let named = match selection {
                Selection::Ids(_) => ids.as_slice(),
                Selection::Matching(_) => &[],
            };
            let result = tx.replay(&ids, named, options)?;
            tx.refuse_cycles()?;
            Ok(result)
        })
    }
}

impl Transaction<'_> {
    /// Brings back each of these dependents whose parents can all still succeed, and its own dependents with it.
    pub(crate) fn revive_dependents(&mut self, dependents: &[JobId]) -> Result<()> {
        let replayed = self.replay(dependents, &[], ReplayOptions::default())?;
        for refusal in replayed.refused {
            self.events.push(Event::Warning { message: refusal.reason });
        }
        Ok(())
    }

    /// Replays these jobs and their dependents.
    ///
    /// `named` has the ids that the user gave, in order. Any other job that is not replayable is passed over silently.
    fn replay(&mut self, ids: &[JobId], named: &[JobId], options: ReplayOptions) -> Result<Replayed> {
        let mut result = Replayed::default();
        // A job is looked at again whenever one of its parents returns.
        let mut candidates: BTreeSet<JobId> = ids.iter().copied().collect();
        while let Some(id) = candidates.pop_first() {
            let Some(mut job) = self.store.find_job(id)? else {
                result.refused.push(Refusal::unknown_job(id));
                continue;
            };
            if let Some(refusal) = self.why_not_replayable(&job)? {
                if named.binary_search(&id).is_ok() {
                    result.refused.push(refusal);
                }
                continue;
            }
            if let Some(source) = job.source.take() {
                job.source = Some(self.store.resolve_source(source)?);
            }
            if !options.out_of_order
                && let Some(later) = self.overtaker(&job)?
            {
                let reason = format!(
                    "job {id} was overtaken by job {later} of its source; `padq replay-failed {id} --out-of-order` \
                     replays it anyway"
                );
                result.refused.push(Refusal { id, cause: RefusalCause::OvertakenBy(later), reason });
                continue;
            }
            self.revive(&mut job)?;
            result.replayed.push(id);
            candidates.extend(self.store.dependents(id, usize::MAX)?);
        }
        result.replayed.sort_unstable();
        // A job that was refused at first may have returned later, with its parent.
        result.refused.retain(|refusal| result.replayed.binary_search(&refusal.id).is_err());
        Ok(result)
    }

    fn why_not_replayable(&self, job: &Job) -> Result<Option<Refusal>> {
        let id = job.id;
        if job.stage == Stage::Failed && job.is_run_by_caller() {
            let reason = format!("job {id} belonged to `padq run`, and only its caller can run it again");
            return Ok(Some(Refusal { id, cause: RefusalCause::RunByCaller, reason }));
        }
        if !job.is_replayable() {
            let state = job.stage.state();
            let reason = format!("job {id} is {state}; only a failed job can be replayed");
            return Ok(Some(Refusal { id, cause: RefusalCause::WrongState(state), reason }));
        }
        if job.has_parents
            && let Some(parent) = self.store.fallen_parent(id)?
        {
            let reason = format!("job {id} depends on job {parent}; replay that one and this returns with it");
            return Ok(Some(Refusal { id, cause: RefusalCause::DependsOn(parent), reason }));
        }
        Ok(None)
    }

    /// Whether only `--out-of-order` can ever bring this dependent back, because it or a parent is overtaken.
    ///
    /// A later job that is still running does not count, since it may yet fail.
    pub(crate) fn is_overtaken_for_good(&self, dependent: &Job) -> Result<bool> {
        if self.later_success(dependent)?.is_some() {
            return Ok(true);
        }
        for parent in self.store.fallen_parents_with_source(dependent.id)? {
            if self.later_success(&self.store.job(parent)?)?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// A later job of its source and priority that has succeeded.
    fn later_success(&self, job: &Job) -> Result<Option<JobId>> {
        let Some(source) = &job.source else { return Ok(None) };
        // A finished job keeps the name that its source had then.
        let source = self.store.resolve_source(source.clone())?;
        Ok(self.store.last_success(&source, job.priority)?.filter(|last| *last > job.id))
    }

    /// A later job of its source and priority that has succeeded or is running.
    fn overtaker(&self, job: &Job) -> Result<Option<JobId>> {
        let Some(source) = &job.source else { return Ok(None) };
        if let Some(later) = self.later_success(job)? {
            return Ok(Some(later));
        }
        let line = Line::source(source);
        for holder in self.store.ahead_in_line(&line, Mode::Exclusive, Turn::FIRST_WAITER, usize::MAX)? {
            if holder.job() > job.id && self.store.job(holder.job())?.priority == job.priority {
                return Ok(Some(holder.job()));
            }
        }
        Ok(None)
    }

    fn revive(&mut self, job: &mut Job) -> Result<()> {
        if job.stage == Stage::Failed {
            self.store.forget_unreported(job.id)?;
        }
        job.failures = 0;
        job.outages = 0;
        job.has_cooled = false;
        job.note = None;
        job.finished_at = None;
        job.not_before = job.not_before.filter(|due| *due > self.now);
        // It is no longer a failure, so no copy is owed to `failure_dir`.
        self.store.settle_copy(job.id, true)?;
        self.shift(job, |tx, job| {
            tx.bind(job)?;
            tx.place(job)
        })?;
        self.settle_successor(job)?;
        self.lift_hold(job.id, job.source.as_deref())
    }
}
