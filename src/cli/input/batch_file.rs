//! `enqueue --batch`: entries in JSON, and the forms that their values take there.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
use std::path::Path;

use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use xxhash_rust::xxh3::xxh3_64;

use super::job_flags::JobFlags;
use super::records::Input;
use crate::cli::render::output::say;
use crate::model::{Backoff, CommandText, Error, JobId, Parent, Result, Scalar, Time, json, limits};
use crate::queue::Batch;

pub fn read(path: &Path, flags: &JobFlags, batch: &mut Batch<'_>) -> Result<()> {
    let now = Time::now();
    // By hash, so that a million labels take little memory. Of two entries with one label, the later counts.
    let mut labels = HashMap::<u64, u32>::new();
    let mut has_entries = false;
    let mut uses_default_work = false;
    Input::open(path, true)?.each_json(|entry| {
        if !entry.starts_with('{') {
            return Err(Error::Invalid(
                "an entry is a JSON object, such as {\"command\": [\"make\", \"test\"]}".into(),
            ));
        }
        let entry = json::parse_object::<JobFlags>(entry).map_err(Error::Invalid)?;
        has_entries = true;
        uses_default_work |= !entry.has_work();
        let entry = entry.or(flags);
        entry.check_for_many()?;
        let label = entry.label.as_ref().map(|label| xxh3_64(label.as_bytes()));
        let labelled = |label: &str| labels.get(&xxh3_64(label.as_bytes())).map(|&entry| Parent::Entry(entry as usize));
        if let (Parent::Entry(index), Some(label)) = (batch.push(entry.into_spec(now, labelled)?)?, label) {
            labels.insert(label, index as u32);
        }
        Ok(())
    })?;
    if flags.has_work() && has_entries && !uses_default_work {
        let default = if flags.subject.is_some() { "--subject" } else { "the command on the command line" };
        say(format_args!("every entry has its own command or subject, so {default} is not used"));
    }
    Ok(())
}

#[derive(Clone, Deserialize)]
#[serde(untagged)]
pub enum Earlier {
    Id(JobId),
    Label(String),
}

/// A value that may be a list. It is measured first, since parsing takes up to a hundred times its size in memory.
fn flat<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<&'de str>, D::Error> {
    let Some(json) = Option::<&RawValue>::deserialize(deserializer)?.map(RawValue::get) else { return Ok(None) };
    let (mut bytes, mut in_string, mut values) = (json.bytes().enumerate(), false, 1);
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'\\' => drop(bytes.next()),
            b'"' => in_string = !in_string,
            _ if in_string => {}
            b'[' | b'{' if at > 0 => {
                return Err(D::Error::custom("only payload may have a list or an object inside another"));
            }
            b',' => values += 1,
            _ => {}
        }
    }
    if values > limits::LIST {
        return Err(D::Error::custom(format!("a list has {values} values; the limit is {}", limits::LIST)));
    }
    Ok(Some(json))
}

/// Parses one value of an entry.
fn parse<T: DeserializeOwned, E: serde::de::Error>(value: &str) -> Result<T, E> {
    serde_json::from_str(value).map_err(|error| E::custom(json::describe(&error)))
}

/// Tools that export tables write 5 as `5.0` or `"5"`.
pub fn whole<'de, D: Deserializer<'de>, T: TryFrom<i64>>(deserializer: D) -> Result<Option<T>, D::Error> {
    let Some(json) = Option::<&RawValue>::deserialize(deserializer)?.map(RawValue::get) else { return Ok(None) };
    // No more than that: "1.000" is a thousand in much of the world.
    let text = json.trim_matches('"');
    let number = text.strip_suffix(".0").unwrap_or(text).parse::<i64>().ok().and_then(|number| number.try_into().ok());
    let unfit = || D::Error::custom(format!("{json:.40} is not a whole number, or is out of range"));
    number.map(Some).ok_or_else(unfit)
}

pub fn command<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<OsString>, D::Error> {
    match flat(deserializer)?.map(parse::<CommandText, D::Error>).transpose()? {
        Some(CommandText::Words(words)) if words.is_empty() => Err(D::Error::custom("the command is empty")),
        Some(CommandText::Words(words)) => Ok(words.into_iter().map(OsString::from).collect()),
        command => Ok(command.iter().flat_map(CommandText::words).map(OsString::from).collect()),
    }
}

pub fn list<'de, D: Deserializer<'de>, T: DeserializeOwned>(deserializer: D) -> Result<Option<Vec<T>>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "locks and shared_locks take names, and after takes ids or labels: one, or an array")]
    enum List<T> {
        Many(Vec<T>),
        One(T),
    }
    let Some(json) = flat(deserializer)? else { return Ok(None) };
    match parse::<_, D::Error>(json)? {
        List::Many(items) => Ok(Some(items)),
        List::One(item) => Ok(Some(vec![item])),
    }
}

pub fn time<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Time>, D::Error> {
    Option::<String>::deserialize(deserializer)?
        .map(|text| super::parsers::time(&text).map_err(D::Error::custom))
        .transpose()
}

/// In any letter case, like the flag.
pub fn backoff<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Backoff>, D::Error> {
    Option::<String>::deserialize(deserializer)?
        .map(|name| name.parse().map_err(|_| D::Error::custom("use linear or exponential")))
        .transpose()
}

/// A string is its text. Any other value is its JSON as written, whatever the file's line ends.
pub fn payload<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<OsString>, D::Error> {
    let Some(json) = Option::<&RawValue>::deserialize(deserializer)?.map(RawValue::get) else { return Ok(None) };
    let text = if json.starts_with('"') { parse::<String, D::Error>(json)? } else { json.replace('\r', "") };
    Ok(Some(text.into()))
}

pub fn variables<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<OsString>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "give an object of names and values, or an array of NAME=VALUE")]
    enum Assignments {
        Many(Vec<String>),
        One(String),
    }
    let Some(json) = flat(deserializer)? else { return Ok(Vec::new()) };
    // An object is no variant above, because an untagged enum would lose the text of its numbers.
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
