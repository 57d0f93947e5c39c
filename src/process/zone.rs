//! The time zone in which this process runs.

use std::path::Path;

use jiff::Timestamp;
use jiff::tz::{Offset, TimeZone};

/// The name of the local zone. A zone that comes from a rule in `TZ`, or from a copied file, has none.
pub fn local_zone_name() -> Option<String> {
    // Many containers set no zone at all, and then every program in them keeps UTC.
    if std::env::var_os("TZ").is_none() && !Path::new("/etc/localtime").exists() {
        return Some("UTC".into());
    }
    let zone = TimeZone::try_system().ok()?;
    match zone.iana_name() {
        Some(name) => Some(name.into()),
        None if stays_at_utc(&zone) => Some("UTC".into()),
        None => None,
    }
}

fn stays_at_utc(zone: &TimeZone) -> bool {
    let now = Timestamp::now();
    zone.to_offset(now) == Offset::UTC && zone.following(now).next().is_none()
}
