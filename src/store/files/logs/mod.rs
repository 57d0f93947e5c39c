//! The output of attempts.
//!
//! A log is one run of bytes, stdout and stderr as they arrived, kept in *parts*. The first part, `ID.ATTEMPT.log`, is
//! the head, and takes half of `max_log_size`. Later parts are in `ID.ATTEMPT.tail/`, each named by its offset in the
//! whole, so that the oldest can be deleted while a job writes and others read.
//!
//! A part with any stderr in it has an index, `PART.streams`: eight bytes for each offset at which the stream changes.
//! A part begins as stdout.

mod cut;
mod reader;
mod writer;

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

pub use reader::LogReader;
pub use writer::LogWriter;

use super::{Files, remove};
use crate::model::{JobId, Result, Stream};

/// Where one attempt's output is, or will be. An attempt that has printed nothing has no file.
#[derive(Clone)]
pub struct Log {
    files: Files,
    head: PathBuf,
}

/// An entry of an index: from this offset on, the bytes are of this stream.
#[derive(Clone, Copy)]
struct Switch {
    offset: u64,
    stream: Stream,
}

impl Switch {
    fn to_bytes(self) -> [u8; 8] {
        (self.offset << 1 | self.stream as u64).to_le_bytes()
    }

    fn from_bytes(bytes: [u8; 8]) -> Self {
        let number = u64::from_le_bytes(bytes);
        Self { offset: number >> 1, stream: Stream::BOTH[number as usize & 1] }
    }
}

impl Files {
    /// A thousand jobs' logs share a folder.
    pub fn log(&self, job: JobId, attempt: u32) -> Log {
        Log { files: self.clone(), head: self.root().join(format!("logs/{}/{job}.{attempt}.log", job.0 / 1000)) }
    }

    /// At most the last `most` bytes of a log. Nothing if there is none.
    pub fn log_tail(&self, job: JobId, attempt: u32, most: u64) -> Vec<u8> {
        let mut tail = Vec::new();
        let mut reader = self.log(job, attempt).reader(None);
        // A job that is still printing must not keep the caller here. The margin is for the mark of a gap.
        let _ = reader.skip_to_last(most).and_then(|()| reader.take(most + 200).read_to_end(&mut tail));
        tail
    }

    pub fn remove_logs(&self, job: JobId, attempts: u32) -> Result<()> {
        for attempt in 1..=attempts {
            // First, so that a daemon's later output makes no new log.
            self.pipes_of_attempt(job, attempt).remove();
            self.log(job, attempt).remove()?;
        }
        Ok(())
    }

    /// Removes empty log folders, but not that of the newest job, which is about to be used again.
    pub fn remove_empty_log_folders(&self, newest: JobId) {
        let newest = self.log(newest, 1);
        for folder in fs::read_dir(self.root().join("logs")).into_iter().flatten().flatten() {
            if !newest.head.starts_with(folder.path()) {
                // This fails, as it should, for a folder that is not empty.
                let _ = fs::remove_dir(folder.path());
            }
        }
    }
}

impl Log {
    pub fn head(&self) -> &Path {
        &self.head
    }

    fn tail_folder(&self) -> PathBuf {
        self.head.with_extension("tail")
    }

    fn part(&self, start: u64) -> PathBuf {
        if start == 0 { self.head.clone() } else { self.tail_folder().join(start.to_string()) }
    }

    fn index(&self, start: u64) -> PathBuf {
        self.part(start).with_added_extension("streams")
    }

    /// Where each part after the head starts, in order.
    fn tail_starts(&self) -> Vec<u64> {
        let entries = fs::read_dir(self.tail_folder()).into_iter().flatten().flatten();
        let files = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file()));
        let mut starts: Vec<u64> = files.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
        starts.sort_unstable();
        starts
    }

    fn last_start(&self) -> u64 {
        self.tail_starts().pop().unwrap_or(0)
    }

    fn end_of_part(&self, start: u64) -> u64 {
        start + fs::metadata(self.part(start)).map_or(0, |part| part.len())
    }

    /// How many bytes have been written, those that were cut included.
    fn length(&self) -> u64 {
        self.end_of_part(self.last_start())
    }

    fn bytes_kept(&self) -> u64 {
        let starts = [0].into_iter().chain(self.tail_starts());
        starts.map(|start| self.end_of_part(start) - start).sum()
    }

    pub fn remove(&self) -> Result<()> {
        if let Ok(entries) = fs::read_dir(self.tail_folder()) {
            entries.flatten().try_for_each(|entry| remove(&entry.path()))?;
            let _ = fs::remove_dir(self.tail_folder());
        }
        remove(&self.index(0))?;
        remove(&self.head)
    }
}

#[cfg(test)]
mod tests;
