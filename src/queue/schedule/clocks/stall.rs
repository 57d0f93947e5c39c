//! A clock is stalled if it cannot fire until somebody acts: it has a schedule that cannot be read on this machine,
//! or it has reached a time that lies in the future.

use super::track::{Clock, Track};
use crate::model::{Result, Span};
use crate::queue::transaction::Transaction;

/// A system clock that is set back by no more than this is simply waited for.
const HARMLESS_STEP_BACK: Span = Span::seconds(1);

impl Transaction<'_> {
    /// One line for each stalled clock, with its name, the cause and what to do.
    pub(crate) fn stalled_clocks(&self) -> Result<Vec<String>> {
        let mut lines = Vec::new();
        for (name, settings) in &self.settings.clock {
            let Some(clock) = Clock::load(&self.store, name, settings)? else { continue };
            if let Some(problem) = self.clock_problem(&clock, &clock.tracks())? {
                lines.push(format!("clock {name}: {problem}"));
            }
        }
        Ok(lines)
    }

    /// Why a clock is stalled, and what to do. The text does not change while that lasts.
    pub(crate) fn clock_problem(&self, clock: &Clock<'_>, tracks: &[Track<'_>]) -> Result<Option<String>> {
        match tracks.iter().find_map(Track::fault) {
            Some(fault) => Ok(Some(format!("stopped by {fault}"))),
            None => self.set_back_problem(clock),
        }
    }

    pub(crate) fn set_back_problem(&self, clock: &Clock<'_>) -> Result<Option<String>> {
        let reached = clock.reached(&self.store)?;
        if reached <= self.now + HARMLESS_STEP_BACK {
            return Ok(None);
        }
        Ok(Some(format!(
            "the system clock has jumped back from {}, and rules wait for that time to come again; \
             `padq clock {} --reset` starts from now",
            reached.local(),
            shlex::try_quote(clock.name).unwrap_or_default()
        )))
    }
}
