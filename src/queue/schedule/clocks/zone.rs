//! The time zones of schedules. A schedule stores its zone's name, so that every dispatcher reads it alike.

use jiff::tz::TimeZone;

use crate::model::{Error, Result};
use crate::process::local_zone_name;

/// The zone of this name. UTC is built in, since many containers have no time zone database.
pub fn named(name: &str) -> Result<TimeZone> {
    if name.eq_ignore_ascii_case("UTC") || name.eq_ignore_ascii_case("Etc/UTC") {
        return Ok(TimeZone::UTC);
    }
    match TimeZone::get(name) {
        // `Etc/Unknown` is found, and would act as UTC.
        Ok(zone) if !zone.is_unknown() => Ok(zone),
        _ => Err(Error::Invalid(format!(
            "'{name}' is not a time zone that this machine knows; write one such as Europe/Berlin, \
             or install the tzdata package"
        ))),
    }
}

/// The name of this machine's zone, for a schedule that names none.
pub fn local_name() -> Result<String> {
    local_zone_name().ok_or_else(|| {
        Error::Invalid(
            "this machine's time zone (from TZ or /etc/localtime) has no known name; \
             give the rule one, such as timezone = \"Europe/Berlin\""
                .into(),
        )
    })
}
