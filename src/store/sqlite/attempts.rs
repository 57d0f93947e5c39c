//! Attempts under way, and those that have ended.

use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ToSql, ValueRef};
use rusqlite::{Row, params};

use super::transaction::Tx;
use crate::model::{Attempt, JobId, Result, Running, Stage, Time, Token, Unit};

impl Tx<'_> {
    pub fn begin_attempt(&self, running: &Running) -> Result<()> {
        let Running { job, attempt, lane, owner, record, boot, signals, started_at, deadline, .. } = running;
        let units = Units(running.units.clone());
        let sql = "INSERT INTO running
                     (job, attempt, lane, owner, record, units, boot, signals, started_at, deadline, stop_requested, percent)
                   VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0, 0)";
        self.run(sql, (job, attempt, lane, owner, record, units, boot, signals, started_at, deadline)).map(drop)
    }

    pub fn end_attempt(&self, job: JobId, attempt: &Attempt) -> Result<()> {
        let Attempt { number, outcome, exit_code, error, percent, started_at, finished_at } = attempt;
        let values = params![job, number, outcome, exit_code, error, percent, started_at, finished_at];
        self.run("INSERT INTO attempts VALUES (?, ?, ?, ?, ?, ?, ?, ?)", values)?;
        self.forget_running(job)
    }

    pub fn forget_running(&self, job: JobId) -> Result<()> {
        self.run("DELETE FROM running WHERE job = ?", [job]).map(drop)
    }

    pub fn running(&self) -> Result<Vec<Running>> {
        if self.has(Stage::Running) { self.all("SELECT * FROM running", [], read_running) } else { Ok(Vec::new()) }
    }

    pub fn running_attempt(&self, job: JobId) -> Result<Option<Running>> {
        self.first("SELECT * FROM running WHERE job = ?", [job], read_running)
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
        let mut attempts = Vec::new();
        self.each("SELECT * FROM attempts WHERE job = ? ORDER BY number DESC", [job], read_attempt, |attempt| {
            attempts.push(attempt);
            Ok(attempts.len() < limit)
        })?;
        attempts.reverse();
        Ok(attempts)
    }
}

fn read_running(row: &Row<'_>) -> rusqlite::Result<Running> {
    let (job, attempt, lane, owner, record, started_at, deadline, stop_requested, percent, progress) =
        row.try_into()?;
    let (boot, signals, terminated_at, handler_changed) = (row.get(10)?, row.get(11)?, row.get(12)?, row.get(13)?);
    let Units(units) = row.get(14)?;
    Ok(Running {
        job,
        attempt,
        lane,
        owner,
        record,
        units,
        boot,
        signals,
        started_at,
        deadline,
        stop_requested,
        terminated_at,
        handler_changed,
        percent,
        progress,
    })
}

fn read_attempt(row: &Row<'_>) -> rusqlite::Result<Attempt> {
    let (_, number, outcome, exit_code, error, percent, started_at, finished_at): (JobId, _, _, _, _, _, _, _) =
        row.try_into()?;
    Ok(Attempt { number, outcome, exit_code, error, percent, started_at, finished_at })
}

/// The `units` column.
struct Units(Vec<Unit>);

impl ToSql for Units {
    fn to_sql(&self, assign: Assign) -> rusqlite::Result<()> {
        if self.0.is_empty() {
            return rusqlite::types::Null.to_sql(assign);
        }
        let json = serde_json::to_string(&self.0);
        json.map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?.to_sql(assign)
    }
}

impl FromSql for Units {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        let Some(json) = value.as_str_or_null()? else { return Ok(Self(Vec::new())) };
        serde_json::from_str(json).map(Self).map_err(FromSqlError::other)
    }
}
