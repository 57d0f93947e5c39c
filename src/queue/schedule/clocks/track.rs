//! A clock's rules, grouped by what fires them, and how far each group has come.

use super::schedule::Schedule;
use crate::model::{ClockSettings, ClockState, NamedRule, Result, Span, Time};
use crate::store::Tx;

/// Rules that fire and skip together: the chronicle rules, the event subscriptions, or one scheduled subscription.
pub struct Track<'a> {
    /// Its name in [`ClockState`]. A schedule keeps it when its command changes.
    pub key: String,
    pub rules: Vec<NamedRule<'a>>,
    pub trigger: Trigger,
    pub limit: LagLimit,
}

/// How far a track may lag before it skips.
#[derive(Clone, Copy)]
pub struct LagLimit {
    /// `None` is no limit.
    pub quanta: Option<i64>,
    /// The configuration key that sets it.
    pub setting: &'static str,
}

/// What makes a track fire.
pub enum Trigger {
    Events,
    Schedule(Box<Schedule>),
    /// A schedule that cannot be read, with the reason. A stored one may name a zone that this machine lacks.
    Unreadable(String),
}

impl Track<'_> {
    pub fn is_scheduled(&self) -> bool {
        !matches!(self.trigger, Trigger::Events)
    }

    pub fn is_unreadable(&self) -> bool {
        matches!(self.trigger, Trigger::Unreadable(_))
    }

    pub fn schedule(&self) -> Option<&Schedule> {
        match &self.trigger {
            Trigger::Schedule(schedule) => Some(schedule),
            Trigger::Events | Trigger::Unreadable(_) => None,
        }
    }

    /// Why its schedule cannot be read, with the name of its rule.
    pub fn fault(&self) -> Option<String> {
        match &self.trigger {
            Trigger::Unreadable(reason) => Some(format!("{}: {reason}", self.rules[0].name)),
            Trigger::Events | Trigger::Schedule(_) => None,
        }
    }
}

/// One clock, as it is configured and as far as it has come.
pub struct Clock<'a> {
    pub name: &'a str,
    pub settings: &'a ClockSettings,
    pub state: ClockState,
}

impl<'a> Clock<'a> {
    /// `None` for a clock that has not been started.
    pub fn load(tx: &Tx<'_>, name: &'a str, settings: &'a ClockSettings) -> Result<Option<Self>> {
        Ok(tx.clock_state(name)?.map(|state| Self { name, settings, state }))
    }

    /// The start of the quantum that has this time in it, or of the next to be handled if that is later.
    pub fn floor(&self, time: Time) -> Time {
        let elapsed = time - self.state.position;
        self.state.position + Span(elapsed.0 - elapsed.0 % self.settings.quantum.0)
    }

    pub fn quanta_in(&self, span: Span) -> u64 {
        span.0.unsigned_abs().div_ceil(self.settings.quantum.0.unsigned_abs())
    }

    /// The time up to which this track has fired or skipped.
    pub fn cursor(&self, track: &Track<'_>) -> Time {
        match self.state.ahead.get(&track.key) {
            Some(&ahead) => ahead.max(self.state.position),
            None => self.state.position,
        }
    }

    /// The time up to which a scheduled rule has been given the events.
    pub fn unseen_since(&self, track: &Track<'_>) -> Time {
        self.state.unseen_since.get(&track.key).copied().unwrap_or(self.state.position)
    }

    /// When this track next has an event or falls due.
    pub fn next(&self, tx: &Tx<'_>, track: &Track<'_>) -> Result<Option<Time>> {
        let from = self.cursor(track);
        Ok(match &track.trigger {
            Trigger::Events => tx.first_batch(self.name, &(from..Time::NEVER))?.map(|(at, _)| at),
            Trigger::Schedule(schedule) => schedule.next(from),
            Trigger::Unreadable(_) => None,
        })
    }

    /// When the quantum that has this time in it ends: after its full length, or at a scheduled time before that.
    pub fn quantum_end(&self, tracks: &[Track<'_>], time: Time) -> Time {
        let full_length = self.floor(time) + self.settings.quantum;
        let scheduled = tracks.iter().filter_map(|track| track.schedule()?.next(self.cursor(track).max(time)));
        scheduled.fold(full_length, Time::min)
    }

    /// When the first quantum that is not handled ends.
    pub fn next_end(&self, tracks: &[Track<'_>]) -> Time {
        self.quantum_end(tracks, self.state.position)
    }

    /// When the first quantum in which anything fires ends.
    pub fn next_firing(&self, tx: &Tx<'_>, tracks: &[Track<'_>]) -> Result<Option<Time>> {
        let mut ends = Vec::new();
        for track in tracks {
            let Some(next) = self.next(tx, track)? else { continue };
            ends.push(if track.is_scheduled() { next } else { self.floor(next) + self.settings.quantum });
        }
        Ok(ends.into_iter().min())
    }

    /// The latest time that it has handled or given to an event. No new event may be dated earlier.
    pub fn reached(&self, tx: &Tx<'_>) -> Result<Time> {
        let mut reached = self.state.ahead.values().copied().fold(self.state.position, Time::max);
        if let Some(published) = tx.last_published(self.name)? {
            reached = reached.max(published);
        }
        Ok(reached)
    }

    /// The clock's tracks, in the order in which they fire.
    pub fn tracks(&self) -> Vec<Track<'a>> {
        let ClockSettings { quantum, chronicle_limit, subscription_limit, .. } = self.settings;
        let (scheduled, on_events): (Vec<_>, Vec<_>) =
            self.settings.subscriptions().partition(|named| named.rule.schedule.is_some());
        let limit = LagLimit { quanta: subscription_limit.quanta(*quantum), setting: "subscription_limit" };
        let mut tracks = vec![
            Track {
                key: "chronicle".into(),
                rules: self.settings.chronicle_rules().collect(),
                trigger: Trigger::Events,
                limit: LagLimit { quanta: chronicle_limit.quanta(*quantum), setting: "chronicle_limit" },
            },
            Track { key: "subscription".into(), rules: on_events, trigger: Trigger::Events, limit },
        ];
        tracks.retain(|track| !track.rules.is_empty());
        for named in scheduled {
            let expression = named.rule.schedule.as_deref().unwrap_or_default();
            let zone = named.rule.timezone.as_deref().unwrap_or("UTC");
            let mut key = format!("{expression} {zone}");
            // Rules with the same schedule each need a key of their own.
            while tracks.iter().any(|track| track.key == key) {
                key.push('+');
            }
            let trigger = match Schedule::parse(expression, zone) {
                Ok(schedule) => Trigger::Schedule(Box::new(schedule)),
                Err(error) => Trigger::Unreadable(error.to_string()),
            };
            tracks.push(Track { key, rules: vec![named], trigger, limit });
        }
        tracks
    }
}
