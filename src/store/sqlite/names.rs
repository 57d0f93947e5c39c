//! A queue has one name at a time.
//!
//! SQLite finds the write-ahead log, and padq finds `PATH.d`, by the name under which the file was opened. Processes
//! that used two names for one file would not see each other's commits, and would tear it apart.

use std::fs::Metadata;
use std::ops::Range;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use xxhash_rust::xxh3::xxh3_64;

use super::Store;
use super::last_commit::LastCommit;
use crate::model::{Error, IoContext, Result};
use crate::store::files::Files;
use crate::store::files::mark_file::{FileId, MarkFile};

/// Each user of the file holds the mark in here that stands for its name for it.
const NAME_MARKS: Range<i64> = 1 << 61..1 << 62;

/// A backup tool may have linked the file, so the name under which it was last used goes on working.
pub(super) fn refuse_if_second_link(path: &Path, metadata: &Metadata, last: Option<&LastCommit>) -> Result<()> {
    // Format 1 did not note its name, but only that name has a folder.
    let is_own_name = || last.map_or_else(|| Files::private(path).root().exists(), |last| last.path == path);
    if metadata.nlink() > 1 && !is_own_name() {
        return Err(Error::Unusable(format!(
            "{} is a hard link to a queue, and jobs that are run under two names would overlap; use the queue's \
             own name or a symbolic link, or remove the other links",
            path.display()
        )));
    }
    Ok(())
}

/// Refuses a file that is in use under another name, as after a move or through a bind mount of the file alone.
pub(super) fn claim_name(path: &Path, file: &MarkFile) -> Result<()> {
    // A folder that is moved or mounted elsewhere takes all the queue's files along, so its own path does not count.
    let folder = path.parent().unwrap_or(path).metadata().on_queue("open the folder of", path)?;
    let name = [&FileId::of(&folder).to_bytes(), path.file_name().unwrap_or_default().as_encoded_bytes()].concat();
    let own = NAME_MARKS.start + (xxh3_64(&name) >> 4).cast_signed();
    file.marks.share(own..own + 1).on_queue("lock", path)?;
    let others = [NAME_MARKS.start..own, own + 1..NAME_MARKS.end];
    if others.into_iter().any(|others| !others.is_empty() && file.marks.any_is_held(others)) {
        return Err(Error::Busy(format!(
            "{} is in use under another name, with another write-ahead log; stop the padq processes that use that \
             name, and share a queue by its whole folder",
            path.display()
        )));
    }
    Ok(())
}

impl Store {
    /// Fails if the queue's path no longer leads to the file that this process has open.
    pub fn check_in_place(&self) -> Result<()> {
        if self.mark_file.id.is_at(&self.path) {
            return Ok(());
        }
        let name = self.path.display();
        if self.links() == 0 {
            return Err(Error::Unusable(format!("{name} was deleted or replaced while padq had it open")));
        }
        Err(Error::Busy(format!("{name} was moved while padq had it open; go on under its new name")))
    }

    /// How many names the file has.
    pub fn links(&self) -> u64 {
        self.mark_file.marks.0.metadata().map_or(0, |file| file.nlink())
    }
}
