use std::fmt;
use std::ops::{Add, Sub};
use std::str::FromStr;
use std::time::Duration;

use jiff::{SignedDuration, SpanRelativeTo, Timestamp, civil, tz::TimeZone};
use serde::de::Visitor;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// An instant, to the microsecond. In JSON it is RFC 3339 in UTC, to the millisecond.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(pub(crate) i64);

impl Time {
    /// Before and after every instant that occurs, for a bound that lets nothing or everything through.
    pub(crate) const EARLIEST: Self = Self(i64::MIN);
    pub(crate) const NEVER: Self = Self(i64::MAX);

    /// What the system clock reads.
    pub fn now() -> Self {
        Timestamp::now().into()
    }

    /// Reads RFC 3339, a local time such as `2027-03-01 02:00`, or `+2h` from `now`.
    pub fn parse(text: &str, now: Self) -> Result<Self, String> {
        let text = text.trim();
        if let Some(span) = text.strip_prefix('+') {
            return Ok(now + span.parse()?);
        }
        let local =
            |_| text.parse::<civil::DateTime>()?.to_zoned_datetime(TimeZone::system()).map(|zoned| zoned.timestamp());
        text.parse::<Timestamp>()
            .or_else(local)
            .map(Self::from)
            .map_err(|_| format!("'{text}' is not a time; write 2027-03-01T02:00:00Z, '2027-03-01 02:00' or +2h"))
    }

    /// The same instant as a [`jiff::Timestamp`].
    pub fn timestamp(self) -> Timestamp {
        Timestamp::from_microsecond(self.0).unwrap_or(if self.0 < 0 { Timestamp::MIN } else { Timestamp::MAX })
    }

    /// Without its microseconds. A clock keeps such times, so that they are stored in JSON exactly.
    pub(crate) fn whole_millis(self) -> Self {
        Self(self.0 - self.0.rem_euclid(1000))
    }

    /// For people: local time, to the second.
    pub(crate) fn local(self) -> String {
        self.timestamp().to_zoned_datetime(TimeZone::system()).strftime("%Y-%m-%d %H:%M:%S").to_string()
    }
}

impl From<Timestamp> for Time {
    fn from(timestamp: Timestamp) -> Self {
        Self(timestamp.as_microsecond())
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.3}", self.timestamp())
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() { serializer.collect_str(self) } else { self.0.serialize(serializer) }
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if !deserializer.is_human_readable() {
            return i64::deserialize(deserializer).map(Self);
        }
        String::deserialize(deserializer)?.parse::<Timestamp>().map(Self::from).map_err(serde::de::Error::custom)
    }
}

impl Add<Span> for Time {
    type Output = Self;

    fn add(self, span: Span) -> Self {
        Self(self.0.saturating_add(span.0))
    }
}

impl Sub<Span> for Time {
    type Output = Self;

    fn sub(self, span: Span) -> Self {
        Self(self.0.saturating_sub(span.0))
    }
}

impl Sub for Time {
    type Output = Span;

    /// Zero if `earlier` is not earlier.
    fn sub(self, earlier: Self) -> Span {
        Span(self.0.saturating_sub(earlier.0).max(0))
    }
}

/// A length of time that is never negative. It reads `90s`, `1h30m`, `2d` or `PT15M`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(into = "String")]
pub struct Span(pub(crate) i64);

impl Span {
    /// No time at all.
    pub const ZERO: Self = Self(0);
    /// The shortest that is not zero.
    pub(crate) const TICK: Self = Self(1);
    /// A thousand years: every deadline stays a date, and no sum overflows.
    const LONGEST: Self = Self::seconds(1000 * 365 * 86_400);

    /// So many milliseconds.
    pub const fn millis(millis: u32) -> Self {
        Self(millis as i64 * 1000)
    }

    /// So many seconds.
    pub const fn seconds(seconds: i64) -> Self {
        Self(seconds * 1_000_000)
    }

    pub(crate) fn times(self, factor: i64) -> Self {
        Self(self.0.saturating_mul(factor)).min(Self::LONGEST)
    }

    pub(crate) fn duration(self) -> Duration {
        Duration::from_micros(self.0.unsigned_abs())
    }

    /// For people: two units at most.
    pub(crate) fn brief(self) -> String {
        let (millis, seconds) = (self.0 / 1000, self.0 / 1_000_000);
        match seconds {
            0 => format!("{millis}ms"),
            1..10 => format!("{seconds}.{}s", millis % 1000 / 100),
            10..60 => format!("{seconds}s"),
            60..3600 => format!("{}m{:02}s", seconds / 60, seconds % 60),
            3600..86_400 => format!("{}h{:02}m", seconds / 3600, seconds / 60 % 60),
            _ => format!("{}d{:02}h", seconds / 86_400, seconds / 3600 % 24),
        }
    }
}

impl FromStr for Span {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        if text == "0" {
            return Ok(Self::ZERO);
        }
        let invalid =
            || format!("'{text}' is not a duration; write one with its unit, such as 90s, 1h30m, 2d or PT15M");
        let parsed: jiff::Span = text.to_ascii_lowercase().parse().map_err(|_| invalid())?;
        let duration = parsed.to_duration(SpanRelativeTo::days_are_24_hours()).map_err(|_| invalid())?;
        let span = Self(duration.as_micros().try_into().map_err(|_| invalid())?);
        if text.starts_with('+') || span < Self::ZERO || span > Self::LONGEST {
            return Err(invalid());
        }
        Ok(span)
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{:#}", SignedDuration::from_micros(self.0)).replace(' ', ""))
    }
}

/// Written out so that a bare number is told to give a unit, and not to become a string.
impl<'de> Deserialize<'de> for Span {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Text;

        impl Visitor<'_> for Text {
            type Value = Span;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a duration with its unit, such as \"90s\" or \"1h30m\"")
            }

            fn visit_str<E: serde::de::Error>(self, text: &str) -> Result<Span, E> {
                text.parse().map_err(E::custom)
            }
        }

        deserializer.deserialize_str(Text)
    }
}

impl TryFrom<String> for Span {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Span> for String {
    fn from(span: Span) -> Self {
        span.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spans_read_every_documented_form_and_print_one_they_read() {
        for (text, seconds) in [("90s", 90), ("1h30m", 5400), ("2d", 172_800), ("PT15M", 900), ("1H", 3600), ("0", 0)] {
            let span = Span::seconds(seconds);
            assert_eq!(text.parse(), Ok(span));
            assert_eq!(span.to_string().parse(), Ok(span));
        }
        for text in ["", "5", "-1s", "soon", "1 month", "7000000d"] {
            assert!(text.parse::<Span>().is_err(), "{text}");
        }
    }

    #[test]
    fn times_read_absolute_and_relative_forms() {
        let now = Time::parse("2027-03-01T02:00:00+01:00", Time(0)).unwrap();
        assert_eq!(Time::parse("+2h", now).unwrap().to_string(), "2027-03-01T03:00:00.000Z");
        assert_eq!(Time::parse("2027-03-01 02:00", now).unwrap().local(), "2027-03-01 02:00:00");
    }
}
