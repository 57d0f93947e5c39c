//! Event files that are dropped into a folder become messages, while any drain runs.
//!
//! A file is deleted only after its job is on disk together with a note of where it came from, so a crash in
//! between neither loses it nor takes it twice.
//!
//! A backup copies the database first and the inbox afterwards, so a file that moved from one to the other in
//! between would be in neither. No file is therefore removed while a backup is made.

mod folders;
mod intake;
mod removal;
mod unreadable;

use std::collections::{HashSet, VecDeque};
use std::path::PathBuf;
use std::time::Duration;

use intake::{Intake, Pass};
use removal::Taken;

use crate::dispatch::{Fed, Feed};
use crate::model::{Error, Result};
use crate::presence::Activity;
use crate::queue::Queue;

/// Files are taken in between a dispatcher's rounds, so only so many at a time.
const TAKEN_AT_ONCE: usize = 500;
/// How often to look whether a backup has ended.
const BACKUP_POLL: Duration = Duration::from_millis(250);

#[derive(Default)]
pub struct Inbox {
    /// What is left of the latest listing, oldest first.
    files: VecDeque<PathBuf>,
    pass: Pass,
    /// Files whose jobs are on disk, and whose removal waits for a backup.
    taken: Vec<Taken>,
    /// What has been reported, so that it is not repeated every second.
    reported: HashSet<String>,
}

impl Feed for Inbox {
    fn feed(&mut self, queue: &Queue) -> Result<Fed> {
        let mut complaints = Vec::new();
        let fed = match self.take_some(queue, &mut complaints) {
            Err(Error::Busy(reason) | Error::QueueFull { message: reason } | Error::Invalid(reason)) => {
                // The files wait where they are. Jobs that finish meanwhile may be what makes room for them.
                self.files.clear();
                complaints.push(reason.clone());
                Ok(Fed::Blocked(reason))
            }
            fed => fed,
        };
        if self.is_between_passes() {
            queue.presence().give_up(Activity::Collecting);
        }
        for complaint in complaints {
            if self.reported.insert(complaint.clone()) {
                queue.warn(complaint);
            }
        }
        fed
    }
}

impl Inbox {
    fn is_between_passes(&self) -> bool {
        self.files.is_empty() && self.taken.is_empty()
    }

    fn take_some(&mut self, queue: &Queue, complaints: &mut Vec<String>) -> Result<Fed> {
        if self.is_between_passes() {
            let files = folders::list(queue, complaints);
            // Only one dispatcher collects at a time, since two would interleave the events of one source.
            if files.is_empty() || !queue.presence().take(Activity::Collecting) {
                return Ok(Fed::Nothing);
            }
            // A link may have been made since the configuration was checked.
            queue.check_folders(&queue.settings())?;
            self.files = files.into();
            self.pass = Pass::default();
        }
        if queue.presence().others_do(Activity::BackingUp) {
            complaints.push("the files in the inbox wait until a backup has ended".into());
            return Ok(Fed::More(BACKUP_POLL));
        }
        let mut intake = Intake::new(queue, &mut self.pass, complaints)?;
        let count = self.files.len().min(TAKEN_AT_ONCE);
        for file in self.files.drain(..count) {
            intake.consider(file)?;
        }
        self.taken.extend(intake.commit()?);
        // This is asked after the commit, since a backup that begins any later has these jobs in its database.
        if queue.presence().others_do(Activity::BackingUp) {
            return Ok(Fed::More(BACKUP_POLL));
        }
        removal::remove(queue, &std::mem::take(&mut self.taken), complaints)?;
        if self.pass.is_queue_full() {
            self.files.clear();
        }
        Ok(if self.files.is_empty() { self.pass.result() } else { Fed::More(Duration::ZERO) })
    }
}
