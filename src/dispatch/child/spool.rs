//! What a dispatcher has to tell, kept until its parent reads it. Adding never waits, and memory stays bounded.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::store::Files;

/// More than this goes to a file.
const IN_MEMORY: usize = 1 << 20;
/// Updates that come within this are sent together, so that a busy dispatcher does not wake its parent for each.
const GATHERING: Duration = Duration::from_millis(10);

#[derive(Default)]
pub struct Spool {
    state: Mutex<State>,
    changed: Condvar,
}

/// What is in the file is older than what is in memory.
#[derive(Default)]
struct State {
    memory: Vec<u8>,
    overflow: Option<Overflow>,
    /// Where the file is made.
    files: Option<Files>,
    sender_is_idle: bool,
    is_closed: bool,
}

struct Overflow {
    file: File,
    sent: u64,
    written: u64,
}

impl Spool {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn overflow_into(&self, files: Files) {
        self.lock().files = Some(files);
    }

    pub fn add(&self, bytes: &[u8]) {
        let mut state = self.lock();
        state.memory.extend_from_slice(bytes);
        if state.memory.len() > IN_MEMORY {
            // On a full disk it stays in memory. No job starts then, so little is added.
            let _ = state.move_to_file();
        }
        if state.sender_is_idle {
            state.sender_is_idle = false;
            self.changed.notify_one();
        }
    }

    /// Lets [`Self::send_all`] return once it has sent what there is.
    pub fn close(&self) {
        self.lock().is_closed = true;
        self.changed.notify_one();
    }

    /// The loop of the sending thread.
    pub fn send_all(&self, mut out: impl Write) {
        while let Some(bytes) = self.take() {
            // If the parent has died, there is nobody to tell.
            let _ = out.write_all(&bytes);
            let may_gather_more = |state: &mut State| !state.is_closed && state.overflow.is_none();
            drop(self.changed.wait_timeout_while(self.lock(), GATHERING, may_gather_more));
        }
    }

    /// Waits for the oldest bytes. `None` once it is closed and empty.
    fn take(&self) -> Option<Vec<u8>> {
        let mut state = self.lock();
        loop {
            if let Some(bytes) = state.take_from_file() {
                return Some(bytes);
            }
            if !state.memory.is_empty() {
                return Some(std::mem::take(&mut state.memory));
            }
            if state.is_closed {
                return None;
            }
            state.sender_is_idle = true;
            state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
        }
    }
}

impl State {
    fn move_to_file(&mut self) -> io::Result<()> {
        let overflow = match &mut self.overflow {
            Some(overflow) => overflow,
            None => {
                let file = self.files.as_ref().ok_or(io::ErrorKind::NotFound)?.scratch().map_err(io::Error::other)?;
                self.overflow.insert(Overflow { file, sent: 0, written: 0 })
            }
        };
        overflow.file.write_all_at(&self.memory, overflow.written)?;
        overflow.written += self.memory.len() as u64;
        self.memory.clear();
        Ok(())
    }

    fn take_from_file(&mut self) -> Option<Vec<u8>> {
        let mut overflow = self.overflow.take()?;
        let mut bytes = vec![0; (overflow.written - overflow.sent).min(IN_MEMORY as u64) as usize];
        overflow.file.read_exact_at(&mut bytes, overflow.sent).ok()?;
        overflow.sent += bytes.len() as u64;
        if overflow.sent < overflow.written {
            self.overflow = Some(overflow);
        }
        Some(bytes)
    }
}
