//! The numbers that are kept with the data, so that nobody has to scan for them.

use std::cell::Cell;

use strum::VariantArray;

use crate::model::{Lane, Stage};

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
    pub rows: [Cell<(i64, i64)>; ROWS],
}

impl Default for Tallies {
    fn default() -> Self {
        Self { rows: [const { Cell::new((0, 0)) }; ROWS] }
    }
}

impl Tallies {
    pub fn add(&self, name: usize, change: i64) -> i64 {
        let (was, is) = self.rows[name].get();
        self.rows[name].set((was, is + change));
        is + change
    }
}

pub(super) fn count_name(stage: Stage, lane: Lane) -> usize {
    FIRST_COUNT + stage as usize * LANES + lane as usize
}
