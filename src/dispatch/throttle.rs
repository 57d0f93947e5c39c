//! How many jobs the machine lets this dispatcher run at once.
//!
//! The dispatcher begins with what its limits on descriptors and processes allow. When a job cannot be started all the same, it
//! waits a little and goes on with fewer, and takes the rest back once that has worked for a while.

use std::time::{Duration, Instant};

use crate::process::{spare_descriptors, spare_processes};

/// A job's pipes, its log and its index, its stdin, its mark, and what its thread waits on.
const DESCRIPTORS_PER_SLOT: u64 = 9;
/// For the dispatcher's own work: scans of `/proc`, the inbox and copies.
const DESCRIPTORS_KEPT: u64 = 12;
/// A thread, and a shell with a short pipeline. A job that cannot fork fails, and padq would not know why.
const PROCESSES_PER_SLOT: u64 = 5;

const FIRST_PAUSE: Duration = Duration::from_millis(100);
/// The pause doubles this often, and a drain that need not stay then gives up.
const DOUBLINGS: u32 = 5;
/// After this long without a failed start, the number of slots doubles again.
const RECOVERY: Duration = Duration::from_secs(10);

pub struct Throttle {
    /// What the limits allow, and which of them is the tighter.
    allowed: usize,
    limited_by: &'static str,
    /// What the machine has been able to do lately.
    slots: usize,
    changed_at: Instant,
    paused_until: Option<Instant>,
    /// Why a start has failed since the last round, if one has.
    failed_start: Option<String>,
    /// How many rounds have heard of a failed start since a job last ran.
    failed_rounds: u32,
    has_warned: bool,
}

impl Throttle {
    pub fn measure() -> Self {
        let by_descriptors = spare_descriptors().saturating_sub(DESCRIPTORS_KEPT) / DESCRIPTORS_PER_SLOT;
        let by_processes = spare_processes() / PROCESSES_PER_SLOT;
        let limited_by = if by_descriptors < by_processes {
            "open files (ulimit -n)"
        } else {
            "processes (ulimit -u, or the cgroup's)"
        };
        let allowed = by_descriptors.min(by_processes).max(1) as usize;
        Self {
            allowed,
            limited_by,
            slots: allowed,
            changed_at: Instant::now(),
            paused_until: None,
            failed_start: None,
            failed_rounds: 0,
            has_warned: false,
        }
    }

    /// How many more jobs may be started now, beside those that have a slot.
    pub fn free_slots(&mut self, in_use: usize) -> usize {
        let now = Instant::now();
        if self.paused_until.is_some_and(|until| now < until) {
            return 0;
        }
        self.paused_until = None;
        if self.slots < self.allowed && now >= self.changed_at + RECOVERY {
            self.slots = self.allowed.min(2 * self.slots);
            self.changed_at = now;
        }
        self.slots.saturating_sub(in_use)
    }

    pub fn paused_until(&self) -> Option<Instant> {
        self.paused_until
    }

    pub fn note_failed_start(&mut self, reason: String) {
        self.failed_start = Some(reason);
    }

    pub fn take_failed_start(&mut self) -> Option<String> {
        self.failed_start.take()
    }

    /// Pauses, and then allows half of the slots that were in use when a start failed. Returns a warning the first time.
    pub fn slow_down(&mut self, in_use: usize, reason: &str) -> Option<String> {
        self.slots = (in_use / 2).max(1);
        self.changed_at = Instant::now();
        self.paused_until = Some(self.changed_at + FIRST_PAUSE * (1 << self.failed_rounds.min(DOUBLINGS)));
        self.failed_rounds += 1;
        self.warn_once(format!("{reason}; no job is charged for that, and fewer run at once for a while"))
    }

    pub fn note_job_ran(&mut self) {
        self.failed_rounds = 0;
    }

    pub fn is_hopeless(&self) -> bool {
        self.failed_rounds > DOUBLINGS
    }

    /// A warning, the first time that the limits keep a job from one of the `wanted` slots.
    pub fn warn_if_limits_bind(&mut self, in_use: usize, wanted: usize) -> Option<String> {
        if in_use < self.allowed || wanted <= self.allowed {
            return None;
        }
        self.warn_once(format!(
            "running {} jobs at once, not {wanted}, because of the limit on {}",
            self.allowed, self.limited_by
        ))
    }

    fn warn_once(&mut self, warning: String) -> Option<String> {
        if self.has_warned {
            return None;
        }
        self.has_warned = true;
        Some(warning)
    }
}
