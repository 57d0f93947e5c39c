//! The unfinished jobs of each source, its last successes, and its other names.

use std::ops::RangeInclusive;

use const_format::formatcp;
use rusqlite::Row;

use super::sql::IS_UNFINISHED;
use super::tally::Tally;
use super::transaction::Tx;
use crate::model::{JobId, Result, Success, Turn};
use crate::store::working_set::Change;

impl Tx<'_> {
    /// The first unfinished jobs of this source whose turns are in the range.
    pub fn in_source(&self, source: &str, turns: RangeInclusive<Turn>, limit: usize) -> Result<Vec<Turn>> {
        if let Some(turns) = self.loaded(|set| Some(set.sources.get(source)?.first(turns.clone(), limit)?.into())) {
            return Ok(turns);
        }
        let sql = formatcp!(
            "SELECT turn FROM jobs INDEXED BY sourced WHERE source = ? AND {IS_UNFINISHED} AND turn BETWEEN ? AND ? ORDER BY turn"
        );
        self.some(sql, (source, turns.start(), turns.end()), limit)
    }

    /// The unfinished job that comes just before `turn` in this source and priority.
    pub fn predecessor(&self, source: &str, turn: Turn) -> Result<Option<JobId>> {
        let earlier = turn.priority_start()..=turn.previous();
        if let Some(last) = self.loaded(|set| Some(set.sources.get(source)?.last(earlier, 1)?.first().copied())) {
            return Ok(last.map(Turn::job));
        }
        let sql = formatcp!(
            "SELECT id FROM jobs INDEXED BY sourced WHERE source = ? AND {IS_UNFINISHED} AND turn > ? AND turn < ? ORDER BY turn DESC"
        );
        self.value(sql, (source, turn.priority_start(), turn))
    }

    pub fn note_success(&self, source: &str, priority: i32, job: JobId) -> Result<()> {
        self.change(Change::NoteSuccess(Success { source: source.into(), priority, job }))
    }

    pub(super) fn write_success(&self, Success { source, priority, job }: &Success) -> Result<()> {
        let sql = "INSERT INTO successes (source, priority, job) VALUES (?, ?, ?)
                   ON CONFLICT DO UPDATE SET job = max(job, excluded.job)";
        self.run(sql, (source, priority, job)).map(drop)
    }

    pub fn last_success(&self, source: &str, priority: i32) -> Result<Option<JobId>> {
        self.value("SELECT job FROM successes WHERE source = ? AND priority = ?", (source, priority))
    }

    /// The next successes by source and priority, or the very first.
    pub fn successes_after(&self, last: Option<&Success>, limit: usize) -> Result<Vec<Success>> {
        let (source, priority) = match last {
            Some(last) => (last.source.as_str(), last.priority),
            None => ("", i32::MIN),
        };
        let sql = "SELECT source, priority, job FROM successes WHERE (source, priority) > (?, ?)
                   ORDER BY source, priority";
        let read = |row: &Row<'_>| Ok(Success { source: row.get(0)?, priority: row.get(1)?, job: row.get(2)? });
        self.first_rows(sql, (source, priority), read, limit)
    }

    /// Does nothing if a later job has succeeded since.
    pub fn forget_success(&self, success: &Success) -> Result<()> {
        let sql = "DELETE FROM successes WHERE source = ? AND priority = ? AND job = ?";
        self.run(sql, (&success.source, success.priority, success.job)).map(drop)
    }

    /// The name that this source goes by now.
    pub fn resolve_source(&self, name: String) -> Result<String> {
        if self.tally(Tally::Aliases) == 0 {
            return Ok(name);
        }
        Ok(self.value("SELECT source FROM aliases WHERE alias = ?", [&name])?.unwrap_or(name))
    }

    /// Makes `old`, and all that meant `old`, mean `new`, which inherits its successes. Jobs are not touched.
    pub fn alias_source(&self, old: &str, new: &str) -> Result<()> {
        self.run("UPDATE aliases INDEXED BY aliased SET source = ?2 WHERE source = ?1", (old, new))?;
        self.run("INSERT INTO aliases VALUES (?, ?)", (old, new))?;
        self.add_to(Tally::Aliases, 1);
        for (priority, job) in
            self.all("DELETE FROM successes WHERE source = ? RETURNING priority, job", [old], |row| row.try_into())?
        {
            self.note_success(new, priority, job)?;
        }
        Ok(())
    }
}
