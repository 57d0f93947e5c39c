//! Care of the file as a whole: its cache, its log and its free space.

use super::Store;
use super::transaction::Tx;
use crate::model::{Result, Span};

impl Store {
    fn pragma(&self, sql: &str) -> Result<()> {
        self.connection.execute_batch(sql).map_err(|error| self.failure(error))
    }

    /// Lets one large transaction keep the indexes that it works on in memory.
    pub fn enlarge_cache(&self) -> Result<()> {
        self.pragma("PRAGMA cache_size = -56000")
    }

    /// Empties the write-ahead log, which still holds what was erased from the file. It does not wait for
    /// other processes, and says whether it succeeded.
    pub fn scrub(&self) -> bool {
        let busy_wait = self.busy_wait.get();
        self.busy_wait.set(Span::ZERO);
        let is_blocked = self.connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0));
        self.busy_wait.set(busy_wait);
        is_blocked == Ok(false)
    }
}

impl Tx<'_> {
    /// Gives some free pages back to the file system, and says whether there are more.
    pub fn shrink(&self) -> Result<bool> {
        self.each(
            "PRAGMA incremental_vacuum(1000)",
            [],
            |_| Ok(()),
            |()| {
                self.has_shrunk.set(true);
                Ok(true)
            },
        )?;
        Ok(self.value::<i64>("PRAGMA freelist_count", [])? > Some(0))
    }
}
