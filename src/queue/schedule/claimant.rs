//! The limits within which a dispatcher claims.

use std::cell::RefCell;
use std::num::NonZeroU32;

use super::wanted::Wanted;
use crate::model::{JobId, Lane, Time};

/// What a dispatcher is willing to start.
pub struct Claimant<'a> {
    /// It starts a job only while fewer than this run under all dispatchers together. `None` is `parallel`.
    pub limit: Option<NonZeroU32>,
    pub lanes: &'a [Lane],
    /// It starts at most this many jobs in this round. That is 0 once it has stopped claiming.
    pub most: usize,
    /// How many attempts and previews together the machine has room for.
    pub room: usize,
    pub fail_fast: bool,
    /// The jobs for whose sake it runs, if it works for a waiter.
    pub wanted: Option<&'a RefCell<Wanted>>,
    /// The previews that it has under way.
    pub previewing: &'a [JobId],
    /// The running jobs that it must not wait for. It was started by one of them, or they may have ended unseen.
    pub not_awaited: &'a [JobId],
    /// It handles only the quanta and the outage waits that have ended by this time.
    pub horizon: Time,
}

#[cfg(test)]
impl Default for Claimant<'_> {
    fn default() -> Self {
        Self {
            limit: None,
            lanes: &Lane::DISPATCHED,
            most: usize::MAX,
            room: usize::MAX,
            fail_fast: false,
            wanted: None,
            previewing: &[],
            not_awaited: &[],
            horizon: Time::NEVER,
        }
    }
}
