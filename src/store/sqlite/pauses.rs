//! Pauses, upgrade windows and holds.

use rusqlite::{Params, Row};

use super::tallies::Tally;
use super::transaction::Tx;
use crate::model::{JobId, Pause, Result, Scope, Time};

impl Tx<'_> {
    pub fn has_pauses(&self) -> bool {
        self.tally(Tally::Pauses) > 0
    }

    /// Replaces any pause of the same thing.
    pub fn add_pause(&self, pause: &Pause) -> Result<()> {
        let Pause { scope, target, job, reason, starts_at, ends_at, upgrade_at } = pause;
        self.remove_pause(*scope, target, *job)?;
        self.run(
            "INSERT INTO pauses VALUES (?, ?, ?, ?, ?, ?, ?)",
            (scope, target, job, reason, starts_at, ends_at, upgrade_at),
        )?;
        self.add_to(Tally::Pauses, 1);
        Ok(())
    }

    /// Says whether there was one.
    pub fn remove_pause(&self, scope: Scope, target: &str, job: JobId) -> Result<bool> {
        if !self.has_pauses() {
            return Ok(false);
        }
        let removed =
            self.run("DELETE FROM pauses WHERE scope = ? AND target = ? AND job = ?", (scope, target, job))?;
        self.add_to(Tally::Pauses, -(removed as i64));
        Ok(removed > 0)
    }

    /// Those that stop the whole queue, now or later.
    pub fn queue_pauses(&self) -> Result<Vec<Pause>> {
        self.pauses("SELECT * FROM pauses WHERE scope <= 1", [], usize::MAX)
    }

    /// Those that hold one source or job.
    pub fn holds(&self, limit: usize) -> Result<Vec<Pause>> {
        self.pauses("SELECT * FROM pauses WHERE scope > 1", [], limit)
    }

    pub fn holds_of_source(&self, source: &str) -> Result<Vec<Pause>> {
        self.pauses("SELECT * FROM pauses WHERE scope IN (2, 3) AND target = ?", [source], usize::MAX)
    }

    pub fn find_pause(&self, scope: Scope, target: &str, job: JobId) -> Result<Option<Pause>> {
        Ok(self
            .pauses("SELECT * FROM pauses WHERE scope = ? AND target = ? AND job = ?", (scope, target, job), 1)?
            .pop())
    }

    /// Those that end by themselves, soonest first.
    pub fn ending_pauses(&self, by: Time, limit: usize) -> Result<Vec<Pause>> {
        self.pauses("SELECT * FROM pauses INDEXED BY ending WHERE ends_at <= ? ORDER BY ends_at", [by], limit)
    }

    fn pauses(&self, sql: &'static str, params: impl Params, limit: usize) -> Result<Vec<Pause>> {
        let mut pauses = Vec::new();
        if self.has_pauses() {
            self.each(sql, params, read_pause, |pause| {
                pauses.push(pause);
                Ok(pauses.len() < limit)
            })?;
        }
        Ok(pauses)
    }
}

fn read_pause(row: &Row<'_>) -> rusqlite::Result<Pause> {
    let (scope, target, job, reason, starts_at, ends_at, upgrade_at) = row.try_into()?;
    Ok(Pause { scope, target, job, reason, starts_at, ends_at, upgrade_at })
}
