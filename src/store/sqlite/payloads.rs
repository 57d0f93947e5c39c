//! Payloads of stored jobs, and the copies of them that are still to be made.

use std::fs::File;
use std::io::ErrorKind::{InvalidData, NotFound};
use std::io::{self, BufReader, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::fs::{MemfdFlags, memfd_create};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use super::Store;
use super::tally::Tally;
use super::transaction::{Intent, Tx};
use crate::model::{Error, Firing, IoContext, Job, JobId, Result};
use crate::store::working_set::Change;

/// A stored payload, ready to be opened outside any transaction.
pub enum PayloadSource {
    Inline {
        content: Vec<u8>,
        hash: Option<u64>,
    },
    File(PayloadFile),
    /// A firing's events, which stay in the queue at this path until it runs.
    Events {
        queue: PathBuf,
        firing: Firing,
    },
}

pub struct PayloadFile {
    path: PathBuf,
    size: u64,
    hash: Option<u64>,
    /// An attempt opens its payload twice, for the handler's fields and as stdin, but hashes it only once.
    is_verified: AtomicBool,
}

impl PayloadSource {
    /// Bytes that were never stored, and so have no checksum.
    pub fn of_bytes(content: Vec<u8>) -> Self {
        Self::Inline { content, hash: None }
    }

    /// A payload that has changed is an error: a damaged message must not pass for the one that was sent.
    pub fn open(&self) -> Result<File> {
        let mut file = self.open_unverified()?;
        match self {
            Self::Inline { content, hash: Some(hash) } => {
                blame(compare_hashes(xxh3_64(content), *hash), "read", "the payload".as_ref())?;
            }
            Self::File(stored) => blame(stored.verify(&mut file), "read the payload file", &stored.path)?,
            Self::Inline { hash: None, .. } | Self::Events { .. } => {}
        }
        Ok(file)
    }

    /// Checks only the size, which is quick enough to do under the write lock.
    pub fn open_unverified(&self) -> Result<File> {
        match self {
            Self::Inline { content, .. } => file_in_memory(content).on_queue("buffer", "the payload".as_ref()),
            Self::Events { queue, firing } => {
                let store =
                    Store::open(queue)?.ok_or_else(|| Error::Unusable(format!("{} is gone", queue.display())))?;
                let mut lines = BufWriter::with_capacity(64 << 10, store.files.scratch()?);
                store.begin(Intent::Read)?.write_events(&firing.clock, &firing.events, &mut lines)?;
                lines.rewind().and_then(|()| Ok(lines.into_inner()?)).on_queue("write in", store.files.root())
            }
            Self::File(stored) => blame(stored.open(), "read the payload file", &stored.path),
        }
    }
}

impl PayloadFile {
    fn open(&self) -> io::Result<File> {
        let file = File::open(&self.path)?;
        let found = file.metadata()?.len();
        if found != self.size {
            return Err(io::Error::new(InvalidData, format!("it has {found} bytes instead of {}", self.size)));
        }
        Ok(file)
    }

    /// Leaves the file at its start.
    fn verify(&self, file: &mut File) -> io::Result<()> {
        let Some(hash) = self.hash else { return Ok(()) };
        if self.is_verified.load(Ordering::Relaxed) {
            return Ok(());
        }
        let mut hasher = Xxh3Default::new();
        io::copy(&mut BufReader::with_capacity(64 << 10, &*file), &mut hasher)?;
        compare_hashes(hasher.digest(), hash)?;
        self.is_verified.store(true, Ordering::Relaxed);
        file.rewind()
    }
}

/// A payload that is gone or altered is its job's misfortune, and [`Error::Refused`]. Other errors are the machine's.
fn blame<T>(result: io::Result<T>, verb: &str, path: &Path) -> Result<T> {
    match result {
        Err(error) if matches!(error.kind(), NotFound | InvalidData) => {
            Err(Error::Refused(format!("cannot {verb} {}: {error}", path.display())))
        }
        result => result.on_queue(verb, path),
    }
}

fn compare_hashes(found: u64, stored: u64) -> io::Result<()> {
    if found != stored {
        return Err(io::Error::new(InvalidData, "it has changed since it was enqueued (its checksum does not match)"));
    }
    Ok(())
}

fn file_in_memory(content: &[u8]) -> io::Result<File> {
    let mut file = File::from(memfd_create("payload", MemfdFlags::CLOEXEC)?);
    file.write_all(content)?;
    file.rewind()?;
    Ok(file)
}

impl Tx<'_> {
    pub fn insert_inline_payload(&self, job: JobId, content: &[u8]) -> Result<()> {
        self.run("INSERT INTO payloads (job, content) VALUES (?, ?)", (job, content)).map(drop)
    }

    /// `None` if the job has none, or has let it go.
    pub fn payload(&self, job: &Job) -> Result<Option<PayloadSource>> {
        let Some(payload) = &job.payload else { return Ok(None) };
        let (size, hash) = (payload.size, payload.hash);
        if let Some(name) = &payload.file {
            let path = self.files().payloads().join(name);
            return Ok(Some(PayloadSource::File(PayloadFile {
                path,
                size,
                hash,
                is_verified: AtomicBool::new(false),
            })));
        }
        Ok(self.inline_payload(job.id)?.map(|content| PayloadSource::Inline { content, hash }))
    }

    pub(super) fn inline_payload(&self, job: JobId) -> Result<Option<Vec<u8>>> {
        if let Some(content) = self.loaded(|set| set.payloads.get(&job).cloned()) {
            return Ok(content);
        }
        self.value("SELECT content FROM payloads WHERE job = ?", [job])
    }

    /// Lets a finished job's payload go. If it is a file, returns its name, to be deleted after the commit.
    pub fn release_payload(&self, job: &mut Job) -> Result<Option<String>> {
        let Some(payload) = &mut job.payload else { return Ok(None) };
        match payload.file {
            Some(_) => self.change(Change::ForgetPayloadFile(job.id))?,
            None => self.change(Change::DeleteInlinePayload(job.id))?,
        }
        Ok(payload.file.take())
    }

    pub(super) fn clear_payload_file(&self, job: JobId) -> Result<()> {
        self.run("UPDATE jobs SET payload_file = NULL WHERE id = ?", [job]).map(drop)
    }

    pub(super) fn delete_inline_payload(&self, job: JobId) -> Result<()> {
        self.run("DELETE FROM payloads WHERE job = ?", [job]).map(drop)
    }

    pub fn is_payload_file_used(&self, name: &str) -> Result<bool> {
        Ok(self.value::<JobId>("SELECT id FROM jobs INDEXED BY filed WHERE payload_file = ?", [name])?.is_some())
    }

    pub fn owe_copy(&self, job: JobId, is_failure: bool) -> Result<()> {
        let added = self.run("INSERT OR IGNORE INTO copies (job, is_failure) VALUES (?, ?)", (job, is_failure))?;
        self.add_to(Tally::Copies, added as i64);
        Ok(())
    }

    /// Says whether the copy was still owed.
    pub fn settle_copy(&self, job: JobId, is_failure: bool) -> Result<bool> {
        let removed = self.run("DELETE FROM copies WHERE job = ? AND is_failure = ?", (job, is_failure))?;
        self.add_to(Tally::Copies, -(removed as i64));
        Ok(removed > 0)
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
