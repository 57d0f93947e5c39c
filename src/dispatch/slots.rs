//! What a dispatcher has under way.

use std::sync::Arc;

use super::attempt::Site;
use super::supervisor::Supervisor;
use crate::model::{Ending, JobId, Verdict};
use crate::queue::{Claim, PreviewResult, Report, Task};

/// Everything that wakes a dispatcher, other than time. A result comes with its slot.
pub enum Wake {
    Ended(usize, Report),
    Previewed(usize, PreviewResult),
    /// Another process has changed the queue.
    Nudge,
    Finish,
    Stop,
}

pub enum Errand {
    Attempt(Claim),
    /// With the version of the configuration.
    Preview(Task, i64),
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
}

struct Busy {
    job: JobId,
    is_preview: bool,
    supervisor: Arc<Supervisor>,
}

impl Wake {
    pub fn slot(&self) -> Option<usize> {
        if let Self::Ended(slot, _) | Self::Previewed(slot, _) = self { Some(*slot) } else { None }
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

    pub fn release(&mut self, slot: usize) {
        self.all[slot] = None;
        self.free.push(slot);
    }

    pub fn are_idle(&self) -> bool {
        self.free.len() == self.all.len()
    }

    pub fn previewing(&self) -> Vec<JobId> {
        self.all.iter().flatten().filter(|busy| busy.is_preview).map(|busy| busy.job).collect()
    }

    pub fn kill(&self, which: impl Fn(JobId) -> bool) {
        self.all.iter().flatten().filter(|busy| which(busy.job)).for_each(|busy| busy.supervisor.kill());
    }
}

impl Order {
    /// Without a site there was no thread to do it in, and it fails.
    pub fn carry_out(self, site: Option<&Site>) -> Wake {
        let Self { slot, errand, supervisor } = self;
        let unstaffed = || "cannot start a thread".to_owned();
        match errand {
            Errand::Attempt(claim) => {
                let ending = site.map(|site| site.dispatch(&claim, &supervisor));
                let ending = ending.unwrap_or_else(|| Ending::unstarted(126, unstaffed(), Verdict::Outage));
                Wake::Ended(slot, Report { job: claim.running.job, attempt: claim.running.attempt, ending })
            }
            Errand::Preview(task, version) => {
                let preview = |site: &Site| site.preview(&task, &supervisor).map_err(|error| error.to_string());
                let padlocks = site.ok_or_else(unstaffed).and_then(preview);
                Wake::Previewed(slot, PreviewResult { job: task.job.id, version, padlocks })
            }
        }
    }
}
