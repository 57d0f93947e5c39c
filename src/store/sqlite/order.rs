//! Pending jobs in start order, and in the order in which they fall due.

use const_format::formatcp;
use strum::VariantArray;

use super::sql::{IS_FINISHED, IS_PENDING};
use super::transaction::Tx;
use crate::model::{JobId, Lane, Result, Stage, State, Time, Turn};

impl Tx<'_> {
    /// The first jobs in start order among those in these pending stages and lanes.
    pub fn first_pending(
        &self,
        stages: impl IntoIterator<Item = Stage>,
        lanes: &[Lane],
        limit: usize,
    ) -> Result<Vec<Turn>> {
        let sql = formatcp!(
            "SELECT turn FROM jobs INDEXED BY pending WHERE {IS_PENDING} AND stage = ? AND lane = ? ORDER BY turn"
        );
        let mut turns = Vec::new();
        for stage in stages {
            for &lane in lanes.iter().filter(|&&lane| self.count(stage, lane) > 0) {
                match self.loaded_pending(stage, lane, limit) {
                    Some(loaded) => turns.extend(loaded),
                    None => turns.extend(self.some::<Turn>(sql, (stage, lane), limit)?),
                }
            }
        }
        turns.sort_unstable();
        turns.truncate(limit);
        Ok(turns)
    }

    fn loaded_pending(&self, stage: Stage, lane: Lane, limit: usize) -> Option<Vec<Turn>> {
        if stage != Stage::Ready {
            return None;
        }
        self.loaded(|set| Some(set.ready[lane as usize].as_ref()?.first(Turn::ALL, limit)?.into()))
    }

    pub fn first_ready(&self, lanes: &[Lane]) -> Result<Option<Turn>> {
        Ok(self.first_pending([Stage::Ready], lanes, 1)?.pop())
    }

    /// The first ready job from this turn on.
    pub fn next_ready(&self, lanes: &[Lane], from: Turn) -> Result<Option<Turn>> {
        let sql = formatcp!(
            "SELECT turn FROM jobs INDEXED BY pending WHERE {IS_PENDING} AND stage = ? AND lane = ? AND turn >= ? ORDER BY turn"
        );
        let mut turns = Vec::new();
        for &lane in lanes.iter().filter(|&&lane| self.count(Stage::Ready, lane) > 0) {
            turns.extend(self.value::<Turn>(sql, (Stage::Ready, lane, from))?);
        }
        Ok(turns.into_iter().min())
    }

    /// Counts from 1. It costs one index entry for each pending job that is ahead.
    pub fn position(&self, turn: Turn) -> Result<u64> {
        let sql = formatcp!(
            "SELECT count(*) FROM jobs INDEXED BY pending WHERE {IS_PENDING} AND stage = ? AND lane = ? AND turn < ?"
        );
        let mut position = 1;
        for stage in State::Pending.stages() {
            for &lane in Lane::VARIANTS.iter().filter(|&&lane| self.count(stage, lane) > 0) {
                position += self.value::<u64>(sql, (stage, lane, turn))?.unwrap_or(0);
            }
        }
        Ok(position)
    }

    pub fn due(&self, stage: Stage, now: Time, limit: usize) -> Result<Vec<JobId>> {
        self.some("SELECT id FROM jobs INDEXED BY timed WHERE stage = ? AND not_before <= ?", (stage, now), limit)
    }

    /// When the next job of these timed stages falls due.
    pub fn next_due(&self, stages: &[Stage]) -> Result<Option<Time>> {
        let sql = "SELECT not_before FROM jobs INDEXED BY timed WHERE stage = ? AND not_before IS NOT NULL ORDER BY 1";
        let mut times = Vec::new();
        for &stage in stages.iter().filter(|&&stage| self.has(stage)) {
            times.extend(self.value::<Time>(sql, [stage])?);
        }
        Ok(times.into_iter().min())
    }

    /// The latest jobs to finish in this stage, newest first.
    pub fn last_finished(&self, stage: Stage, limit: usize) -> Result<Vec<JobId>> {
        self.some(
            formatcp!(
                "SELECT id FROM jobs INDEXED BY finished WHERE {IS_FINISHED} AND stage = ? ORDER BY finished_at DESC"
            ),
            [stage],
            limit,
        )
    }
}
