//! Attempts under way, and those that have ended.

use rusqlite::{Row, params};

use super::Tx;
use crate::model::{Attempt, JobId, Result, Running, Stage};

impl Tx<'_> {
    pub fn begin_attempt(&self, running: &Running) -> Result<()> {
        let Running { job, attempt, lane, owner, seat, started_at, deadline, .. } = running;
        let values = (job, attempt, lane, owner, seat, started_at, deadline);
        let sql = "INSERT INTO running (job, attempt, lane, owner, seat, started_at, deadline, stop_requested, percent)
                   VALUES (?, ?, ?, ?, ?, ?, ?, 0, 0)";
        self.run(sql, values).map(drop)
    }

    pub fn end_attempt(&self, job: JobId, attempt: &Attempt) -> Result<()> {
        let Attempt { number, outcome, exit_code, error, percent, started_at, finished_at } = attempt;
        let values = params![job, number, outcome, exit_code, error, percent, started_at, finished_at];
        self.run("INSERT INTO attempts VALUES (?, ?, ?, ?, ?, ?, ?, ?)", values)?;
        self.run("DELETE FROM running WHERE job = ?", [job]).map(drop)
    }

    pub fn running(&self) -> Result<Vec<Running>> {
        if self.has(Stage::Running) { self.all("SELECT * FROM running", [], read_running) } else { Ok(Vec::new()) }
    }

    pub fn running_attempt(&self, job: JobId) -> Result<Option<Running>> {
        self.first("SELECT * FROM running WHERE job = ?", [job], read_running)
    }

    pub fn request_stop(&self, job: JobId) -> Result<()> {
        self.run("UPDATE running SET stop_requested = 1 WHERE job = ?", [job]).map(drop)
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
    let (job, attempt, lane, owner, seat, started_at, deadline, stop_requested, percent, progress) = row.try_into()?;
    Ok(Running { job, attempt, lane, owner, seat, started_at, deadline, stop_requested, percent, progress })
}

fn read_attempt(row: &Row<'_>) -> rusqlite::Result<Attempt> {
    let (_, number, outcome, exit_code, error, percent, started_at, finished_at): (JobId, _, _, _, _, _, _, _) =
        row.try_into()?;
    Ok(Attempt { number, outcome, exit_code, error, percent, started_at, finished_at })
}
