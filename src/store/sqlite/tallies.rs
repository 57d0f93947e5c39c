use std::cell::Cell;

use strum::VariantArray;

use super::transaction::Tx;
use crate::model::{Lane, Result, Stage};

/// A kept number. The values are the rows' names in the table.
#[derive(Clone, Copy)]
pub enum Tally {
    LastJob = 0,
    /// Bytes in the payload files of unfinished jobs.
    PayloadBytes = 1,
    /// Rises with every change of the configuration.
    SettingsVersion = 2,
    LastEnvironment = 3,
    LastWindow = 4,
    /// Rows of their tables, so that most transactions need not look there.
    Pauses = 5,
    Aliases = 6,
    Copies = 7,
    LastEvent = 8,
    /// Places in lines that are shared.
    Sharers = 9,
    /// A random number that tells this queue from any other that has had its path, and from its own backups.
    QueueId = 10,
    Commits = 11,
    /// Groups that have a leader.
    Groups = 15,
    /// Two rows for each `Bookmark`. These come after the rows that count the jobs of each stage and lane.
    NewestSeenTime = 128,
    NewestSeenJob = 129,
    LastReviewedTime = 130,
    LastReviewedJob = 131,
    /// Jobs with a source that have been pruned since the successes were last swept.
    PrunedWithSource = 132,
}

const FIRST_COUNT: usize = 16;
const LANES: usize = 8;
const ROWS: usize = Tally::PrunedWithSource as usize + 1;
const _: () = assert!(FIRST_COUNT + Stage::VARIANTS.len() * LANES <= Tally::NewestSeenTime as usize);

/// Read once as a transaction begins, changed in memory, and written once as it commits.
pub(super) struct Tallies {
    /// Each row as it was, and as it is.
    rows: [Cell<(i64, i64)>; ROWS],
}

impl Default for Tallies {
    fn default() -> Self {
        Self { rows: [const { Cell::new((0, 0)) }; ROWS] }
    }
}

impl Tallies {
    fn add(&self, name: usize, change: i64) -> i64 {
        let (was, is) = self.rows[name].get();
        self.rows[name].set((was, is + change));
        is + change
    }
}

fn count_name(stage: Stage, lane: Lane) -> usize {
    FIRST_COUNT + stage as usize * LANES + lane as usize
}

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
