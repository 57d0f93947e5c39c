//! Finding jobs, and the small questions that commands ask about them.

use crate::model::{Attempt, Filter, JobId, Result, Stage};
use crate::queue::Queue;
use crate::queue::transaction::Transaction;

impl Queue {
    /// The first jobs by id that match.
    pub fn list(&self, filter: &Filter, limit: usize) -> Result<Vec<JobId>> {
        self.read(|tx| tx.matching(filter.clone(), limit))
    }

    /// All the jobs that match, by id, except those that a newer job has replaced.
    pub(crate) fn list_unreplaced(&self, filter: &Filter) -> Result<Vec<JobId>> {
        self.read(|tx| {
            let mut ids = Vec::new();
            for id in tx.matching(filter.clone(), usize::MAX)? {
                let is_cancelled = tx.store.stage_of(id)? == Some(Stage::Cancelled);
                if is_cancelled && tx.store.job(id)?.is_replaced() {
                    continue;
                }
                ids.push(id);
            }
            Ok(ids)
        })
    }

    /// Finds a name in this filter that no stored job has, and describes it, as in "the label 'x'".
    pub(crate) fn unknown_name(&self, filter: &Filter) -> Result<Option<String>> {
        let Filter { label, source, subject, lock, .. } = filter;
        let by_one_name = [
            ("label", label, Filter { label: label.clone(), ..Filter::default() }),
            ("source", source, Filter { source: source.clone(), ..Filter::default() }),
            ("subject", subject, Filter { subject: subject.clone(), ..Filter::default() }),
            ("padlock", lock, Filter { lock: lock.clone(), ..Filter::default() }),
        ];
        for (what, name, filter) in by_one_name {
            if let Some(name) = name
                && self.list(&filter, 1)?.is_empty()
            {
                return Ok(Some(format!("the {what} '{name}'")));
            }
        }
        Ok(None)
    }

    /// A job's latest attempts that have ended, oldest first.
    pub fn attempts(&self, id: JobId, limit: usize) -> Result<Vec<Attempt>> {
        self.read(|tx| tx.store.attempts(id, limit))
    }

    pub(crate) fn attempts_started(&self, id: JobId) -> Result<u32> {
        self.read(|tx| Ok(tx.store.job(id)?.attempts))
    }

    /// Whether a pause, a window or a hold keeps this job from starting.
    pub(crate) fn is_held(&self, id: JobId) -> Result<bool> {
        self.read(|tx| Ok(tx.stoppage()?.is_some() || tx.hold_on(&tx.store.job(id)?)?.is_some()))
    }

    /// Refuses ids that are not in the queue.
    pub(crate) fn require(&self, ids: &[JobId]) -> Result<()> {
        self.read(|tx| {
            for &id in ids {
                if tx.store.stage_of(id)?.is_none() {
                    return Err(id.unknown());
                }
            }
            Ok(())
        })
    }

    /// Counts the finished jobs at the start of this list, and returns the count with those that did not succeed.
    pub(crate) fn finished_prefix(&self, ids: &[JobId]) -> Result<(usize, Vec<JobId>)> {
        self.read(|tx| {
            let mut unsuccessful = Vec::new();
            for (done, &id) in ids.iter().enumerate() {
                match tx.store.stage_of(id)?.ok_or_else(|| id.unknown())? {
                    Stage::Succeeded => {}
                    stage if stage.is_finished() => unsuccessful.push(id),
                    _ => return Ok((done, unsuccessful)),
                }
            }
            Ok((ids.len(), unsuccessful))
        })
    }

    /// The attempt that each of these jobs has under way, for those that have one.
    pub(crate) fn attempts_under_way(&self, ids: &[JobId]) -> Result<Vec<(JobId, u32)>> {
        let running = self.read(|tx| tx.store.running())?;
        Ok(running
            .iter()
            .filter(|attempt| ids.contains(&attempt.job))
            .map(|attempt| (attempt.job, attempt.attempt))
            .collect())
    }
}

impl Transaction<'_> {
    pub(crate) fn matching(&self, mut filter: Filter, limit: usize) -> Result<Vec<JobId>> {
        if let Some(source) = filter.source.take() {
            filter.source = Some(self.store.resolve_source(source)?);
        }
        self.store.matching(&filter, limit)
    }
}
