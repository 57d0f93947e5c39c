use super::{JobId, Time};

/// What a pause holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::FromRepr)]
#[repr(u8)]
pub enum Scope {
    Queue = 0,
    /// The whole queue, for an upgrade. The target is the window's number.
    Window = 1,
    Source = 2,
    /// A source, because one of its jobs failed under `--hold-on-failure`.
    Failure = 3,
    Job = 4,
}

/// A pause, an upgrade window or a hold.
#[derive(Clone, Debug)]
pub struct Pause {
    pub scope: Scope,
    /// The window's number or the source. Empty for the other scopes.
    pub target: String,
    /// The job that is held, or whose failure holds the source. 0 for the other scopes.
    pub job: JobId,
    pub reason: Option<String>,
    pub starts_at: Time,
    pub ends_at: Option<Time>,
    pub upgrade_at: Option<Time>,
}

impl Pause {
    pub fn new(scope: Scope, target: impl Into<String>, job: JobId, starts_at: Time) -> Self {
        Self { scope, target: target.into(), job, reason: None, starts_at, ends_at: None, upgrade_at: None }
    }

    pub fn outlasts(&self, other: &Self) -> bool {
        self.ends_at.unwrap_or(Time::NEVER) > other.ends_at.unwrap_or(Time::NEVER)
    }

    pub fn is_active(&self, now: Time) -> bool {
        // Only a window lies ahead. Any other pause holds even if the system clock steps back.
        (self.scope != Scope::Window || self.starts_at <= now) && self.ends_at.is_none_or(|end| now < end)
    }
}
