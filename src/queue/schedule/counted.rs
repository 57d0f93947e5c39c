//! Whether a counted padlock has a unit left for a job, without counting the jobs ahead of it.
//!
//! A *taker* is a holder or waiter that wants a unit and not a share. The units go to the first takers in the line, and
//! the padlock's [`Cutoff`] says how many those are and which is the last. A taker that joins or leaves moves the
//! cutoff by one place at most. A plain padlock needs no cutoff, because its only unit goes to the first in line.

use crate::model::{Cutoff, Line, Mode, Need, Result, Turn};
use crate::queue::transaction::Transaction;

impl Transaction<'_> {
    pub(crate) fn is_counted(&self, line: &Line) -> bool {
        self.settings.capacity(line) > 1
    }

    pub(crate) fn is_unit_of_counted(&self, need: &Need) -> bool {
        need.mode == Mode::Exclusive && self.is_counted(&need.line)
    }

    /// Whether the takers before `turn` leave a unit of this counted padlock.
    pub(crate) fn has_unit_for(&self, line: &Line, turn: Turn) -> Result<bool> {
        let cutoff = self.store.cutoff(line)?;
        Ok(cutoff.units < self.settings.capacity(line) || turn <= cutoff.last)
    }

    /// Moves the cutoff after a taker has joined the line.
    pub(crate) fn count_taker_in(&self, line: &Line, turn: Turn) -> Result<()> {
        let mut cutoff = self.store.cutoff(line)?;
        if turn > cutoff.last && cutoff.units == self.settings.capacity(line) {
            return Ok(());
        }
        cutoff.units += 1;
        cutoff.last = cutoff.last.max(turn);
        self.withdraw_excess_units(line, &mut cutoff)?;
        self.store.save_cutoff(line, cutoff)
    }

    /// Moves the cutoff after a taker has left the line.
    pub(crate) fn count_taker_out(&self, line: &Line, turn: Turn) -> Result<()> {
        let mut cutoff = self.store.cutoff(line)?;
        if turn > cutoff.last {
            return Ok(());
        }
        cutoff.units = cutoff.units.saturating_sub(1);
        if turn == cutoff.last {
            cutoff.last = self.store.taker_before(line, turn, 1)?.unwrap_or(Turn::FIRST);
        }
        self.hand_out_spare_units(line, &mut cutoff)?;
        self.store.save_cutoff(line, cutoff)
    }

    /// Moves the cutoff after the capacity may have changed. It passes only the takers that gain or lose a unit.
    pub(crate) fn move_cutoff_to_capacity(&self, line: &Line) -> Result<()> {
        if !self.is_counted(line) {
            return self.store.save_cutoff(line, Cutoff::EMPTY);
        }
        let mut cutoff = self.store.cutoff(line)?;
        if cutoff.units / 2 > self.settings.capacity(line) {
            // Most takers lose their unit, so the way from the front of the line is the shorter one.
            cutoff = Cutoff::EMPTY;
        }
        self.withdraw_excess_units(line, &mut cutoff)?;
        self.hand_out_spare_units(line, &mut cutoff)?;
        self.store.save_cutoff(line, cutoff)
    }

    fn withdraw_excess_units(&self, line: &Line, cutoff: &mut Cutoff) -> Result<()> {
        let capacity = self.settings.capacity(line);
        if cutoff.units > capacity {
            cutoff.last = self.store.taker_before(line, cutoff.last, cutoff.units - capacity)?.unwrap_or(Turn::FIRST);
            cutoff.units = capacity;
        }
        Ok(())
    }

    fn hand_out_spare_units(&self, line: &Line, cutoff: &mut Cutoff) -> Result<()> {
        let spare = self.settings.capacity(line).saturating_sub(cutoff.units);
        for taker in self.store.takers_after(line, cutoff.last, spare)? {
            cutoff.units += 1;
            cutoff.last = taker;
        }
        Ok(())
    }
}
