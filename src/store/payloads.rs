//! Payloads of stored jobs, and the copies of them that are still to be made.

use std::fs::File;
use std::io::{BufWriter, Seek, Write};
use std::path::PathBuf;

use rustix::fs::{MemfdFlags, memfd_create};

use super::{Intent, Store, Tally, Tx};
use crate::model::{Error, Firing, IoContext, Job, JobId, Result};

/// A stored payload, ready to be opened outside any transaction.
pub enum PayloadSource {
    Inline(Vec<u8>),
    File {
        path: PathBuf,
        size: u64,
    },
    /// A firing's events, which stay in the queue at this path until it runs.
    Events {
        queue: PathBuf,
        firing: Firing,
    },
}

impl PayloadSource {
    /// A payload that has changed size is an error: half a message must not pass for a whole one.
    pub fn open(&self) -> Result<File> {
        match self {
            Self::Inline(content) => {
                let fill = || {
                    let mut file = File::from(memfd_create("payload", MemfdFlags::CLOEXEC)?);
                    file.write_all(content).and_then(|()| file.rewind()).map(|()| file)
                };
                fill().on_queue("buffer", "the payload".as_ref())
            }
            Self::Events { queue, firing } => {
                let store =
                    Store::open(queue)?.ok_or_else(|| Error::Unusable(format!("{} is gone", queue.display())))?;
                let mut lines = BufWriter::with_capacity(64 << 10, store.files.scratch()?);
                store.begin(Intent::Read)?.write_events(&firing.clock, &firing.events, &mut lines)?;
                lines.rewind().and_then(|()| Ok(lines.into_inner()?)).on_queue("write in", store.files.root())
            }
            Self::File { path, size } => {
                let checked = File::open(path).and_then(|file| match file.metadata()?.len() {
                    found if found == *size => Ok(file),
                    found => Err(std::io::Error::other(format!("it has {found} bytes instead of {size}"))),
                });
                checked.on_queue("read the payload file", path)
            }
        }
    }
}

impl Tx<'_> {
    pub fn insert_inline_payload(&self, job: JobId, content: &[u8]) -> Result<()> {
        self.run("INSERT INTO payloads VALUES (?, ?)", (job, content)).map(drop)
    }

    /// `None` if the job has none, or has let it go.
    pub fn payload(&self, job: &Job) -> Result<Option<PayloadSource>> {
        let Some(payload) = &job.payload else { return Ok(None) };
        Ok(match &payload.file {
            Some(name) => Some(PayloadSource::File { path: self.files().payloads().join(name), size: payload.size }),
            None => self.value("SELECT content FROM payloads WHERE job = ?", [job.id])?.map(PayloadSource::Inline),
        })
    }

    /// Lets a finished job's payload go. If it is a file, returns its name, to be deleted after the commit.
    pub fn release_payload(&self, job: &mut Job) -> Result<Option<String>> {
        let Some(payload) = &mut job.payload else { return Ok(None) };
        match payload.file {
            Some(_) => self.run("UPDATE jobs SET payload_file = NULL WHERE id = ?", [job.id])?,
            None => self.run("DELETE FROM payloads WHERE job = ?", [job.id])?,
        };
        Ok(payload.file.take())
    }

    pub fn is_payload_file_used(&self, name: &str) -> Result<bool> {
        Ok(self.value::<JobId>("SELECT id FROM jobs INDEXED BY filed WHERE payload_file = ?", [name])?.is_some())
    }

    pub fn owe_copy(&self, job: JobId, is_failure: bool) -> Result<()> {
        let added = self.run("INSERT OR IGNORE INTO copies VALUES (?, ?)", (job, is_failure))?;
        self.add_to(Tally::Copies, added as i64);
        Ok(())
    }

    pub fn settle_copy(&self, job: JobId, is_failure: bool) -> Result<()> {
        let removed = self.run("DELETE FROM copies WHERE job = ? AND is_failure = ?", (job, is_failure))?;
        self.add_to(Tally::Copies, -(removed as i64));
        Ok(())
    }

    pub fn is_copy_owed(&self, job: JobId) -> Result<bool> {
        Ok(self.tally(Tally::Copies) > 0
            && self.value::<JobId>("SELECT job FROM copies WHERE job = ?", [job])?.is_some())
    }

    /// The first jobs from `from` on that are owed a copy of this kind.
    pub fn owed_copies(&self, is_failure: bool, from: JobId, limit: usize) -> Result<Vec<JobId>> {
        self.some("SELECT job FROM copies WHERE job >= ? AND is_failure = ?", (from, is_failure), limit)
    }
}
