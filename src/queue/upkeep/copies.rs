//! Copies of payloads in `copy_dir` and `failure_dir`.
//!
//! The transaction that stores or fails a job records that a copy is owed, and the job keeps its payload until the
//! copy is on disk. So neither a crash nor a folder that cannot be written loses one: the next drain makes it.

use std::path::PathBuf;

use crate::model::{Error, Event, Job, JobId, Result, Token};
use crate::process::crash_point;
use crate::queue::Queue;
use crate::queue::transaction::Transaction;
use crate::store::{Files, PayloadSource};

/// Why a copy is owed.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// The job was stored, and `copy_dir` gets its payload.
    Arrival,
    /// The job has failed, and `failure_dir` gets its payload and a report.
    Failure,
}

/// The files that one job is owed.
struct Owed {
    job: JobId,
    files: Vec<(PathBuf, PayloadSource)>,
}

const COPIED_PER_TRANSACTION: usize = 64;
/// How many bytes from the end of its log a failure's report has.
const REPORTED_LOG: u64 = 64 << 10;

impl Queue {
    /// Makes the copies that jobs from `from` on are owed. Says whether all were made; a failure becomes a warning.
    pub(crate) fn make_copies(&self, from: JobId) -> bool {
        let mut are_all_made = true;
        for kind in [Kind::Arrival, Kind::Failure] {
            if let Err(error) = self.make_copies_of_kind(from, kind) {
                self.warn(format!("{error}; the job keeps its payload, and a later drain makes the copy"));
                are_all_made = false;
            }
        }
        are_all_made
    }

    /// Removes what a dead process had written of a copy.
    pub(super) fn discard_drafts(&self, writer: Token) {
        let settings = self.settings();
        let root = self.files().root();
        let mut folders = Vec::new();
        if let Some(copies) = &settings.copy_dir {
            folders.push(root.join(copies));
        }
        if let Some(failures) = &settings.failure_dir {
            let failures = root.join(failures);
            folders.extend(Files::entries_of(&failures));
            folders.extend(settings.failure_folders.values().map(|folder| failures.join(folder)));
        }
        for folder in folders {
            Files::discard_draft(&folder, writer);
        }
    }

    fn make_copies_of_kind(&self, from: JobId, kind: Kind) -> Result<()> {
        loop {
            let owed: Vec<Owed> = self.read(|tx| {
                let jobs = tx.store.owed_copies(kind == Kind::Failure, from, COPIED_PER_TRANSACTION)?;
                jobs.into_iter().map(|job| tx.owed(job, kind)).collect()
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
                    tx.settle_copy(job, kind, unreadable)?;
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
    fn settle_copy(&mut self, id: JobId, kind: Kind, unreadable: Option<Error>) -> Result<()> {
        // If it is no longer owed, another process has made the copy and may rightly have deleted the payload.
        let was_owed = self.store.settle_copy(id, kind == Kind::Failure)?;
        if was_owed && let Some(error) = unreadable {
            self.events.push(Event::Warning { message: format!("the payload of job {id} was not copied: {error}") });
        }
        if let Some(mut job) = self.store.find_job(id)? {
            self.release_payload(&mut job)?;
        }
        Ok(())
    }

    fn owed(&self, id: JobId, kind: Kind) -> Result<Owed> {
        let folder = match kind {
            Kind::Arrival => &self.settings.copy_dir,
            Kind::Failure => &self.settings.failure_dir,
        };
        let Some(folder) = folder else { return Ok(Owed { job: id, files: Vec::new() }) };
        let mut folder = self.queue.files().root().join(folder);
        let job = self.store.job(id)?;
        // With the time in it, a new queue that counts from 1 again overwrites nothing.
        let name = format!("{id}-{}", job.enqueued_at.timestamp().strftime("%Y%m%dT%H%M%SZ"));
        let mut files = Vec::new();
        if kind == Kind::Failure {
            let (subfolder, error) = self.cause_of_failure(&job)?;
            folder.push(subfolder);
            let report = PayloadSource::of_bytes(self.failure_report(&job, &error));
            files.push((folder.join(format!("{name}.log")), report));
        }
        if let Some(payload) = self.store.payload(&job)? {
            files.push((folder.join(format!("{name}.payload")), payload));
        }
        Ok(Owed { job: id, files })
    }

    /// The folder inside `failure_dir` for this job's kind of failure, and its error in words.
    fn cause_of_failure(&self, job: &Job) -> Result<(String, String)> {
        // A job with a note did not fail in an attempt.
        if job.note.is_none()
            && let Some(last) = self.store.attempts(job.id, 1)?.pop()
        {
            let folder = self.settings.failure_folder(last.outcome, last.exit_code);
            return Ok((folder, last.error.unwrap_or_default()));
        }
        Ok(("preview".into(), job.note.clone().unwrap_or_default()))
    }

    fn failure_report(&self, job: &Job, error: &str) -> Vec<u8> {
        let subject = job.subject.as_deref().unwrap_or_default();
        let heading = format!("job {} ({subject}) failed after {} attempts: {error}\n", job.id, job.attempts);
        let mut report = heading.into_bytes();
        report.extend(self.queue.files().log_tail(job.id, job.attempts, REPORTED_LOG));
        report
    }
}
