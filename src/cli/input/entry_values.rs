//! The forms that values may take in a batch entry. Each public function is a `deserialize_with` of a job flag.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fmt;

use serde::de::{DeserializeOwned, Error as _, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::parsers;
use crate::model::{Backoff, CommandText, JobId, Scalar, Time, json, limits};

/// A job that must succeed first: a stored one, or an earlier entry of the batch.
#[derive(Clone, Deserialize)]
#[serde(untagged)]
pub enum Dependency {
    Id(JobId),
    Label(String),
}

/// Accepts 5 also as `5.0` or `"5"`, which is how tools that export tables write it.
pub fn whole<'de, D: Deserializer<'de>, T: TryFrom<i64>>(deserializer: D) -> Result<Option<T>, D::Error> {
    let Some(json) = raw(deserializer)? else { return Ok(None) };
    let text = json.trim_matches('"');
    // Only one zero is dropped, because "1.000" is a thousand in much of the world.
    let text = text.strip_suffix(".0").unwrap_or(text);
    if let Ok(number) = text.parse::<i64>()
        && let Ok(number) = T::try_from(number)
    {
        return Ok(Some(number));
    }
    Err(D::Error::custom(format!("{json:.40} is not a whole number, or is out of range")))
}

/// Accepts an array of arguments, or a string for the shell.
pub fn command<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<OsString>, D::Error> {
    let Some(json) = raw_list(deserializer)? else { return Ok(Vec::new()) };
    match parse::<CommandText, D::Error>(json)? {
        CommandText::Words(words) if words.is_empty() => Err(D::Error::custom("the command is empty")),
        CommandText::Words(words) => Ok(words.into_iter().map(OsString::from).collect()),
        script => Ok(script.words().into_iter().map(OsString::from).collect()),
    }
}

/// Accepts one value, or an array of them.
pub fn list<'de, D: Deserializer<'de>, T: DeserializeOwned>(deserializer: D) -> Result<Option<Vec<T>>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "locks and shared_locks take names, and after takes ids or labels: one, or an array")]
    enum List<T> {
        Many(Vec<T>),
        One(T),
    }
    let Some(json) = raw_list(deserializer)? else { return Ok(None) };
    match parse::<_, D::Error>(json)? {
        List::Many(items) => Ok(Some(items)),
        List::One(item) => Ok(Some(vec![item])),
    }
}

pub fn time<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Time>, D::Error> {
    let Some(text) = Option::<String>::deserialize(deserializer)? else { return Ok(None) };
    let time = parsers::time(&text).map_err(D::Error::custom)?;
    Ok(Some(time))
}

/// Accepts any letter case, as the flag does.
pub fn backoff<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Backoff>, D::Error> {
    let Some(name) = Option::<String>::deserialize(deserializer)? else { return Ok(None) };
    let backoff = name.parse().map_err(|_| D::Error::custom("use linear or exponential"))?;
    Ok(Some(backoff))
}

/// A string gives its text. Any other value gives its JSON as it was written, with LF for the file's line ends.
pub fn payload<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<OsString>, D::Error> {
    let Some(json) = raw(deserializer)? else { return Ok(None) };
    let text = if json.starts_with('"') { parse::<String, D::Error>(json)? } else { json.replace('\r', "") };
    Ok(Some(text.into()))
}

/// Accepts an object of names and values, or one or more `NAME=VALUE`.
pub fn variables<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<OsString>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "give an object of names and values, or an array of NAME=VALUE")]
    enum Assignments {
        Many(Vec<String>),
        One(String),
    }
    let Some(json) = raw_list(deserializer)? else { return Ok(Vec::new()) };
    // An object is not a variant above, because an untagged enum would lose the text of its numbers.
    if json.starts_with('{') {
        let table = parse::<BTreeMap<String, Scalar>, D::Error>(json)?;
        return table.iter().map(|(name, value)| assignment(name, value).map_err(D::Error::custom)).collect();
    }
    match parse::<_, D::Error>(json)? {
        Assignments::Many(assignments) => Ok(assignments.into_iter().map(OsString::from).collect()),
        Assignments::One(assignment) => Ok(vec![assignment.into()]),
    }
}

fn assignment(name: &str, value: &Scalar) -> Result<OsString, String> {
    if name.is_empty() || name.contains('=') {
        return Err(format!("'{name}' is not a variable's name"));
    }
    if matches!(value, Scalar::Null) {
        return Err(format!("the variable {name} is null; give it a value, or leave it out"));
    }
    Ok(format!("{name}={value}").into())
}

fn parse<T: DeserializeOwned, E: serde::de::Error>(json: &str) -> Result<T, E> {
    serde_json::from_str(json).map_err(|error| E::custom(json::describe(&error)))
}

/// The value's JSON, or `None` for null.
fn raw<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<&'de str>, D::Error> {
    let value = Option::<&RawValue>::deserialize(deserializer)?;
    Ok(value.map(RawValue::get))
}

/// The JSON of a value that may be a list. A list is measured first, since parsing it takes up to a hundred times its
/// size in memory.
fn raw_list<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<&'de str>, D::Error> {
    let Some(json) = raw(deserializer)? else { return Ok(None) };
    if is_array_or_object(json) {
        let mut parser = serde_json::Deserializer::from_str(json);
        let length = parser.deserialize_any(FlatLength).map_err(|error| D::Error::custom(json::describe(&error)))?;
        if length > limits::LIST {
            return Err(D::Error::custom(format!("a list has {length} values; the limit is {}", limits::LIST)));
        }
    }
    Ok(Some(json))
}

fn is_array_or_object(json: &str) -> bool {
    json.starts_with(['[', '{'])
}

/// Counts the values of an array or an object without keeping them, and refuses any that is not a scalar.
struct FlatLength;

impl<'de> Visitor<'de> for FlatLength {
    type Value = usize;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an array or an object")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut array: A) -> Result<usize, A::Error> {
        let mut length = 0;
        while let Some(value) = array.next_element()? {
            check_scalar(value)?;
            length += 1;
        }
        Ok(length)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<usize, A::Error> {
        let mut length = 0;
        while let Some((IgnoredAny, value)) = object.next_entry()? {
            check_scalar(value)?;
            length += 1;
        }
        Ok(length)
    }
}

fn check_scalar<E: serde::de::Error>(value: &RawValue) -> Result<(), E> {
    if is_array_or_object(value.get()) {
        return Err(E::custom("only payload may have a list or an object inside another"));
    }
    Ok(())
}
