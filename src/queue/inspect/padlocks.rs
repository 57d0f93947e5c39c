//! What `padq locks` shows.

use serde::Serialize;
use strum::VariantArray;

use crate::model::{JobId, Lane, Line, Mode, Result, Stage, Time, Turn};
use crate::queue::Queue;
use crate::queue::transaction::Transaction;

/// A padlock that somebody holds or waits for.
#[derive(Debug, Serialize)]
pub struct Padlock {
    pub name: String,
    pub capacity: u32,
    pub holders: Vec<Place>,
    /// The first waiters, in order.
    pub waiters: Vec<Place>,
    pub more_waiters: bool,
}

/// One job that holds a padlock or waits for it.
#[derive(Debug, Serialize)]
pub struct Place {
    pub id: JobId,
    pub mode: Mode,
    /// When a holder's attempt started, or a waiter was enqueued.
    pub since: Time,
    pub title: String,
}

impl Queue {
    /// The next padlocks by name that are in use, each with its first waiters.
    pub(crate) fn padlocks(&self, after: &str, most: usize, most_waiters: usize) -> Result<Vec<Padlock>> {
        self.read(|tx| {
            let mut padlocks = Vec::new();
            let mut line = Line::padlock(after);
            while padlocks.len() < most
                && let Some(next) = tx.store.next_padlock(&line)?
            {
                padlocks.push(tx.padlock(&next, most_waiters)?);
                line = next;
            }
            Ok(padlocks)
        })
    }
}

impl Transaction<'_> {
    fn padlock(&self, line: &Line, most_waiters: usize) -> Result<Padlock> {
        // Holders come first in a line, and any running job may be one. One more row shows whether the list is cut.
        let running = self.store.count_in([Stage::Running], Lane::VARIANTS) as usize;
        let most_rows = most_waiters.saturating_add(running + 1);
        let mut turns = Vec::new();
        for mode in [Mode::Exclusive, Mode::Shared] {
            for turn in self.store.ahead_in_line(line, mode, Turn::LAST, most_rows)? {
                turns.push((turn, mode));
            }
        }
        turns.sort_unstable();

        let mut padlock = Padlock {
            name: line.padlock_name().unwrap_or_default().into(),
            capacity: self.settings.capacity(line),
            holders: Vec::new(),
            waiters: Vec::new(),
            more_waiters: false,
        };
        for (turn, mode) in turns {
            if turn.is_holding() {
                padlock.holders.push(self.describe_place(turn.job(), mode)?);
            } else if padlock.waiters.len() < most_waiters {
                padlock.waiters.push(self.describe_place(turn.job(), mode)?);
            } else {
                padlock.more_waiters = true;
            }
        }
        Ok(padlock)
    }

    fn describe_place(&self, id: JobId, mode: Mode) -> Result<Place> {
        let job = self.store.job(id)?;
        let since = match self.store.running_attempt(id)? {
            Some(running) => running.started_at,
            None => job.enqueued_at,
        };
        Ok(Place { id, mode, since, title: job.title() })
    }
}
