//! Finding jobs by filter, and measuring them.

use const_format::{concatcp, formatcp};
use rusqlite::named_params;
use strum::VariantArray;

use super::sql::{CANCELLED, FAILED, IS_FINISHED, IS_PENDING, IS_UNFINISHED, SUCCEEDED};
use super::transaction::Tx;
use super::values::framed;
use crate::model::{Filter, JobId, Lane, Line, Result, Stage, State, Time};

/// What statistics need of one job.
pub struct Measure {
    pub stage: Stage,
    pub lane: Lane,
    pub source: Option<String>,
    pub subject: Option<String>,
    pub payload_size: Option<u64>,
    pub enqueued_at: Time,
    pub started_at: Option<Time>,
    pub finished_at: Option<Time>,
}

/// The ids of the jobs that match a filter, among those that are reached in this way.
macro_rules! matching {
    ($way:expr) => {
        concatcp!(
            "SELECT id FROM jobs ",
            $way,
            " AND :stages >> stage & 1 AND :lanes >> lane & 1
              AND (:source IS NULL OR source = :source OR source IN (SELECT alias FROM aliases WHERE source = :source))
              AND (:lock IS NULL OR instr(needs, :lock)) AND (:subject IS NULL OR subject = :subject)
              AND (:label IS NULL OR label = :label) AND (:since IS NULL OR enqueued_at >= :since)"
        )
    };
}

macro_rules! measures {
    ($way:expr) => {
        concatcp!(
            "SELECT stage, lane, source, subject, payload_size, enqueued_at, started_at, finished_at FROM jobs ",
            $way
        )
    };
}

impl Tx<'_> {
    /// The first jobs by id that match. The filter's source is one that was resolved.
    pub fn matching(&self, filter: &Filter, limit: usize) -> Result<Vec<JobId>> {
        let states = if filter.states.is_empty() { State::VARIANTS } else { &filter.states };
        let lanes = if filter.lanes.is_empty() { Lane::VARIANTS } else { &filter.lanes };
        let stages = || states.iter().flat_map(|state| state.stages());
        let stage_mask = stages().fold(0, |mask, stage| mask | 1 << stage as u32);
        let lane_mask = lanes.iter().fold(0, |mask, lane| mask | 1 << *lane as u32);
        let lock = filter.lock.as_deref().map(|name| framed(&Line::padlock(name)));
        let find = |sql, limit| {
            let values = named_params! {
                ":stages": stage_mask, ":lanes": lane_mask, ":source": filter.source, ":lock": lock,
                ":subject": filter.subject, ":label": filter.label, ":since": filter.since,
            };
            self.some::<JobId>(sql, values, limit)
        };

        // The table is in id order already, so where most jobs qualify it is the quickest way to the first few.
        let all = self.count_in(Stage::VARIANTS.iter().copied(), Lane::VARIANTS);
        let is_narrow = filter.source.is_some() && states.iter().all(|state| !state.is_finished());
        if !is_narrow && 4 * self.count_in(stages(), Lane::VARIANTS) > all {
            return find(matching!("NOT INDEXED WHERE 1"), limit);
        }
        let mut ids = Vec::new();
        for state in states {
            let sql = match state {
                State::Pending | State::Running if filter.source.is_some() => {
                    matching!(formatcp!("INDEXED BY sourced WHERE {IS_UNFINISHED} AND source = :source"))
                }
                State::Pending => matching!(formatcp!("INDEXED BY pending WHERE {IS_PENDING}")),
                State::Running => matching!("WHERE id IN (SELECT job FROM running)"),
                State::Failed => matching!(formatcp!("INDEXED BY finished WHERE {IS_FINISHED} AND stage = {FAILED}")),
                State::Succeeded => {
                    matching!(formatcp!("INDEXED BY finished WHERE {IS_FINISHED} AND stage = {SUCCEEDED}"))
                }
                State::Cancelled => {
                    matching!(formatcp!("INDEXED BY finished WHERE {IS_FINISHED} AND stage = {CANCELLED}"))
                }
            };
            ids.extend(find(sql, usize::MAX)?);
        }
        ids.sort_unstable();
        ids.dedup();
        ids.truncate(limit);
        Ok(ids)
    }

    /// Visits every unfinished job, and every job that has finished since then.
    pub fn measure(&self, since: Time, mut visit: impl FnMut(Measure)) -> Result<()> {
        let sql = concatcp!(
            measures!(formatcp!("INDEXED BY pending WHERE {IS_PENDING} UNION ALL ")),
            measures!("WHERE id IN (SELECT job FROM running) UNION ALL "),
            measures!(formatcp!(
                "INDEXED BY finished WHERE {IS_FINISHED} AND stage IN ({FAILED}, {SUCCEEDED}, {CANCELLED}) AND finished_at >= ?"
            )),
        );
        self.each(
            sql,
            [since],
            |row| row.try_into(),
            |values| {
                let (stage, lane, source, subject, payload_size, enqueued_at, started_at, finished_at) = values;
                visit(Measure { stage, lane, source, subject, payload_size, enqueued_at, started_at, finished_at });
                Ok(true)
            },
        )
    }
}
