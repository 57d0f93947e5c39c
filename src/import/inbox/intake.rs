//! What becomes of each file in the inbox: it is taken, left for later, or moved aside.

use std::collections::HashSet;
use std::fs::{File, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::removal::Taken;
use super::unreadable;
use crate::dispatch::Fed;
use crate::import::event::{self, Event};
use crate::import::header::Flaw;
use crate::import::unpack;
use crate::model::{Delivery, Error, Origin, Result, Size, Span, Time};
use crate::process::is_being_written;
use crate::queue::{Import, Queue, Room};

/// Where the kernel will not say whether a file is being written, it must have been left alone for this long.
const QUIET: Span = Span::seconds(1);
/// A file that is cut short, and that nobody has open, is given up on after this long.
const ABANDONED_IF_CLOSED: Span = Span::seconds(10);
/// The same, where the kernel will not say whether somebody has it open.
const ABANDONED_IF_UNKNOWN: Span = Span::seconds(300);
/// After this many files without room, the queue is taken to be full and the rest is not read.
const MOST_WITHOUT_ROOM: usize = 50;

/// What one pass through the listed files has found.
#[derive(Default)]
pub struct Pass {
    /// Sources of which an earlier file was left, so that later ones must not overtake it.
    blocked_sources: HashSet<String>,
    origins: HashSet<Origin>,
    /// How many files the size cap has kept out.
    without_room: usize,
    has_taken: bool,
    /// Whether a file was too new to tell if it is still being written.
    is_settling: bool,
}

impl Pass {
    pub fn is_queue_full(&self) -> bool {
        self.without_room >= MOST_WITHOUT_ROOM
    }

    pub fn result(&self) -> Fed {
        if self.has_taken {
            Fed::More(Duration::ZERO)
        } else if self.is_settling {
            Fed::More(QUIET.duration() / 4)
        } else if self.without_room > 0 {
            Fed::Blocked("max_queue_size leaves no room for files in the inbox".into())
        } else {
            Fed::Nothing
        }
    }
}

/// Takes some files in one commit.
pub struct Intake<'a> {
    queue: &'a Queue,
    pass: &'a mut Pass,
    complaints: &'a mut Vec<String>,
    import: Import<'a>,
    /// The files of the entries in `import`.
    pushed: Vec<Taken>,
    /// The files that are jobs already.
    taken_before: Vec<Taken>,
    /// The bytes that count against the size cap, those in `import` included.
    used_bytes: u64,
}

impl<'a> Intake<'a> {
    pub fn new(queue: &'a Queue, pass: &'a mut Pass, complaints: &'a mut Vec<String>) -> Result<Self> {
        Ok(Self {
            queue,
            pass,
            complaints,
            import: queue.import()?,
            pushed: Vec::new(),
            taken_before: Vec::new(),
            used_bytes: queue.payload_bytes()?,
        })
    }

    pub fn consider(&mut self, path: PathBuf) -> Result<()> {
        if self.pass.is_queue_full() {
            return Ok(());
        }
        let Opened { file, metadata, is_written } = match Opened::new(&path) {
            Ok(opened) => opened,
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                self.move_aside(&path, &error.to_string());
                return Ok(());
            }
            Err(error) => return Err(Error::Busy(format!("cannot read {}: {error}", path.display()))),
        };
        let age = self.queue.now() - last_change(&metadata);
        let is_settling = is_written.is_none() && age < QUIET;
        self.pass.is_settling |= is_settling;
        let may_grow = is_settling || is_written == Some(true);
        let abandoned_after = if is_written.is_none() { ABANDONED_IF_UNKNOWN } else { ABANDONED_IF_CLOSED };

