//! Pauses, upgrade windows and holds.

use const_format::formatcp;
use rusqlite::{Params, Row};

use super::sql::{FAILURE_SCOPE, SOURCE_SCOPE, WINDOW_SCOPE};
use super::tally::Tally;
use super::transaction::Tx;
use crate::model::{JobId, Pause, Result, Scope, Time};

const COLUMNS: &str = "scope, target, job, reason, starts_at, ends_at, upgrade_at";

impl Tx<'_> {
    pub fn has_pauses(&self) -> bool {
        self.tally(Tally::Pauses) > 0
    }

    /// Replaces any pause of the same thing.
    pub fn add_pause(&self, pause: &Pause) -> Result<()> {
        let Pause { scope, target, job, reason, starts_at, ends_at, upgrade_at } = pause;
        self.remove_pause(*scope, target, *job)?;
        self.run(
            formatcp!("INSERT INTO pauses ({COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?)"),
            (scope, target, job, reason, starts_at, ends_at, upgrade_at),
        )?;
        self.add_to(Tally::Pauses, 1);
        Ok(())
    }

    /// Says whether there was one.
    pub fn remove_pause(&self, scope: Scope, target: &str, job: JobId) -> Result<bool> {
        if self.find_pause(scope, target, job)?.is_none() {
            return Ok(false);
        }
        self.run("DELETE FROM pauses WHERE scope = ? AND target = ? AND job = ?", (scope, target, job))?;
        self.add_to(Tally::Pauses, -1);
        Ok(true)
    }

    /// `None` if there are more than `most`.
    pub(super) fn all_pauses(&self, most: usize) -> Result<Option<Vec<Pause>>> {
        if self.tally(Tally::Pauses) > most as i64 {
            return Ok(None);
        }
        self.pauses(formatcp!("SELECT {COLUMNS} FROM pauses ORDER BY scope, target, job"), [], most).map(Some)
    }

    fn loaded_pauses(&self, is_wanted: impl Fn(&Pause) -> bool) -> Option<Vec<Pause>> {
        self.loaded(|set| Some(set.pauses.as_ref()?.iter().filter(|pause| is_wanted(pause)).cloned().collect()))
    }

    /// Those that stop the whole queue, now or later.
    pub fn queue_pauses(&self) -> Result<Vec<Pause>> {
        if let Some(pauses) = self.loaded_pauses(|pause| matches!(pause.scope, Scope::Queue | Scope::Window)) {
            return Ok(pauses);
        }
        self.pauses(formatcp!("SELECT {COLUMNS} FROM pauses WHERE scope <= {WINDOW_SCOPE}"), [], usize::MAX)
    }

    /// Those that hold one source or job.
    pub fn holds(&self, limit: usize) -> Result<Vec<Pause>> {
        self.pauses(formatcp!("SELECT {COLUMNS} FROM pauses WHERE scope > {WINDOW_SCOPE}"), [], limit)
    }

    pub fn holds_of_source(&self, source: &str) -> Result<Vec<Pause>> {
        let holds_it = |pause: &Pause| matches!(pause.scope, Scope::Source | Scope::Failure) && pause.target == source;
        if let Some(holds) = self.loaded_pauses(holds_it) {
            return Ok(holds);
        }
        self.pauses(
            formatcp!("SELECT {COLUMNS} FROM pauses WHERE scope IN ({SOURCE_SCOPE}, {FAILURE_SCOPE}) AND target = ?"),
            [source],
            usize::MAX,
        )
    }

    pub fn find_pause(&self, scope: Scope, target: &str, job: JobId) -> Result<Option<Pause>> {
        let is_it = |pause: &Pause| pause.scope == scope && pause.target == target && pause.job == job;
        if let Some(mut found) = self.loaded_pauses(is_it) {
            return Ok(found.pop());
        }
        let sql = formatcp!("SELECT {COLUMNS} FROM pauses WHERE scope = ? AND target = ? AND job = ?");
        Ok(self.pauses(sql, (scope, target, job), 1)?.pop())
    }

    /// Those that end by themselves, soonest first.
    pub fn ending_pauses(&self, by: Time, limit: usize) -> Result<Vec<Pause>> {
        self.pauses(
            formatcp!("SELECT {COLUMNS} FROM pauses INDEXED BY ending WHERE ends_at <= ? ORDER BY ends_at"),
            [by],
            limit,
        )
    }

    fn pauses(&self, sql: &'static str, params: impl Params, limit: usize) -> Result<Vec<Pause>> {
        if self.has_pauses() { self.first_rows(sql, params, read_pause, limit) } else { Ok(Vec::new()) }
    }
}

fn read_pause(row: &Row<'_>) -> rusqlite::Result<Pause> {
    let (scope, target, job, reason, starts_at, ends_at, upgrade_at) = row.try_into()?;
    Ok(Pause { scope, target, job, reason, starts_at, ends_at, upgrade_at })
}
