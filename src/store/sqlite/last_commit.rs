//! Noticing that the write-ahead log has gone missing.
//!
//! After a crash the latest commits are only in `PATH-wal`. Without that file the database is sound but old, and SQLite
//! cannot tell. So commits are counted, and each count is also written to `PATH.d/last-commit` once it is on disk.
//! The database remembers its path, so that this file is found even if the database was moved without it.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use rusqlite::{Connection, OptionalExtension};

use crate::model::text::counted;
use crate::model::{Error, IoContext, Result};
use crate::store::files::Files;
use crate::store::files::beside;

/// What a left-behind write-ahead log is called once a new queue has been created at its path.
const SET_ASIDE: &str = "-wal-left";

/// Which queue, and how many commits it has had.
#[derive(Clone, Copy)]
pub(super) struct CommitCount {
    pub queue: i64,
    pub commits: i64,
}

/// What the file says: a count, and then the path under which the queue was last opened.
pub(super) struct LastCommit {
    count: CommitCount,
    pub path: PathBuf,
    /// Where this was read.
    file: PathBuf,
}

/// The file, open for writing. It is a safeguard only, so a full disk or a read-only folder just goes without.
#[derive(Default)]
pub(super) struct LastCommitFile(Option<File>);

impl CommitCount {
    fn to_bytes(self) -> Vec<u8> {
        [self.queue, self.commits].map(i64::to_le_bytes).concat()
    }
}

impl Files {
    pub(super) fn last_commit_path(&self) -> PathBuf {
        self.root().join("last-commit")
    }
}

impl LastCommit {
    pub fn read(files: &Files) -> Option<Self> {
        let bytes = fs::read(files.last_commit_path()).ok()?;
        let (queue, rest) = bytes.split_first_chunk()?;
        let (commits, path) = rest.split_first_chunk()?;
        let count = CommitCount { queue: i64::from_le_bytes(*queue), commits: i64::from_le_bytes(*commits) };
        Some(Self { count, path: OsStr::from_bytes(path).into(), file: files.last_commit_path() })
    }

    /// For a database that has none beside it: the one at its earlier path, if it was moved from there.
    pub fn left_behind_by(connection: &Connection) -> Option<Self> {
        let home = read_home(connection).ok()??;
        if home.exists() { None } else { Self::read(&Files::private(&home)) }
    }

    /// `found` is the database's own count, as read after this was.
    pub fn refuse_if_missing(&self, found: CommitCount, path: &Path) -> Result<()> {
        if found.queue != self.count.queue || found.commits >= self.count.commits {
            return Ok(());
        }
        let missing = counted((self.count.commits - found.commits).unsigned_abs(), "commit");
        let (old_log, log) = (beside(&self.path, "-wal"), beside(path, "-wal"));
        let remedy = if self.path == path {
            format!("its write-ahead log {} was removed, or the file is an older copy; put that back", log.display())
        } else {
            let set_aside = beside(&self.path, SET_ASIDE);
            let old_log = if set_aside.exists() { set_aside } else { old_log };
            format!("its write-ahead log {} was left behind; make that {}", old_log.display(), log.display())
        };
        Err(Error::Unusable(format!(
            "{} lacks its last {missing}: {remedy}, or delete {} to go on without them",
            path.display(),
            self.file.display()
        )))
    }
}

impl LastCommitFile {
    pub fn open(files: &Files, path: &Path, count: CommitCount, before: Option<&LastCommit>) -> Self {
        let Ok(file) = files.open_shared(&files.last_commit_path()) else { return Self(None) };
        if before.is_none_or(|before| before.path != path) {
            let content = [&count.to_bytes(), path.as_os_str().as_bytes()].concat();
            let _ = file.write_all_at(&content, 0).and_then(|()| file.set_len(content.len() as u64));
        }
        Self(Some(file))
    }

    pub fn note(&self, count: CommitCount) {
        if let Some(file) = &self.0 {
            let _ = file.write_all_at(&count.to_bytes(), 0);
        }
    }
}

fn read_home(connection: &Connection) -> rusqlite::Result<Option<PathBuf>> {
    let path: Option<Vec<u8>> = connection.query_row("SELECT path FROM home", [], |row| row.get(0)).optional()?;
    Ok(path.map(|path| OsStr::from_bytes(&path).into()))
}

pub(super) fn note_home(connection: &Connection, path: &Path) -> rusqlite::Result<()> {
    if read_home(connection)?.as_deref() != Some(path) {
        connection.execute("REPLACE INTO home VALUES (1, ?)", [path.as_os_str().as_bytes()])?;
    }
    Ok(())
}

/// Before a queue is created at `path`. A log that is there may hold the last commits of a queue that was moved away.
pub(super) fn set_left_log_aside(path: &Path) -> Result<()> {
    let log = beside(path, "-wal");
    if log.metadata().is_ok_and(|log| log.len() > 0) {
        fs::rename(&log, beside(path, SET_ASIDE)).on_queue("rename", &log)?;
    }
    Ok(())
}
