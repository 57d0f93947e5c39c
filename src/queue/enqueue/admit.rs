//! Storing a draft as a job, inside the enqueue's transaction.

use std::sync::Arc;

use super::draft::Draft;
use super::inherited::Environments;
use crate::model::{Change, EnvironmentId, Error, Event, Job, JobEvent, JobId, Parent, Result, Settings, Size, Stage};
use crate::queue::transaction::Transaction;
use crate::store::Tally;

/// What the drafts of one batch share while they are stored.
pub struct Admission<'a> {
    /// The ids of the entries so far.
    pub(super) ids: Vec<JobId>,
    environments: &'a Environments,
    /// The id of each of those environments, once it is stored.
    environment_ids: Vec<Option<EnvironmentId>>,
    /// The overrides that were stored last. The next entry often has the same.
    last_overrides: Option<(Vec<u8>, EnvironmentId)>,
    /// The configuration under which the drafts were made.
    settings: &'a Arc<Settings>,
}

impl<'a> Admission<'a> {
    pub(super) fn new(environments: &'a Environments, settings: &'a Arc<Settings>, length: usize) -> Self {
        Self {
            ids: Vec::with_capacity(length),
            environments,
            environment_ids: vec![None; environments.len()],
            last_overrides: None,
            settings,
        }
    }

    fn id_of(&self, parent: Parent) -> JobId {
        match parent {
            Parent::Job(id) => id,
            Parent::Entry(entry) => self.ids[entry],
        }
    }

    fn store_environment(&mut self, tx: &Transaction<'_>, index: usize) -> Result<EnvironmentId> {
        if let Some(id) = self.environment_ids[index] {
            return Ok(id);
        }
        let id = tx.store.keep_environment(&self.environments.get(index).encoded)?;
        self.environment_ids[index] = Some(id);
        Ok(id)
    }

    fn store_overrides(&mut self, tx: &Transaction<'_>, overrides: Vec<u8>) -> Result<EnvironmentId> {
        if let Some((last, id)) = &self.last_overrides
            && *last == overrides
        {
            return Ok(*id);
        }
        let id = tx.store.keep_environment(&overrides)?;
        self.last_overrides = Some((overrides, id));
        Ok(id)
    }
}

impl Transaction<'_> {
    /// Stores a draft and returns its id, or returns the id of the job that already does this work under its key.
    pub(crate) fn admit(&mut self, admission: &mut Admission<'_>, draft: Draft) -> Result<JobId> {
        let Draft { mut job, inline, inherited, overrides, after, replace } = draft;
        if let Some(index) = inherited {
            job.environment = Some(admission.store_environment(self, index)?);
        }
        if let Some(overrides) = overrides {
            job.overrides = Some(admission.store_overrides(self, overrides)?);
        }

        let key = if replace { self.take_over_key(&job)? } else { self.claim_key(&job)? };
        if let Some(holder) = key.reused {
            self.discard_unstored(job);
            self.pass_dependents_on(&key.dependents, holder)?;
            return Ok(holder);
        }

        self.assign_id(&mut job)?;
        if let Some(content) = inline {
            self.store.insert_inline_payload(job.id, &content)?;
        }
        if job.payload.is_some() && self.settings.copy_dir.is_some() {
            self.store.owe_copy(job.id, false)?;
        }
        let has_configuration_changed = !Arc::ptr_eq(admission.settings, &self.settings);
        if has_configuration_changed {
            self.bind(&mut job)?;
        }

        let parents: Vec<JobId> = after.into_iter().map(|parent| admission.id_of(parent)).collect();
        if let Some(replaced) = parents.iter().find(|parent| key.replaced.contains(parent)) {
            let message = format!("the job cannot come after job {replaced}, which it replaces");
            return Err(Error::Cycle { message });
        }
        let unsuccessful = self.add_dependencies(&mut job, &parents)?;
        self.insert(&mut job)?;
        if let Some(parent) = unsuccessful {
            self.cancel_on_arrival(&mut job, &parent)?;
        }
        self.pass_dependents_on(&key.dependents, job.id)?;
        if job.filed_bytes() > 0 {
            self.check_size()?;
        }
        Ok(job.id)
    }

    /// Has the payload file of a job that is not stored after all deleted after the commit.
    pub(super) fn discard_unstored(&mut self, job: Job) {
        if let Some(file) = job.payload.and_then(|payload| payload.file) {
            self.garbage.push(file);
        }
    }

    /// Gives a new job its id, its time and its source's present name.
    pub(crate) fn assign_id(&self, job: &mut Job) -> Result<()> {
        job.number(self.store.next_job_id());
        job.enqueued_at = self.now;
        job.not_before = job.not_before.filter(|due| *due > self.now);
        if let Some(source) = job.source.take() {
            job.source = Some(self.store.resolve_source(source)?);
        }
        Ok(())
    }

    /// Stores a job that has its id, in the stage and the lines in which it belongs.
    pub(crate) fn insert(&self, job: &mut Job) -> Result<()> {
        if let Some(environment) = job.environment {
            self.store.add_environment_users(environment, 1)?;
        }
        if let Some(overrides) = job.overrides {
            self.store.add_environment_users(overrides, 1)?;
        }
        self.place(job)?;
        self.store.insert_job(job)
    }

    /// Records the dependencies that are not met, and returns a parent that has failed or was cancelled.
    /// If any such parent cannot be replayed, it is that one.
    fn add_dependencies(&self, job: &mut Job, parents: &[JobId]) -> Result<Option<Job>> {
        let mut unsuccessful: Option<Job> = None;
        for &parent in parents {
            let stage = self.store.stage_of(parent)?.ok_or_else(|| parent.unknown())?;
            if stage == Stage::Succeeded {
                continue;
            }
            self.store.add_dependency(job.id, parent)?;
            job.has_parents = true;
            if stage.is_finished() && unsuccessful.as_ref().is_none_or(Job::is_replayable) {
                unsuccessful = Some(self.store.job(parent)?);
            }
        }
        Ok(unsuccessful)
    }

    /// Cancels a new job because this parent has already failed or been cancelled.
    fn cancel_on_arrival(&mut self, job: &mut Job, parent: &Job) -> Result<()> {
        let why = format!("job {}, on which it depends, did not succeed", parent.id);
        if parent.is_replayable() {
            self.cancel_until_replay(job, why)?;
        } else {
            self.cancel_for_good(job, why)?;
        }
        self.events.push(Event::Job(JobEvent::new(Change::Cancelled, job, self.now, None)));
        Ok(())
    }

    fn check_size(&self) -> Result<()> {
        let cap = self.settings.max_queue_size;
        let used = Size(self.store.tally(Tally::PayloadBytes).unsigned_abs());
        if cap == Size(0) || used.0 <= cap.0 {
            return Ok(());
        }
        let message = format!(
            "the queue is full: its payloads would take {used}, and max_queue_size is {cap}; \
             nothing was stored, so try again after a drain"
        );
        Err(Error::QueueFull { message })
    }
}
