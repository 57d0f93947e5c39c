//! One Altiris event file, as both `migrate-legacy` and the inbox read it.

use std::ffi::OsStr;
use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

pub use super::header::Flaw;
use super::header::{self, Header};
use super::unpack;
pub use super::unpack::open;
use crate::model::{JobSpec, Lane, Origin, Payload, Size, limits};

/// The part of an event that is read for its header, and that tells it from another of the same name.
const HEAD: u64 = 64 << 10;
const TAIL: u64 = 1024;

/// An event whose header is good.
pub struct Event {
    pub spec: JobSpec,
    pub origin: Origin,
    /// Unpacked.
    pub size: u64,
    /// Whether it ends in `</message>`.
    pub is_complete: bool,
}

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

    pub fn is_evt(self) -> bool {
        matches!(self, Self::Intake(_) | Self::Queue)
    }
}

pub fn is_event_name(name: &OsStr) -> bool {
    priority_in_name(name).is_some()
}

/// `None` if the name is not an event's, and `Some(None)` if it is one without a priority.
fn priority_in_name(name: &OsStr) -> Option<Option<i32>> {
    let name = name.to_string_lossy().to_ascii_lowercase();
    let name = name.strip_suffix(".gz").unwrap_or(&name);
    if name.ends_with(".nse") {
        return Some(None);
    }
    let is_hex = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    let (before, after) = name.strip_suffix(".tmp")?.split_once("nse")?;
    match (before, after.split('-').collect::<Vec<_>>().as_slice()) {
        ("", &[serial]) if is_hex(serial) => Some(None),
        ("", &["", rank, queue, event]) if rank.len() <= 3 && [rank, queue, event].into_iter().all(is_hex) => {
            Some(i32::from_str_radix(rank, 16).ok().map(|rank| 0xfff - rank))
        }
        // No public source gives the encoding of these digits. They are read as they stand, in decimal.
        (digits, &[serial]) if digits.len() <= 6 && is_hex(digits) && is_hex(serial) => Some(digits.parse().ok()),
        _ => None,
    }
}

/// `largest` bounds what gzip may unpack to.
pub fn read(path: &Path, file: File, metadata: &Metadata, subject: &str, largest: Size) -> Result<Event, Flaw> {
    let largest = if largest == Size(0) { limits::UNPACKED } else { largest.0.min(limits::UNPACKED) };
    let (head, size, tail) = sample(&file, metadata.len(), largest).map_err(|error| match error.kind() {
        io::ErrorKind::UnexpectedEof => Flaw::CutShort,
        _ => Flaw::Bad(error.to_string()),
    })?;
    let Header { source, priority } = header::parse(&head).map_err(|flaw| match flaw {
        Flaw::CutShort if size > HEAD => Flaw::Bad(format!("its first {} have no <body>", Size(HEAD))),
        flaw => flaw,
    })?;

    // From the nearest Evt folder on, so that an event is known again in a copy of its queue or from another start.
    let evt = path
        .ancestors()
        .skip(1)
        .find_map(|folder| Some((folder.parent()?, Folder::of(folder.file_name()?))).filter(|(_, kind)| kind.is_evt()));
    let place = evt.and_then(|(above, _)| path.strip_prefix(above).ok()).unwrap_or(path);
    let numbers = [metadata.mtime(), metadata.mtime_nsec(), size.cast_signed()].map(i64::to_le_bytes);
    let origin = Origin::of(&[place.as_os_str().as_bytes(), numbers.as_flattened(), &head, &tail]);

    let mut spec = JobSpec::message(subject);
    spec.source = source;
    spec.priority = priority.or(path.file_name().and_then(priority_in_name).flatten());
    spec.lane = if let Some((_, Folder::Intake(lane))) = evt { lane } else { None };
    spec.label = path.file_name().map(|name| name.to_string_lossy().into());
    spec.payload = Some(match size <= HEAD {
        true => Payload::Bytes(head),
        false => {
            Payload::Stream(Box::new(unpack::content(file).map_err(|error| Flaw::Bad(error.to_string()))?.take(size)))
        }
    });
    Ok(Event { spec, origin, size, is_complete: closes_message(&tail) })
}

/// Whether the event's own `</message>` is in its last bytes. A body may have elements of that name too.
fn closes_message(tail: &[u8]) -> bool {
    // Without its zero bytes, ASCII in UTF-16 reads as itself.
    let visible = tail.iter().filter(|byte| byte.is_ascii_graphic());
    let end: String = visible.map(|byte| char::from(byte.to_ascii_lowercase())).collect();
    let Some((before, after)) = end.rsplit_once("</") else { return false };
    let Some((name, rest)) = after.split_once('>') else { return false };
    let is_message = name == "message" || name.ends_with(":message");
    let has_body_ended = before.ends_with("body>") || before.ends_with("body/>");
    is_message && (has_body_ended || rest.is_empty() || rest.starts_with("<!--"))
}

/// The head, the size and the tail of a file's content. Gzip is read to its end, which also checks it.
fn sample(file: &File, length: u64, largest: u64) -> io::Result<(Vec<u8>, u64, Vec<u8>)> {
    let mut head = Vec::with_capacity(length.min(HEAD) as usize);
    if !unpack::is_gzip(file) {
        file.take(length.min(HEAD)).read_to_end(&mut head)?;
        let tail = if length <= HEAD {
            head[head.len().saturating_sub(TAIL as usize)..].into()
        } else {
            unpack::tail(file, length, TAIL)?
        };
        return Ok((head, length, tail));
    }
    let mut content = unpack::content(file.try_clone()?)?;
    content.by_ref().take(HEAD).read_to_end(&mut head)?;
    let (mut size, mut tail) = (head.len() as u64, head.clone());
    loop {
        tail.drain(..tail.len().saturating_sub(TAIL as usize));
        match content.by_ref().take(HEAD).read_to_end(&mut tail)? {
            _ if size > largest => {
                return Err(io::Error::other(format!(
                    "it unpacks to more than {}, the most that the queue takes",
                    Size(largest)
                )));
            }
            0 => return Ok((head, size, tail)),
            read => size += read as u64,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_events_own_end_tag_completes_it() {
        for end in ["x</body></message>\r\n\x1a", "<body/></ns:Message > junk", "</body><sent/></message><!-- note -->"]
        {
            assert!(closes_message(end.as_bytes()), "{end}");
        }
        for end in ["x</body>", "x</body></messa", "<ns:message>", "<message>a</message><b>", "</message></b><c"] {
            assert!(!closes_message(end.as_bytes()), "{end}");
        }
    }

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
            assert_eq!(priority_in_name(name.as_ref()), priority, "{name}");
        }
    }
}
