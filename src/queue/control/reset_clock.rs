//! Starting a clock again from now, above all after the system clock has been set back.
//!
//! Times decide which events a rule has had, which a firing gets and which a skip covers. So every such time that lies
//! in the future is brought back to the present together with the events, and each event stays on its side of it.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::{Error, Result, Span, Time};
use crate::queue::Queue;
use crate::queue::schedule::clocks::track::Clock;
use crate::queue::transaction::Transaction;

impl Queue {
    /// Makes a clock's schedules count from now, and brings back whatever it has dated in the future.
    pub(crate) fn reset_clock(&self, name: &str) -> Result<()> {
        self.write(|tx| {
            let settings = tx.settings.clone();
            let Some(mut clock) = Clock::load(&tx.store, name, settings.clock_named(name)?)? else { return Ok(()) };
            let now = tx.now.whole_millis();
            tx.check_no_firing_reads_past(name, now)?;
            tx.bring_back(&mut clock, now)?;
            for track in clock.tracks() {
                if track.is_scheduled() {
                    tx.skip(&mut clock, &track, now, "reset")?;
                }
            }
            tx.store.save_clock_state(name, &clock.state)
        })
    }
}

impl Transaction<'_> {
    /// A firing that has been claimed looks its events up by the times that they had then.
    fn check_no_firing_reads_past(&self, clock: &str, now: Time) -> Result<()> {
        if let Some((job, firing)) = self.running_firing(clock)?
            && firing.events.times.end > now
        {
            return Err(Error::Busy(format!(
                "job {job} of clock {clock} is running with events that a reset would move; \
                 try again after `padq wait {job}`"
            )));
        }
        Ok(())
    }

    fn bring_back(&self, clock: &mut Clock<'_>, now: Time) -> Result<()> {
        let mut firings = self.store.firings(clock.name)?;
        let mut skips = self.store.skips(clock.name, usize::MAX)?;

        let mut bounds = vec![&mut clock.state.position];
        bounds.extend(clock.state.ahead.values_mut());
        bounds.extend(clock.state.unseen_since.values_mut());
        for (_, firing) in &mut firings {
            bounds.extend([&mut firing.events.times.start, &mut firing.events.times.end]);
        }
        for skip in skips.iter_mut().filter(|skip| skip.is_of_events()) {
            bounds.extend([&mut skip.from, &mut skip.until]);
        }
        bounds.retain(|bound| **bound > now);

        let moved = self.redate_events(clock.name, now, bounds.iter().map(|bound| **bound).collect())?;
        for bound in bounds {
            *bound = moved[bound];
        }
        for (job, firing) in &firings {
            self.store.forget_firing(*job)?;
            self.store.insert_firing(*job, firing)?;
        }
        self.store.replace_skips(clock.name, &skips)
    }

    /// Gives the events between each two bounds one millisecond, from `now` on. Returns where each bound then lies.
    fn redate_events(&self, clock: &str, now: Time, bounds: BTreeSet<Time>) -> Result<BTreeMap<Time, Time>> {
        let mut moved = BTreeMap::new();
        let mut from = now;
        let mut free = now;
        for bound in bounds {
            if self.store.first_batch(clock, &(from..bound))?.is_some() {
                self.store.redate_batches(clock, &(from..bound), free)?;
                free = free + Span::millis(1);
            }
            moved.insert(bound, free);
            from = bound;
        }
        self.store.redate_batches(clock, &(from..Time::NEVER), free)?;
        Ok(moved)
    }
}
