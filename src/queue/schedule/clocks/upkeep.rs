//! Clocks when the configuration changes, and when the queue is pruned.

use super::track::{Clock, Track};
use super::zone;
use crate::model::{ClockSettings, ClockState, Error, Result, Rule, Settings, Time};
use crate::queue::transaction::Transaction;

/// How many events one transaction deletes.
const PRUNED_PER_TRANSACTION: i64 = 20_000;

impl Transaction<'_> {
    /// Checks the schedules of a new configuration, and starts its new clocks and schedules from now.
    /// A clock that it no longer names keeps its place and its events, and goes on if it is named again.
    pub(crate) fn configure_clocks(&mut self, new: &mut Settings) -> Result<()> {
        let old = self.settings.clone();
        for (name, settings) in &mut new.clock {
            let in_clock = |error: Error| error.at(format_args!("clock \"{name}\""));
            let before = old.clock.get(name);
            fill_in_zones(settings, before).map_err(in_clock)?;
            self.configure_clock(name, settings, before).map_err(in_clock)?;
        }
        Ok(())
    }

    fn configure_clock(&mut self, name: &str, settings: &ClockSettings, before: Option<&ClockSettings>) -> Result<()> {
        let now = self.now.whole_millis();
        let state = self.store.clock_state(name)?.unwrap_or(ClockState::starting_at(now));
        let old_tracks = match before {
            Some(settings) => Clock { name, settings, state: state.clone() }.tracks(),
            None => Vec::new(),
        };
        let mut clock = Clock { name, settings, state };
        let new_tracks = clock.tracks();

        let removed = schedules_only_in(&old_tracks, &new_tracks);
        for track in &removed {
            self.skip(&mut clock, track, now, "schedule")?;
        }
        // A schedule that stays is not checked again, or one unknown zone would bar every other change.
        for track in schedules_only_in(&new_tracks, &old_tracks) {
            check_schedule(track, now)?;
            clock.state.ahead.insert(track.key.clone(), now);
            // The same command at other times is the same rule, and is still owed its events.
            if let Some(earlier) = removed.iter().find(|old| old.rules[0].rule.command == track.rules[0].rule.command) {
                clock.state.unseen_since.insert(track.key.clone(), clock.unseen_since(earlier));
            }
        }
        clock.state.unseen_since.retain(|key, _| new_tracks.iter().any(|track| track.key == *key));
        self.store.save_clock_state(name, &clock.state)
    }

    /// Deletes some of the events from before `cutoff` that no rule can still want, and says whether there are more.
    pub(crate) fn prune_events(&self, cutoff: Time) -> Result<bool> {
        let mut room = PRUNED_PER_TRANSACTION;
        for name in self.store.clock_names()? {
            let mut before = cutoff;
            if self.settings.clock.contains_key(&name)
                && let Some(state) = self.store.clock_state(&name)?
            {
                before = state.unseen_since.into_values().fold(before.min(state.position), Time::min);
            }
            if let Some(wanted) = self.store.events_wanted_since(&name)? {
                before = before.min(wanted);
            }
            room -= self.store.delete_events(&name, before, room)?;
        }
        self.store.forget_skips(cutoff)?;
        Ok(room == 0)
    }
}

fn schedules_only_in<'t, 'a>(tracks: &'t [Track<'a>], others: &[Track<'_>]) -> Vec<&'t Track<'a>> {
    tracks.iter().filter(|track| track.is_scheduled() && others.iter().all(|other| other.key != track.key)).collect()
}

fn check_schedule(track: &Track<'_>, now: Time) -> Result<()> {
    if let Some(fault) = track.fault() {
        return Err(Error::Invalid(fault));
    }
    if track.schedule().is_some_and(|schedule| schedule.next(now).is_none()) {
        let named = &track.rules[0];
        let expression = named.rule.schedule.as_deref().unwrap_or_default();
        let text = format!("the schedule '{expression}' never falls due: no day to come matches it");
        return Err(Error::Invalid(text).at(&named.name));
    }
    Ok(())
}

/// Gives each schedule without a zone the one that it had, or else this machine's.
/// Otherwise the zone would shift with the `TZ` of whichever drain, or later `config apply`, comes by.
fn fill_in_zones(settings: &mut ClockSettings, before: Option<&ClockSettings>) -> Result<()> {
    let mut earlier: Vec<&Rule> = before.iter().flat_map(|clock| &clock.subscription).collect();
    // A rule that names its zone must not pass it on to another with the same schedule.
    for rule in &settings.subscription {
        if let Some(same) =
            earlier.iter().position(|old| old.schedule == rule.schedule && old.timezone == rule.timezone)
        {
            earlier.remove(same);
        }
    }
    for (number, rule) in (1..).zip(&mut settings.subscription) {
        if rule.schedule.is_none() || rule.timezone.is_some() {
            continue;
        }
        rule.timezone = match earlier.iter().position(|old| old.schedule == rule.schedule) {
            Some(same) => earlier.remove(same).timezone.clone(),
            None => Some(zone::local_name().map_err(|error| error.at(format_args!("subscription {number}")))?),
        };
    }
    Ok(())
}
