//! Clocks, their firings and their skips.

use super::transaction::Tx;
use super::values::Json;
use crate::model::{ClockState, Firing, JobId, Result, Skip, Time};

impl Tx<'_> {
    pub fn clock_state(&self, clock: &str) -> Result<Option<ClockState>> {
        Ok(self.value("SELECT state FROM clocks WHERE name = ?", [clock])?.map(|Json(state)| state))
    }

    pub fn save_clock_state(&self, clock: &str, state: &ClockState) -> Result<()> {
        self.run("REPLACE INTO clocks VALUES (?, ?)", (clock, Json(state))).map(drop)
    }

    /// Every clock that has ever been configured.
    pub fn clock_names(&self) -> Result<Vec<String>> {
        self.values("SELECT name FROM clocks", [])
    }

    pub fn insert_firing(&self, job: JobId, firing: &Firing) -> Result<()> {
        let values = (job, &firing.clock, firing.events.times.start, Json(firing));
        self.run("INSERT INTO firings VALUES (?, ?, ?, ?)", values).map(drop)
    }

    pub fn firing(&self, job: JobId) -> Result<Option<Firing>> {
        Ok(self.value("SELECT firing FROM firings WHERE job = ?", [job])?.map(|Json(firing)| firing))
    }

    /// The firings of a clock that can still run or be replayed.
    pub fn firings(&self, clock: &str) -> Result<Vec<(JobId, Firing)>> {
        let mut firings = Vec::new();
        self.each(
            "SELECT job, firing FROM firings WHERE clock = ?",
            [clock],
            |row| row.try_into(),
            |(job, Json(firing))| {
                firings.push((job, firing));
                Ok(true)
            },
        )?;
        Ok(firings)
    }

    pub fn forget_firing(&self, job: JobId) -> Result<()> {
        self.run("DELETE FROM firings WHERE job = ?", [job]).map(drop)
    }

    /// From when on a firing may still want this clock's events.
    pub fn events_wanted_since(&self, clock: &str) -> Result<Option<Time>> {
        self.value("SELECT min(since) FROM firings WHERE clock = ?", [clock])
    }

    pub fn insert_skip(&self, skip: &Skip) -> Result<()> {
        self.run("INSERT INTO skips VALUES (NULL, ?, ?, ?)", (&skip.clock, skip.at, Json(skip))).map(drop)
    }

    /// A clock's latest skips, oldest first.
    pub fn skips(&self, clock: &str, limit: usize) -> Result<Vec<Skip>> {
        let skips = self.some("SELECT skip FROM skips WHERE clock = ? ORDER BY id DESC", [clock], limit)?;
        Ok(skips.into_iter().rev().map(|Json(skip)| skip).collect())
    }

    pub fn replace_skips(&self, clock: &str, skips: &[Skip]) -> Result<()> {
        self.run("DELETE FROM skips WHERE clock = ?", [clock])?;
        skips.iter().try_for_each(|skip| self.insert_skip(skip))
    }

    pub fn forget_skips(&self, before: Time) -> Result<()> {
        self.run("DELETE FROM skips WHERE at <= ?", [before]).map(drop)
    }
}
