//! Keeping a log within `max_log_size`, by deleting the oldest output after its head.
//!
//! A log is not cut while somebody is to print it whole. There are three ways to say so:
//!
//! - `drain --output` is its dispatcher's *printer*. It cuts each log itself, after printing it.
//! - A waiter that has yet to open a log holds `Activity::Unread` for it.
//! - A reader locks the part that it is at, and nothing is cut from there on.
//!
//! The first two give way on a full disk, where waiting for them could last for ever.

use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom};

use super::Log;
use crate::model::{IoContext, Result, Size};

impl Log {
    /// Leaves the head and the last half of the limit. What cannot be cut now stays until the job is pruned.
    pub fn cut(&self, limit: Size) {
        if let Some((start, keep_from)) = self.cut_whole_parts(limit) {
            let _ = self.shorten(start, keep_from);
        }
    }

    /// Deletes the parts of which nothing is to be kept. If the next has more to cut, returns its start, and the
    /// offset from which to keep it.
    pub(super) fn cut_whole_parts(&self, limit: Size) -> Option<(u64, u64)> {
        if limit == Size(0) || self.is_locked(0) {
            return None;
        }
        let starts = self.tail_starts();
        let keep_from = self.end_of_part(*starts.last()?).saturating_sub((limit.0 / 2).max(1));
        for start in starts {
            if start >= keep_from || self.is_locked(start) {
                return None;
            }
            if self.end_of_part(start) > keep_from {
                return Some((start, keep_from));
            }
            self.remove_part(start);
        }
        None
    }

    fn is_locked(&self, start: u64) -> bool {
        match File::open(self.part(start)) {
            Ok(part) => part.try_lock().is_err(),
            Err(error) => error.kind() != io::ErrorKind::NotFound,
        }
    }

    fn remove_part(&self, start: u64) {
        let _ = fs::remove_file(self.part(start));
        let _ = fs::remove_file(self.index(start));
    }

    /// Replaces a part with its end. The index stays as it is, since its offsets count in the whole log.
    fn shorten(&self, start: u64, keep_from: u64) -> Result<()> {
        let (old, new) = (self.part(start), self.part(keep_from));
        let mut part = File::open(&old).on_queue("read", &old)?;
        // Whoever else is about to do the same gives way.
        part.try_lock().on_queue("lock", &old)?;
        part.seek(SeekFrom::Start(keep_from - start)).on_queue("read", &old)?;
        let draft = new.with_added_extension("new");
        let copied = io::copy(&mut part, &mut self.files.create_file(&draft)?);
        copied.on_queue("write", &draft).inspect_err(|_| drop(fs::remove_file(&draft)))?;
        if self.index(start).exists() {
            fs::hard_link(self.index(start), self.index(keep_from)).on_queue("write", &new)?;
        }
        fs::rename(&draft, &new).on_queue("write", &new)?;
        self.remove_part(start);
        Ok(())
    }
}