        // The name goes into the file's origin, which must stay the same in a backup and after the queue is moved.
        let name = path.strip_prefix(self.queue.files().root()).unwrap_or(&path);
        // What is over the size cap waits for a larger one, so only the fixed limit on unpacking applies.
        match event::read(name, file, &metadata, &self.queue.settings().inbox.subject, Size(0)) {
            Ok(event) if may_grow => self.leave(event),
            Err(_) if may_grow => {}
            Ok(event) if event.is_complete => self.take(path, metadata, event)?,
            Err(Flaw::Bad(reason)) => self.move_aside(&path, &reason),
            // What remains is cut short, in its body or in its header.
            _ if age >= abandoned_after => {
                self.move_aside(&path, "it is empty or cut short, and nobody has written to it since");
            }
            Ok(event) => self.leave(event),
            Err(Flaw::CutShort) => {}
        }
        Ok(())
    }

    /// Leaves an event for a later pass, and with it the later events of its source.
    fn leave(&mut self, event: Event) {
        if let Some(source) = event.spec.source {
            self.pass.blocked_sources.insert(source);
        }
    }

    fn take(&mut self, path: PathBuf, metadata: Metadata, event: Event) -> Result<()> {
        let origin = event.origin;
        // Two files of one origin at the same time are copies of one event, in two copies of an Altiris folder.
        // As two deliveries they would be taken in turn for as long as they could not be removed.
        let is_copy = !self.pass.origins.insert(origin);
        let delivery = if is_copy { None } else { Delivery::of(&metadata) };
        if let Some(job) = self.queue.taken_as(origin, delivery)? {
            self.taken_before.push(Taken { path, metadata, origin, earlier_job: Some(job) });
            return Ok(());
        }
        if event.spec.source.as_ref().is_some_and(|source| self.pass.blocked_sources.contains(source)) {
            return Ok(());
        }
        let (counted_bytes, room) = self.queue.room_for(event.size, self.used_bytes);
        if room != Room::Now {
            self.note_lack_of_room(&path, room);
            self.leave(event);
            return Ok(());
        }
        match self.import.push_delivery(event.spec, origin, delivery) {
            Ok(_) => {
                self.used_bytes += counted_bytes;
                self.pushed.push(Taken { path, metadata, origin, earlier_job: None });
            }
            Err(Error::Invalid(reason)) => self.move_aside(&path, &reason),
            Err(error) => return Err(error),
        }
        Ok(())
    }

    fn note_lack_of_room(&mut self, path: &Path, room: Room) {
        if let Room::Never(cap) = room {
            let complaint = format!("{} waits in the inbox: it is larger than max_queue_size ({cap})", path.display());
            self.complaints.push(complaint);
            // Files that never fit count as one, since they must not keep the rest from being read.
            self.pass.without_room = self.pass.without_room.max(1);
        } else {
            self.pass.without_room += 1;
        }
    }

    /// Stores the new jobs, and returns the files that may now be removed.
    pub fn commit(self) -> Result<Vec<Taken>> {
        let earlier_jobs = self.import.commit()?;
        self.pass.has_taken |= !self.pushed.is_empty();
        let mut taken = self.taken_before;
        for (file, earlier_job) in self.pushed.into_iter().zip(earlier_jobs) {
            taken.push(Taken { earlier_job, ..file });
        }
        Ok(taken)
    }

    fn move_aside(&mut self, path: &Path, reason: &str) {
        match unreadable::move_aside(path, reason) {
            Ok(place) => self.queue.warn(format!("{} was moved to {}: {reason}", path.display(), place.display())),
            Err(error) => {
                self.complaints.push(format!("{} cannot be taken ({reason}) or moved aside ({error})", path.display()));
            }
        }
    }
}

struct Opened {
    file: File,
    metadata: Metadata,
    /// Whether somebody has it open for writing, or `None` if the kernel will not say.
    is_written: Option<bool>,
}

impl Opened {
    fn new(path: &Path) -> io::Result<Self> {
        let file = unpack::open(path)?;
        // This is asked first, so that the metadata of a file without a writer is final.
        let is_written = is_being_written(&file);
        let metadata = file.metadata()?;
        Ok(Self { file, metadata, is_written })
    }
}

/// When a file was last changed, rounded up to a second. A writer can set any modification time, even a future one.
fn last_change(metadata: &Metadata) -> Time {
    let seconds = metadata.mtime().min(metadata.ctime()).clamp(0, 1 << 40);
    Time(0) + Span::seconds(seconds + 1)
}
