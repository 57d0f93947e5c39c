//! Noticing that the write-ahead log has gone missing.
//!
//! After a crash the latest commits are only in `PATH-wal`. Without that file the database is sound but old, and SQLite
//! cannot tell. So commits are counted, and each count is also written to `PATH.d/last-commit` once it is on disk.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use super::{Files, beside};
use crate::model::{Error, Result, text::counted};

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
        Some(Self { count, path: OsStr::from_bytes(path).into() })
    }

    /// `found` is the database's own count, as read after this was.
    pub fn refuse_if_missing(&self, found: CommitCount, path: &Path, files: &Files) -> Result<()> {
        if found.queue != self.count.queue || found.commits >= self.count.commits {
            return Ok(());
        }
        let missing = counted((self.count.commits - found.commits).unsigned_abs(), "commit");
        let (old_log, log) = (beside(&self.path, "-wal"), beside(path, "-wal"));
        let remedy = if self.path == path {
            format!("its write-ahead log {} was removed, or the file is an older copy; put that back", log.display())
        } else {
            format!("its write-ahead log {} was left behind; make that {}", old_log.display(), log.display())
        };
        Err(Error::Unusable(format!(
            "{} lacks its last {missing}: {remedy}, or delete {} to go on without them",
            path.display(),
            files.last_commit_path().display()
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
