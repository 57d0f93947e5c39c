//! Keys: enqueueing the same work twice, and replacing a job with a newer one.
//!
//! A job keeps its key for as long as it could run again. Only a job that has never started stands in for the same
//! work, but a replacement also takes over jobs that have failed or wait for a retry.

use crate::model::{Change, Error, Event, Job, JobId, Result, Stage};
use crate::queue::transaction::Transaction;

/// What a new job's key means for it.
#[derive(Default)]
pub(super) struct KeyClaim {
    /// The job that already does this work. The new one is then not stored.
    pub reused: Option<JobId>,
    /// The jobs that were replaced, and are cancelled already.
    pub replaced: Vec<JobId>,
    /// The dependents of the replaced jobs, which must follow the job that has the key now.
    pub dependents: Vec<JobId>,
}

impl Transaction<'_> {
    /// Reuses the unstarted job that has the same key and does the same work, and refuses other work.
    pub(super) fn claim_key(&mut self, job: &Job) -> Result<KeyClaim> {
        let Some(key) = &job.key else { return Ok(KeyClaim::default()) };
        let Some(id) = self.store.key_holder(key)? else { return Ok(KeyClaim::default()) };
        let mut holder = self.store.job(id)?;
        if self.cancel_if_lapsed(&mut holder)? {
            return Ok(KeyClaim::default());
        }
        if holder.fingerprint != job.fingerprint {
            let message = format!("job {id} has the key '{key}' but does different work; add --replace to take over");
            return Err(Error::KeyTaken { holder: id, message });
        }
        self.reuse(holder, job)?;
        Ok(KeyClaim { reused: Some(id), ..KeyClaim::default() })
    }

    /// Cancels the jobs that have the same key, except those that are running and one that is identical.
    pub(super) fn take_over_key(&mut self, job: &Job) -> Result<KeyClaim> {
        let mut claim = KeyClaim::default();
        let Some(key) = &job.key else { return Ok(claim) };
        for id in self.store.jobs_with_key(key)? {
            let mut holder = self.store.job(id)?;
            if self.cancel_if_lapsed(&mut holder)? {
                continue;
            }
            if holder.stage == Stage::Running {
                let message = format!(
                    "job {id} has the key '{key}' and is running, so it was not replaced; \
                     `padq cancel {id} --kill` stops it"
                );
                self.events.push(Event::Warning { message });
            } else if claim.reused.is_none() && holder.is_unstarted() && is_identical(&holder, job) {
                self.reuse(holder, job)?;
                claim.reused = Some(id);
            } else {
                claim.replaced.push(id);
            }
        }

        let successor = claim.reused.unwrap_or(self.store.upcoming_job_id());
        for &id in &claim.replaced {
            // The dependents are detached first, so that they are not cancelled with it.
            claim.dependents.extend(self.store.dependents(id, usize::MAX)?);
            self.store.forget_dependents(id)?;
            let mut old = self.store.job(id)?;
            self.drop_job(&mut old, Change::Cancelled, &Job::replacement_note(successor))?;
        }
        Ok(claim)
    }

    /// Cancels a pending job that has lost its callers or has expired, and says whether it did.
    fn cancel_if_lapsed(&mut self, job: &mut Job) -> Result<bool> {
        if !job.stage.is_pending() {
            return Ok(false);
        }
        if self.is_uncalled(job) {
            self.cancel_uncalled(job)?;
            return Ok(true);
        }
        if job.expires_at.is_some_and(|expiry| expiry <= self.now) {
            self.expire(job)?;
            return Ok(true);
        }
        Ok(false)
    }

    fn reuse(&mut self, mut holder: Job, newcomer: &Job) -> Result<()> {
        if !has_same_flags(&holder, newcomer) {
            let id = holder.id;
            let message =
                format!("job {id} has this key, and keeps its own environment and flags; --replace would take over");
            self.events.push(Event::Warning { message });
        }
        match (holder.caller, newcomer.caller) {
            // Two callers wait for the job now, so it is cancelled only when both have left.
            (Some(first), Some(second)) if first != second => self.queue.join_callers(holder.id),
            // The newcomer does not wait, so the job must run even if its first caller leaves.
            (Some(_), None) => {
                holder.caller = None;
                self.store.update_job(&holder, (holder.stage, holder.lane))
            }
            _ => Ok(()),
        }
    }

    /// Makes the dependents of replaced jobs depend on their successor, which must be stored already.
    pub(super) fn pass_dependents_on(&mut self, dependents: &[JobId], successor: JobId) -> Result<()> {
        if dependents.is_empty() {
            return Ok(());
        }
        for &dependent in dependents {
            // A dependent that had the key too was replaced itself, and has no parents any more.
            if self.store.job(dependent)?.has_parents {
                self.store.add_dependency(dependent, successor)?;
            }
        }
        let successor = self.store.job(successor)?;
        if successor.stage.is_finished() {
            // It was cancelled as it came in, because a job on which it depends had failed.
            self.cancel_dependents(&successor)?;
            return Ok(());
        }
        // Dependents that were cancelled because of a replaced job now have a parent that can run.
        self.revive_dependents(dependents)?;
        self.refuse_cycle_through(successor.id)
    }
}

fn is_identical(a: &Job, b: &Job) -> bool {
    let has_same_times = a.not_before == b.not_before && a.expires_at == b.expires_at;
    a.fingerprint == b.fingerprint && has_same_flags(a, b) && has_same_times
}

fn has_same_flags(a: &Job, b: &Job) -> bool {
    (a.environment, a.lane, a.priority, a.policy, &a.label) == (b.environment, b.lane, b.priority, b.policy, &b.label)
}
