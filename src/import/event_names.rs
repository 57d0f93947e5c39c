//! What the names of Altiris files and folders mean.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::model::Lane;

/// What a folder's name means.
#[derive(Clone, Copy, PartialEq)]
pub enum Folder {
    /// Where agents deliver, with the lane if the folder says one.
    Intake(Option<Lane>),
    /// `EvtQueue`, which a live server owns.
    Queue,
    Process,
    Bad,
    Other,
}

impl Folder {
    pub fn of(name: &OsStr) -> Self {
        match name.as_bytes().to_ascii_lowercase().as_slice() {
            b"evtinbox" => Self::Intake(None),
            b"evtqpriority" => Self::Intake(Some(Lane::Priority)),
            b"evtqfast" => Self::Intake(Some(Lane::Fast)),
            b"evtqslow" => Self::Intake(Some(Lane::Slow)),
            b"evtqlarge" => Self::Intake(Some(Lane::Large)),
            b"evtqueue" => Self::Queue,
            b"process" => Self::Process,
            b"bad" => Self::Bad,
            _ => Self::Other,
        }
    }

    /// What the last part of this path means.
    pub fn at(path: &Path) -> Self {
        Self::of(path.file_name().unwrap_or_default())
    }

    /// Whether it is one of the folders whose names start with `Evt`.
    pub fn is_evt(self) -> bool {
        matches!(self, Self::Intake(_) | Self::Queue)
    }
}

/// What the name of an event's file says.
#[derive(Debug, PartialEq)]
pub struct EventName {
    pub priority: Option<i32>,
}

pub fn is_event_name(name: &OsStr) -> bool {
    EventName::parse(name).is_some()
}

impl EventName {
    /// Returns `None` if the name is not an event's.
    pub fn parse(name: &OsStr) -> Option<Self> {
        let name = name.to_string_lossy().to_ascii_lowercase();
        let name = name.strip_suffix(".gz").unwrap_or(&name);
        if name.ends_with(".nse") {
            return Some(Self { priority: None });
        }
        let (before, after) = name.strip_suffix(".tmp")?.split_once("nse")?;
        let parts: Vec<&str> = after.split('-').collect();
        let priority = match (before, parts.as_slice()) {
            // As in `nseC4.tmp`.
            ("", &[serial]) if is_hex(serial) => None,
            // As in `NSE-FFD-0000000A-00000001.tmp`, where a higher priority has a lower rank.
            ("", &["", rank, queue, event]) if rank.len() <= 3 && is_hex(rank) && is_hex(queue) && is_hex(event) => {
                Some(0xfff - i32::from_str_radix(rank, 16).ok()?)
            }
            // As in `012NSE00c4.tmp`. No public source gives the encoding of these digits, so they are read as decimal.
            (digits, &[serial]) if digits.len() <= 6 && is_hex(digits) && is_hex(serial) => digits.parse().ok(),
            _ => return None,
        };
        Some(Self { priority })
    }
}

fn is_hex(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_tell_events_and_their_priorities() {
        for (name, priority) in [
            ("a.NSE", Some(None)),
            ("a.nse.gz", Some(None)),
            ("nseC4.tmp", Some(None)),
            ("NSE-FFD-0000000A-00000001.tmp", Some(Some(2))),
            ("012NSE00c4.TMP", Some(Some(12))),
            ("license.tmp", None),
            ("nse.tmp", None),
            ("a.nse.log", None),
        ] {
            assert_eq!(EventName::parse(name.as_ref()).map(|name| name.priority), priority, "{name}");
        }
    }
}
