use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use rusqlite::types::FromSql;
use rusqlite::{CachedStatement, OptionalExtension, Params, Row, Statement};

use super::last_commit::CommitCount;
use super::tally::{Tallies, Tally};
use super::{Store, schema};
use crate::model::{EnvironmentId, Error, Result};
use crate::store::files::Files;
use crate::store::working_set::WorkingSet;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Intent {
    /// Takes no lock. If it does write after all, that fails at once as busy when another writer is or was there.
    Read,
    /// Waits for the write lock first.
    Write,
}

/// Changes to the counts of environments' users, which are written once as the transaction commits.
#[derive(Default)]
pub(super) struct Usage {
    pub changes: HashMap<EnvironmentId, i64>,
    pub created: usize,
}

/// One transaction. The other files of this module give it the queue's operations. Dropping it rolls it back.
pub struct Tx<'a> {
    pub(super) store: &'a Store,
    pub(super) tallies: Tallies,
    pub(super) usage: RefCell<Usage>,
    pub(super) working_set: RefCell<Option<Box<WorkingSet>>>,
    held: RefCell<Vec<(&'static str, CachedStatement<'a>)>>,
    changes_before: u64,
    /// SQLite counts changed rows only, and this changes none.
    pub(super) has_shrunk: Cell<bool>,
}

#[cfg(test)]
thread_local! {
    /// The instructions that SQLite has run for this thread.
    pub static STEPS: Cell<i32> = const { Cell::new(0) };
    /// The calls that this thread has made to the store.
    pub static CALLS: Cell<u32> = const { Cell::new(0) };
}

impl Store {
    pub fn begin(&self, intent: Intent) -> Result<Tx<'_>> {
        let changes_before = self.connection.total_changes();
        let tx = Tx {
            store: self,
            tallies: Tallies::default(),
            usage: RefCell::default(),
            working_set: RefCell::default(),
            held: RefCell::default(),
            changes_before,
            has_shrunk: Cell::new(false),
        };
        tx.run(if intent == Intent::Write { "BEGIN IMMEDIATE" } else { "BEGIN" }, [])?;
        tx.check_format()?;
        tx.load_tallies()?;
        if self.queue_id.is_some_and(|id| id != tx.tally(Tally::QueueId)) {
            let name = self.path.display();
            return Err(Error::Unusable(format!("{name} was overwritten with another queue while padq had it open")));
        }
        Ok(tx)
    }
}

