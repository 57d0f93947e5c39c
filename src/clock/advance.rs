//! Moving clocks on: past what is skipped, past idle quanta in one jump, and through the next quantum that fires.

use super::track::{Clock, Track};
use crate::model::{ClockSettings, Event, Pause, Result, Skip, Time, Turn};
use crate::queue::Step;

impl Step<'_> {
    /// Handles the quanta that have ended by `horizon`. Returns when a clock that is free next has one.
    pub(crate) fn advance_clocks(&mut self, horizon: Time) -> Result<Option<Time>> {
        let settings = self.settings.clone();
        let mut timers = Vec::new();
        for (name, settings) in &settings.clock {
            let Some(mut clock) = Clock::load(&self.tx, name, settings)? else { continue };
            let until = clock.floor(self.now.min(horizon));
            if until > clock.hands.position {
                // The end of a firing or of a pause wakes every dispatcher, so such a clock needs no timer.
                if self.is_firing(name)? || self.clock_hold(name)?.is_some() {
                    continue;
                }
                self.advance(&mut clock, until)?;
            }
            timers.push(clock.hands.position + settings.quantum);
        }
        Ok(timers.into_iter().filter(|timer| *timer <= horizon).min())
    }

    pub(super) fn is_firing(&self, clock: &str) -> Result<bool> {
        Ok(!self.tx.in_source(&ClockSettings::source(clock), Turn::FIRST..=Turn::LAST, 1)?.is_empty())
    }

    pub(super) fn clock_hold(&self, clock: &str) -> Result<Option<Pause>> {
        Ok(self.tx.holds_of_source(&ClockSettings::source(clock))?.into_iter().find(|hold| hold.is_active(self.now)))
    }

    /// A pause or a hold that keeps some clock from a firing that was due by `horizon`.
    pub(crate) fn clock_obstacle(&self, horizon: Time) -> Result<Option<Pause>> {
        for (name, settings) in &self.settings.clock {
            let Some(pause) = self.stoppage()?.or(self.clock_hold(name)?) else { continue };
            let Some(clock) = Clock::load(&self.tx, name, settings)? else { continue };
            if self.next_to_fire(&clock, &clock.tracks()?, clock.floor(self.now.min(horizon)))?.is_some() {
                return Ok(Some(pause));
            }
        }
        Ok(None)
    }

    pub(super) fn next_to_fire(&self, clock: &Clock<'_>, tracks: &[Track<'_>], until: Time) -> Result<Option<Time>> {
        let times: Result<Vec<_>> = tracks.iter().map(|track| clock.next(&self.tx, track, until)).collect();
        Ok(times?.into_iter().flatten().min())
    }

    fn advance(&mut self, clock: &mut Clock<'_>, until: Time) -> Result<()> {
        let (tracks, quantum) = (clock.tracks()?, clock.settings.quantum);
        for track in &tracks {
            if let (Some(limit), cause) = track.limit {
                let boundary = clock.floor(self.now) - quantum.times(limit);
                self.skip(clock, track, boundary.min(until), cause)?;
            }
            let coalescing = track.schedule.as_ref().filter(|_| track.rules[0].1.coalesce);
            if let Some(latest) = coalescing.and_then(|schedule| schedule.previous(until)) {
                self.skip(clock, track, clock.floor(latest), "coalesce")?;
            }
        }
        clock.hands.position = match self.next_to_fire(clock, &tracks, until)?.map(|time| clock.floor(time)) {
            Some(start) => self.fire(clock, &tracks, start..start + quantum).map(|()| start + quantum)?,
            None => until,
        };
        let position = clock.hands.position;
        clock.hands.ahead.retain(|_, ahead| *ahead > position);
        self.tx.save_hands(clock.name, &clock.hands)
    }

    /// Moves a track on without firing. It is recorded unless nothing would have fired.
    pub(super) fn skip(&mut self, clock: &mut Clock<'_>, track: &Track<'_>, until: Time, cause: &str) -> Result<()> {
        let from = clock.cursor(track);
        if until <= from || clock.next(&self.tx, track, until)?.is_none() {
            return Ok(());
        }
        let times = track.schedule.iter().flat_map(|schedule| schedule.times(from, until));
        let skip = Skip {
            clock: clock.name.into(),
            at: self.now,
            cause: cause.into(),
            rules: track.rules.iter().map(|(name, _)| name.clone()).collect(),
            from,
            until,
            quanta: clock.quanta_in(until - from),
            events: self.tx.count_events(clock.name, &(from..until))?,
            missed_times: times.take(Skip::MOST_COUNTED as usize).count() as u64,
        };
        self.tx.insert_skip(&skip)?;
        self.events.push(Event::Skipped(skip));
        clock.hands.ahead.insert(track.key.clone(), until);
        Ok(())
    }
}
