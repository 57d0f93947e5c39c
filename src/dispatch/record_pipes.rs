//! A dispatcher's pipes, a pair for each record, kept open from one attempt to the next.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::model::{Result, Running, Token};
use crate::process::Pipes;
use crate::store::Files;

pub struct RecordPipes {
    files: Files,
    owner: Token,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    idle: BTreeMap<u32, Pipes>,
    created: BTreeSet<u32>,
}

impl RecordPipes {
    pub fn new(files: Files, owner: Token) -> Self {
        Self { files, owner, state: Mutex::default() }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn take(&self, running: &Running) -> Result<Pipes> {
        let mut state = self.lock();
        if let Some(pipes) = state.idle.remove(&running.record) {
            return Ok(pipes);
        }
        // One pair is closed for each that is opened, so no more are open than jobs have run at once.
        state.idle.pop_last();
        state.created.insert(running.record);
        drop(state);
        self.files.pipes_of_record(self.owner, running.record).create()
    }

    /// Keeps pipes for the next attempt. They must be empty and have no writer.
    pub fn put_back(&self, running: &Running, pipes: Pipes) {
        self.lock().idle.insert(running.record, pipes);
    }

    /// Leaves this record's pipes to the processes that still write to them. Its next attempt gets new ones.
    pub fn leave_to(&self, running: &Running) {
        let destination = self.files.pipes_of_attempt(running.job, running.attempt);
        self.files.pipes_of_record(self.owner, running.record).move_to(&destination);
    }
}

impl Drop for RecordPipes {
    fn drop(&mut self) {
        for &record in &self.lock().created {
            self.files.pipes_of_record(self.owner, record).remove();
        }
    }
}
