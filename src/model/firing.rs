//! What a clock remembers: how far it has come, what it has fired and what it has skipped.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Time;
use super::text::counted;

/// How far a clock has come. It is kept in time and not in quanta, so that the quantum can be changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClockState {
    /// Where its next quantum starts. Everything before that has been fired or skipped.
    pub position: Time,
    /// Rules that are further on than that, because they have skipped ahead, were added later or have just fired.
    pub ahead: BTreeMap<String, Time>,
    /// For each scheduled rule, the time up to which it has been given the events. With no entry, that is `position`.
    #[serde(default)]
    pub unseen_since: BTreeMap<String, Time>,
}

impl ClockState {
    pub fn starting_at(position: Time) -> Self {
        Self { position, ahead: BTreeMap::new(), unseen_since: BTreeMap::new() }
    }
}

/// What makes a job a clock's firing.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Firing {
    pub clock: String,
    pub quantum: Range<Time>,
    pub events: EventSpan,
    pub clean_env: bool,
    /// Such as `subscription 2`.
    #[serde(default)]
    pub rule: Option<String>,
}

/// The events of a period, or of one batch in it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EventSpan {
    pub times: Range<Time>,
    pub batch: Option<Range<i64>>,
}

/// Rules that a clock did not fire for some quanta.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Skip {
    /// The clock.
    pub clock: String,
    /// When it skipped.
    pub at: Time,
    /// Why: `chronicle_limit`, `subscription_limit`, `coalesce`, a `schedule` that was changed, or a `reset`.
    pub cause: String,
    /// The rules, such as `chronicle 1`.
    pub rules: Vec<String>,
    /// The start of what was skipped.
    pub from: Time,
    /// Its end.
    pub until: Time,
    /// How many quanta that is.
    pub quanta: u64,
    /// How many events were published in it.
    pub events: u64,
    /// How often a scheduled rule fell due in it. The count stops at 1000.
    pub missed_times: u64,
}

impl Skip {
    pub(crate) const MOST_COUNTED: u64 = 1000;

    /// Whether the rule asked for this, so that nobody needs to be alerted.
    pub fn is_coalesced(&self) -> bool {
        self.cause == "coalesce"
    }

    /// Whether event rules were skipped. A scheduled rule skips only times, and gets the events when it next fires.
    pub(crate) fn is_of_events(&self) -> bool {
        self.missed_times == 0 && self.cause.ends_with("_limit")
    }
}

impl fmt::Display for Skip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { clock, cause, quanta, .. } = self;
        let (rules, from, until) = (self.rules.join(", "), self.from.local(), self.until.local());
        let noun = if *quanta == 1 { "quantum" } else { "quanta" };
        write!(f, "clock {clock} skipped {rules} for {quanta} {noun} from {from} to {until} ({cause}): ")?;
        match self.missed_times {
            0 if self.is_of_events() => f.write_str(&counted(self.events, "event")),
            0 => f.write_str("an unknown number of scheduled times"),
            Self::MOST_COUNTED.. => write!(f, "{} or more scheduled times", Self::MOST_COUNTED),
            times => f.write_str(&counted(times, "scheduled time")),
        }
    }
}
