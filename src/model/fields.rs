//! Reads the top-level fields of a JSON payload as a stream.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fmt;
use std::io::{self, BufReader, Read};

use serde::de::{DeserializeSeed, IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::json_limits::Clipped;
use super::{Error, Result, Scalar, limits, text};

/// The top-level fields of a JSON payload that its handler uses or its tracker shows.
#[derive(Debug, Default)]
pub struct Fields {
    /// `None` stands for an array or an object.
    used: BTreeMap<String, Option<Scalar>>,
    details: BTreeMap<String, Scalar>,
}

/// A tracker shows at most this many fields that the handler does not use.
const MOST_DETAILS: usize = 32;
/// A longer name or value is not shown.
const DETAIL_LENGTH: usize = 128;

impl Fields {
    /// Reads a payload of any size in bounded memory.
    pub fn read(payload: impl Read, used: &[&str]) -> serde_json::Result<Self> {
        let clipped = Clipped::new(text::decode(payload));
        let last_byte = &Cell::new(0);
        let mut parser = serde_json::Deserializer::from_reader(Watched { inner: BufReader::new(clipped), last_byte });
        let fields = parser.deserialize_map(TopLevel { used, last_byte })?;
        parser.end()?;
        Ok(fields)
    }

    /// A field as it goes into an argument or a name. A null counts as absent.
    pub fn text(&self, name: &str) -> Result<Option<String>> {
        let unfit = |why: &str| Err(Error::Invalid(format!("the payload's field '{name}' {why}")));
        let text = match self.used.get(name) {
            None | Some(Some(Scalar::Null)) => return Ok(None),
            Some(None) => return unfit("is an array or an object, but its handler needs text or a number"),
            Some(Some(value)) => value.to_string(),
        };
        if text.len() > limits::FIELD {
            return unfit(&format!("is longer than {} bytes", limits::FIELD));
        }
        if text.contains('\0') {
            return unfit("contains a NUL character");
        }
        Ok(Some(text))
    }

    /// The short fields, as a JSON object.
    pub fn details(self) -> Option<String> {
        if self.details.is_empty() { None } else { serde_json::to_string(&self.details).ok() }
    }
}

/// Visits the payload's outermost object.
struct TopLevel<'a> {
    used: &'a [&'a str],
    last_byte: &'a Cell<u8>,
}

impl<'de> Visitor<'de> for TopLevel<'_> {
    type Value = Fields;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Fields, A::Error> {
        let mut fields = Fields::default();
        while let Some(name) = map.next_key::<String>()? {
            let value = map.next_value_seed(FieldValue { last_byte: self.last_byte })?;
            let is_used = self.used.contains(&name.as_str());
            let has_room = is_used || fields.details.len() < MOST_DETAILS;
            if has_room
                && let Some(value) = &value
                && name.len().max(value.to_string().len()) <= DETAIL_LENGTH
            {
                fields.details.insert(name.clone(), value.clone());
            }
            if is_used {
                fields.used.insert(name, value);
            }
        }
        Ok(fields)
    }
}

/// Keeps a scalar, and checks an array or an object without keeping it.
///
/// Only a raw value keeps a number's text, but a raw array would be held in memory whole. So the value's first byte
/// must be known beforehand. Asking for an option makes the parser read up to that byte, to see whether it starts `null`.
struct FieldValue<'a> {
    last_byte: &'a Cell<u8>,
}

impl<'de> DeserializeSeed<'de> for FieldValue<'_> {
    type Value = Option<Scalar>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_option(self)
    }
}

impl<'de> Visitor<'de> for FieldValue<'_> {
    type Value = Option<Scalar>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_none<E>(self) -> Result<Self::Value, E> {
        Ok(Some(Scalar::Null))
    }

    fn visit_some<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        if matches!(self.last_byte.get(), b'[' | b'{') {
            IgnoredAny::deserialize(deserializer)?;
            return Ok(None);
        }
        Scalar::deserialize(deserializer).map(Some)
    }
}

/// Notes the last byte that the parser has read, for [`FieldValue`]. The parser reads one byte at a time.
struct Watched<'a, R> {
    inner: R,
    last_byte: &'a Cell<u8>,
}

impl<R: Read> Read for Watched<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.inner.read(buffer)?;
        if read > 0 {
            self.last_byte.set(buffer[read - 1]);
        }
        Ok(read)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fields_after_a_huge_string_are_found_and_the_huge_one_is_refused() {
        let payload = format!(r#"{{"big":"{}","list":[{{"a":1}}],"op":"go"}}"#, r#"é\"\ud83d\ude00x"#.repeat(100_000));
        let fields = Fields::read(payload.as_bytes(), &["op", "big", "list"]).unwrap();
        assert_eq!(fields.text("op").unwrap().as_deref(), Some("go"));
        assert!(fields.text("big").is_err() && fields.text("list").is_err());
        assert_eq!(fields.details().as_deref(), Some(r#"{"op":"go"}"#));
    }

    #[test]
    fn what_is_not_one_object_is_an_error() {
        for payload in ["", "[1]", "{} {}", r#"{"a":[1,]}"#, &format!(r#"{{"a":{}"#, "[".repeat(500))] {
            assert!(Fields::read(payload.as_bytes(), &[]).is_err(), "{payload}");
        }
    }
}
