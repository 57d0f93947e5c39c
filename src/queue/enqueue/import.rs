//! Taking in jobs from elsewhere, each exactly once.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use super::batch::Batch;
use crate::model::{Delivery, JobId, JobSpec, Origin, Parent, Pause, Result, Scope, Size, Stage, State};
use crate::queue::Queue;
use crate::queue::transaction::Transaction;
use crate::store::Tally;

/// How an imported job begins.
#[derive(Clone, Debug, PartialEq)]
pub enum Arrival {
    Pending,
    /// Paused, for this reason.
    Held(String),
    /// Failed, for this reason.
    Failed(String),
}

/// Whether the size cap lets a payload in.
#[derive(Clone, Copy, PartialEq)]
pub enum Room {
    Now,
    /// When some jobs have finished.
    Later,
    Never(Size),
}

/// A batch whose jobs are stored together with where they came from. Its messages need no handler yet.
pub struct Import<'a> {
    batch: Batch<'a>,
    entries: Vec<Entry>,
}

struct Entry {
    origin: Origin,
    delivery: Option<Delivery>,
    arrival: Arrival,
}

impl Queue {
    pub(crate) fn import(&self) -> Result<Import<'_>> {
        let mut batch = self.batch()?;
        batch.allow_missing_handlers();
        Ok(Import { batch, entries: Vec::new() })
    }

    /// The job that an imported item became, with its state unless it has been pruned.
    pub(crate) fn imported(&self, origin: Origin) -> Result<Option<(JobId, Option<State>)>> {
        self.read(|tx| {
            let Some(id) = tx.store.imported(origin, None)? else { return Ok(None) };
            let state = tx.store.stage_of(id)?.map(Stage::state);
            Ok(Some((id, state)))
        })
    }

    /// The job that this inbox file has already become.
    pub(crate) fn taken_as(&self, origin: Origin, delivery: Option<Delivery>) -> Result<Option<JobId>> {
        self.read(|tx| tx.store.imported(origin, delivery))
    }

    /// Forgets files that are gone, so that one that turns up again counts as new.
    pub(crate) fn forget_imports(&self, origins: &[Origin]) -> Result<()> {
        self.write_if_needed(|tx| origins.iter().try_for_each(|&origin| tx.store.forget_import(origin)))
    }

    pub(crate) fn payload_bytes(&self) -> Result<u64> {
        self.read(|tx| Ok(tx.store.tally(Tally::PayloadBytes).unsigned_abs()))
    }

    /// How many bytes a payload of this size counts towards `max_queue_size`, and whether they fit beside `used` bytes.
    pub(crate) fn room_for(&self, size: u64, used: u64) -> (u64, Room) {
        let settings = self.settings();
        if size == 0 || size < settings.inline_limit.0 {
            return (0, Room::Now);
        }
        let cap = settings.max_queue_size;
        let room = if cap == Size(0) {
            Room::Now
        } else if size > cap.0 {
            Room::Never(cap)
        } else if used + size > cap.0 {
            Room::Later
        } else {
            Room::Now
        };
        (size, room)
    }

    /// Gives capacities to the padlocks that have none in the configuration.
    pub(crate) fn suggest_capacities(&self, capacities: &BTreeMap<String, NonZeroU32>) -> Result<()> {
        self.write_if_needed(|tx| {
            let mut settings = (*tx.settings).clone();
            for (name, &capacity) in capacities.iter().filter(|(_, capacity)| capacity.get() > 1) {
                settings.locks.entry(name.clone()).or_insert(capacity);
            }
            if settings != *tx.settings {
                tx.configure(settings)?;
            }
            Ok(())
        })
    }
}

impl Import<'_> {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Checks a job and adds it. If this fails, the other entries are not affected.
    pub fn push(&mut self, spec: JobSpec, origin: Origin, arrival: Arrival) -> Result<Parent> {
        self.push_entry(spec, Entry { origin, delivery: None, arrival })
    }

    /// Like [`Self::push`], for an inbox file.
    pub fn push_delivery(&mut self, spec: JobSpec, origin: Origin, delivery: Option<Delivery>) -> Result<Parent> {
        self.push_entry(spec, Entry { origin, delivery, arrival: Arrival::Pending })
    }

    fn push_entry(&mut self, spec: JobSpec, entry: Entry) -> Result<Parent> {
        let pushed = self.batch.push(spec)?;
        self.entries.push(entry);
        Ok(pushed)
    }

    /// What has been imported since it was pushed is not stored again. For each entry in order, this returns the
    /// job that it had already become, or `None` if it is new.
    pub fn commit(self) -> Result<Vec<Option<JobId>>> {
        let mut earlier_jobs = Vec::new();
        if self.entries.is_empty() {
            return Ok(earlier_jobs);
        }
        self.batch.commit_with(|tx, admission, draft| {
            let entry = &self.entries[admission.ids.len()];
            let earlier = tx.store.imported(entry.origin, entry.delivery)?;
            earlier_jobs.push(earlier);
            if let Some(id) = earlier {
                tx.discard_unstored(draft.job);
                return Ok(id);
            }
            let id = tx.admit(admission, draft)?;
            tx.store.note_import(entry.origin, entry.delivery, id)?;
            tx.apply_arrival(id, &entry.arrival)?;
            Ok(id)
        })?;
        Ok(earlier_jobs)
    }
}

impl Transaction<'_> {
    fn apply_arrival(&mut self, id: JobId, arrival: &Arrival) -> Result<()> {
        let mut job = self.store.job(id)?;
        match arrival {
            Arrival::Pending => Ok(()),
            // It was cancelled as it came in, for a dependency that had failed.
            Arrival::Held(_) if job.stage.is_finished() && !job.is_revivable() => Ok(()),
            Arrival::Failed(_) if job.stage.is_finished() => Ok(()),
            Arrival::Held(reason) => {
                self.add_pause(&Pause { reason: Some(reason.clone()), ..Pause::new(Scope::Job, "", id, self.now) })
            }
            Arrival::Failed(reason) => {
                job.note = Some(reason.clone());
                self.conclude(&mut job, Stage::Failed)
            }
        }
    }
}
