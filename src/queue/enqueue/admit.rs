//! Storing a draft as a job, inside the enqueue's transaction.

use std::sync::Arc;

use super::batch::Inherited;
use super::draft::Draft;
use crate::model::{Change, EnvironmentId, Error, Event, Job, JobEvent, JobId, Parent, Result, Settings, Size, Stage};
use crate::queue::transaction::Transaction;
use crate::store::Tally;

/// What the drafts of one batch share while they are stored.
pub struct Admission<'a> {
    /// The ids of the entries so far.
    pub ids: Vec<JobId>,
    inherited: &'a [Inherited],
    stored: Vec<Option<EnvironmentId>>,
    last_overrides: Option<(Vec<u8>, EnvironmentId)>,
    /// The configuration under which the drafts were made.
    settings: &'a Arc<Settings>,
}

impl<'a> Admission<'a> {
    pub(crate) fn new(inherited: &'a [Inherited], settings: &'a Arc<Settings>, length: usize) -> Self {
        Self {
            ids: Vec::with_capacity(length),
            inherited,
            stored: vec![None; inherited.len()],
            last_overrides: None,
            settings,
        }
    }
}

impl Transaction<'_> {
    pub(crate) fn admit(&mut self, admission: &mut Admission<'_>, draft: Draft) -> Result<JobId> {
        let Draft { mut job, inline, inherited, overrides, after, replace } = draft;
        if let Some(index) = inherited {
            let stored = admission.stored[index]
                .map_or_else(|| self.store.keep_environment(&admission.inherited[index].encoded), Ok)?;
            job.environment = Some(*admission.stored[index].insert(stored));
        }
        if let Some(overrides) = overrides {
            let known = admission.last_overrides.as_ref().filter(|(last, _)| *last == overrides).map(|(_, id)| *id);
            let id = known.map_or_else(|| self.store.keep_environment(&overrides), Ok)?;
            (job.overrides, admission.last_overrides) = (Some(id), Some((overrides, id)));
        }
        let key = if replace { self.take_over_key(&job)? } else { self.claim_key(&job)? };
        if let Some(holder) = key.reused {
            self.garbage.extend(job.payload.and_then(|payload| payload.file));
            self.pass_dependents_on(&key.dependents, holder)?;
            return Ok(holder);
        }
        self.assign_id(&mut job)?;
        inline.map_or(Ok(()), |content| self.store.insert_inline_payload(job.id, &content))?;
        if job.payload.is_some() && self.settings.copy_dir.is_some() {
            self.store.owe_copy(job.id, false)?;
        }
        if !Arc::ptr_eq(admission.settings, &self.settings) {
            self.bind(&mut job)?;
        }
        let parents = after.iter().map(|parent| match *parent {
            Parent::Job(id) => id,
            Parent::Entry(entry) => admission.ids[entry],
        });
        if let Some(replaced) = parents.clone().find(|parent| key.replaced.contains(parent)) {
            return Err(Error::Refused(format!("the job cannot come after job {replaced}, which it replaces")));
        }
        let fallen = self.link(&mut job, parents)?;
        self.insert(&mut job)?;
        if let Some((parent, can_return)) = fallen {
            let is_revivable = can_return && job.caller.is_none();
            self.withdraw(&mut job, format!("job {parent}, on which it depends, did not succeed"), is_revivable)?;
            self.events.push(Event::Job(JobEvent::new(Change::Cancelled, &job, self.now, None)));
        }
        self.pass_dependents_on(&key.dependents, job.id)?;
        if job.filed_bytes() > 0 {
            self.check_size()?;
        }
        Ok(job.id)
    }

    /// Gives a new job its id, its time and its source's present name.
    pub(crate) fn assign_id(&self, job: &mut Job) -> Result<()> {
        job.number(self.store.next_job_id());
        job.enqueued_at = self.now;
        job.not_before = job.not_before.filter(|due| *due > self.now);
        job.source = job.source.take().map(|source| self.store.resolve_source(source)).transpose()?;
        Ok(())
    }

    pub(crate) fn insert(&self, job: &mut Job) -> Result<()> {
        [job.environment, job.overrides]
            .into_iter()
            .flatten()
            .try_for_each(|id| self.store.add_environment_users(id, 1))?;
        self.place(job)?;
        self.store.insert_job(job)
    }

    /// Records the dependencies that are not met. Returns a parent that has failed or was cancelled, and whether
    /// all such parents can be replayed.
    fn link(&self, job: &mut Job, parents: impl Iterator<Item = JobId>) -> Result<Option<(JobId, bool)>> {
        let mut fallen = None;
        for parent in parents {
            let stage = self.store.stage_of(parent)?.ok_or_else(|| parent.unknown())?;
            if stage == Stage::Succeeded {
                continue;
            }
            self.store.add_dependency(job.id, parent)?;
            job.has_parents = true;
            if stage.is_finished() && fallen.is_none_or(|(_, can_return)| can_return) {
                fallen = Some((parent, self.store.job(parent)?.is_replayable()));
            }
        }
        Ok(fallen)
    }

    fn check_size(&self) -> Result<()> {
        let (cap, used) = (self.settings.max_queue_size, self.store.tally(Tally::PayloadBytes).unsigned_abs());
        if cap == Size(0) || used <= cap.0 {
            return Ok(());
        }
        Err(Error::Busy(format!(
            "the queue is full: its payloads would take {}, and max_queue_size is {cap}; nothing was stored, so try again after a drain",
            Size(used)
        )))
    }
}
