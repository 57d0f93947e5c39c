//! All SQL, the schema and its migrations, and the files beside the database. No policy.
//!
//! Queries name their index with `INDEXED BY`, so a change that would turn one into a scan fails instead.

pub mod attempts;
pub mod backup;
pub mod busy_wait;
pub mod check;
pub mod clocks;
pub mod dependencies;
pub mod environments;
pub mod events;
pub mod finished;
pub mod groups;
pub mod imports;
pub mod jobs;
pub mod last_commit;
pub mod lines;
pub mod listing;
pub mod names;
pub mod open;
pub mod order;
pub mod pauses;
pub mod payloads;
pub mod schema;
pub mod sets;
pub mod settings;
pub mod sources;
mod sql;
mod tallies;
pub mod tally;
pub mod transaction;
pub mod unreported;
pub mod upgrade;
pub mod upkeep;
pub mod values;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rusqlite::{Connection, ErrorCode, OpenFlags, ffi};

use super::files::Files;
use super::files::mark_file::MarkFile;
use crate::model::{Error, Span, is_shortage};

const OPEN_FLAGS: OpenFlags = OpenFlags::SQLITE_OPEN_READ_WRITE.union(OpenFlags::SQLITE_OPEN_NO_MUTEX);

/// One connection to one queue file.
pub struct Store {
    connection: Connection,
    /// Dropped after the connection: see `open::Closing`.
    closing: open::Closing,
    /// Also dropped after the connection.
    mark_file: Arc<MarkFile>,
    last_commit: last_commit::LastCommitFile,
    /// The identity that the queue had when it was opened.
    queue_id: Option<i64>,
    path: PathBuf,
    files: Files,
    busy_wait: busy_wait::BusyWait,
}

impl Store {
    /// The queue file, as an absolute path without symbolic links.
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn files(&self) -> &Files {
        &self.files
    }

    pub fn mark_file(&self) -> &Arc<MarkFile> {
        &self.mark_file
    }

    pub fn set_busy_timeout(&self, timeout: Span) {
        self.busy_wait.set(timeout);
    }

    pub fn leave_untouched(&self) {
        open::leave_untouched(&self.connection, &self.path);
    }

    fn failure(&self, error: rusqlite::Error) -> Error {
        let failure = failure(&self.path, &error);
        if is_damage(&error) {
            self.leave_untouched();
        }
        failure
    }
}

fn is_damage(error: &rusqlite::Error) -> bool {
    use rusqlite::Error::{FromSqlConversionFailure, IntegralValueOutOfRange, InvalidColumnType};
    matches!(error.sqlite_error_code(), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
        || matches!(error, FromSqlConversionFailure(..) | IntegralValueOutOfRange(..) | InvalidColumnType(..))
}

fn is_disk_full(path: &Path) -> bool {
    // A file system that does not count its inodes says that it has none at all.
    let disk = path.parent().and_then(|folder| rustix::fs::statvfs(folder).ok());
    disk.is_some_and(|disk| disk.f_bavail < 16 || disk.f_files > 0 && disk.f_favail < 2)
}

fn is_failed_write(error: &rusqlite::Error) -> bool {
    let writes =
        [ffi::SQLITE_IOERR_WRITE, ffi::SQLITE_IOERR_FSYNC, ffi::SQLITE_IOERR_TRUNCATE, ffi::SQLITE_IOERR_SHMSIZE];
    error.sqlite_error().is_some_and(|error| writes.contains(&error.extended_code.get()))
}

fn failure(path: &Path, error: &rusqlite::Error) -> Error {
    // SQLite's codes do not tell a quota from a broken disk. Its own way to the cause, too, is to read `errno`.
    let cause = io::Error::last_os_error();
    let name = path.display();
    let full = || Error::Busy(format!("cannot write {name}: the disk is full; free some space and try again"));
    match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked | ErrorCode::FileLockingProtocolFailed) => {
            Error::Busy(format!("{name} is busy: another process has held its write lock past busy_timeout; try again"))
        }
        Some(ErrorCode::DiskFull) => full(),
        // SQLite reports a full disk under several codes, depending on which of its files it was growing.
        Some(ErrorCode::SystemIoFailure | ErrorCode::CannotOpen) if is_disk_full(path) => full(),
        Some(ErrorCode::SystemIoFailure | ErrorCode::CannotOpen) if is_shortage(&cause) || is_failed_write(error) => {
            Error::Busy(format!("cannot write {name}: {cause}; try again when that is mended"))
        }
        Some(ErrorCode::OutOfMemory) => Error::Busy(format!("cannot use {name}: out of memory")),
        Some(ErrorCode::NotADatabase) => {
            Error::Unusable(format!("{name} is not a padq queue, or is damaged; it was left untouched"))
        }
        Some(ErrorCode::CannotOpen | ErrorCode::ReadOnly | ErrorCode::PermissionDenied) => {
            Error::Unusable(format!("cannot use {name}: {error}; check that you may write to it and to its folder"))
        }
        _ if is_damage(error) => {
            Error::Unusable(format!("{name} is damaged ({error}); it was left untouched, so restore a backup"))
        }
        _ => Error::Unusable(format!("cannot use {name}: {error}")),
    }
}
