//! Starting a clock again from now, above all after the system clock has been set back.
//!
//! A clock's progress, its firings and its skips each name events by a range of times. The ends of those ranges are
//! called bounds here. A reset moves every bound that lies in the future back to the present, and the events with
//! them, in such a way that each event stays on the same side of each bound. So no rule gets an event twice or misses one.
//!
//! For example, with events at +5h and +9h and a bound at +7h, the events move to now and to 1 ms later, and the bound
//! to 1 ms later as well. A range includes its start, so the first event is still before the bound and the second is not.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::{ClockState, Error, Firing, JobId, Result, Skip, Span, Time};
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
            tx.refuse_if_future_events_are_in_use(name, now)?;
            tx.move_future_to_present(&mut clock, now)?;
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
    /// A running firing looks its events up by the times that they had at its claim, so they must not move.
    fn refuse_if_future_events_are_in_use(&self, clock: &str, now: Time) -> Result<()> {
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

    fn move_future_to_present(&self, clock: &mut Clock<'_>, now: Time) -> Result<()> {
        let mut firings = self.store.firings(clock.name)?;
        let mut skips = self.store.skips(clock.name, usize::MAX)?;
        let mut bounds = all_bounds(&mut clock.state, &mut firings, &mut skips);
        bounds.retain(|bound| **bound > now);

        let old_times = bounds.iter().map(|bound| **bound).collect();
        let new_times = self.redate_events(clock.name, now, old_times)?;
        for bound in bounds {
            *bound = new_times[bound];
        }

        for (job, firing) in &firings {
            self.store.forget_firing(*job)?;
            self.store.insert_firing(*job, firing)?;
        }
        self.store.replace_skips(clock.name, &skips)
    }

    /// Moves the events between each two bounds into one millisecond, from `now` on. Returns each bound's new time.
    fn redate_events(&self, clock: &str, now: Time, bounds: BTreeSet<Time>) -> Result<BTreeMap<Time, Time>> {
        let mut new_times = BTreeMap::new();
        let mut previous_bound = now;
        let mut next_free = now;
        for bound in bounds {
            let between = previous_bound..bound;
            let has_events = self.store.first_batch(clock, &between)?.is_some();
            if has_events {
                self.store.redate_batches(clock, &between, next_free)?;
                next_free = next_free + Span::millis(1);
            }
            new_times.insert(bound, next_free);
            previous_bound = bound;
        }
        self.store.redate_batches(clock, &(previous_bound..Time::NEVER), next_free)?;
        Ok(new_times)
    }
}

/// Every stored time of a clock that divides its events into earlier and later ones.
fn all_bounds<'a>(
    state: &'a mut ClockState,
    firings: &'a mut [(JobId, Firing)],
    skips: &'a mut [Skip],
) -> Vec<&'a mut Time> {
    let mut bounds = vec![&mut state.position];
    bounds.extend(state.ahead.values_mut());
    bounds.extend(state.unseen_since.values_mut());
    for (_, firing) in firings {
        bounds.push(&mut firing.events.times.start);
        bounds.push(&mut firing.events.times.end);
    }
    for skip in skips {
        if skip.is_of_events() {
            bounds.push(&mut skip.from);
            bounds.push(&mut skip.until);
        }
    }
    bounds
}
