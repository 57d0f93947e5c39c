//! What `keep_finished` asks of a dispatcher, in transactions that cost the same however many jobs there are.
//!
//! Some old jobs must stay, such as dependents that a replay could bring back, and there may be a million of them.
//! So two bookmarks move through the finished jobs. One follows the cutoff as fast as it can, and looks at each job
//! once as it grows old. The other goes round the jobs that were kept then, one transaction at each upkeep, in case the
//! reason has ended.

use std::collections::HashSet;

use super::JOBS_PER_TRANSACTION;
use super::prune::Pruned;
use super::successes::SuccessSweep;
use crate::model::{Job, JobId, Lane, Refusal, Result, Scope, Stage, Time};
use crate::queue::Queue;
use crate::queue::transaction::Transaction;
use crate::store::{Bookmark, Finish};

/// What a dispatcher remembers from one transaction to the next.
#[derive(Default)]
pub(in crate::queue) struct Retention {
    /// The jobs that it could not remove, and has said so.
    reported: HashSet<JobId>,
    successes: Option<SuccessSweep>,
}

impl Queue {
    /// One transaction of what `keep_finished` asks for. Says whether the next should follow at once.
    pub(crate) fn prune_kept(&self) -> Result<bool> {
        let Some(age) = self.settings().keep_finished else { return Ok(false) };
        let mut retention = self.retention.borrow_mut();
        if let Some(mut sweep) = retention.successes.take()
            && sweep.advance(self)?
        {
            retention.successes = Some(sweep);
            return Ok(true);
        }
        let mut result = Pruned::default();
        let has_more_jobs = self.write(|tx| {
            let cutoff = tx.now - age;
            Ok(tx.prune_newly_old(cutoff, &mut result)? || tx.review_kept(cutoff, &mut result)?)
        })?;
        if let Some(warning) = retention.warning_for(result.refused) {
            self.warn(warning);
        }
        let has_more_events = self.write(|tx| tx.prune_events(tx.now - age))?;
        if result.pruned > 0 {
            self.tidy()?;
        }
        if has_more_jobs || has_more_events {
            return Ok(true);
        }
        retention.successes = self.read(|tx| Ok(SuccessSweep::if_worthwhile(tx)))?;
        Ok(retention.successes.is_some())
    }
}

impl Retention {
    /// One line for those that have not been reported yet, since a folder that cannot be written holds a thousand.
    fn warning_for(&mut self, mut refused: Vec<Refusal>) -> Option<String> {
        refused.retain(|refusal| self.reported.insert(refusal.id));
        let (first, others) = refused.split_first()?;
        Some(match others.len() {
            0 => first.reason.clone(),
            count => format!("{} (and likewise {count} more)", first.reason),
        })
    }
}

impl Transaction<'_> {
    /// Looks at the next jobs that have never been looked at. Says whether there are more.
    fn prune_newly_old(&mut self, cutoff: Time, result: &mut Pruned) -> Result<bool> {
        let mut seen = self.store.bookmark(Bookmark::NewestSeen);
        if seen.at > cutoff {
            // `keep_finished` was raised, or the clock was set back.
            seen = Finish { at: cutoff, job: JobId(0) };
        }
        let looked_at = self.prune_after(seen, cutoff, result)?;
        self.store.move_bookmark(Bookmark::NewestSeen, looked_at.last().copied().unwrap_or(seen))?;
        Ok(looked_at.len() == JOBS_PER_TRANSACTION)
    }

    /// Looks again at the next jobs that were kept. Says whether to go on at once, which it does while jobs go.
    fn review_kept(&mut self, cutoff: Time, result: &mut Pruned) -> Result<bool> {
        let pruned_before = result.pruned;
        let looked_at = self.prune_after(self.store.bookmark(Bookmark::LastReviewed), cutoff, result)?;
        let is_at_end = looked_at.len() < JOBS_PER_TRANSACTION;
        let next = if is_at_end { Finish::START } else { looked_at[JOBS_PER_TRANSACTION - 1] };
        self.store.move_bookmark(Bookmark::LastReviewed, next)?;
        Ok(!is_at_end && result.pruned > pruned_before)
    }

    /// Removes what it can of the next old jobs, and returns all that it has looked at.
    fn prune_after(&mut self, from: Finish, cutoff: Time, result: &mut Pruned) -> Result<Vec<Finish>> {
        let mut stages = vec![Stage::Succeeded, Stage::Cancelled];
        if self.store.count(Stage::Failed, Lane::Caller) > 0 {
            stages.push(Stage::Failed);
        }
        let old = self.store.finished_after(&stages, from, cutoff, JOBS_PER_TRANSACTION)?;
        for finish in &old {
            let job = self.store.job(finish.job)?;
            if !self.needs_attention(&job)? && !self.is_kept(&job)? {
                self.remove_job(job, result)?;
            }
        }
        Ok(old)
    }

    /// Whether it is a failure that waits for a person: one that can be replayed, or one that holds its source.
    fn needs_attention(&self, job: &Job) -> Result<bool> {
        if job.stage != Stage::Failed {
            return Ok(false);
        }
        Ok(job.is_replayable() || self.holds_its_source(job)?)
    }

    fn holds_its_source(&self, job: &Job) -> Result<bool> {
        let Some(source) = &job.source else { return Ok(false) };
        let source = self.store.resolve_source(source.clone())?;
        Ok(self.store.find_pause(Scope::Failure, &source, job.id)?.is_some())
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::model::{JobSpec, Parent, Span};
    use crate::store::STEPS;

    /// SQLite's instructions for the dearest of some upkeeps, beside so many dependents of a failed job.
    fn cost_beside(dependents: usize) -> i32 {
        let queue = Queue::empty(Path::new("/nowhere/queue.db")).unwrap();
        let job = |after| JobSpec { source: Some("s".into()), after, ..JobSpec::command(["true"]) };
        let mut batch = queue.batch().unwrap();
        batch.push(job(Vec::new())).unwrap();
        for _ in 0..dependents {
            batch.push(job(vec![Parent::Entry(0)])).unwrap();
        }
        batch.commit().unwrap();
        queue.write(|tx| tx.fail(&mut tx.store.job(JobId(1))?)).unwrap();
        queue
            .write(|tx| {
                let mut settings = (*tx.settings).clone();
                settings.keep_finished = Some(Span::ZERO);
                tx.configure(settings)
            })
            .unwrap();
        assert_eq!(
            queue.read(|tx| Ok(tx.store.count_in([Stage::Cancelled], &Lane::DISPATCHED))).unwrap(),
            dependents as u64
        );
        while queue.prune_kept().unwrap() {}

        let upkeep = |_| {
            STEPS.set(0);
            assert!(!queue.prune_kept().unwrap());
            STEPS.get()
        };
        (0..=dependents / JOBS_PER_TRANSACTION).map(upkeep).max().unwrap()
    }

    #[test]
    fn upkeep_costs_no_more_beside_more_kept_jobs() {
        let (small, large) = (cost_beside(2000), cost_beside(12_000));
        assert!(small > 0 && large <= small + small / 10, "{small} instructions, then {large}");
    }
}
