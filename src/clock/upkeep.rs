//! Clocks when the configuration changes, and when the queue is pruned.

use jiff::tz::TimeZone;

use super::track::Clock;
use crate::model::{Error, Hands, Result, Settings, Time};
use crate::queue::Step;

/// How many events one transaction deletes.
const PRUNED_PER_STEP: i64 = 20_000;

impl Step<'_> {
    /// Checks the schedules of a new configuration, and starts its new clocks and schedules from now.
    /// A clock that it no longer names keeps its place and its events, and goes on if it is named again.
    pub(crate) fn wind_clocks(&mut self, new: &mut Settings) -> Result<()> {
        let (now, old) = (self.now.whole_millis(), self.settings.clone());
        for (name, settings) in &mut new.clock {
            // Fixed now, or a schedule would shift with the TZ of whichever drain, or later `config apply`, comes by.
            for rule in settings.subscription.iter_mut().filter(|rule| rule.schedule.is_some()) {
                let mut earlier = old.clock.get(name).into_iter().flat_map(|clock| &clock.subscription);
                let kept = earlier
                    .find(|earlier| earlier.schedule == rule.schedule)
                    .and_then(|earlier| earlier.timezone.clone());
                rule.timezone = rule
                    .timezone
                    .take()
                    .or(kept)
                    .or_else(|| Some(TimeZone::system().iana_name().unwrap_or("UTC").into()));
            }
            let hands = self.tx.hands(name)?.unwrap_or(Hands { position: now, ahead: Default::default() });
            let before = old.clock.get(name).map(|settings| Clock { name, settings, hands: hands.clone() });
            let known = before.and_then(|clock| clock.tracks().ok()).unwrap_or_default();
            let mut clock = Clock { name, settings, hands };
            let here = |error: Error| error.at(format_args!("clock \"{name}\""));
            let tracks = clock.tracks().map_err(here)?;
            for gone in known.iter().filter(|old| old.schedule.is_some() && tracks.iter().all(|new| new.key != old.key))
            {
                self.skip(&mut clock, gone, now, "schedule")?;
            }
            for track in tracks {
                let Some(schedule) = track.schedule.as_ref().filter(|_| known.iter().all(|old| old.key != track.key))
                else {
                    continue;
                };
                if schedule.next(self.now).is_none() {
                    return Err(here(Error::Invalid(format!("the schedule '{}' never falls due", track.key))));
                }
                clock.hands.ahead.insert(track.key, now);
            }
            self.tx.save_hands(name, &clock.hands)?;
        }
        Ok(())
    }

    /// Deletes some of the events from before `cutoff` that no rule can still want, and says whether there are more.
    pub(crate) fn prune_events(&self, cutoff: Time) -> Result<bool> {
        let mut room = PRUNED_PER_STEP;
        for name in self.tx.clock_names()? {
            let unhandled =
                self.tx.hands(&name)?.filter(|_| self.settings.clock.contains_key(&name)).map(|hands| hands.position);
            let before = unhandled.into_iter().chain(self.tx.events_wanted_since(&name)?).fold(cutoff, Time::min);
            room -= self.tx.delete_events(&name, before, room)?;
        }
        self.tx.forget_skips(cutoff)?;
        Ok(room == 0)
    }
}
