//! Removing the files whose jobs are on disk.

use std::collections::BTreeSet;
use std::fs::{self, File, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use crate::model::{Delivery, JobId, Origin, Result};
use crate::process::crash_point;
use crate::queue::Queue;

/// A file that has become a job.
pub struct Taken {
    pub path: PathBuf,
    /// As it was when it was read.
    pub metadata: Metadata,
    pub origin: Origin,
    /// The job that it had already become when it was read.
    pub earlier_job: Option<JobId>,
}

/// Removes the files and then forgets their origins, so that one that turns up again is a new event.
pub fn remove(queue: &Queue, files: &[Taken], complaints: &mut Vec<String>) -> Result<()> {
    let mut gone = Vec::new();
    let mut folders = BTreeSet::new();
    for file in files {
        match file.remove(queue) {
            Ok(()) => gone.push(file.origin),
            Err(error) => complaints.push(format!("{} was taken, but cannot be removed: {error}", file.path.display())),
        }
        if let Some(folder) = file.path.parent() {
            folders.insert(folder);
        }
        crash_point("inbox: file removed");
    }
    // After a power cut a file could be back, so it is forgotten only once its removal is on disk.
    for folder in folders {
        let synced = File::open(folder).and_then(|folder| folder.sync_all());
        if synced.is_err() {
            return Ok(());
        }
    }
    queue.forget_imports(&gone)
}

impl Taken {
    fn remove(&self, queue: &Queue) -> io::Result<()> {
        if !self.is_still_there()? {
            return Ok(());
        }
        fs::remove_file(&self.path)?;
        if let Some(job) = self.earlier_job {
            queue.warn(format!("{} was removed: it had already been taken, as job {job}", self.path.display()));
        }
        Ok(())
    }

    /// Another file may have taken its name since it was read.
    fn is_still_there(&self) -> io::Result<bool> {
        let stamp = |file: &Metadata| (file.ino(), Delivery::of(file), file.len(), file.modified().ok());
        match self.path.symlink_metadata() {
            Ok(now) => Ok(stamp(&now) == stamp(&self.metadata)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
            Err(error) => Err(error),
        }
    }
}
