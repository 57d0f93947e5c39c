//! Finding jobs by filter, and measuring them.

use rusqlite::named_params;
use strum::VariantArray;

use super::Tx;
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

/// Jobs in the states and lanes that are asked for can be reached in one of these ways.
const SCAN: &str = "jobs NOT INDEXED WHERE 1";
const PENDING: &str = "jobs INDEXED BY pending WHERE stage < 9";
const RUNNING: &str = "jobs WHERE id IN (SELECT job FROM running)";
const SOURCED: &str = "jobs INDEXED BY sourced WHERE stage <= 9 AND source = :source";

impl Tx<'_> {
    /// The first jobs by id that match. The filter's source is one that was resolved.
    pub fn matching(&self, filter: &Filter, limit: usize) -> Result<Vec<JobId>> {
        let states = if filter.states.is_empty() { State::VARIANTS } else { &filter.states };
        let lanes = if filter.lanes.is_empty() { Lane::VARIANTS } else { &filter.lanes };
        let stages = || states.iter().flat_map(|state| state.stages());
        let stage_mask = stages().fold(0, |mask, stage| mask | 1 << stage as u32);
        let lane_mask = lanes.iter().fold(0, |mask, lane| mask | 1 << *lane as u32);
        let lock = filter.lock.as_deref().map(|name| framed(&Line::padlock(name)));
        let find = |way: &str, limit| {
            let sql = format!(
                "SELECT id FROM {way} AND :stages >> stage & 1 AND :lanes >> lane & 1
                 AND (:source IS NULL OR source = :source OR source IN (SELECT alias FROM aliases WHERE source = :source))
                 AND (:lock IS NULL OR instr(needs, :lock)) AND (:subject IS NULL OR subject = :subject)
                 AND (:label IS NULL OR label = :label) AND (:since IS NULL OR enqueued_at >= :since)"
            );
            let values = named_params! {
                ":stages": stage_mask, ":lanes": lane_mask, ":source": filter.source, ":lock": lock,
                ":subject": filter.subject, ":label": filter.label, ":since": filter.since,
            };
            self.some::<JobId>(&sql, values, limit)
        };

        // The table is in id order already, so where most jobs qualify it is the quickest way to the first few.
        let all = self.count_in(Stage::VARIANTS.iter().copied(), Lane::VARIANTS);
        let is_narrow = filter.source.is_some() && states.iter().all(|state| !state.is_finished());
        if !is_narrow && 4 * self.count_in(stages(), Lane::VARIANTS) > all {
            return find(SCAN, limit);
        }
        let mut ids = Vec::new();
        for state in states {
            let way = match state {
                State::Pending | State::Running if filter.source.is_some() => SOURCED.into(),
                State::Pending => PENDING.into(),
                State::Running => RUNNING.into(),
                _ => format!(
                    "jobs INDEXED BY finished WHERE stage > 9 AND stage = {}",
                    state.stages().fold(0, |_, stage| stage as u8)
                ),
            };
            ids.extend(find(&way, usize::MAX)?);
        }
        ids.sort_unstable();
        ids.dedup();
        ids.truncate(limit);
        Ok(ids)
    }

    /// Visits every unfinished job, and every job that has finished since then.
    pub fn measure(&self, since: Time, mut visit: impl FnMut(Measure)) -> Result<()> {
        let select = "SELECT stage, lane, source, subject, payload_size, enqueued_at, started_at, finished_at FROM";
        let sql = format!(
            "{select} {PENDING} UNION ALL {select} {RUNNING} UNION ALL
             {select} jobs INDEXED BY finished WHERE stage > 9 AND stage IN (10, 11, 12) AND finished_at >= ?"
        );
        self.each(
            &sql,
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
