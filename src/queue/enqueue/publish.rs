//! Storing events for a clock's rules.

use serde::Serialize;
use serde_json::value::RawValue;

use crate::model::{Error, Event, IoContext, Result, Time, limits};
use crate::queue::Queue;
use crate::queue::schedule::clocks::track::Clock;
use crate::queue::transaction::Transaction;
use crate::store::Spool;

/// A batch of events that is stored whole or not at all. Made by [`Queue::publish`].
///
/// A large one waits on disk, and the write lock is taken only by [`Publication::commit`].
pub struct Publication<'a> {
    queue: &'a Queue,
    clock: String,
    payloads: Spool<'a>,
}

/// A batch that is on disk.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Published {
    /// How many events it has.
    pub events: u64,
    /// The id of the first. The others follow it.
    pub first_id: Option<i64>,
    /// The time that decides its quantum.
    pub published_at: Time,
}

impl Queue {
    /// Begins a batch of events for a clock.
    pub fn publish(&self, clock: &str) -> Result<Publication<'_>> {
        self.read(|tx| tx.settings.clock_named(clock).map(drop))?;
        Ok(Publication { queue: self, clock: clock.into(), payloads: Spool::new(self.files()) })
    }
}

impl Publication<'_> {
    /// Adds an event. Its payload reaches the rules as it is written, on one line.
    pub fn push(&mut self, payload: &RawValue) -> Result<()> {
        if payload.get().len() > limits::ENTRY {
            return Err(Error::Invalid(format!("an event may have {} bytes at most", limits::ENTRY)));
        }
        // In JSON a line break can only be white space.
        let one_line = payload.get().replace(['\r', '\n'], "");
        self.payloads.push(one_line.as_bytes())
    }

    /// Stores the batch, and returns once it is on disk.
    pub fn commit(self) -> Result<Published> {
        let root = self.queue.files().root();
        let payloads = self
            .payloads
            .into_records()?
            .map(|record| String::from_utf8(record?).map_err(std::io::Error::other).on_queue("read in", root));
        self.queue.write(|tx| {
            let settings = tx.settings.clone();
            let mut published_at = tx.now.whole_millis();
            if let Some(clock) = Clock::load(&tx.store, &self.clock, settings.clock_named(&self.clock)?)? {
                // If the system clock has stepped back, the event still goes into a quantum that is yet to be handled.
                published_at = published_at.max(clock.reached(&tx.store)?);
                if let Some(problem) = tx.publishing_problem(&clock)? {
                    tx.events.push(Event::Warning { message: format!("clock {}: {problem}", clock.name) });
                }
            }
            let ids = tx.store.insert_batch(&self.clock, published_at, payloads)?;
            Ok(Published { events: ids.end.abs_diff(ids.start), first_id: ids.clone().next(), published_at })
        })
    }
}

impl Transaction<'_> {
    /// Why no rule will get an event that is published now, or not for long.
    fn publishing_problem(&self, clock: &Clock<'_>) -> Result<Option<String>> {
        if clock.settings.chronicle.is_empty() && clock.settings.subscription.is_empty() {
            return Ok(Some(
                "it has no rules, so nothing reads these events; add a chronicle or a subscription".into(),
            ));
        }
        self.set_back_problem(clock)
    }
}
