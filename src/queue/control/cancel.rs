//! Cancelling jobs, and those that depend on them.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::model::{Change, Job, JobEvent, JobId, Refusal, RefusalCause, Result, Selection, Stage, State};
use crate::queue::Queue;
use crate::queue::transaction::Transaction;

/// How [`Queue::cancel`] goes about it.
#[derive(Clone, Copy, Debug, Default)]
pub struct CancelOptions {
    /// Stop running jobs too. Otherwise they are refused.
    pub kill: bool,
    /// Work out the result, and change nothing.
    pub dry_run: bool,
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

/// A request for more jobs than this gets a larger cache in the store.
const MANY_JOBS: usize = 10_000;

impl Queue {
    /// Cancels pending jobs and their dependents, in one transaction.
    ///
    /// A filter picks failed jobs only if it names that state. It picks running jobs if it names that state, or if it
    /// names none and [`CancelOptions::kill`] is set.
    pub fn cancel(&self, selection: &Selection, options: CancelOptions) -> Result<Cancelled> {
        let states: &[State] = if options.kill { &[State::Pending, State::Running] } else { &[State::Pending] };
        self.write_unless(options.dry_run, |tx| {
            let mut result = Cancelled::default();
            // The last job goes first, so that no job is woken only to be cancelled next.
            for id in tx.select(selection, states)?.into_iter().rev() {
                tx.cancel_on_request(id, options, &mut result)?;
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
    /// The ids of a selection, in order and each once. A filter that names no state gets `default_states`.
    pub(super) fn select(&self, selection: &Selection, default_states: &[State]) -> Result<Vec<JobId>> {
        let mut ids = match selection {
            Selection::Ids(ids) => ids.clone(),
            Selection::Matching(filter) => {
                let mut filter = filter.clone();
                if filter.states.is_empty() {
                    filter.states = default_states.into();
                }
                self.matching(filter, usize::MAX)?
            }
        };
        ids.sort_unstable();
        ids.dedup();
        if ids.len() > MANY_JOBS {
            self.queue.store.enlarge_cache()?;
        }
        Ok(ids)
    }

    fn cancel_on_request(&mut self, id: JobId, options: CancelOptions, result: &mut Cancelled) -> Result<()> {
        let Some(mut job) = self.store.find_job(id)? else {
            result.refused.push(Refusal::unknown_job(id));
            return Ok(());
        };
        let state = job.stage.state();
        let refusal = |reason| Refusal { id, cause: RefusalCause::WrongState(state), reason };
        match state {
            State::Succeeded => result.refused.push(refusal(format!("job {id} has already succeeded"))),
            State::Running if options.kill => {
                self.store.request_stop(id)?;
                self.notify(id);
                result.stopping.push(id);
            }
            State::Running => result.refused.push(refusal(format!("job {id} is running; add --kill to stop it"))),
            State::Cancelled if !job.is_revivable() => {}
            State::Pending | State::Failed | State::Cancelled => {
                if state == State::Failed {
                    self.store.forget_unreported(id)?;
                }
                let cancelled = self.abandon(&mut job, "on request")?;
                result.cancelled.extend(cancelled);
            }
        }
        Ok(())
    }

    /// Cancels a job and all its dependents for good. Returns the job and those of its dependents that were pending.
    pub(crate) fn abandon(&mut self, job: &mut Job, why: &str) -> Result<Vec<JobId>> {
        let has_failed = job.stage == Stage::Failed;
        self.cancel_for_good(job, why.into())?;
        if has_failed {
            self.lift_hold(job.id, job.source.as_deref())?;
        }
        let mut cancelled = self.cancel_dependents(job)?;
        cancelled.push(job.id);
        Ok(cancelled)
    }

    /// Cancels a job although no user has asked for that, and reports it.
    pub(crate) fn drop_job(&mut self, job: &mut Job, change: Change, why: &str) -> Result<()> {
        let dependents_cancelled = self.abandon(job, why)?.len() as u64 - 1;
        self.tell(JobEvent { dependents_cancelled, ..JobEvent::new(change, job, self.now, None) })
    }

    /// Cancels one job so that nothing can bring it back. It lets go of its environment and payload.
    pub(crate) fn cancel_for_good(&mut self, job: &mut Job, why: String) -> Result<()> {
        if job.has_parents {
            self.store.forget_parents(job.id)?;
            job.has_parents = false;
        }
        job.note = Some(why);
        self.conclude(job, Stage::Cancelled)
    }

    /// Cancels one dependent of a job that can be replayed. It keeps its dependencies, and returns with that job.
    ///
    /// A job that is bound to a caller is cancelled for good: the caller is told and leaves, so it must not run later.
    pub(crate) fn cancel_until_replay(&mut self, job: &mut Job, why: String) -> Result<()> {
        if job.caller.is_some() {
            return self.cancel_for_good(job, why);
        }
        job.has_parents = true;
        job.note = Some(why);
        self.conclude(job, Stage::Cancelled)
    }

    /// Cancels all the jobs that depend, directly or not, on one that did not succeed. Returns those that were pending.
    pub(crate) fn cancel_dependents(&mut self, root: &Job) -> Result<Vec<JobId>> {
        if root.is_replayable() {
            self.cancel_dependents_until_replay(root)
        } else {
            self.cancel_dependents_for_good(root)
        }
    }

    /// Dependents that are cancelled already stay as they are.
    fn cancel_dependents_until_replay(&mut self, root: &Job) -> Result<Vec<JobId>> {
        let mut cancelled = Vec::new();
        let mut parents = BTreeSet::from([root.id]);
        while let Some(parent) = parents.pop_first() {
            for id in self.store.dependents(parent, usize::MAX)?.into_iter().rev() {
                let mut job = self.store.job(id)?;
                if !job.stage.is_pending() {
                    continue;
                }
                self.cancel_until_replay(&mut job, dependent_note(parent, root))?;
                cancelled.push(id);
                if job.is_revivable() {
                    parents.insert(id);
                } else {
                    cancelled.extend(self.cancel_dependents_for_good(&job)?);
                }
            }
        }
        Ok(cancelled)
    }

    /// Dependents that were cancelled until a replay can no longer return either.
    fn cancel_dependents_for_good(&mut self, root: &Job) -> Result<Vec<JobId>> {
        let mut cancelled = Vec::new();
        let mut parents = BTreeSet::from([root.id]);
        while let Some(parent) = parents.pop_first() {
            for id in self.store.dependents(parent, usize::MAX)?.into_iter().rev() {
                let mut job = self.store.job(id)?;
                if job.stage.is_pending() {
                    cancelled.push(id);
                }
                self.cancel_for_good(&mut job, dependent_note(parent, root))?;
                parents.insert(id);
            }
        }
        Ok(cancelled)
    }
}

/// Says why a dependent of `parent` is cancelled. Every parent but the root was itself cancelled on the way.
fn dependent_note(parent: JobId, root: &Job) -> String {
    let has_failed = parent == root.id && root.stage == Stage::Failed;
    let fate = if has_failed { "failed" } else { "was cancelled" };
    format!("job {parent}, on which it depends, {fate}")
}
