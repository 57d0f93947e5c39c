//! What is noted of each running attempt in the signals file, without a commit.
//!
//! An attempt's first process writes its own note before it becomes the command. So once its owner is dead, an attempt
//! without a note has never started. When its processes are gone, its owner adds how it ended, and that result is then
//! safe even if the owner cannot commit it.

use std::os::fd::AsFd;
use std::os::unix::fs::FileExt;

use super::handle::Presence;
use crate::model::{Ending, Outcome, Running, Token};
use crate::process::{Note, Root, crash_point};

/// The records come after the bell and the file's id.
const FIRST_RECORD: u64 = 4096;

/// Where each field of a record starts. The root comes first.
const TAG: usize = Root::BYTES;
const INIT: usize = TAG + 20;
const ENDING: usize = INIT + 8;

pub struct Record {
    pub root: Root,
    /// The padq process that was pid 1 of the attempt's namespace, which ends with it.
    pub init: Option<Token>,
    pub ending: Option<Ending>,
}

impl Presence {
    /// What the attempt's first process is to write.
    pub fn first_note(&self, running: &Running) -> Note<'_> {
        let mut record = [0; Note::BYTES];
        record[TAG..INIT].copy_from_slice(&tag(running));
        if let Some(init) = self.init() {
            record[INIT..ENDING].copy_from_slice(&init.0.to_le_bytes());
        }
        Note { file: self.signals().as_fd(), offset: offset(running), record }
    }

    /// Notes how an attempt has ended. None of its processes may be left.
    pub fn note_ending(&self, running: &Running, ending: &Ending) {
        let bytes = [1, ending.outcome as u8, ending.exit_code.unwrap_or(0)];
        // This is a second line of defence. The commit is the first.
        let _ = self.signals().write_all_at(&bytes, offset(running) + ENDING as u64);
        crash_point("spawn: ending noted");
    }

    /// `None` if the record has no note of this attempt.
    pub fn record(&self, running: &Running) -> Option<Record> {
        let mut record = [0; Note::BYTES];
        self.signals().read_exact_at(&mut record, offset(running)).ok()?;
        if record[TAG..INIT] != tag(running) {
            return None;
        }
        let init = i64::from_le_bytes(record[INIT..ENDING].try_into().ok()?);
        Some(Record {
            root: Root::from_bytes(&record)?,
            init: if init == 0 { None } else { Some(Token(init)) },
            ending: noted_ending(running, &record[ENDING..]),
        })
    }
}

fn noted_ending(running: &Running, bytes: &[u8]) -> Option<Ending> {
    let [1, outcome, exit_code, ..] = *bytes else { return None };
    match Outcome::from_repr(outcome)? {
        Outcome::Succeeded | Outcome::Exit => Some(Ending::exited(exit_code)),
        Outcome::Signal => Some(Ending::signalled(exit_code.checked_sub(128)?)),
        Outcome::Timeout => Some(Ending::timed_out(running.timeout()?)),
        Outcome::Killed => Some(Ending::killed(Some(exit_code))),
        Outcome::Spawn | Outcome::Lost => None,
    }
}

fn tag(running: &Running) -> Vec<u8> {
    [&running.job.0.to_le_bytes()[..], &running.attempt.to_le_bytes(), &running.owner.process.0.to_le_bytes()].concat()
}

fn offset(running: &Running) -> u64 {
    FIRST_RECORD + u64::from(running.record) * Note::BYTES as u64
}
