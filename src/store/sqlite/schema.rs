//! The file format's versions, and the way from each to the next.

use rusqlite::{Connection, TransactionBehavior};

/// "padq" in ASCII, in the header of every queue file.
pub const APPLICATION_ID: i32 = 0x7061_6471;

/// Bytes in a page. A queue file is a whole number of them.
pub const PAGE: u64 = 4096;

/// Entry N takes a file from version N to N + 1. A released entry is never edited.
const MIGRATIONS: &[&str] = &[include_str!("schema/1.sql"), include_str!("schema/2.sql")];

pub const VERSION: u32 = MIGRATIONS.len() as u32;

pub fn create(connection: &mut Connection) -> rusqlite::Result<()> {
    connection.pragma_update(None, "page_size", PAGE)?;
    // auto_vacuum must be chosen before the first page is written, which switching to WAL does.
    connection.pragma_update(None, "auto_vacuum", "INCREMENTAL")?;
    connection.pragma_update(None, "application_id", APPLICATION_ID)?;
    migrate(connection)
}

pub fn migrate(connection: &mut Connection) -> rusqlite::Result<()> {
    apply(connection, MIGRATIONS)
}

/// All steps or none. The version is read under the write lock, since another process may be migrating too.
fn apply(connection: &mut Connection, migrations: &[&str]) -> rusqlite::Result<()> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    let version: usize = transaction.pragma_query_value(None, "user_version", |row| row.get(0))?;
    for (index, migration) in migrations.iter().enumerate().skip(version) {
        transaction.execute_batch(migration)?;
        transaction.pragma_update(None, "user_version", index + 1)?;
    }
    transaction.commit()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_missing_steps_run_and_a_failed_one_changes_nothing() {
        let mut connection = Connection::open_in_memory().unwrap();
        let steps =
            ["CREATE TABLE t (a); INSERT INTO t VALUES (1)", "UPDATE t SET a = a + 1", "UPDATE nothing SET a = 0"];
        let state = |connection: &Connection| -> (u32, u32) {
            let sql = "SELECT a, user_version FROM t, pragma_user_version";
            connection.query_row(sql, [], |row| row.try_into()).unwrap()
        };
        apply(&mut connection, &steps[..1]).unwrap();
        assert!(apply(&mut connection, &steps).is_err());
        assert_eq!(state(&connection), (1, 1));
        for _ in 0..2 {
            apply(&mut connection, &steps[..2]).unwrap();
            assert_eq!(state(&connection), (2, 2));
        }
    }
}
