//! Jobs must not wait for each other in a circle.
//!
//! A job waits for its dependencies and for the earlier jobs of its source. Those have lower ids, which rules a cycle
//! out, until `--replace` makes dependents follow a newer job. So every cycle goes through such a job.

use std::collections::HashSet;

use crate::model::{Error, Job, JobId, Result, Turn};
use crate::queue::transaction::Transaction;

impl Transaction<'_> {
    /// Checks for cycles after a request has changed the order of sources.
    pub(crate) fn refuse_cycles(&self) -> Result<()> {
        for parent in self.store.parents_of_older_jobs()? {
            self.refuse_cycle_through(parent)?;
        }
        Ok(())
    }

    pub(super) fn refuse_cycle_through(&self, id: JobId) -> Result<()> {
        let job = self.store.job(id)?;
        let waits_for_others = self.unmet_parent(&job)?.is_some() || self.predecessor(&job)?.is_some();
        if !job.stage.is_pending() || !waits_for_others {
            return Ok(());
        }
        let mut seen = HashSet::new();
        let mut unvisited = vec![id];
        while let Some(current) = unvisited.pop() {
            for waiter in self.waiters_for(&self.store.job(current)?)? {
                if waiter == id {
                    let message = format!(
                        "that would make a cycle: job {id} would wait for job {current}, which waits for it through \
                         dependencies or the order of a source; nothing was changed"
                    );
                    return Err(Error::Cycle { message });
                }
                if seen.insert(waiter) {
                    unvisited.push(waiter);
                }
            }
        }
        Ok(())
    }

    /// The jobs that wait directly for this one: its dependents, and the next job of its source.
    fn waiters_for(&self, job: &Job) -> Result<Vec<JobId>> {
        if job.stage.is_finished() {
            return Ok(Vec::new());
        }
        let mut waiters = self.store.dependents(job.id, usize::MAX)?;
        if let Some(source) = &job.source {
            let later = Turn(job.turn.0 + 1)..=job.turn.priority_end();
            if let Some(next) = self.store.in_source(source, later, 1)?.pop() {
                waiters.push(next.job());
            }
        }
        Ok(waiters)
    }
}
