use std::fmt;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

/// A JSON value that is neither an array nor an object. It displays as its text, without quotes.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Scalar {
    /// `null`.
    Null,
    /// `true` or `false`.
    Boolean(bool),
    /// A number exactly as it was written, since `3.10` may be a version and a long one an id.
    Number(Box<RawValue>),
    /// A string.
    Text(String),
}

impl<'de> Deserialize<'de> for Scalar {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = Box::<RawValue>::deserialize(deserializer)?;
        match json.get() {
            "null" => Ok(Self::Null),
            "true" => Ok(Self::Boolean(true)),
            "false" => Ok(Self::Boolean(false)),
            text if text.starts_with('"') => serde_json::from_str(text)
                .map(Self::Text)
                .map_err(|_| D::Error::custom("a \\u escape is only half of a character")),
            text if text.starts_with(['[', '{']) => Err(D::Error::custom("a value is an array or an object")),
            _ => Ok(Self::Number(json)),
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Boolean(value) => value.fmt(f),
            Self::Number(json) => json.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}
