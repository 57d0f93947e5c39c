//! Published events, in their batches.

use std::io::Write;
use std::ops::Range;

use super::tally::Tally;
use super::transaction::Tx;
use crate::model::{EventSpan, IoContext, Result, Time};

impl Tx<'_> {
    /// Stores events under consecutive ids, and returns those.
    pub fn insert_batch(
        &self,
        clock: &str,
        at: Time,
        payloads: impl Iterator<Item = Result<String>>,
    ) -> Result<Range<i64>> {
        let first = self.tally(Tally::LastEvent) + 1;
        for payload in payloads {
            self.run("INSERT OR FAIL INTO events VALUES (?, ?)", (self.add_to(Tally::LastEvent, 1), payload?))?;
        }
        let last = self.tally(Tally::LastEvent);
        if last >= first {
            self.run("INSERT INTO batches VALUES (?, ?, ?, ?)", (clock, at, first, last))?;
        }
        Ok(first..last + 1)
    }

    pub fn last_published(&self, clock: &str) -> Result<Option<Time>> {
        self.value("SELECT at FROM batches WHERE clock = ? ORDER BY at DESC", [clock])
    }

    /// Visits the batches of this period in order, each with its time and ids, until `visit` answers false.
    pub fn each_batch(
        &self,
        clock: &str,
        times: &Range<Time>,
        mut visit: impl FnMut(Time, Range<i64>) -> Result<bool>,
    ) -> Result<()> {
        let sql = "SELECT at, first_event, last_event + 1 FROM batches WHERE clock = ? AND at >= ? AND at < ? ORDER BY at, first_event";
        self.each(sql, (clock, times.start, times.end), |row| row.try_into(), |(at, first, end)| visit(at, first..end))
    }

    pub fn first_batch(&self, clock: &str, times: &Range<Time>) -> Result<Option<(Time, Range<i64>)>> {
        let mut first = None;
        self.each_batch(clock, times, |at, ids| Ok(first.replace((at, ids)).is_some()))?;
        Ok(first)
    }

    pub fn count_events(&self, clock: &str, times: &Range<Time>) -> Result<u64> {
        let sql = "SELECT sum(last_event - first_event + 1) FROM batches WHERE clock = ? AND at >= ? AND at < ?";
        Ok(self.value(sql, (clock, times.start, times.end))?.unwrap_or(0))
    }

    /// Gives every batch of this period the time `at`. Their ids keep them in order.
    pub fn redate_batches(&self, clock: &str, times: &Range<Time>, at: Time) -> Result<()> {
        let sql = "UPDATE batches SET at = ? WHERE clock = ? AND at >= ? AND at < ?";
        self.run(sql, (at, clock, times.start, times.end)).map(drop)
    }

    /// Streams events as JSON Lines.
    pub fn write_events(&self, clock: &str, span: &EventSpan, out: &mut dyn Write) -> Result<()> {
        self.each_batch(clock, &span.times, |at, ids| {
            let at = at.to_string();
            let ids = span.batch.as_ref().map_or(ids.clone(), |only| only.start.max(ids.start)..only.end.min(ids.end));
            let sql = "SELECT id, payload FROM events WHERE id >= ? AND id < ?";
            self.each(
                sql,
                (ids.start, ids.end),
                |row| row.try_into(),
                |(id, payload): (i64, String)| {
                    let written = writeln!(out, "{{\"id\":{id},\"published_at\":\"{at}\",\"payload\":{payload}}}");
                    written.on_queue("write the events of", clock.as_ref())?;
                    Ok(true)
                },
            )?;
            Ok(true)
        })
    }

    /// Deletes at most `most` of the oldest events from before this time, and returns how many.
    pub fn delete_events(&self, clock: &str, before: Time, most: i64) -> Result<i64> {
        let mut deleted = 0;
        while deleted < most
            && let Some((at, ids)) = self.first_batch(clock, &(Time::EARLIEST..before))?
        {
            let end = ids.end.min(ids.start + most - deleted);
            self.run("DELETE FROM events WHERE id >= ? AND id < ?", (ids.start, end))?;
            self.run("DELETE FROM batches WHERE clock = ? AND at = ? AND first_event = ?", (clock, at, ids.start))?;
            if end < ids.end {
                self.run("INSERT INTO batches VALUES (?, ?, ?, ?)", (clock, at, end, ids.end - 1))?;
            }
            deleted += end - ids.start;
        }
        Ok(deleted)
    }
}
