//! Whether a dispatcher still takes on jobs, and how many.

use std::time::Instant;

use super::options::DrainOptions;

pub struct Claiming {
    phase: Phase,
    /// A suspension lasts until the dispatcher is resumed, whereas a phase is never taken back.
    pub is_suspended: bool,
    /// How many more attempts `max_jobs` allows.
    allowance: usize,
    /// When `max_time` runs out.
    deadline: Option<Instant>,
}

#[derive(PartialEq)]
enum Phase {
    Open,
    /// The dispatcher claims no more, and leaves when its jobs have ended.
    Finishing,
    /// The dispatcher claims no more, and has told its jobs to stop.
    Stopping,
}

impl Claiming {
    pub fn new(options: &DrainOptions) -> Self {
        Self {
            phase: Phase::Open,
            is_suspended: false,
            allowance: options.max_jobs.unwrap_or(usize::MAX),
            deadline: options.max_time.map(|span| Instant::now() + span.duration()),
        }
    }

    /// Whether the dispatcher may claim again, now or once it is resumed.
    pub fn is_open(&self) -> bool {
        self.phase == Phase::Open && self.allowance > 0
    }

    /// Whether the dispatcher may claim now.
    pub fn is_active(&self) -> bool {
        self.is_open() && !self.is_suspended
    }

    pub fn is_stopping(&self) -> bool {
        self.phase == Phase::Stopping
    }

    /// The most attempts that the next round may claim.
    pub fn most(&self) -> usize {
        if self.is_active() { self.allowance } else { 0 }
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.deadline
    }

    pub fn note_claimed(&mut self, attempts: usize) {
        self.allowance -= attempts;
    }

    pub fn note_given_back(&mut self, attempts: usize) {
        self.allowance = self.allowance.saturating_add(attempts);
    }

    pub fn finish(&mut self) {
        if self.phase == Phase::Open {
            self.phase = Phase::Finishing;
        }
    }

    pub fn finish_if_out_of_time(&mut self) {
        if self.deadline.is_some_and(|deadline| deadline <= Instant::now()) {
            self.finish();
        }
    }

    pub fn stop(&mut self) {
        self.phase = Phase::Stopping;
    }
}
