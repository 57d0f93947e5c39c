//! Reading and changing the kept numbers.

use std::cell::Cell;

use strum::VariantArray;

use super::tally::{Tally, count_name};
use super::transaction::Tx;
use crate::model::{Lane, Result, Stage};

impl Tx<'_> {
    pub fn tally(&self, tally: Tally) -> i64 {
        self.tallies.rows[tally as usize].get().1
    }

    /// Returns the new value.
    pub fn add_to(&self, tally: Tally, change: i64) -> i64 {
        self.tallies.add(tally as usize, change)
    }

    /// Unlike [`Self::add_to`], this counts as a write even in a transaction that changes nothing else.
    pub fn set_tally(&self, tally: Tally, value: i64) -> Result<()> {
        let row = &self.tallies.rows[tally as usize];
        if row.get() != (value, value) {
            self.run("REPLACE INTO tallies (name, value) VALUES (?, ?)", (tally as u8, value))?;
            row.set((value, value));
        }
        Ok(())
    }

    pub fn count(&self, stage: Stage, lane: Lane) -> u64 {
        self.tallies.rows[count_name(stage, lane)].get().1.unsigned_abs()
    }

    pub fn count_in(&self, stages: impl IntoIterator<Item = Stage>, lanes: &[Lane]) -> u64 {
        stages.into_iter().flat_map(|stage| lanes.iter().map(move |&lane| self.count(stage, lane))).sum()
    }

    /// Whether any job is in this stage.
    pub fn has(&self, stage: Stage) -> bool {
        self.count_in([stage], Lane::VARIANTS) > 0
    }

    pub(super) fn add_to_count(&self, stage: Stage, lane: Lane, change: i64) {
        self.tallies.add(count_name(stage, lane), change);
    }

    pub(super) fn load_tallies(&self) -> Result<()> {
        self.each(
            "SELECT name, value FROM tallies",
            [],
            |row| row.try_into(),
            |(name, value): (usize, i64)| {
                if let Some(row) = self.tallies.rows.get(name) {
                    row.set((value, value));
                }
                Ok(true)
            },
        )
    }

    pub(super) fn save_tallies(&self) -> Result<()> {
        for (name, (was, is)) in self.tallies.rows.iter().map(Cell::get).enumerate() {
            if was != is {
                self.run("REPLACE INTO tallies VALUES (?, ?)", (name, is))?;
            }
        }
        Ok(())
    }
}
