//! What a dispatcher has under way.

use std::sync::Arc;

use super::launcher::{Outputs, Site};
use super::supervisor::{NotStarted, Supervisor};
use crate::model::{Error, JobId};
use crate::queue::{Claim, PreviewResult, Report, Task};

/// Everything that wakes a dispatcher, other than time. A result comes with its slot.
pub enum Wake {
    Ended(usize, Report),
    Previewed(usize, PreviewResult),
    /// The machine kept this claim, or a preview, from starting, for this reason.
    NotStarted(usize, Option<Box<Claim>>, String),
    Warning(String),
    /// Something that would go wrong for every further job.
    Failure(Error),
    /// Another process has changed the queue.
    Nudge,
    Suspend(bool),
    Finish,
    Stop,
}

pub enum Errand {
    Attempt(Box<Claim>),
    /// With the version of the configuration.
    Preview(Box<Task>, i64),
}

/// An errand that has a slot.
pub struct Order {
    pub slot: usize,
    errand: Errand,
    supervisor: Arc<Supervisor>,
}

#[derive(Default)]
pub struct Slots {
    all: Vec<Option<Busy>>,
    free: Vec<usize>,
    pub is_previewer: bool,
}

struct Busy {
    job: JobId,
    is_preview: bool,
    supervisor: Arc<Supervisor>,
}

impl Wake {
    pub fn slot(&self) -> Option<usize> {
        match self {
            Self::Ended(slot, _) | Self::Previewed(slot, _) | Self::NotStarted(slot, ..) => Some(*slot),
            _ => None,
        }
    }
}

impl Slots {
    /// Takes the slot that was freed last, whose thread is the likeliest to be awake.
    pub fn fill(&mut self, errand: Errand) -> Order {
        let slot = self.free.pop().unwrap_or_else(|| {
            self.all.push(None);
            self.all.len() - 1
        });
        let (job, is_preview) = match &errand {
            Errand::Attempt(claim) => (claim.running.job, false),
            Errand::Preview(task, _) => (task.job.id, true),
        };
        let supervisor = Arc::<Supervisor>::default();
        self.all[slot] = Some(Busy { job, is_preview, supervisor: supervisor.clone() });
        Order { slot, errand, supervisor }
    }

    /// Returns the job if the slot had its preview.
    pub fn release(&mut self, slot: usize) -> Option<JobId> {
        self.free.push(slot);
        let busy = self.all[slot].take()?;
        if busy.is_preview { Some(busy.job) } else { None }
    }

    pub fn busy(&self) -> usize {
        self.all.len() - self.free.len()
    }

    pub fn are_idle(&self) -> bool {
        self.busy() == 0
    }

    pub fn previewing(&self) -> Vec<JobId> {
        self.all.iter().flatten().filter(|busy| busy.is_preview).map(|busy| busy.job).collect()
    }

    pub fn kill(&self, which: impl Fn(JobId) -> bool) {
        self.all.iter().flatten().filter(|busy| which(busy.job)).for_each(|busy| busy.supervisor.kill());
    }
}

impl Order {
    pub fn carry_out(self, site: &Site, outputs: &Outputs, post: &dyn Fn(Wake)) -> Wake {
        let slot = self.slot;
        let done = match &self.errand {
            Errand::Attempt(claim) => site.dispatch(claim, &self.supervisor, outputs, post).map(|ending| {
                Wake::Ended(slot, Report { job: claim.running.job, attempt: claim.running.attempt, ending })
            }),
            Errand::Preview(task, version) => site
                .preview(task, &self.supervisor)
                .map(|padlocks| Wake::Previewed(slot, PreviewResult { job: task.job.id, version: *version, padlocks })),
        };
        done.unwrap_or_else(|NotStarted(reason)| self.not_started(reason))
    }

    pub fn not_started(self, reason: String) -> Wake {
        match self.errand {
            Errand::Attempt(claim) => Wake::NotStarted(self.slot, Some(claim), reason),
            Errand::Preview(..) => Wake::NotStarted(self.slot, None, reason),
        }
    }
}
