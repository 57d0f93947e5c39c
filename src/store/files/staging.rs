//! Payload files, from before their job is committed until after it is gone.
//!
//! A file is written before the commit that refers to it, and deleted after the commit that lets it go. A crash in
//! between leaves an orphan. So a process leaves a flag before it does either, and takes it down when it ends; a flag
//! without its process tells the next drain that the folder is worth sweeping.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};

use xxhash_rust::xxh3::Xxh3Default;

use super::{Files, remove, sync_folder};
use crate::model::{Error, IoContext, Result, StoredPayload, Token};
use crate::process::crash_point;

/// Payload files that no commit refers to yet. They are deleted unless [`Staging::keep`] is called.
pub struct Staging {
    files: Files,
    owner: Token,
    names: Vec<u64>,
    /// The first few, for syncing one by one.
    unsynced: Vec<File>,
}

/// Past this many files, one sync of the whole file system is several times faster than one for each.
const SYNCED_SINGLY: usize = 16;

impl Staging {
    pub fn new(files: &Files, owner: Token) -> Self {
        Self { files: files.clone(), owner, names: Vec::new(), unsynced: Vec::new() }
    }

    fn name(&self, number: u64) -> String {
        format!("{:x}-{number}", self.owner.0)
    }

    /// Opens a file that [`Self::write`] has made.
    pub fn open(&self, name: &str) -> Result<File> {
        let path = self.files.payloads().join(name);
        File::open(&path).on_queue("read", &path)
    }

    /// Streams a payload into a new file. The owner's flag is up.
    pub fn write(&mut self, content: &mut dyn Read) -> Result<StoredPayload> {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let number = NEXT.fetch_add(1, Ordering::Relaxed);
        let name = self.name(number);
        let path = self.files.payloads().join(&name);
        let mut file = self.files.create_file(&path)?;
        self.names.push(number);
        let (mut buffer, mut size) = (Vec::with_capacity(64 << 10), 0);
        let mut hasher = Xxh3Default::new();
        loop {
            buffer.clear();
            let read = content.take(64 << 10).read_to_end(&mut buffer);
            if read.map_err(|error| Error::Invalid(format!("cannot read the payload: {error}")))? == 0 {
                break;
            }
            file.write_all(&buffer).on_queue("write", &path)?;
            hasher.update(&buffer);
            size += buffer.len() as u64;
        }
        crash_point("payload: written");
        if self.unsynced.len() < SYNCED_SINGLY {
            self.unsynced.push(file);
        }
        Ok(StoredPayload { size, hash: Some(hasher.digest()), file: Some(name) })
    }

    /// Makes the files and their folder's entries durable.
    pub fn sync(&mut self) -> Result<()> {
        let (Some(first), folder) = (self.unsynced.first(), self.files.payloads()) else { return Ok(()) };
        if self.names.len() > SYNCED_SINGLY {
            rustix::fs::syncfs(first).on_queue("sync", &folder)?;
        } else {
            self.unsynced.iter().try_for_each(File::sync_all).on_queue("sync", &folder)?;
        }
        self.unsynced.clear();
        sync_folder(&folder)?;
        crash_point("payload: synced");
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.names.len()
    }

    /// Deletes all but the first files.
    pub fn truncate(&mut self, length: usize) {
        for number in self.names.split_off(length) {
            // What cannot be removed now is left to the sweep that every prune makes.
            let _ = self.files.remove_payload(&self.name(number));
        }
        self.unsynced.truncate(length);
    }

    pub fn keep(mut self) {
        self.names.clear();
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        self.truncate(0);
    }
}

impl Files {
    fn flag(&self, owner: Token) -> PathBuf {
        self.root().join(format!("flags/{:x}", owner.0))
    }

    pub fn raise_flag(&self, owner: Token) -> Result<()> {
        self.create_file(&self.flag(owner)).map(drop)
    }

    pub fn lower_flag(&self, owner: Token) -> Result<()> {
        remove(&self.flag(owner))
    }

    pub fn flags(&self) -> Vec<Token> {
        owned_names(self.root().join("flags")).map(|(_, owner)| owner).collect()
    }

    /// Every payload file, with the process that wrote it.
    pub fn payload_files(&self) -> impl Iterator<Item = (String, Token)> + use<> {
        owned_names(self.payloads())
    }

    pub fn remove_payload(&self, name: &str) -> Result<()> {
        remove(&self.payloads().join(name))
    }
}

fn owned_names(folder: PathBuf) -> impl Iterator<Item = (String, Token)> {
    fs::read_dir(folder).into_iter().flatten().flatten().filter_map(|entry| {
        let name = entry.file_name().into_string().ok()?;
        let owner = i64::from_str_radix(name.split('-').next()?, 16).ok()?;
        Some((name, Token(owner)))
    })
}
