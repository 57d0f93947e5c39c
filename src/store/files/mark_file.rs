//! The queue file as a place for marks.
//!
//! Marks on the queue file itself are seen by every process that uses it, under whatever name, and whatever has
//! happened to the files beside it.
//!
//! Closing any descriptor of a file drops all the locks that SQLite holds on it in that process. So a descriptor that
//! is no longer needed is kept for the next user, until this process has no connection to the file.

use std::collections::BTreeMap;
use std::fs::{File, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustix::fs::{MemfdFlags, memfd_create};

use crate::process::Marks;

/// Tells a file from any other, whatever its name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct FileId {
    device: u64,
    pub inode: u64,
}

/// It must be opened before the connection to the file, and dropped after it.
pub struct MarkFile {
    pub marks: Marks,
    pub(crate) id: FileId,
}

#[derive(Default)]
struct Descriptors {
    in_use: usize,
    spare: Vec<Marks>,
}

fn open_files() -> MutexGuard<'static, BTreeMap<FileId, Descriptors>> {
    static OPEN: Mutex<BTreeMap<FileId, Descriptors>> = Mutex::new(BTreeMap::new());
    OPEN.lock().unwrap_or_else(PoisonError::into_inner)
}

impl FileId {
    pub fn of(metadata: &Metadata) -> Self {
        Self { device: metadata.dev(), inode: metadata.ino() }
    }

    pub fn is_at(self, path: &Path) -> bool {
        path.metadata().is_ok_and(|found| Self::of(&found) == self)
    }

    pub(crate) fn to_bytes(self) -> Vec<u8> {
        [self.device, self.inode].map(u64::to_le_bytes).concat()
    }
}

impl MarkFile {
    pub(crate) fn open(path: &Path, metadata: &Metadata) -> io::Result<Self> {
        Self::reuse_or(FileId::of(metadata), || File::options().read(true).write(true).open(path))
    }

    /// For a queue that no other process can see.
    pub(crate) fn private() -> io::Result<Self> {
        let file = File::from(memfd_create("marks", MemfdFlags::CLOEXEC)?);
        Self::reuse_or(FileId::of(&file.metadata()?), || Ok(file))
    }

    fn reuse_or(id: FileId, open: impl FnOnce() -> io::Result<File>) -> io::Result<Self> {
        let mut files = open_files();
        let marks = match files.get_mut(&id).and_then(|descriptors| descriptors.spare.pop()) {
            Some(marks) => marks,
            None => Marks(open()?.into()),
        };
        files.entry(id).or_default().in_use += 1;
        Ok(Self { marks, id })
    }
}

impl Drop for MarkFile {
    fn drop(&mut self) {
        self.marks.release(Marks::ALL);
        let mut files = open_files();
        let descriptors = files.entry(self.id).or_default();
        descriptors.in_use -= 1;
        descriptors.spare.push(self.marks.clone());
        if descriptors.in_use == 0 {
            files.remove(&self.id);
        }
    }
}
