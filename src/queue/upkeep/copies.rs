//! Copies of payloads in `copy_dir` and `failure_dir`.
//!
//! The transaction that stores or fails a job records that a copy is owed, and the job keeps its payload until the
//! copy is on disk. So neither a crash nor a folder that cannot be written loses one: the next drain makes it.

use std::fs;
use std::path::PathBuf;

use crate::model::{Error, Event, JobId, Result, Token};
use crate::process::crash_point;
use crate::queue::Queue;
use crate::queue::transaction::Transaction;
use crate::store::{Files, PayloadSource};

/// The files that one job is owed.
struct Owed {
    job: JobId,
    files: Vec<(PathBuf, PayloadSource)>,
}

const COPIED_PER_TRANSACTION: usize = 64;

impl Queue {
    /// Makes the copies that jobs from `from` on are owed. Says whether all were made; a failure becomes a warning.
    pub(crate) fn make_copies(&self, from: JobId) -> bool {
        let made = [false, true].map(|is_failure| self.make_copies_of_kind(from, is_failure));
        let errors: Vec<_> = made.into_iter().filter_map(Result::err).collect();
        for error in &errors {
            self.warn(format!("{error}; the job keeps its payload, and a later drain makes the copy"));
        }
        errors.is_empty()
    }

    /// Removes what a dead process had written of a copy.
    pub(crate) fn discard_drafts(&self, writer: Token) {
        let (settings, root) = (self.settings(), self.files().root());
        let mut folders = Vec::from_iter(settings.copy_dir.iter().map(|folder| root.join(folder)));
        if let Some(failures) = settings.failure_dir.as_ref().map(|folder| root.join(folder)) {
            folders.extend(fs::read_dir(&failures).into_iter().flatten().flatten().map(|kind| kind.path()));
            folders.extend(settings.failure_folders.values().map(|kind| failures.join(kind)));
        }
        for folder in folders {
            let _ = fs::remove_file(Files::draft(&folder, writer));
        }
    }

    fn make_copies_of_kind(&self, from: JobId, is_failure: bool) -> Result<()> {
        loop {
            let owed: Vec<Owed> = self.read(|tx| {
                tx.store
                    .owed_copies(is_failure, from, COPIED_PER_TRANSACTION)?
                    .into_iter()
                    .map(|job| tx.owed(job, is_failure))
                    .collect()
            })?;
            if owed.is_empty() {
                return Ok(());
            }
            self.raise_flag();
            let mut done = Vec::new();
            for owed in &owed {
                done.push((owed.job, self.write_copy(owed)?));
            }
            self.write(|tx| {
                for (job, unreadable) in done {
                    tx.settle_copy(job, is_failure, unreadable)?;
                }
                Ok(())
            })?;
        }
    }

    /// Returns why the payload was left out, if it is missing or damaged. Trying again would not mend that.
    fn write_copy(&self, owed: &Owed) -> Result<Option<Error>> {
        let mut unreadable = None;
        for (path, source) in &owed.files {
            match source.open() {
                Ok(mut content) => self.files().write_whole(path, self.presence.token(), &mut content)?,
                Err(error @ Error::Refused(_)) => unreadable = Some(error),
                Err(error) => return Err(error),
            }
            crash_point("copy: written");
        }
        Ok(unreadable)
    }
}

impl Transaction<'_> {
    fn settle_copy(&mut self, id: JobId, is_failure: bool, unreadable: Option<Error>) -> Result<()> {
        // If it is no longer owed, another process has made the copy and may rightly have deleted the payload.
        let was_owed = self.store.settle_copy(id, is_failure)?;
        if was_owed && let Some(error) = unreadable {
            self.events.push(Event::Warning { message: format!("the payload of job {id} was not copied: {error}") });
        }
        if let Some(mut job) = self.store.find_job(id)? {
            self.release_payload(&mut job)?;
        }
        Ok(())
    }

    fn owed(&self, id: JobId, is_failure: bool) -> Result<Owed> {
        let folder = if is_failure { &self.settings.failure_dir } else { &self.settings.copy_dir };
        let Some(folder) = folder else { return Ok(Owed { job: id, files: Vec::new() }) };
        let mut folder = self.queue.files().root().join(folder);
        let job = self.store.job(id)?;
        // With the time in it, a new queue that counts from 1 again overwrites nothing.
        let name = format!("{id}-{}", job.enqueued_at.timestamp().strftime("%Y%m%dT%H%M%SZ"));
        let mut files = Vec::new();
        if is_failure {
            let last = self.store.attempts(id, 1)?.pop().filter(|_| job.note.is_none());
            folder.push(
                last.as_ref()
                    .map_or("preview".into(), |last| self.settings.failure_folder(last.outcome, last.exit_code)),
            );
            let error = job.note.clone().or(last.and_then(|last| last.error)).unwrap_or_default();
            let subject = job.subject.as_deref().unwrap_or_default();
            let mut log =
                format!("job {id} ({subject}) failed after {} attempts: {error}\n", job.attempts).into_bytes();
            log.extend(self.queue.files().log_tail(id, job.attempts, 64 << 10));
            files.push((folder.join(format!("{name}.log")), PayloadSource::of_bytes(log)));
        }
        files.extend(self.store.payload(&job)?.map(|payload| (folder.join(format!("{name}.payload")), payload)));
        Ok(Owed { job: id, files })
    }
}
