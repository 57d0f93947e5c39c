//! Finished jobs in the order in which they finished, and how far `keep_finished` has come through them.

use const_format::formatcp;
use rusqlite::Row;

use super::sql::IS_FINISHED;
use super::tally::Tally;
use super::transaction::Tx;
use crate::model::{JobId, Result, Stage, Time};

/// A place in that order. The id is part of it because a million jobs can be cancelled at one instant.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Finish {
    pub at: Time,
    pub job: JobId,
}

impl Finish {
    pub const START: Self = Self { at: Time(0), job: JobId(0) };
}

/// A place that is kept in the queue, so that one drain goes on where another has stopped.
#[derive(Clone, Copy)]
pub enum Bookmark {
    /// Every job up to here has been looked at once.
    NewestSeen,
    /// The jobs that were kept then have been looked at again up to here.
    LastReviewed,
}

impl Bookmark {
    fn tallies(self) -> (Tally, Tally) {
        match self {
            Self::NewestSeen => (Tally::NewestSeenTime, Tally::NewestSeenJob),
            Self::LastReviewed => (Tally::LastReviewedTime, Tally::LastReviewedJob),
        }
    }
}

impl Tx<'_> {
    pub fn bookmark(&self, bookmark: Bookmark) -> Finish {
        let (time, job) = bookmark.tallies();
        Finish { at: Time(self.tally(time)), job: JobId(self.tally(job)) }
    }

    pub fn move_bookmark(&self, bookmark: Bookmark, place: Finish) -> Result<()> {
        let (time, job) = bookmark.tallies();
        // A tally cannot be negative.
        let place = place.max(Finish::START);
        self.set_tally(time, place.at.0)?;
        self.set_tally(job, place.job.0)
    }

    /// All jobs that finished in this stage by `cutoff`.
    pub fn finished_by(&self, stage: Stage, cutoff: Time) -> Result<Vec<JobId>> {
        let sql =
            formatcp!("SELECT id FROM jobs INDEXED BY finished WHERE {IS_FINISHED} AND stage = ? AND finished_at <= ?");
        self.values(sql, (stage, cutoff))
    }

    /// The first jobs after `from` among those that finished in these stages by `cutoff`.
    pub fn finished_after(&self, stages: &[Stage], from: Finish, cutoff: Time, limit: usize) -> Result<Vec<Finish>> {
        // In two parts, because SQLite would seek only by the time in `(finished_at, id) > (?, ?)`.
        let same_instant = formatcp!(
            "SELECT finished_at, id FROM jobs INDEXED BY finished
                            WHERE {IS_FINISHED} AND stage = ? AND finished_at = ? AND id > ? ORDER BY id"
        );
        let later = formatcp!("SELECT finished_at, id FROM jobs INDEXED BY finished
                     WHERE {IS_FINISHED} AND stage = ? AND finished_at > ? AND finished_at <= ? ORDER BY finished_at, id");
        let mut found = Vec::new();
        for &stage in stages {
            if from.at <= cutoff {
                found.extend(self.first_rows(same_instant, (stage, from.at, from.job), read_finish, limit)?);
            }
            found.extend(self.first_rows(later, (stage, from.at, cutoff), read_finish, limit)?);
        }
        found.sort_unstable();
        found.truncate(limit);
        Ok(found)
    }
}

fn read_finish(row: &Row<'_>) -> rusqlite::Result<Finish> {
    Ok(Finish { at: row.get(0)?, job: row.get(1)? })
}
