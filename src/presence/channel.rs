//! The channels of the bell, by which one process wakes another.

use crate::model::JobId;
use crate::process::Bell;

/// What a sleeper wants to be woken for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Channel(pub(super) usize);

impl Channel {
    /// Any change to the queue.
    pub const DISPATCHERS: Self = Self(0);

    /// An attempt of this job has ended, it was cancelled, or its caller may start it. Some other jobs share the channel.
    pub fn job(id: JobId) -> Self {
        Self(1 + id.0 as usize % (Bell::WORDS - 1))
    }
}
