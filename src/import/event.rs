//! One Altiris event file, as both `migrate-legacy` and the inbox read it.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::event_names::{EventName, Folder};
use super::header::{self, Flaw};
use super::unpack;
use crate::model::{JobSpec, Origin, Payload, Size, limits};

/// The part of an event that is read for its header, and that tells it from another of the same name.
const HEAD: u64 = 64 << 10;
/// The part that is searched for the end tag.
const TAIL: u64 = 1024;

/// An event whose header is good.
pub struct Event {
    pub spec: JobSpec,
    pub origin: Origin,
    /// Its size after unpacking.
    pub size: u64,
    /// Whether it ends in `</message>`.
    pub is_complete: bool,
}

/// The start and the end of a file's content, after unpacking.
struct Sample {
    head: Vec<u8>,
    tail: Vec<u8>,
    size: u64,
}

/// Reads an event from `file`. `largest` bounds what gzip may unpack to; with 0, only the fixed limit does.
pub fn read(path: &Path, file: File, metadata: &Metadata, subject: &str, largest: Size) -> Result<Event, Flaw> {
    let largest = if largest == Size(0) { limits::UNPACKED } else { largest.0.min(limits::UNPACKED) };
    let sample = if unpack::is_gzip(&file) { sample_gzip(&file, largest) } else { sample_plain(&file, metadata.len()) };
    let Sample { head, tail, size } = sample.map_err(|error| match error.kind() {
        io::ErrorKind::UnexpectedEof => Flaw::CutShort,
        _ => Flaw::Bad(error.to_string()),
    })?;
    let header = header::parse(&head).map_err(|flaw| match flaw {
        Flaw::CutShort if size > HEAD => Flaw::Bad(format!("its first {} have no <body>", Size(HEAD))),
        flaw => flaw,
    })?;

    let mut spec = JobSpec::message(subject);
    spec.source = header.source;
    spec.priority = header.priority;
    if let Some(name) = path.file_name() {
        spec.label = Some(name.to_string_lossy().into());
        if let Some(name) = EventName::parse(name) {
            spec.priority = header.priority.or(name.priority);
        }
    }
    let (folder, place) = from_evt_folder(path).unwrap_or((Folder::Other, path));
    if let Folder::Intake(lane) = folder {
        spec.lane = lane;
    }
    let numbers = [metadata.mtime(), metadata.mtime_nsec(), size.cast_signed()].map(i64::to_le_bytes);
    let origin = Origin::of(&[place.as_os_str().as_bytes(), numbers.as_flattened(), &head, &tail]);
    if size <= HEAD {
        spec.payload = Some(Payload::Bytes(head));
    } else {
        let content = unpack::content(file).map_err(|error| Flaw::Bad(error.to_string()))?;
        spec.payload = Some(Payload::Stream(Box::new(content.take(size))));
    }
    Ok(Event { spec, origin, size, is_complete: closes_message(&tail) })
}

/// The nearest Evt folder above a file, and the path from that folder on. That part is the same in a copy of the
/// queue, so an event is known again there.
fn from_evt_folder(path: &Path) -> Option<(Folder, &Path)> {
    for folder in path.ancestors().skip(1) {
        let kind = Folder::at(folder);
        if kind.is_evt() {
            let place = path.strip_prefix(folder.parent()?).ok()?;
            return Some((kind, place));
        }
    }
    None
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

fn sample_plain(file: &File, size: u64) -> io::Result<Sample> {
    let mut head = Vec::with_capacity(size.min(HEAD) as usize);
    file.take(size.min(HEAD)).read_to_end(&mut head)?;
    let tail = if size <= HEAD {
        head[head.len().saturating_sub(TAIL as usize)..].into()
    } else {
        unpack::tail(file, size, TAIL)?
    };
    Ok(Sample { head, tail, size })
}

/// Gzip has to be read to its end, which also checks it.
fn sample_gzip(file: &File, largest: u64) -> io::Result<Sample> {
    let mut content = unpack::content(file.try_clone()?)?;
    let mut head = Vec::new();
    content.by_ref().take(HEAD).read_to_end(&mut head)?;
    let mut size = head.len() as u64;
    let mut tail = head.clone();
    loop {
        tail.drain(..tail.len().saturating_sub(TAIL as usize));
        let read = content.by_ref().take(HEAD).read_to_end(&mut tail)?;
        if size > largest {
            let message = format!("it unpacks to more than {}, the most that the queue takes", Size(largest));
            return Err(io::Error::other(message));
        }
        if read == 0 {
            return Ok(Sample { head, tail, size });
        }
        size += read as u64;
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
}
