//! Moving pending jobs in the start order.

use std::collections::BTreeMap;

use crate::model::{Error, Job, JobId, Result, Selection, Stage, Turn, limits};
use crate::queue::Queue;
use crate::queue::transaction::Transaction;

impl Queue {
    /// Gives pending jobs a new priority, all of them or none.
    ///
    /// Refused if it would change the order within a source, unless `out_of_order`.
    pub fn reprioritize(&self, ids: &[JobId], priority: i32, out_of_order: bool) -> Result<()> {
        limits::check_priority(priority)?;
        self.write(|tx| {
            let ids = tx.select(&Selection::Ids(ids.into()), &[])?;
            let mut by_source = BTreeMap::<String, Vec<Turn>>::new();
            for &id in &ids {
                let job = tx.store.job(id)?;
                if !job.stage.is_pending() {
                    return Err(Error::Refused(format!("job {id} is {}; only a pending job can be moved", job.stage.state())));
                }
                job.source.into_iter().for_each(|source| by_source.entry(source).or_default().push(job.turn));
            }
            for (source, moved) in by_source.iter().filter(|_| !out_of_order) {
                if let Some((job, other)) = tx.crossing(source, moved, priority)? {
                    return Err(Error::Refused(format!(
                        "job {job} would change places with job {other} of source {source}; move both, or add --out-of-order"
                    )));
                }
            }
            ids.into_iter().try_for_each(|id| tx.renumber(&mut tx.store.job(id)?, |job| job.priority = priority))?;
            tx.refuse_cycles()
        })
    }
}

impl Transaction<'_> {
    /// Two jobs of the source whose order the move would change. `moved` is in id order.
    fn crossing(&self, source: &str, moved: &[Turn], priority: i32) -> Result<Option<(JobId, JobId)>> {
        if let Some(pair) = moved.windows(2).find(|pair| pair[0] > pair[1]) {
            return Ok(Some((pair[0].job(), pair[1].job())));
        }
        // All keep their order among themselves, so each needs to look only as far as the next that is moved.
        for (index, &old) in moved.iter().enumerate() {
            let new = Turn::new(priority, old.job());
            let passed = if new < old {
                index.checked_sub(1).map_or(new, |before| new.max(moved[before]))..=old
            } else {
                old..=moved.get(index + 1).map_or(new, |&after| new.min(after))
            };
            for other in self.store.in_source(source, passed, 8)? {
                let other = self.store.job(other.job())?;
                // One that is running on its last try has had its turn.
                let is_over =
                    other.stage == Stage::Running && Some(other.failures) >= self.settings.policy_for(&other).retries;
                if moved.binary_search(&other.turn).is_err() && !is_over {
                    return Ok(Some((old.job(), other.id)));
                }
            }
        }
        Ok(None)
    }

    /// Gives a pending job the place that it has after this change.
    pub(crate) fn renumber(&mut self, job: &mut Job, change: impl FnOnce(&mut Job)) -> Result<()> {
        let old = job.turn;
        // In two moves, so that it does not find its own old place ahead of it in its source.
        self.shift(job, |_, job| {
            change(job);
            job.number(job.id);
            job.choose_lane();
            job.stage = if job.not_before.is_some() { job.stage } else { Stage::Behind };
            Ok(())
        })?;
        self.settle_successor(job)?;
        self.settle(job)?;
        self.settle_first(job.source.as_deref(), old.priority_start())
    }
}
