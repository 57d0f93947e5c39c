use std::collections::BTreeMap;
use std::fmt;
use std::io::{self, BufReader, Read};

use serde::Deserializer;
use serde::de::{DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use super::{Error, Result, limits, text};

/// The top-level fields of a JSON payload that its handler uses or its tracker shows.
#[derive(Debug, Default)]
pub struct Fields {
    /// `None` stands for an array or an object.
    used: BTreeMap<String, Option<Value>>,
    details: serde_json::Map<String, Value>,
}

const DETAILS: usize = 32;
const DETAIL_LENGTH: usize = 128;

impl Fields {
    /// Reads a payload of any size in bounded memory.
    pub fn read(payload: impl Read, used: &[&str]) -> serde_json::Result<Self> {
        let clipped = Clipped { inner: text::decode(payload), depth: 0, string: None, escape: Escape::None };
        let mut parser = serde_json::Deserializer::from_reader(BufReader::new(clipped));
        let fields = parser.deserialize_map(TopLevel { used })?;
        parser.end()?;
        Ok(fields)
    }

    /// A field as it goes into an argument or a name. A null counts as absent.
    pub fn text(&self, name: &str) -> Result<Option<String>> {
        let unfit = |why: &str| Err(Error::Invalid(format!("the payload's field '{name}' {why}")));
        match self.used.get(name) {
            None | Some(Some(Value::Null)) => Ok(None),
            Some(None) => unfit("is an array or an object, but its handler needs text or a number"),
            Some(Some(Value::String(text))) if text.len() > limits::FIELD => {
                unfit(&format!("is longer than {} bytes", limits::FIELD))
            }
            Some(Some(Value::String(text))) if text.contains('\0') => unfit("contains a NUL character"),
            Some(Some(Value::String(text))) => Ok(Some(text.clone())),
            Some(Some(other)) => Ok(Some(other.to_string())),
        }
    }

    /// The short fields, as a JSON object.
    pub fn details(self) -> Option<String> {
        (!self.details.is_empty()).then(|| Value::Object(self.details).to_string())
    }
}

struct TopLevel<'a> {
    used: &'a [&'a str],
}

impl<'de> Visitor<'de> for TopLevel<'_> {
    type Value = Fields;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Fields, A::Error> {
        let mut fields = Fields::default();
        while let Some(name) = map.next_key::<String>()? {
            let value = map.next_value_seed(Scalar)?;
            let is_used = self.used.contains(&name.as_str());
            let is_short = |value: &&Value| name.len().max(value.as_str().map_or(0, str::len)) <= DETAIL_LENGTH;
            if let Some(short) = value.as_ref().filter(is_short).filter(|_| is_used || fields.details.len() < DETAILS) {
                fields.details.insert(name.clone(), short.clone());
            }
            if is_used {
                fields.used.insert(name, value);
            }
        }
        Ok(fields)
    }
}

/// Keeps a scalar, and checks anything else without keeping it.
struct Scalar;

impl<'de> DeserializeSeed<'de> for Scalar {
    type Value = Option<Value>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_any(self)
    }
}

macro_rules! keep {
    ($($method:ident: $type:ty),*) => {
        $(fn $method<E>(self, value: $type) -> Result<Self::Value, E> {
            Ok(Some(value.into()))
        })*
    };
}

impl<'de> Visitor<'de> for Scalar {
    type Value = Option<Value>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    keep!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64, visit_str: &str);

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(Some(Value::Null))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
        IgnoredAny.visit_seq(items).map(|_| None)
    }

    fn visit_map<A: MapAccess<'de>>(self, entries: A) -> Result<Self::Value, A::Error> {
        IgnoredAny.visit_map(entries).map(|_| None)
    }
}

/// Cuts very long strings short and bounds nesting, because the parser holds both in memory.
struct Clipped<R> {
    inner: R,
    depth: usize,
    /// Inside a string: how many of its bytes were let through, and whether the rest is being dropped.
    string: Option<(usize, bool)>,
    escape: Escape,
}

#[derive(Clone, Copy, PartialEq)]
enum Escape {
    None,
    Opened,
    /// This many hex digits of a `\u` escape are still to come.
    Digits(u8),
}

impl<R> Clipped<R> {
    /// An escape takes up to six bytes for one, so a string that is cut here is over the limit for fields.
    const LONGEST: usize = 6 * (limits::FIELD + 2);

    fn keeps(&mut self, byte: u8) -> io::Result<bool> {
        let Some((length, is_cut)) = &mut self.string else {
            match byte {
                b'"' => self.string = Some((0, false)),
                b'[' | b'{' if self.depth == limits::NESTING => {
                    return Err(io::Error::other(format!("it is nested more than {} deep", limits::NESTING)));
                }
                b'[' | b'{' => self.depth += 1,
                b']' | b'}' => self.depth = self.depth.saturating_sub(1),
                _ => {}
            }
            return Ok(true);
        };
        if self.escape == Escape::None && byte == b'"' {
            self.string = None;
            return Ok(true);
        }
        // A cut falls between characters, and not before an escape, which may be the second half of a pair.
        let is_boundary = self.escape == Escape::None && byte != b'\\' && byte & 0xc0 != 0x80;
        *is_cut |= is_boundary && *length > Self::LONGEST;
        *length += 1;
        self.escape = match (self.escape, byte) {
            (Escape::None, b'\\') => Escape::Opened,
            (Escape::Opened, b'u') => Escape::Digits(4),
            (Escape::Digits(left @ 2..), _) => Escape::Digits(left - 1),
            _ => Escape::None,
        };
        Ok(!*is_cut)
    }
}

impl<R: Read> Read for Clipped<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let read = self.inner.read(buffer)?;
            let mut kept = 0;
            for at in 0..read {
                if self.keeps(buffer[at])? {
                    buffer[kept] = buffer[at];
                    kept += 1;
                }
            }
            if kept > 0 || read == 0 {
                return Ok(kept);
            }
        }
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
