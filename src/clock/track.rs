use super::schedule::Schedule;
use crate::model::{ClockSettings, Hands, Result, Rule, Span, Time};
use crate::store::Tx;

/// Rules that fire and skip together: the chronicle rules, the event subscriptions, or one scheduled subscription.
pub struct Track<'a> {
    /// Its name in [`Hands::ahead`]. A schedule keeps it when its command changes.
    pub key: String,
    /// Each with its name for people.
    pub rules: Vec<(String, &'a Rule)>,
    pub schedule: Option<Schedule>,
    /// How many quanta it may lag, and the setting that says so.
    pub limit: (Option<i64>, &'static str),
}

/// One clock, as it is configured and as far as it has come.
pub struct Clock<'a> {
    pub name: &'a str,
    pub settings: &'a ClockSettings,
    pub hands: Hands,
}

impl<'a> Clock<'a> {
    /// `None` for a clock that has not been started.
    pub fn load(tx: &Tx<'_>, name: &'a str, settings: &'a ClockSettings) -> Result<Option<Self>> {
        Ok(tx.hands(name)?.map(|hands| Self { name, settings, hands }))
    }

    /// The start of the quantum that has this time in it, or of the next to be handled if that is later.
    pub fn floor(&self, time: Time) -> Time {
        let elapsed = time - self.hands.position;
        self.hands.position + Span(elapsed.0 - elapsed.0 % self.settings.quantum.0)
    }

    pub fn quanta_in(&self, span: Span) -> u64 {
        span.0.unsigned_abs().div_ceil(self.settings.quantum.0.unsigned_abs())
    }

    /// From when on this track has neither fired nor skipped.
    pub fn cursor(&self, track: &Track<'_>) -> Time {
        self.hands.ahead.get(&track.key).map_or(self.hands.position, |&ahead| ahead.max(self.hands.position))
    }

    /// When before `until` this track first has an event or falls due.
    pub fn next(&self, tx: &Tx<'_>, track: &Track<'_>, until: Time) -> Result<Option<Time>> {
        Ok(match &track.schedule {
            Some(schedule) => schedule.next(self.cursor(track)).filter(|due| *due < until),
            None => tx.first_batch(self.name, &(self.cursor(track)..until))?.map(|(at, _)| at),
        })
    }

    /// In the order in which they fire.
    pub fn tracks(&self) -> Result<Vec<Track<'a>>> {
        let ClockSettings { quantum, chronicle_limit, subscription_limit, chronicle, subscription, .. } = self.settings;
        let named = |kind: &str, rules: &'a [Rule]| -> Vec<_> {
            (1..).zip(rules).map(|(number, rule)| (format!("{kind} {number}"), rule)).collect()
        };
        let (scheduled, on_events): (Vec<_>, Vec<_>) =
            named("subscription", subscription).into_iter().partition(|(_, rule)| rule.schedule.is_some());
        let limit = (subscription_limit.quanta(*quantum), "subscription_limit");
        let mut tracks = vec![
            Track {
                key: "chronicle".into(),
                rules: named("chronicle", chronicle),
                schedule: None,
                limit: (chronicle_limit.quanta(*quantum), "chronicle_limit"),
            },
            Track { key: "subscription".into(), rules: on_events, schedule: None, limit },
        ];
        tracks.retain(|track| !track.rules.is_empty());
        for (name, rule) in scheduled {
            let (expression, zone) =
                (rule.schedule.as_deref().unwrap_or_default(), rule.timezone.as_deref().unwrap_or("UTC"));
            let mut key = format!("{expression} {zone}");
            while tracks.iter().any(|track| track.key == key) {
                key.push('+');
            }
            tracks.push(Track {
                key,
                rules: vec![(name, rule)],
                schedule: Some(Schedule::parse(expression, zone)?),
                limit,
            });
        }
        Ok(tracks)
    }
}
