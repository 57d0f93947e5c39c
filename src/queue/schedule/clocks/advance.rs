//! Moving clocks on: past what is skipped, past idle quanta in one jump, and through the next quantum that fires.

use super::track::{Clock, Track};
use crate::model::{ClockSettings, Event, JobId, Pause, Result, Skip, Span, Time, Turn};
use crate::queue::schedule::reason::describe;
use crate::queue::transaction::Transaction;

impl Transaction<'_> {
    /// Handles the quanta that have ended by `horizon`. Returns when the next quantum ends, among the clocks that
    /// are not waiting for a firing or a pause to end.
    pub(crate) fn advance_clocks(&mut self, horizon: Time) -> Result<Option<Time>> {
        let settings = self.settings.clone();
        let until = self.now.min(horizon);
        let mut timers = Vec::new();
        for (name, settings) in &settings.clock {
            let Some(mut clock) = Clock::load(&self.store, name, settings)? else { continue };
            let tracks = clock.tracks();
            if let Some(problem) = self.clock_problem(&clock, &tracks)? {
                self.queue.warn_once(format!("clock {name}: {problem}"));
            }
            // The clock stays where it is, so that it can catch up once the schedule can be read.
            if tracks.iter().any(Track::is_unreadable) {
                continue;
            }
            let mut next_end = clock.next_end(&tracks);
            if next_end <= until {
                // The end of a firing or of a pause wakes every dispatcher, so such a clock needs no timer.
                if self.first_firing(name)?.is_some() || self.clock_hold(name)?.is_some() {
                    continue;
                }
                self.advance(&mut clock, &tracks, until)?;
                next_end = clock.next_end(&tracks);
            }
            timers.push(next_end);
        }
        Ok(timers.into_iter().filter(|timer| *timer <= horizon).min())
    }

    /// The first of a clock's firings that has not finished.
    pub(crate) fn first_firing(&self, clock: &str) -> Result<Option<JobId>> {
        let mut turns = self.store.in_source(&ClockSettings::source(clock), Turn::FIRST..=Turn::LAST, 1)?;
        Ok(turns.pop().map(Turn::job))
    }

    pub(crate) fn clock_hold(&self, clock: &str) -> Result<Option<Pause>> {
        Ok(self.store.holds_of_source(&ClockSettings::source(clock))?.into_iter().find(|hold| hold.is_active(self.now)))
    }

    /// Says in words what keeps some clock from a firing that was due by `horizon`.
    pub(crate) fn clock_obstacle(&self, horizon: Time) -> Result<Option<String>> {
        for (name, settings) in &self.settings.clock {
            let Some(clock) = Clock::load(&self.store, name, settings)? else { continue };
            let tracks = clock.tracks();
            // Nobody can tell whether such a schedule is due, so it counts as due.
            if tracks.iter().any(Track::is_unreadable) {
                return Ok(Some(format!("clock {name} is stalled; `padq clock` says why")));
            }
            let Some(pause) = self.stoppage()?.or(self.clock_hold(name)?) else { continue };
            let next_firing = clock.next_firing(&self.store, &tracks)?;
            if next_firing.is_some_and(|due| due <= self.now.min(horizon)) {
                return Ok(Some(describe(&pause)));
            }
        }
        Ok(None)
    }

    fn advance(&mut self, clock: &mut Clock<'_>, tracks: &[Track<'_>], until: Time) -> Result<()> {
        for track in tracks {
            if track.is_scheduled() {
                // Without an entry this is the clock's position, which is about to move.
                clock.state.unseen_since.insert(track.key.clone(), clock.unseen_since(track));
            }
            self.skip_past_limit(clock, track, until)?;
            self.coalesce(clock, track, until)?;
        }
        let position = match clock.next_firing(&self.store, tracks)? {
            Some(end) if end <= until => {
                let start = clock.floor(end - Span::TICK);
                self.fire(clock, tracks, start..end)?;
                end
            }
            _ => clock.floor(until),
        };
        clock.state.position = position;
        clock.state.ahead.retain(|_, ahead| *ahead > position);
        self.store.save_clock_state(clock.name, &clock.state)
    }

    fn skip_past_limit(&mut self, clock: &mut Clock<'_>, track: &Track<'_>, until: Time) -> Result<()> {
        let Some(limit) = track.limit.quanta else { return Ok(()) };
        let oldest_allowed = clock.floor(self.now) - clock.settings.quantum.times(limit);
        self.skip(clock, track, oldest_allowed.min(clock.floor(until)), track.limit.setting)
    }

    fn coalesce(&mut self, clock: &mut Clock<'_>, track: &Track<'_>, until: Time) -> Result<()> {
        if track.rules[0].rule.coalesce
            && let Some(schedule) = track.schedule()
            && let Some(latest) = schedule.latest(until)
        {
            self.skip(clock, track, latest, "coalesce")?;
        }
        Ok(())
    }

    /// Moves a track on without firing. It is recorded unless nothing would have fired.
    pub(crate) fn skip(&mut self, clock: &mut Clock<'_>, track: &Track<'_>, until: Time, cause: &str) -> Result<()> {
        let from = clock.cursor(track);
        if until <= from {
            return Ok(());
        }
        // Nobody can tell whether a schedule that cannot be read fell due.
        let may_have_fired = track.is_unreadable() || clock.next(&self.store, track)?.is_some_and(|next| next < until);
        if !may_have_fired {
            return Ok(());
        }
        let missed_times = match track.schedule() {
            Some(schedule) => schedule.times(from, until).take(Skip::MOST_COUNTED as usize).count() as u64,
            None => 0,
        };
        let skip = Skip {
            clock: clock.name.into(),
            at: self.now,
            cause: cause.into(),
            rules: track.rules.iter().map(|named| named.name.clone()).collect(),
            from,
            until,
            quanta: clock.quanta_in(until - from),
            events: self.store.count_events(clock.name, &(from..until))?,
            missed_times,
        };
        self.store.insert_skip(&skip)?;
        self.events.push(Event::Skipped(skip));
        clock.state.ahead.insert(track.key.clone(), until);
        Ok(())
    }
}
