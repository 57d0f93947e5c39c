//! Space that is set aside for opening the queue on a full disk.
//!
//! Even to read, the first connection must create the index of the write-ahead log. Without room for that, `status`
//! could not say what has filled the disk, and `prune` could not remove it. The reserve is just the size of the
//! index, so it lets no new job in.

use std::fs;
use std::path::PathBuf;

use rustix::fs::{FallocateFlags, fallocate};

use super::Files;

const INDEX_BYTES: usize = 32 << 10;

impl Files {
    fn reserve(&self) -> PathBuf {
        self.root().join("reserve")
    }

    /// Sets the space aside, if it is not yet and there is room.
    pub(crate) fn keep_reserve(&self) {
        let size = INDEX_BYTES.max(rustix::param::page_size()) as u64;
        if !fs::metadata(self.reserve()).is_ok_and(|reserve| reserve.len() >= size)
            && let Ok(file) = self.create_file(&self.reserve())
        {
            let _ = fallocate(&file, FallocateFlags::empty(), 0, size);
        }
    }

    /// Gives the space up, and says whether there was a reserve.
    pub(crate) fn spend_reserve(&self) -> bool {
        fs::remove_file(self.reserve()).is_ok()
    }
}
