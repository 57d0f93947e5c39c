use serde::{Deserialize, Serialize};

use super::{Error, Handler, Result, Span};

/// A clock's rule has the keys of a handler, less those that read a payload's fields.
pub type Rule = Handler;

/// One `[clock.NAME]` table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ClockSettings {
    pub quantum: Span,
    pub chronicle_limit: Limit,
    pub subscription_limit: Limit,
    pub in_order: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub chronicle: Vec<Rule>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub subscription: Vec<Rule>,
}

/// How far a clock may lag before it skips rules.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "a limit is a number of quanta, or a duration such as \"10m\"")]
pub enum Limit {
    Quanta(u32),
    Span(Span),
}

impl Limit {
    /// `None` is no limit.
    pub fn quanta(self, quantum: Span) -> Option<i64> {
        match self {
            Self::Quanta(0) | Self::Span(Span::ZERO) => None,
            Self::Quanta(count) => Some(count.into()),
            Self::Span(span) => Some((span.0 / quantum.0).max(1)),
        }
    }
}

impl Default for ClockSettings {
    fn default() -> Self {
        Self {
            quantum: Span::seconds(60),
            chronicle_limit: Limit::Quanta(1440),
            subscription_limit: Limit::Quanta(1440),
            in_order: false,
            chronicle: Vec::new(),
            subscription: Vec::new(),
        }
    }
}

impl ClockSettings {
    /// A clock's firings are the jobs of a source with this prefix, which keeps them in order.
    pub const SOURCE_PREFIX: &str = "clock:";

    pub fn source(name: &str) -> String {
        [Self::SOURCE_PREFIX, name].concat()
    }

    pub(super) fn check(&self) -> Result<()> {
        let invalid = |text: &str| Err(Error::Invalid(text.into()));
        if self.quantum < Span::millis(10) || self.quantum.0 % 1000 != 0 {
            return invalid("a quantum is a whole number of milliseconds, and at least 10");
        }
        if self.chronicle.iter().any(|rule| rule.schedule.is_some()) {
            return invalid("a chronicle rule has no schedule; make it a subscription");
        }
        for rule in self.chronicle.iter().chain(&self.subscription) {
            rule.check()?;
            if rule.source.is_some() || rule.preview.is_some() || !rule.exclusive_unless.is_empty() {
                return invalid("source, preview and exclusive_unless belong to a handler, not to a rule");
            }
            if rule.schedule.is_none() && (rule.timezone.is_some() || rule.coalesce) {
                return invalid("timezone and coalesce need a schedule");
            }
        }
        Ok(())
    }
}
