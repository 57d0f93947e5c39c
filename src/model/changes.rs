//! The difference between two configurations.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;
use toml::Value;

use super::Settings;

/// What a new configuration adds, changes and removes. A key that has its default counts as absent.
#[derive(Debug, Default, Serialize)]
pub struct Changes {
    added: Vec<Change>,
    changed: Vec<Change>,
    removed: Vec<Change>,
}

/// The values are TOML. Those of variables are left out, since this ends up in the logs of pipelines.
#[derive(Debug, Serialize)]
struct Change {
    key: String,
    old: Option<String>,
    new: Option<String>,
}

/// The parts of a dotted key.
type Key = Vec<String>;

impl Changes {
    pub fn between(old: &Settings, new: &Settings) -> Self {
        let (old, new) = (chosen_values(old), chosen_values(new));
        let mut changes = Self::default();
        for (key, value) in &new {
            match old.get(key) {
                None => changes.added.push(Change::new(key, None, Some(value))),
                Some(before) if before != value => changes.changed.push(Change::new(key, Some(before), Some(value))),
                Some(_) => {}
            }
        }
        for (key, value) in old.iter().filter(|(key, _)| !new.contains_key(*key)) {
            changes.removed.push(Change::new(key, Some(value), None));
        }
        changes
    }

    pub fn lines(&self) -> Vec<String> {
        let kinds = [("added", &self.added), ("changed", &self.changed), ("removed", &self.removed)];
        kinds.iter().flat_map(|(verb, changes)| changes.iter().map(move |change| format!("{verb} {change}"))).collect()
    }
}

impl Change {
    fn new(key: &Key, old: Option<&Value>, new: Option<&Value>) -> Self {
        let is_variable = key.len() > 3 && key[key.len() - 2] == "env";
        let show = |value: Option<&Value>| if is_variable { None } else { value.map(Value::to_string) };
        Self { key: dotted(key), old: show(old), new: show(new) }
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.old, &self.new) {
            (Some(old), Some(new)) => write!(f, "{} = {new} (was {old})", self.key),
            (Some(value), None) | (None, Some(value)) => write!(f, "{} = {value}", self.key),
            (None, None) => f.write_str(&self.key),
        }
    }
}

/// The values that differ from the defaults.
fn chosen_values(settings: &Settings) -> BTreeMap<Key, Value> {
    let defaults = all_values(&Settings::default());
    let mut values = all_values(settings);
    values.retain(|key, value| defaults.get(key) != Some(value));
    values
}

fn all_values(settings: &Settings) -> BTreeMap<Key, Value> {
    let mut values = BTreeMap::new();
    // Only a path that is not UTF-8 cannot be TOML, and such a configuration cannot be stored either.
    if let Ok(table) = Value::try_from(settings) {
        collect(Vec::new(), table, &mut values);
    }
    values
}

/// A clock's rules are numbered from 1, as `padq clock` does.
fn collect(key: Key, value: Value, values: &mut BTreeMap<Key, Value>) {
    let below = |name: String| [key.clone(), vec![name]].concat();
    match value {
        Value::Table(table) => {
            for (name, value) in table {
                collect(below(name), value, values);
            }
        }
        Value::Array(rules) if rules.iter().any(Value::is_table) => {
            for (number, rule) in (1..).zip(rules) {
                collect(below(number.to_string()), rule, values);
            }
        }
        value => {
            values.insert(key, value);
        }
    }
}

fn dotted(key: &Key) -> String {
    let is_bare = |part: &str| part.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    let quote = |part: &String| if is_bare(part) { part.clone() } else { Value::from(part.as_str()).to_string() };
    key.iter().map(quote).collect::<Vec<_>>().join(".")
}
