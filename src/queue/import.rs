//! Taking in jobs from elsewhere, each exactly once.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use super::{Batch, Queue, Step};
use crate::model::{JobId, JobSpec, Origin, Parent, Pause, Result, Scope, Size, Stage, State};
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
    arrivals: Vec<(Origin, Arrival)>,
}

impl Queue {
    pub(crate) fn import(&self) -> Result<Import<'_>> {
        let mut batch = self.batch()?;
        batch.needs_handlers = false;
        Ok(Import { batch, arrivals: Vec::new() })
    }

    /// The job that this became, and its state unless it has been pruned.
    pub(crate) fn imported(&self, origin: Origin) -> Result<Option<(JobId, Option<State>)>> {
        self.read(|step| {
            let with_state = |id| Ok((id, step.tx.stage_of(id)?.map(|stage| stage.state())));
            step.tx.imported(origin)?.map(with_state).transpose()
        })
    }

    /// For files that are gone: one that turns up again is new.
    pub(crate) fn forget_imports(&self, origins: &[Origin]) -> Result<()> {
        self.write_if_needed(|step| origins.iter().try_for_each(|&origin| step.tx.forget_import(origin)))
    }

    pub(crate) fn payload_bytes(&self) -> Result<u64> {
        self.read(|step| Ok(step.tx.tally(Tally::PayloadBytes).unsigned_abs()))
    }

    /// Whether a payload of this size would be a file, and if so whether it fits beside `used` bytes.
    pub(crate) fn room_for(&self, size: u64, used: u64) -> (u64, Room) {
        let settings = self.settings();
        match (settings.max_queue_size, if size < settings.inline_limit.0 { 0 } else { size }) {
            (Size(0), filed) | (_, filed @ 0) => (filed, Room::Now),
            (cap, filed) if filed > cap.0 => (filed, Room::Never(cap)),
            (cap, filed) => (filed, if used + filed > cap.0 { Room::Later } else { Room::Now }),
        }
    }

    /// Gives capacities to the padlocks that have none in the configuration.
    pub(crate) fn suggest_capacities(&self, capacities: &BTreeMap<String, NonZeroU32>) -> Result<()> {
        self.write_if_needed(|step| {
            let mut settings = (*step.settings).clone();
            for (name, &capacity) in capacities.iter().filter(|(_, capacity)| capacity.get() > 1) {
                settings.locks.entry(name.clone()).or_insert(capacity);
            }
            if settings == *step.settings { Ok(()) } else { step.configure(settings) }
        })
    }
}

impl Import<'_> {
    pub fn len(&self) -> usize {
        self.arrivals.len()
    }

    /// If this fails, the others are not affected.
    pub fn push(&mut self, spec: JobSpec, origin: Origin, arrival: Arrival) -> Result<Parent> {
        let entry = self.batch.push(spec)?;
        self.arrivals.push((origin, arrival));
        Ok(entry)
    }

    /// The ids in order. What another process has imported meanwhile is not stored again.
    pub fn commit(self) -> Result<Vec<JobId>> {
        if self.arrivals.is_empty() {
            return Ok(Vec::new());
        }
        self.batch.commit_with(|step, admission, draft| {
            let (origin, arrival) = &self.arrivals[admission.ids.len()];
            if let Some(id) = step.tx.imported(*origin)? {
                step.garbage.extend(draft.job.payload.and_then(|payload| payload.file));
                return Ok(id);
            }
            let id = step.admit(admission, draft)?;
            step.tx.note_import(*origin, id)?;
            step.arrive(id, arrival).map(|()| id)
        })
    }
}

impl Step<'_> {
    fn arrive(&mut self, id: JobId, arrival: &Arrival) -> Result<()> {
        let mut job = self.tx.job(id)?;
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