impl Tx<'_> {
    pub fn files(&self) -> &Files {
        &self.store.files
    }

    fn check_format(&self) -> Result<()> {
        let format = self.value("PRAGMA user_version", [])?.unwrap_or(0);
        if format == schema::VERSION {
            return Ok(());
        }
        Err(Error::Unusable(format!(
            "{} has changed to format {format} while this padq, which uses format {}, had it open; restart it with \
             the version that changed it",
            self.store.path.display(),
            schema::VERSION
        )))
    }

    pub(super) fn commit_count(&self) -> CommitCount {
        CommitCount { queue: self.tally(Tally::QueueId), commits: self.tally(Tally::Commits) }
    }

    pub fn has_written(&self) -> bool {
        self.store.connection.total_changes() != self.changes_before || self.has_shrunk.get()
    }

    /// Returns once the commit is on disk, and says whether it erased an environment.
    pub fn commit(self) -> Result<bool> {
        self.write_changes()?;
        self.add_to(Tally::Commits, 1);
        let erased = self.as_one_call(|| {
            let erased = self.save_usage()?;
            self.save_tallies()?;
            self.run("COMMIT", [])?;
            Ok(erased)
        })?;
        self.store.last_commit.note(self.commit_count());
        Ok(erased)
    }

    /// Marks work on a set of rows. A remote store would do it in a few statements, however large the set is.
    pub(super) fn as_one_call<T>(&self, statements: impl FnOnce() -> Result<T>) -> Result<T> {
        #[cfg(test)]
        let before = CALLS.get();
        let result = statements();
        #[cfg(test)]
        CALLS.set(CALLS.get().min(before + 1));
        result
    }

    /// Statements stay with the transaction once it has used them, and are found by the address of their text.
    /// The connection's cache hashes that text twice for each use, which is a tenth of the time of a large batch.
    fn with<T>(&self, sql: &'static str, work: impl FnOnce(&mut Statement<'_>) -> Result<T>) -> Result<T> {
        let has_working_set = self.working_set.borrow().is_some();
        if has_working_set {
            self.flush()?;
        }
        let mut held = self.held.borrow_mut();
        let found = held.iter().rposition(|(text, _)| std::ptr::eq(*text, sql)).map(|at| held.swap_remove(at).1);
        drop(held);
        let mut statement = match found {
            Some(statement) => statement,
            None => self.store.connection.prepare_cached(sql).map_err(|error| self.store.failure(error))?,
        };
        if has_working_set && !statement.readonly() {
            // The working set would not know of this write.
            self.working_set.take();
        }
        let result = work(&mut statement);
        #[cfg(test)]
        CALLS.set(CALLS.get() + 1);
        #[cfg(test)]
        STEPS.set(STEPS.get() + statement.reset_status(rusqlite::StatementStatus::VmStep));
        self.held.borrow_mut().push((sql, statement));
        result
    }

    /// Returns how many rows changed.
    pub(super) fn run(&self, sql: &'static str, params: impl Params) -> Result<usize> {
        self.with(sql, |statement| statement.execute(params).map_err(|error| self.store.failure(error)))
    }

    pub(super) fn first<T>(
        &self,
        sql: &'static str,
        params: impl Params,
        read: impl FnOnce(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        self.with(sql, |statement| {
            statement.query_row(params, read).optional().map_err(|error| self.store.failure(error))
        })
    }

    /// The first column of the first row. `None` if there is no row or it is null.
    pub(super) fn value<T: FromSql>(&self, sql: &'static str, params: impl Params) -> Result<Option<T>> {
        Ok(self.first(sql, params, |row| row.get(0))?.flatten())
    }

    pub(super) fn values<T: FromSql>(&self, sql: &'static str, params: impl Params) -> Result<Vec<T>> {
        self.all(sql, params, |row| row.get(0))
    }

    pub(super) fn all<T>(
        &self,
        sql: &'static str,
        params: impl Params,
        read: impl Fn(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let mut all = Vec::new();
        self.each(sql, params, read, |item| {
            all.push(item);
            Ok(true)
        })?;
        Ok(all)
    }

    /// Streams rows to `visit` until it answers false.
    ///
    /// This is also how a query is limited: SQLite compiles a statement again for each value bound to its `LIMIT`.
    pub(super) fn each<T>(
        &self,
        sql: &'static str,
        params: impl Params,
        read: impl Fn(&Row<'_>) -> rusqlite::Result<T>,
        mut visit: impl FnMut(T) -> Result<bool>,
    ) -> Result<()> {
        let fail = |error| self.store.failure(error);
        self.with(sql, |statement| {
            let mut rows = statement.query(params).map_err(fail)?;
            while let Some(row) = rows.next().map_err(fail)?
                && visit(read(row).map_err(fail)?)?
            {}
            Ok(())
        })
    }

    /// The first column of at most `limit` rows.
    pub(super) fn some<T: FromSql>(&self, sql: &'static str, params: impl Params, limit: usize) -> Result<Vec<T>> {
        self.first_rows(sql, params, |row| row.get(0), limit)
    }

    pub(super) fn first_rows<T>(
        &self,
        sql: &'static str,
        params: impl Params,
        read: impl Fn(&Row<'_>) -> rusqlite::Result<T>,
        limit: usize,
    ) -> Result<Vec<T>> {
        let mut rows = Vec::new();
        if limit > 0 {
            self.each(sql, params, read, |item| {
                rows.push(item);
                Ok(rows.len() < limit)
            })?;
        }
        Ok(rows)
    }
}

impl Drop for Tx<'_> {
    fn drop(&mut self) {
        self.working_set.take();
        if !self.store.connection.is_autocommit() {
            // If this fails, so does the next `begin`, which reports it.
            let _ = self.run("ROLLBACK", []);
        }
    }
}
