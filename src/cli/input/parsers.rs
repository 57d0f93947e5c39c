//! Readers for the values of flags.

use std::fmt::Display;
use std::num::{IntErrorKind, NonZeroU32, ParseIntError};
use std::str::FromStr;

use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::model::{Span, Time, limits};

/// One of these values, which help and completions then list.
pub fn one_of<T>(values: &[T]) -> impl TypedValueParser<Value = T> + use<T>
where
    T: Display + FromStr<Err: std::error::Error + Send + Sync> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(values.iter().map(T::to_string)).try_map(|text| text.parse::<T>())
}

pub fn whole<T: FromStr<Err = ParseIntError>>(text: &str) -> Result<T, &'static str> {
    text.parse().map_err(|error: ParseIntError| match error.kind() {
        IntErrorKind::PosOverflow => "that number is too large",
        _ => "give a whole number, 0 or more",
    })
}

pub fn positive(text: &str) -> Result<NonZeroU32, String> {
    text.parse().map_err(|_| format!("give a whole number from 1 to {}", u32::MAX))
}

pub fn priority(text: &str) -> Result<i32, String> {
    text.parse().map_err(|_| format!("give a whole number from -{0} to {0}", limits::PRIORITY))
}

pub fn time(text: &str) -> Result<Time, String> {
    Time::parse(text, Time::now())
}

/// A time, or a duration back from now.
pub fn since(text: &str) -> Result<Time, String> {
    let since = if let Ok(span) = text.parse::<Span>() {
        Time::now() - span
    } else if let Ok(time) = time(text) {
        time
    } else {
        return Err(format!("'{text}' is neither a duration such as 2h nor a time such as '2027-03-01 02:00'"));
    };
    if since > Time::now() {
        return Err(format!("{} is in the future, so nothing can have happened since", since.local()));
    }
    Ok(since)
}

/// An unset shell variable must not turn "this source" into "everything".
pub fn not_empty(text: &str) -> Result<String, String> {
    if text.is_empty() { Err("it is empty; is a shell variable unset?".into()) } else { Ok(text.into()) }
}
