//! Reading logs that may be huge, or still growing.

use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::PathBuf;

use serde::{Serialize, Serializer};

use crate::model::JobId;
use crate::queue::Queue;

/// Follows one job's output from attempt to attempt.
pub struct LogFollower {
    job: JobId,
    attempt: u32,
    file: Option<File>,
}

impl LogFollower {
    pub fn new(job: JobId, attempt: u32) -> Self {
        Self { job, attempt, file: None }
    }

    /// Copies what has been written since the last call, up to the end of attempt `last`.
    pub fn copy_new(&mut self, queue: &Queue, out: &mut impl Write, last: u32) -> io::Result<()> {
        // Asked first: once a later attempt has begun, the log of this one is complete.
        let started = queue.attempts_started(self.job).map_err(io::Error::other)?.min(last);
        loop {
            self.file = self.file.take().or_else(|| File::open(queue.log_path(self.job, self.attempt)).ok());
            if let Some(file) = &mut self.file {
                // Only what is there now, or a job that prints without pause would keep the caller here.
                let length = file.metadata()?.len();
                io::copy(&mut file.take(length), out)?;
            }
            if self.attempt >= started {
                return out.flush();
            }
            (self.attempt, self.file) = (self.attempt + 1, None);
        }
    }
}

/// A log as one JSON string, streamed. Bytes that are not UTF-8 become U+FFFD.
pub struct LogText(pub PathBuf);

impl Serialize for LogText {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl fmt::Display for LogText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Ok(mut log) = File::open(&self.0).map(BufReader::new) else { return Ok(()) };
        let mut line = Vec::new();
        while log.by_ref().take(1 << 20).read_until(b'\n', &mut line).is_ok_and(|read| read > 0) {
            f.write_str(&String::from_utf8_lossy(&line))?;
            line.clear();
        }
        Ok(())
    }
}
