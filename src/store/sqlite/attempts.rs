//! Attempts under way, and those that have ended.

use const_format::formatcp;
use rusqlite::Row;

use super::sql::{columns, insert};
use super::transaction::Tx;
use super::values::Json;
use crate::model::{Attempt, JobId, Node, Owner, Result, Running, Stage, Time, Token, Unit};
use crate::store::working_set::Change;

#[rustfmt::skip]
columns!(
    job, attempt, lane, owner, record, units, boot, signals, started_at, deadline, stop_requested, terminated_at,
    handler_changed, percent, progress,
);

impl Tx<'_> {
    pub fn begin_attempt(&self, running: &Running) -> Result<()> {
        self.change(Change::BeginAttempt(running.clone()))
    }

    pub(super) fn insert_running(&self, running: &Running) -> Result<()> {
        insert!(
            self,
            running {
                job: running.job,
                attempt: running.attempt,
                lane: running.lane,
                owner: running.owner.process,
                record: running.record,
                boot: running.owner.node.boot,
                signals: running.owner.node.signals,
                started_at: running.started_at,
                deadline: running.deadline,
                stop_requested: running.stop_requested,
                percent: running.percent,
                units: if running.units.is_empty() { None } else { Some(Json(&running.units)) },
            }
        )?;
        Ok(())
    }

    pub fn end_attempt(&self, job: JobId, attempt: &Attempt) -> Result<()> {
        self.change(Change::EndAttempt(job, attempt.clone()))
    }

    pub(super) fn insert_attempt(&self, job: JobId, attempt: &Attempt) -> Result<()> {
        insert!(
            self,
            attempts {
                job: job,
                number: attempt.number,
                outcome: attempt.outcome,
                exit_code: attempt.exit_code,
                error: attempt.error,
                percent: attempt.percent,
                started_at: attempt.started_at,
                finished_at: attempt.finished_at,
            }
        )?;
        self.forget_running(job)
    }

    pub fn forget_running(&self, job: JobId) -> Result<()> {
        self.run("DELETE FROM running WHERE job = ?", [job]).map(drop)
    }

    pub fn running(&self) -> Result<Vec<Running>> {
        if self.has(Stage::Running) {
            self.all(formatcp!("SELECT {COLUMNS} FROM running"), [], read_running)
        } else {
            Ok(Vec::new())
        }
    }

    pub fn running_attempt(&self, job: JobId) -> Result<Option<Running>> {
        if let Some(running) = self.loaded(|set| set.attempts.get(&job).cloned()) {
            return Ok(running);
        }
        self.first(formatcp!("SELECT {COLUMNS} FROM running WHERE job = ?"), [job], read_running)
    }

    /// The process that has started this job's running attempt.
    pub fn owner_of(&self, job: JobId) -> Result<Option<Token>> {
        if self.has(Stage::Running) { self.value("SELECT owner FROM running WHERE job = ?", [job]) } else { Ok(None) }
    }

    pub fn request_stop(&self, job: JobId) -> Result<()> {
        self.run("UPDATE running SET stop_requested = 1 WHERE job = ?", [job]).map(drop)
    }

    /// Says whether this is the first such note for that attempt.
    pub fn note_terminated(&self, running: &Running, at: Time) -> Result<bool> {
        let sql = "UPDATE running SET terminated_at = ? WHERE job = ? AND attempt = ? AND terminated_at IS NULL";
        Ok(self.run(sql, (at, running.job, running.attempt))? > 0)
    }

    pub fn note_handler_changed(&self, job: JobId) -> Result<()> {
        self.run("UPDATE running SET handler_changed = 1 WHERE job = ?", [job]).map(drop)
    }

    /// Says whether that attempt is running.
    pub fn set_progress(&self, job: JobId, attempt: u32, percent: u8, message: Option<&str>) -> Result<bool> {
        let sql = "UPDATE running SET percent = ?, progress = coalesce(?, progress) WHERE job = ? AND attempt = ?";
        Ok(self.run(sql, (percent, message, job, attempt))? > 0)
    }

    /// A job's latest attempts, oldest first.
    pub fn attempts(&self, job: JobId, limit: usize) -> Result<Vec<Attempt>> {
        let sql = "SELECT number, outcome, exit_code, error, percent, started_at, finished_at FROM attempts
                   WHERE job = ? ORDER BY number DESC";
        let mut attempts = self.first_rows(sql, [job], read_attempt, limit)?;
        attempts.reverse();
        Ok(attempts)
    }
}

fn read_running(row: &Row<'_>) -> rusqlite::Result<Running> {
    let node = Node { boot: Column::boot.of(row)?, signals: Column::signals.of(row)? };
    let units: Option<Json<Vec<Unit>>> = Column::units.of(row)?;
    Ok(Running {
        job: Column::job.of(row)?,
        attempt: Column::attempt.of(row)?,
        lane: Column::lane.of(row)?,
        owner: Owner { node, process: Column::owner.of(row)? },
        record: Column::record.of(row)?,
        started_at: Column::started_at.of(row)?,
        deadline: Column::deadline.of(row)?,
        stop_requested: Column::stop_requested.of(row)?,
        terminated_at: Column::terminated_at.of(row)?,
        handler_changed: Column::handler_changed.of(row)?,
        percent: Column::percent.of(row)?,
        progress: Column::progress.of(row)?,
        units: units.map(|Json(units)| units).unwrap_or_default(),
    })
}

fn read_attempt(row: &Row<'_>) -> rusqlite::Result<Attempt> {
    let (number, outcome, exit_code, error, percent, started_at, finished_at) = row.try_into()?;
    Ok(Attempt { number, outcome, exit_code, error, percent, started_at, finished_at })
}
