use std::fmt;

use serde::de::value::SeqAccessDeserializer;
use serde::de::{SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use super::{Error, Handler, Result, Span};

/// A clock's rule has the keys of a handler, less those that read a payload's fields.
pub type Rule = Handler;

/// A rule with its name for people, such as `subscription 2`.
pub struct NamedRule<'a> {
    pub name: String,
    pub rule: &'a Rule,
}

/// One `[clock.NAME]` table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a clock's table, such as [clock.nightly]")]
pub struct ClockSettings {
    pub quantum: Span,
    pub chronicle_limit: Limit,
    pub subscription_limit: Limit,
    pub in_order: bool,
    #[serde(skip_serializing_if = "Vec::is_empty", deserialize_with = "read_rules")]
    pub chronicle: Vec<Rule>,
    #[serde(skip_serializing_if = "Vec::is_empty", deserialize_with = "read_rules")]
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

    pub fn chronicle_rules(&self) -> impl Iterator<Item = NamedRule<'_>> {
        numbered("chronicle", &self.chronicle)
    }

    pub fn subscriptions(&self) -> impl Iterator<Item = NamedRule<'_>> {
        numbered("subscription", &self.subscription)
    }

    pub(super) fn check(&self) -> Result<()> {
        if self.quantum < Span::millis(10) || self.quantum.0 % 1000 != 0 {
            return Err(Error::Invalid("the quantum must be 10ms or longer, in whole milliseconds".into()));
        }
        if let Some(named) = self.chronicle_rules().find(|named| named.rule.schedule.is_some()) {
            let error = Error::Invalid("a chronicle rule cannot have a schedule; make it a subscription".into());
            return Err(error.at(named.name));
        }
        for named in self.chronicle_rules().chain(self.subscriptions()) {
            check_rule(named.rule).map_err(|error| error.at(named.name))?;
        }
        Ok(())
    }
}

fn numbered<'a>(kind: &'static str, rules: &'a [Rule]) -> impl Iterator<Item = NamedRule<'a>> {
    (1..).zip(rules).map(move |(number, rule)| NamedRule { name: format!("{kind} {number}"), rule })
}

fn check_rule(rule: &Rule) -> Result<()> {
    rule.check()?;
    if rule.source.is_some() || rule.preview.is_some() || !rule.exclusive_unless.is_empty() {
        return Err(Error::Invalid("source, preview and exclusive_unless belong to a handler, not to a rule".into()));
    }
    if rule.schedule.is_none() && (rule.timezone.is_some() || rule.coalesce) {
        return Err(Error::Invalid("timezone and coalesce need a schedule".into()));
    }
    Ok(())
}

/// Reads a list of rules. Single brackets are an easy mistake, for which serde would only ask for "a sequence".
fn read_rules<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Rule>, D::Error> {
    struct Rules;

    impl<'de> Visitor<'de> for Rules {
        type Value = Vec<Rule>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("rules, each under a heading in double brackets such as [[clock.NAME.subscription]]")
        }

        fn visit_seq<A: SeqAccess<'de>>(self, rules: A) -> Result<Vec<Rule>, A::Error> {
            Vec::deserialize(SeqAccessDeserializer::new(rules))
        }
    }

    deserializer.deserialize_seq(Rules)
}
