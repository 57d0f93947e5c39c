//! Bringing failed jobs back.

use std::collections::BTreeSet;

use serde::Serialize;

use super::cancel::Refusal;
use crate::model::{Error, Event, Job, JobId, Line, Mode, Result, Selection, Stage, State, Turn};
use crate::queue::Queue;
use crate::queue::transaction::Transaction;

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
    ///
    /// A job that a later one of its source has overtaken is refused unless `out_of_order`.
    pub fn replay_failed(&self, selection: &Selection, out_of_order: bool, dry_run: bool) -> Result<Replayed> {
        if let Selection::Matching(filter) = selection
            && let Some(state) = filter.states.iter().find(|state| !matches!(state, State::Failed | State::Cancelled))
        {
            return Err(Error::Invalid(format!("a {state} job cannot be replayed; leave that state out")));
        }
        self.write_unless(dry_run, |tx| {
            let named = tx.select(selection, &[State::Failed])?;
            let must_answer = if matches!(selection, Selection::Ids(_)) { named.as_slice() } else { &[] };
            let result = tx.replay(&named, must_answer, out_of_order)?;
            tx.refuse_cycles()?;
            Ok(result)
        })
    }
}

impl Transaction<'_> {
    /// Brings back those of these dependents that no longer wait for a fallen job, and theirs.
    pub(crate) fn revive_dependents(&mut self, dependents: &[JobId]) -> Result<()> {
        for Refusal { reason, .. } in self.replay(dependents, &[], false)?.refused {
            self.events.push(Event::Warning { message: reason });
        }
        Ok(())
    }

    /// A job that cannot be replayed is refused only if it is in `must_answer`, which is in id order.
    fn replay(&mut self, ids: &[JobId], must_answer: &[JobId], out_of_order: bool) -> Result<Replayed> {
        let mut result = Replayed::default();
        // A job is looked at again whenever one of its parents returns.
        let mut candidates: BTreeSet<JobId> = ids.iter().copied().collect();
        while let Some(id) = candidates.pop_first() {
            let mut refuse = |reason| result.refused.push(Refusal { id, reason });
            let Some(mut job) = self.store.find_job(id)? else {
                refuse(id.unknown().to_string());
                continue;
            };
            if let Some(reason) = self.why_not_replayable(&job)? {
                if must_answer.binary_search(&id).is_ok() {
                    refuse(reason);
                }
                continue;
            }
            job.source = job.source.map(|source| self.store.resolve_source(source)).transpose()?;
            if !out_of_order && let Some(later) = self.overtaker(&job)? {
                refuse(format!(
                    "job {id} was overtaken by job {later} of its source; `padq replay-failed {id} --out-of-order` \
                     replays it anyway"
                ));
                continue;
            }
            self.revive(&mut job)?;
            result.replayed.push(id);
            candidates.extend(self.store.dependents(id, usize::MAX)?);
        }
        result.replayed.sort_unstable();
        result.refused.retain(|refusal| result.replayed.binary_search(&refusal.id).is_err());
        Ok(result)
    }

    fn why_not_replayable(&self, job: &Job) -> Result<Option<String>> {
        let id = job.id;
        Ok(if job.stage == Stage::Failed && job.is_run_by_caller() {
            Some(format!("job {id} belonged to `padq run`, and only its caller can run it again"))
        } else if !job.is_replayable() {
            Some(format!("job {id} is {}; only a failed job can be replayed", job.stage.state()))
        } else {
            let parent = if job.has_parents { self.store.fallen_parent(id)? } else { None };
            parent.map(|parent| format!("job {id} depends on job {parent}; replay that one and this returns with it"))
        })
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
        (job.failures, job.outages, job.has_cooled) = (0, 0, false);
        (job.note, job.finished_at) = (None, None);
        job.not_before = job.not_before.filter(|due| *due > self.now);
        self.store.settle_copy(job.id, true)?;
        self.shift(job, |tx, job| tx.bind(job).and_then(|()| tx.place(job)))?;
        self.settle_successor(job)?;
        self.lift_hold(job.id, job.source.as_deref())
    }
}
