//! Cron expressions, read as Vixie cron reads them.

use croner::Cron;
use croner::parser::{CronParser, FixedTimeRule};
use jiff::ZonedDateTime;
use jiff::tz::TimeZone;

use super::zone;
use crate::model::{Error, Result, Span, Time};

/// A cron expression in a time zone.
///
/// As in cron, a fixed time that the clocks jump over fires right after the jump, and one that comes twice fires once.
pub struct Schedule {
    cron: Cron,
    zone: TimeZone,
}

const SECOND: Span = Span::seconds(1);

/// The fields of the longest form, each with the values that it takes. Five fields start at the minute.
const FIELDS: [(&str, &str); 7] = [
    ("second", "0 to 59"),
    ("minute", "0 to 59"),
    ("hour", "0 to 23"),
    ("day of month", "1 to 31"),
    ("month", "1 to 12 or JAN to DEC"),
    ("day of week", "0 to 7 or SUN to SAT"),
    ("year", "a year such as 2030"),
];

impl Schedule {
    pub fn parse(expression: &str, zone: &str) -> Result<Self> {
        let fields = fields_from_seconds(expression);
        let Ok(cron) = parser_for(&fields).parse(expression) else {
            return Err(Error::Invalid(format!("'{expression}' is not a cron expression: {}", fault_in(&fields))));
        };
        Ok(Self { cron, zone: zone::named(zone)? })
    }

    fn whole_second(&self, time: Time) -> ZonedDateTime {
        Time(time.0 - time.0.rem_euclid(SECOND.0)).timestamp().to_zoned_datetime(self.zone.clone())
    }

    /// The first time that it falls due at or after `from`.
    pub fn next(&self, from: Time) -> Option<Time> {
        let before = self.whole_second(from - Span::TICK);
        Some(self.cron.find_next_occurrence(&before, false).ok()?.timestamp().into())
    }

    /// The last time that it fell due at or before `until`.
    pub fn latest(&self, until: Time) -> Option<Time> {
        let after = self.whole_second(until + SECOND);
        Some(self.cron.find_previous_occurrence(&after, false).ok()?.timestamp().into())
    }

    pub fn times(&self, from: Time, until: Time) -> impl Iterator<Item = Time> {
        std::iter::successors(self.next(from), |last| self.next(*last + SECOND)).take_while(move |time| *time < until)
    }
}

/// The fields of an expression, in the places that they have in [`FIELDS`].
fn fields_from_seconds(expression: &str) -> Vec<&str> {
    let mut fields: Vec<&str> = expression.split_whitespace().collect();
    if fields.len() == 5 {
        fields.insert(0, "0");
    }
    fields
}

/// Cron decides two things by a field's first character alone, so that `*/7` counts as a wildcard and `0-7` does not.
fn parser_for(fields: &[&str]) -> CronParser {
    let [second, minute, hour, day_of_month, _month, day_of_week, ..] = fields else {
        // A nickname such as `@daily`, which needs no options.
        return CronParser::new();
    };
    let is_wildcard = |field: &str| field.starts_with(['*', '?']);
    let both_days_must_match = is_wildcard(day_of_month) || is_wildcard(day_of_week);
    let is_interval = is_wildcard(second) || is_wildcard(minute) || is_wildcard(hour);
    let daylight_saving = if is_interval { FixedTimeRule::NoWildcard } else { FixedTimeRule::All };
    CronParser::builder().dom_and_dow(both_days_must_match).fixed_time_rule(daylight_saving).build()
}

/// Says what is wrong with an expression. The parser's errors name no field, so each is tried among wildcards.
fn fault_in(fields: &[&str]) -> String {
    if fields.len() <= FIELDS.len() && fields.len() >= 6 {
        for (place, field) in fields.iter().enumerate() {
            let mut alone = ["*"; FIELDS.len()];
            alone[place] = field;
            if CronParser::new().parse(&alone.join(" ")).is_err() {
                let (name, values) = FIELDS[place];
                return format!(
                    "its {name} cannot be '{field}'; write {values}, or a list (1,5), a rising range (1-5), * \
                     or a step (*/2, 1-5/2)"
                );
            }
        }
    }
    "write five fields (minute, hour, day of month, month, day of week), six with seconds first, \
     or one of @hourly, @daily, @weekly, @monthly and @yearly"
        .into()
}
