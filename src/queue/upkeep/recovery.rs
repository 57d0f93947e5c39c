//! What dead processes leave behind.

use std::collections::HashSet;

use crate::model::{Result, Running, Time, Token};
use crate::presence::{Activity, TOKENS};
use crate::process::crash_point;
use crate::queue::Queue;

/// This bit marks a flag that one process has raised on behalf of another. The other does not lower it when it ends.
const ON_BEHALF: i64 = TOKENS;

impl Queue {
    /// Cancels jobs that have expired or lost their callers. Returns the attempts whose owners have died, and the
    /// number of callers that it has checked. Such an attempt keeps its padlocks until its own processes are gone.
    pub(crate) fn survey(&self) -> Result<(Vec<Running>, usize)> {
        self.write_if_needed(|tx| {
            tx.catch_up(Time::EARLIEST)?;
            let callers = tx.store.callers()?;
            for &caller in callers.iter().filter(|&&caller| !self.presence.is_alive(caller)) {
                for id in tx.store.jobs_of_caller(caller)?.into_iter().rev() {
                    let mut job = tx.store.job(id)?;
                    if tx.is_uncalled(&job) {
                        tx.cancel_uncalled(&mut job)?;
                    }
                }
            }
            let mut orphans = tx.store.running()?;
            orphans.retain(|attempt| !self.presence.is_alive(attempt.owner.process));
            Ok((orphans, callers.len()))
        })
    }

    /// Deletes a payload file that no job refers to, unless a backup may still want it. The backup sweeps afterwards.
    pub(crate) fn discard_payload(&self, name: &str) {
        if !self.presence.others_do(Activity::BackingUp)
            && let Err(error) = self.files().remove_payload(name)
        {
            self.warn(error.to_string());
        }
        crash_point("payload: deleted");
    }

    /// Sweeps if a process died while it wrote or deleted payload files.
    pub(crate) fn sweep_after_crashes(&self) -> Result<()> {
        let mut flags = self.files().flags();
        flags.retain(|flag| !self.presence.is_alive(Token(flag.0 & !ON_BEHALF)));
        if !flags.is_empty() {
            self.sweep()?;
        }
        for owner in flags {
            self.discard_drafts(owner);
            self.files().lower_flag(owner)?;
        }
        Ok(())
    }

    /// Deletes the payload files that no job refers to. Those of a live writer may still be committed, so they get
    /// a flag that calls for another sweep when it has ended.
    pub(crate) fn sweep(&self) -> Result<()> {
        let mut files =
            self.files().payload_files().map(|(name, writer)| (name, writer, self.presence.is_alive(writer)));
        let mut flagged_writers = HashSet::new();
        loop {
            // Only a transaction that began after its writer was seen dead can say that a file is unused.
            let chunk: Vec<_> = files.by_ref().take(1000).collect();
            if chunk.is_empty() {
                return Ok(());
            }
            self.read(|tx| {
                for (name, writer, is_alive) in &chunk {
                    let is_left_for_later = *is_alive && flagged_writers.contains(&writer.0);
                    if is_left_for_later || tx.store.is_payload_file_used(name)? {
                        continue;
                    }
                    if *is_alive {
                        flagged_writers.insert(writer.0);
                        // On a full disk this fails, and the file is left to the sweep that every prune makes.
                        let _ = self.files().raise_flag(Token(writer.0 | ON_BEHALF));
                    } else {
                        self.discard_payload(name);
                    }
                }
                Ok(())
            })?;
        }
    }
}
