//! Moving pending jobs in the start order.

use std::collections::BTreeMap;

use crate::model::{Error, Job, JobId, Result, Selection, Stage, Turn, limits};
use crate::queue::Queue;
use crate::queue::transaction::Transaction;

/// How [`Queue::reprioritize`] goes about it.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReprioritizeOptions {
    /// Move the jobs even if that changes the order within a source. Otherwise it is [`Error::OutOfOrder`].
    pub out_of_order: bool,
}

impl Queue {
    /// Gives pending jobs a new priority, all of them or none.
    pub fn reprioritize(&self, ids: &[JobId], priority: i32, options: ReprioritizeOptions) -> Result<()> {
        limits::check_priority(priority)?;
        self.write(|tx| {
            let ids = tx.select(&Selection::Ids(ids.into()), &[])?;
            let mut by_source = BTreeMap::<String, Vec<Turn>>::new();
            for &id in &ids {
                let job = tx.store.job(id)?;
                if !job.stage.is_pending() {
                    let state = job.stage.state();
                    return Err(Error::Refused(format!("job {id} is {state}; only a pending job can be moved")));
                }
                if let Some(source) = job.source {
                    by_source.entry(source).or_default().push(job.turn);
                }
            }
            if !options.out_of_order {
                for (source, moved) in &by_source {
                    tx.refuse_reordering(source, moved, priority)?;
                }
            }
            for id in ids {
                let mut job = tx.store.job(id)?;
                tx.renumber(&mut job, |job| job.priority = priority)?;
            }
            tx.refuse_cycles()
        })
    }
}

impl Transaction<'_> {
    fn refuse_reordering(&self, source: &str, moved: &[Turn], priority: i32) -> Result<()> {
        let Some((job, other)) = self.swapped_pair(source, moved, priority)? else { return Ok(()) };
        let message = format!(
            "job {job} would change places with job {other} of source {source}; move both, or add --out-of-order"
        );
        Err(Error::OutOfOrder { job, other, message })
    }

    /// Finds two jobs of the source whose order the move would change. `moved` is in id order.
    fn swapped_pair(&self, source: &str, moved: &[Turn], priority: i32) -> Result<Option<(JobId, JobId)>> {
        if let Some(pair) = moved.windows(2).find(|pair| pair[0] > pair[1]) {
            return Ok(Some((pair[0].job(), pair[1].job())));
        }
        // The moved jobs keep their order among themselves, so each needs to look only as far as its moved neighbour.
        for (index, &old) in moved.iter().enumerate() {
            let new = Turn::new(priority, old.job());
            let passed = if new < old {
                let previous = if index > 0 { moved[index - 1] } else { Turn::FIRST };
                new.max(previous)..=old
            } else {
                let next = moved.get(index + 1).copied().unwrap_or(Turn::LAST);
                old..=new.min(next)
            };
            for turn in self.store.in_source(source, passed, 8)? {
                let other = self.store.job(turn.job())?;
                let is_moved_too = moved.binary_search(&other.turn).is_ok();
                if !is_moved_too && !self.is_on_last_attempt(&other) {
                    return Ok(Some((old.job(), other.id)));
                }
            }
        }
        Ok(None)
    }

    /// Such a job will never start again, so no other can pass it.
    fn is_on_last_attempt(&self, job: &Job) -> bool {
        job.stage == Stage::Running && job.failures >= self.settings.policy_for(job).retries.unwrap_or(0)
    }

    /// Changes a pending job, and moves it to the place in the start order that it then has.
    pub(crate) fn renumber(&mut self, job: &mut Job, change: impl FnOnce(&mut Job)) -> Result<()> {
        let old = job.turn;
        // The job leaves its old place before it is settled, so that it does not find itself ahead in its source.
        self.shift(job, |_, job| {
            change(job);
            job.number(job.id);
            job.choose_lane();
            if job.not_before.is_none() {
                job.stage = Stage::Behind;
            }
            Ok(())
        })?;
        self.settle_successor(job)?;
        self.settle(job)?;
        self.settle_first(job.source.as_deref(), old.priority_start())
    }
}
