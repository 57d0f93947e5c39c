//! Environments: each stored once, and erased with its last user.

use rusqlite::Row;
use xxhash_rust::xxh3::xxh3_64;

use super::tally::Tally;
use super::transaction::Tx;
use crate::model::{Environment, EnvironmentId, Result};

/// `secure_delete` zeroes a deleted row, but not the copies that rebalancing a b-tree can leave in unused parts of
/// its pages. Overflow pages are never rebalanced, and a page of padding pushes the whole secret onto them.
const PADDING: usize = 4096;
/// A batch that gives each job its own variables would be mostly padding, so only its first few get any.
const PADDED_PER_TRANSACTION: usize = 1000;
const CHANGES_HELD: usize = 10_000;

impl Tx<'_> {
    /// Finds or stores an encoded environment. It is erased on commit unless some job uses it.
    pub fn keep_environment(&self, content: &[u8]) -> Result<EnvironmentId> {
        let hash = xxh3_64(content).cast_signed();
        let sql = "SELECT id FROM environment_users INDEXED BY hashed CROSS JOIN environments USING (id) WHERE hash = ? AND content = ?";
        if let Some(id) = self.value(sql, (hash, content))? {
            return Ok(id);
        }
        let id = EnvironmentId(self.add_to(Tally::LastEnvironment, 1));
        let mut usage = self.usage.borrow_mut();
        usage.created += 1;
        usage.changes.insert(id, 0);
        let padding = if usage.created <= PADDED_PER_TRANSACTION { PADDING } else { 0 };
        self.run("INSERT INTO environments VALUES (?, zeroblob(?), ?)", (id, padding, content))?;
        self.run("INSERT INTO environment_users VALUES (?, ?, 0)", (id, hash))?;
        Ok(id)
    }

    pub fn add_environment_users(&self, id: EnvironmentId, change: i64) -> Result<()> {
        let mut usage = self.usage.borrow_mut();
        *usage.changes.entry(id).or_default() += change;
        if usage.changes.len() > CHANGES_HELD && change > 0 {
            // Gains erase nothing, so they can be written early, which keeps a huge batch's memory flat.
            for (id, gain) in usage.changes.extract_if(|_, change| *change > 0) {
                self.change_users(id, gain)?;
            }
        }
        Ok(())
    }

    /// SQLite has no checksums. A job must not run in the wrong directory because a page of its environment was lost.
    /// So this is `None` if the environment is missing or altered.
    pub fn environment(&self, id: EnvironmentId) -> Result<Option<Environment>> {
        if let Some(environment) = self.loaded(|set| set.environments.get(&id).cloned()) {
            return Ok(environment);
        }
        let sql = "SELECT content, hash FROM environments JOIN environment_users USING (id) WHERE id = ?";
        Ok(self.first(sql, [id], intact)?.flatten().as_deref().map(Environment::decode))
    }

    pub(super) fn are_environments_intact(&self) -> Result<bool> {
        let sql = "SELECT content, hash FROM environments JOIN environment_users USING (id)";
        Ok(self.all(sql, [], |row| Ok(intact(row)?.is_some()))?.into_iter().all(|is_intact| is_intact))
    }

    fn change_users(&self, id: EnvironmentId, change: i64) -> Result<usize> {
        self.run("UPDATE environment_users SET users = users + ?2 WHERE id = ?1 AND users + ?2 > 0", (id, change))
    }

    /// Says whether any environment was erased.
    pub(super) fn save_usage(&self) -> Result<bool> {
        let mut erased = false;
        for (id, change) in self.usage.take().changes {
            if self.change_users(id, change)? == 0 {
                self.run("DELETE FROM environment_users WHERE id = ?", [id])?;
                self.run("DELETE FROM environments WHERE id = ?", [id])?;
                erased = true;
            }
        }
        if erased && self.value::<i64>("SELECT id FROM environments", [])?.is_none() {
            // Emptying a table zeroes its root page whole, with any copy of a row that had no padding.
            self.run("DELETE FROM environments", [])?;
        }
        Ok(erased)
    }
}

/// A row's content, if that still has the row's hash.
fn intact(row: &Row<'_>) -> rusqlite::Result<Option<Vec<u8>>> {
    let Ok((content, hash)) = <(Vec<u8>, i64)>::try_from(row) else { return Ok(None) };
    Ok(if xxh3_64(&content).cast_signed() == hash { Some(content) } else { None })
}
