//! Cancelling jobs, and those that depend on them.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::model::{Change, Job, JobEvent, JobId, Result, Selection, Stage, State};
use crate::queue::Queue;
use crate::queue::transaction::Transaction;

/// A job to which a request did not apply. The others went ahead.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Refusal {
    /// The job.
    pub id: JobId,
    /// Why not, and what would work.
    pub reason: String,
}

/// What [`Queue::cancel`] did.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Cancelled {
    /// The jobs that are now cancelled, dependents included.
    pub cancelled: Vec<JobId>,
    /// Running jobs that were asked to stop. Each is cancelled once its processes are gone.
    pub stopping: Vec<JobId>,
    /// The jobs that were left as they are.
    pub refused: Vec<Refusal>,
}

impl Queue {
    /// Cancels pending jobs and their dependents, in one transaction.
    ///
    /// A filter picks failed jobs only if it names that state, and running ones only if it does or with `kill`.
    pub fn cancel(&self, selection: &Selection, kill: bool, dry_run: bool) -> Result<Cancelled> {
        let states: &[State] = if kill { &[State::Pending, State::Running] } else { &[State::Pending] };
        self.write_unless(dry_run, |tx| {
            let mut result = Cancelled::default();
            // From the back, so that no job is woken only to be cancelled next.
            for id in tx.select(selection, states)?.into_iter().rev() {
                let mut refuse = |reason| result.refused.push(Refusal { id, reason });
                match tx.store.find_job(id)? {
                    None => refuse(id.unknown().to_string()),
                    Some(job) if job.stage == Stage::Succeeded => refuse(format!("job {id} has already succeeded")),
                    Some(job) if job.stage == Stage::Cancelled && !job.is_revivable() => {}
                    Some(job) if job.stage == Stage::Running && !kill => {
                        refuse(format!("job {id} is running; add --kill to stop it"));
                    }
                    Some(job) if job.stage == Stage::Running => {
                        tx.store.request_stop(id)?;
                        tx.notify(id);
                        result.stopping.push(id);
                    }
                    Some(mut job) => {
                        if job.stage == Stage::Failed {
                            tx.store.forget_unreported(id)?;
                        }
                        result.cancelled.extend(tx.abandon(&mut job, "on request")?);
                    }
                }
            }
            result.cancelled.sort_unstable();
            result.cancelled.dedup();
            result.stopping.reverse();
            result.refused.reverse();
            Ok(result)
        })
    }
}

impl Transaction<'_> {
    /// The ids, in order and each once. A filter that names no state stands for these states.
    pub(crate) fn select(&self, selection: &Selection, states: &[State]) -> Result<Vec<JobId>> {
        let mut ids = match selection {
            Selection::Ids(ids) => ids.clone(),
            Selection::Matching(filter) => {
                let mut filter = filter.clone();
                if filter.states.is_empty() {
                    filter.states = states.into();
                }
                self.matching(filter, usize::MAX)?
            }
        };
        ids.sort_unstable();
        ids.dedup();
        if ids.len() > 10_000 {
            self.queue.store.enlarge_cache()?;
        }
        Ok(ids)
    }

    /// Cancels a job for good, and with it all that depend on it. Returns it and those that were pending.
    pub(crate) fn abandon(&mut self, job: &mut Job, why: &str) -> Result<Vec<JobId>> {
        let has_failed = job.stage == Stage::Failed;
        self.withdraw(job, why.into(), false)?;
        if has_failed {
            self.lift_hold(job.id, job.source.as_deref())?;
        }
        let mut cancelled = self.cancel_dependents(job)?;
        cancelled.push(job.id);
        Ok(cancelled)
    }

    /// Cancels a job on the queue's own account, and reports that.
    pub(crate) fn drop_job(&mut self, job: &mut Job, change: Change, why: &str) -> Result<()> {
        let dependents_cancelled = self.abandon(job, why)?.len() as u64 - 1;
        self.tell(JobEvent { dependents_cancelled, ..JobEvent::new(change, job, self.now, None) })
    }

    pub(crate) fn withdraw(&mut self, job: &mut Job, why: String, is_revivable: bool) -> Result<()> {
        if job.has_parents && !is_revivable {
            self.store.forget_parents(job.id)?;
        }
        (job.note, job.has_parents) = (Some(why), is_revivable);
        self.conclude(job, Stage::Cancelled)
    }

    /// Cancels all that depend on a job that did not succeed, and returns those that were pending.
    /// They can return if it can; otherwise they too let go of their environments and payloads.
    pub(crate) fn cancel_dependents(&mut self, root: &Job) -> Result<Vec<JobId>> {
        let can_return = root.is_replayable();
        let mut cancelled = Vec::new();
        let mut parents = BTreeSet::from([root.id]);
        while let Some(parent) = parents.pop_first() {
            let how = if parent == root.id && root.stage == Stage::Failed { "failed" } else { "was cancelled" };
            for id in self.store.dependents(parent, usize::MAX)?.into_iter().rev() {
                let mut job = self.store.job(id)?;
                cancelled.extend(job.stage.is_pending().then_some(id));
                if job.stage.is_pending() || !can_return {
                    let is_revivable = can_return && job.caller.is_none();
                    self.withdraw(&mut job, format!("job {parent}, on which it depends, {how}"), is_revivable)?;
                    if is_revivable == can_return {
                        parents.insert(id);
                    } else {
                        // Its caller is told of the cancellation and leaves, so it must not run later.
                        cancelled.extend(self.cancel_dependents(&job)?);
                    }
                }
            }
        }
        Ok(cancelled)
    }
}
