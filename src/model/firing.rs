//! What a clock remembers: how far it has come, what it has fired and what it has skipped.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Time;
use super::text::counted;

/// How far a clock has come. It is kept in time and not in quanta, so that the quantum can be changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hands {
    /// Where its next quantum starts. All before is fired or skipped.
    pub position: Time,
    /// Rules that are further on than that, because they have skipped ahead or were added later.
    pub ahead: BTreeMap<String, Time>,
}

/// What makes a job a clock's firing.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Firing {
    pub clock: String,
    pub quantum: Range<Time>,
    pub events: EventSpan,
    pub clean_env: bool,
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
    /// The setting that made it: `chronicle_limit`, `subscription_limit`, `coalesce`, or a `schedule` that was changed.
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
}

impl fmt::Display for Skip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { clock, cause, quanta, .. } = self;
        let (rules, from, until) = (self.rules.join(", "), self.from.local(), self.until.local());
        let noun = if *quanta == 1 { "quantum" } else { "quanta" };
        write!(
            f,
            "clock {clock} skipped {rules} for {quanta} {noun} from {from} to {until} ({cause}): {}",
            counted(self.events, "event")
        )?;
        match self.missed_times {
            0 => Ok(()),
            Self::MOST_COUNTED.. => write!(f, ", {} or more scheduled times", Self::MOST_COUNTED),
            times => write!(f, ", {}", counted(times, "scheduled time")),
        }
    }
}
