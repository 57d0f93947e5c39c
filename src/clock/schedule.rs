use croner::Cron;
use croner::parser::{CronParser, FixedTimeRule};
use jiff::ZonedDateTime;
use jiff::tz::TimeZone;

use crate::model::{Error, Result, Span, Time};

/// A cron expression in a time zone.
///
/// As in cron, a fixed time that the clocks jump over fires right after the jump, and one that comes twice fires once.
pub struct Schedule {
    cron: Cron,
    zone: TimeZone,
}

const SECOND: Span = Span::seconds(1);

impl Schedule {
    pub fn parse(expression: &str, zone: &str) -> Result<Self> {
        let parser = CronParser::builder().fixed_time_rule(FixedTimeRule::NoWildcard).build();
        let cron = parser
            .parse(expression)
            .map_err(|error| Error::Invalid(format!("'{expression}' is not a cron expression: {error}")))?;
        let zone = TimeZone::get(zone)
            .map_err(|_| Error::Invalid(format!("'{zone}' is not a time zone; write one such as Europe/Berlin")))?;
        Ok(Self { cron, zone })
    }

    /// The first whole second from `time` on.
    fn ceiling(&self, time: Time) -> ZonedDateTime {
        Time(time.0 + (-time.0).rem_euclid(SECOND.0)).timestamp().to_zoned_datetime(self.zone.clone())
    }

    /// The first time that it falls due at or after `from`.
    pub fn next(&self, from: Time) -> Option<Time> {
        Some(self.cron.find_next_occurrence(&self.ceiling(from - SECOND), false).ok()?.timestamp().into())
    }

    /// The last time that it fell due before `until`.
    pub fn previous(&self, until: Time) -> Option<Time> {
        Some(self.cron.find_previous_occurrence(&self.ceiling(until), false).ok()?.timestamp().into())
    }

    pub fn times(&self, from: Time, until: Time) -> impl Iterator<Item = Time> {
        std::iter::successors(self.next(from), |last| self.next(*last + SECOND)).take_while(move |time| *time < until)
    }
}
