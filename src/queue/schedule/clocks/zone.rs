//! The time zones of schedules. A schedule stores its zone's name, so that every dispatcher reads it alike.

use std::path::Path;

use jiff::Timestamp;
use jiff::tz::{Offset, TimeZone};

use crate::model::{Error, Result};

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

/// The name of this machine's zone. One that comes from a rule in `TZ`, or from a copied file, has none.
pub fn local_name() -> Result<String> {
    // Many containers set no zone at all, and then every program in them keeps UTC.
    if std::env::var_os("TZ").is_none() && !Path::new("/etc/localtime").exists() {
        return Ok("UTC".into());
    }
    if let Ok(zone) = TimeZone::try_system() {
        if let Some(name) = zone.iana_name() {
            return Ok(name.into());
        }
        if stays_at_utc(&zone) {
            return Ok("UTC".into());
        }
    }
    Err(Error::Invalid(
        "this machine's time zone (from TZ or /etc/localtime) has no known name; \
         give the rule one, such as timezone = \"Europe/Berlin\""
            .into(),
    ))
}

fn stays_at_utc(zone: &TimeZone) -> bool {
    let now = Timestamp::now();
    zone.to_offset(now) == Offset::UTC && zone.following(now).next().is_none()
}
