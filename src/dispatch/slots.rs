//! A dispatcher's slots, and the tasks that it has under way in them.
//!
//! The two are counted apart. Slots say how much more the dispatcher can take on, and tasks say which jobs it has.

use std::sync::Arc;

use super::supervisor::Supervisor;
use super::wake::TaskResult;
use crate::model::JobId;
use crate::presence::{Activity, Presence};
use crate::queue::{Claim, Task};

/// A task that has been given a slot, on its way to that slot's thread.
pub struct SlotTask {
    pub slot: usize,
    pub kind: TaskKind,
    pub supervisor: Arc<Supervisor>,
}

pub enum TaskKind {
    Attempt(Box<Claim>),
    Preview { task: Box<Task>, settings_version: i64 },
}

impl SlotTask {
    pub fn not_started(self, reason: String) -> TaskResult {
        let claim = match self.kind {
            TaskKind::Attempt(claim) => Some(claim),
            TaskKind::Preview { .. } => None,
        };
        TaskResult::NotStarted { claim, reason }
    }
}

#[derive(Default)]
pub struct Slots {
    /// How many slots have ever been used. They are numbered from 0.
    count: usize,
    free: Vec<usize>,
    under_way: Vec<UnderWay>,
    /// The tasks of the current round, which their threads have yet to be given.
    new_tasks: Vec<SlotTask>,
    /// Whether this dispatcher holds [`Activity::Previewing`].
    is_previewer: bool,
}

/// What the dispatcher remembers of a task while a thread carries it out.
struct UnderWay {
    slot: usize,
    job: JobId,
    is_preview: bool,
    supervisor: Arc<Supervisor>,
}

impl Slots {
    pub fn in_use(&self) -> usize {
        self.count - self.free.len()
    }

    pub fn has_tasks(&self) -> bool {
        !self.under_way.is_empty()
    }

    pub fn add_attempt(&mut self, claim: Claim) {
        self.add(claim.running.job, TaskKind::Attempt(Box::new(claim)));
    }

    pub fn add_preview(&mut self, presence: &Presence, task: Task, settings_version: i64) {
        // Without this mark, `cancel --kill` merely does not wait for the preview to be stopped.
        let _ = presence.share(Activity::PreviewOf(task.job.id));
        self.add(task.job.id, TaskKind::Preview { task: Box::new(task), settings_version });
    }

    fn add(&mut self, job: JobId, kind: TaskKind) {
        let slot = self.take_slot();
        let supervisor = Arc::<Supervisor>::default();
        let is_preview = matches!(kind, TaskKind::Preview { .. });
        self.under_way.push(UnderWay { slot, job, is_preview, supervisor: supervisor.clone() });
        self.new_tasks.push(SlotTask { slot, kind, supervisor });
    }

    /// Takes the slot that was freed last, whose thread is the likeliest to be awake.
    fn take_slot(&mut self) -> usize {
        if let Some(slot) = self.free.pop() {
            return slot;
        }
        self.count += 1;
        self.count - 1
    }

    pub fn take_new_tasks(&mut self) -> Vec<SlotTask> {
        std::mem::take(&mut self.new_tasks)
    }

    /// Frees a slot, and forgets the task that it had.
    pub fn release(&mut self, presence: &Presence, slot: usize) {
        self.free.push(slot);
        for task in self.under_way.extract_if(.., |task| task.slot == slot) {
            if task.is_preview {
                presence.give_up(Activity::PreviewOf(task.job));
            }
        }
    }

    /// The jobs whose previews are under way.
    pub fn previewing(&self) -> Vec<JobId> {
        self.under_way.iter().filter(|task| task.is_preview).map(|task| task.job).collect()
    }

    /// Notes that a round has made this dispatcher the one that runs previews.
    pub fn become_previewer(&mut self) {
        self.is_previewer = true;
    }

    /// Lets another dispatcher run previews, if this one has none under way.
    pub fn stop_previewing_if_idle(&mut self, presence: &Presence) {
        if self.is_previewer && self.previewing().is_empty() {
            presence.give_up(Activity::Previewing);
            self.is_previewer = false;
        }
    }

    pub fn kill(&self, jobs: &[JobId]) {
        for task in &self.under_way {
            if jobs.contains(&task.job) {
                task.supervisor.kill();
            }
        }
    }

    pub fn kill_all(&self) {
        for task in &self.under_way {
            task.supervisor.kill();
        }
    }
}
