//! Removing finished jobs.

use std::collections::HashSet;
use std::thread;
use std::time::Duration;

use serde::Serialize;

use super::JOBS_PER_TRANSACTION;
use super::successes::SuccessSweep;
use crate::model::{Error, Job, JobId, Refusal, RefusalCause, Result, Span, Stage, State, Time};
use crate::presence::Activity;
use crate::process::crash_point;
use crate::queue::Queue;
use crate::queue::transaction::Transaction;
use crate::store::Tally;

/// Longer than a waiting writer sleeps between tries, so that it gets the lock between two transactions.
const YIELD_TO_WRITERS: Duration = Duration::from_millis(3);

/// How [`Queue::prune`] goes about it.
#[derive(Clone, Copy, Debug, Default)]
pub struct PruneOptions {
    /// Count the jobs that would go, and change nothing.
    pub dry_run: bool,
}

/// What [`Queue::prune`] did.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Pruned {
    /// How many jobs went.
    pub pruned: usize,
    /// The jobs that were left because a log of theirs cannot be deleted.
    pub refused: Vec<Refusal>,
}

impl Queue {
    /// Removes the jobs in these states that finished more than `age` ago, with their logs and payloads, and gives
    /// the space back. It works in short transactions.
    pub fn prune(&self, age: Span, states: &[State], options: PruneOptions) -> Result<Pruned> {
        if let Some(state) = states.iter().find(|state| !state.is_finished()) {
            return Err(Error::Invalid(format!("a {state} job cannot be pruned; cancel it first")));
        }
        let cutoff = self.now() - age;
        // Failed jobs go first, since that is what lets their cancelled dependents go.
        let mut stages = vec![Stage::Failed, Stage::Succeeded, Stage::Cancelled];
        stages.retain(|stage| states.contains(&stage.state()));
        let mut result = Pruned::default();
        if options.dry_run {
            result.pruned = self.read(|tx| tx.count_prunable(&stages, cutoff))?;
            return Ok(result);
        }
        for stage in stages {
            self.prune_stage(stage, cutoff, &mut result)?;
        }
        if states.contains(&State::Succeeded) {
            while self.write(|tx| tx.prune_events(cutoff))? {
                thread::sleep(YIELD_TO_WRITERS);
            }
        }
        let mut successes = self.read(|tx| Ok(SuccessSweep::new(tx)))?;
        while successes.advance(self)? {
            if successes.is_writing() {
                thread::sleep(YIELD_TO_WRITERS);
            }
        }
        self.sweep()?;
        self.tidy()?;
        self.store.scrub();
        Ok(result)
    }

    fn prune_stage(&self, stage: Stage, cutoff: Time, result: &mut Pruned) -> Result<()> {
        let ids = self.read(|tx| tx.old_jobs(stage, cutoff))?;
        for (index, ids) in ids.chunks(JOBS_PER_TRANSACTION).enumerate() {
            if index > 0 {
                thread::sleep(YIELD_TO_WRITERS);
            }
            self.write(|tx| {
                for &id in ids {
                    // Another process may have pruned or replayed it since it was listed.
                    let Some(job) = tx.store.find_job(id)? else { continue };
                    if job.stage == stage && job.finished_at <= Some(cutoff) && !tx.is_kept(&job)? {
                        tx.remove_job(job, result)?;
                    }
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    /// Gives freed space back to the file system.
    pub(super) fn tidy(&self) -> Result<()> {
        while self.write(|tx| tx.store.shrink())? {
            thread::sleep(YIELD_TO_WRITERS);
        }
        let newest = self.read(|tx| Ok(JobId(tx.store.tally(Tally::LastJob))))?;
        self.files().remove_empty_log_folders(newest);
        Ok(())
    }
}

impl Transaction<'_> {
    /// In id order, so that each comes before its dependents, which may go once it has gone.
    fn old_jobs(&self, stage: Stage, cutoff: Time) -> Result<Vec<JobId>> {
        let mut ids = self.store.finished_by(stage, cutoff)?;
        ids.sort_unstable();
        Ok(ids)
    }

    /// Whether a finished job stays however old it is.
    pub(super) fn is_kept(&self, job: &Job) -> Result<bool> {
        let can_return = job.is_revivable() && !self.is_overtaken_for_good(job)?;
        Ok(can_return || self.is_in_use(job)?)
    }

    fn is_in_use(&self, job: &Job) -> Result<bool> {
        let readers = [Activity::Awaiting(job.id), Activity::Unprinted(job.finished_at.unwrap_or_default())];
        let is_unread = readers.into_iter().any(|activity| self.peers.others_do(activity));
        Ok(is_unread || self.store.is_copy_owed(job.id)?)
    }

    /// Removes a finished job, or leaves it as it is if its logs cannot be deleted. `result` is told which.
    pub(super) fn remove_job(&mut self, mut job: Job, result: &mut Pruned) -> Result<()> {
        let id = job.id;
        // The logs go before the commit. After a crash the job is pruned again, whereas nothing would find stray logs.
        if let Err(error) = self.queue.files().remove_logs(id, job.attempts) {
            let reason = format!("job {id} was not pruned: {error}");
            result.refused.push(Refusal { id, cause: RefusalCause::UndeletableLogs, reason });
            return Ok(());
        }
        crash_point("prune: logs removed");
        if job.stage == Stage::Failed || job.is_revivable() {
            // This lets its environment and payload go, and makes ordinary cancelled jobs of all its dependents.
            self.abandon(&mut job, "pruned")?;
        }
        self.store.delete_job(&job)?;
        if job.source.is_some() {
            self.store.add_to(Tally::PrunedWithSource, 1);
        }
        result.pruned += 1;
        Ok(())
    }

    fn count_prunable(&self, stages: &[Stage], cutoff: Time) -> Result<usize> {
        let mut count = 0;
        // The dependents that could no longer return, had the jobs counted so far been removed.
        let mut abandoned = HashSet::new();
        for &stage in stages {
            for id in self.old_jobs(stage, cutoff)? {
                let job = self.store.job(id)?;
                let stays = if abandoned.contains(&id) { self.is_in_use(&job)? } else { self.is_kept(&job)? };
                if stays {
                    continue;
                }
                count += 1;
                if job.is_replayable() {
                    self.collect_dependents(id, &mut abandoned)?;
                }
            }
        }
        Ok(count)
    }

    /// Adds the jobs that depend on `root`, directly or not.
    fn collect_dependents(&self, root: JobId, found: &mut HashSet<JobId>) -> Result<()> {
        let mut parents = vec![root];
        while let Some(parent) = parents.pop() {
            for dependent in self.store.dependents(parent, usize::MAX)? {
                if found.insert(dependent) {
                    parents.push(dependent);
                }
            }
        }
        Ok(())
    }
}
