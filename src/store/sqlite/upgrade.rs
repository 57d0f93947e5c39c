//! Taking a queue file to the current format, but never under a process that knows only the old one.

use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use rusqlite::Connection;

use super::{OPEN_FLAGS, failure, schema};
use crate::model::{Error, Result};
use crate::process::lock_holders;
use crate::store::files::mark_file::FileId;

/// Long enough for a short command of the older padq to end.
const LONGEST_WAIT: Duration = Duration::from_secs(1);
/// For as long as a connection is open, SQLite holds a lock that starts at this byte of the file.
const CONNECTION_LOCK: u64 = (1 << 30) + 2;

/// This process has no connection to the file. `is_done` says whether another has upgraded it meanwhile.
pub(super) fn upgrade(path: &Path, file: FileId, is_done: impl Fn() -> Result<bool>) -> Result<()> {
    let began = Instant::now();
    while !is_done()? {
        match migrate_alone(path) {
            Err(error) if error.sqlite_error_code() == Some(rusqlite::ErrorCode::DatabaseBusy) => {}
            migrated => return migrated.map_err(|error| failure(path, &error)),
        }
        if began.elapsed() >= LONGEST_WAIT {
            return Err(still_in_use(path, file));
        }
        thread::sleep(Duration::from_millis(20));
    }
    Ok(())
}

/// In exclusive mode, SQLite answers "busy" if any other connection is open, and lets no new one in.
fn migrate_alone(path: &Path) -> rusqlite::Result<()> {
    let mut connection = Connection::open_with_flags(path, OPEN_FLAGS)?;
    connection.busy_timeout(Duration::ZERO)?;
    connection.execute_batch("PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = FULL")?;
    schema::migrate(&mut connection)
}

fn still_in_use(path: &Path, file: FileId) -> Error {
    let pids: Vec<String> = lock_holders(file.inode, CONNECTION_LOCK).iter().map(u32::to_string).collect();
    let users = if pids.is_empty() { "in another pid namespace".into() } else { format!("pid {}", pids.join(", ")) };
    Error::Busy(format!(
        "{} needs an upgrade to format {}, but an older padq still uses it ({users}); restart that with this \
         version, or let it end",
        path.display(),
        schema::VERSION
    ))
}
