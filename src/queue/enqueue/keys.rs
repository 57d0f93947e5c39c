//! Keys: enqueueing the same work twice, and replacing a job with a newer one.

use crate::model::{Change, Error, Event, Job, JobId, Result};
use crate::queue::transaction::Transaction;

/// What a new job's key means for it.
#[derive(Default)]
pub(crate) struct KeyClaim {
    /// The job that already does this work. The new one is then not stored.
    pub reused: Option<JobId>,
    /// The jobs that are replaced, and are cancelled already.
    pub replaced: Vec<JobId>,
    /// The jobs that depended on those. They are to follow the one that has the key now.
    pub dependents: Vec<JobId>,
}

impl Transaction<'_> {
    pub(crate) fn claim_key(&mut self, job: &Job, replace: bool) -> Result<KeyClaim> {
        let mut claim = KeyClaim::default();
        let Some(key) = &job.key else { return Ok(claim) };
        // Besides a pending job, cancelled dependents that a replay could bring back keep their key.
        let ids = if replace { self.store.jobs_with_key(key)? } else { Vec::from_iter(self.store.key_holder(key)?) };
        let mut outdated = Vec::new();
        for id in ids {
            let mut holder = self.store.job(id)?;
            let is_pending = holder.stage.is_pending();
            if is_pending && self.is_uncalled(&holder) {
                self.cancel_uncalled(&mut holder)?;
            } else if is_pending && holder.expires_at.is_some_and(|expiry| expiry <= self.now) {
                self.expire(&mut holder)?;
            } else if is_pending && claim.reused.is_none() && can_stand_in(&holder, job, replace) {
                self.reuse(holder, job)?;
                claim.reused = Some(id);
            } else if replace {
                outdated.push(id);
            } else {
                return Err(Error::Refused(format!(
                    "job {id} has the key '{key}' but does different work; add --replace to take over"
                )));
            }
        }

        let successor = claim.reused.unwrap_or(self.store.upcoming_job_id());
        for id in outdated {
            claim.dependents.extend(self.store.dependents(id, usize::MAX)?);
            self.store.forget_dependents(id)?;
            let mut old = self.store.job(id)?;
            self.drop_job(&mut old, Change::Cancelled, &format!("replaced by job {successor}, which has its key"))?;
            claim.replaced.push(id);
        }
        Ok(claim)
    }

    fn reuse(&mut self, mut holder: Job, newcomer: &Job) -> Result<()> {
        if !has_same_flags(&holder, newcomer) {
            let id = holder.id;
            let message =
                format!("job {id} has this key, and keeps its own environment and flags; --replace would take over");
            self.events.push(Event::Warning { message });
        }
        // A job that is bound to its caller now has another user. It ends with the last of those that wait, or with none.
        match (holder.caller, newcomer.caller) {
            (Some(first), Some(second)) if first != second => self.queue.join_callers(holder.id),
            (Some(_), None) => {
                holder.caller = None;
                self.store.update_job(&holder, (holder.stage, holder.lane))
            }
            _ => Ok(()),
        }
    }

    /// Makes the dependents of replaced jobs depend on their successor, which is stored.
    pub(crate) fn pass_dependents_on(&mut self, dependents: &[JobId], successor: JobId) -> Result<()> {
        if dependents.is_empty() {
            return Ok(());
        }
        for &dependent in dependents {
            if !self.store.job(dependent)?.has_parents {
                // It had the key too, and is replaced itself.
                continue;
            }
            self.store.add_dependency(dependent, successor)?;
        }
        let job = self.store.job(successor)?;
        if job.stage.is_finished() {
            self.cancel_dependents(&job)?;
            return Ok(());
        }
        // Those that were cancelled together with a replaced job have a parent again that can run.
        self.revive_dependents(dependents)?;
        self.refuse_cycle_through(successor)
    }
}

fn can_stand_in(holder: &Job, job: &Job, replace: bool) -> bool {
    let is_as_due = (holder.not_before, holder.expires_at) == (job.not_before, job.expires_at);
    holder.fingerprint == job.fingerprint && (!replace || has_same_flags(holder, job) && is_as_due)
}

fn has_same_flags(a: &Job, b: &Job) -> bool {
    (a.environment, a.lane, a.priority, a.policy, &a.label) == (b.environment, b.lane, b.priority, b.policy, &b.label)
}
