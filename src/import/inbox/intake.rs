//! What becomes of each file in the inbox: it is taken, left for later, or moved aside.

use std::collections::HashSet;
use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::removal::Taken;
use crate::dispatch::Fed;
use crate::import::event::{self, Event};
use crate::import::header::Flaw;
use crate::model::{Delivery, Error, Origin, Result, Size, Span, Time};
use crate::process::is_being_written;
use crate::queue::{Import, Queue, Room};

/// Where the kernel will not say whether a file is being written, it must have been left alone for this long.
const QUIET: Span = Span::seconds(1);
/// How long a file that is cut short may be left alone before it is given up on: if nobody has it open, and if that is unknown.
const ABANDONED: [Span; 2] = [Span::seconds(10), Span::seconds(300)];
/// After this many files without room, the queue is taken to be full and the rest is not read.
const MOST_CROWDED_OUT: usize = 50;

/// What one pass through the listed files has found.
#[derive(Default)]
pub struct Pass {
    /// Sources of which an earlier file was left, so that later ones must not overtake it.
    waiting: HashSet<String>,
    origins: HashSet<Origin>,
    crowded_out: usize,
    has_taken: bool,
    is_settling: bool,
}

impl Pass {
    pub fn is_hopeless(&self) -> bool {
        self.crowded_out >= MOST_CROWDED_OUT
    }

    pub fn result(&self) -> Fed {
        match self {
            Self { has_taken: true, .. } => Fed::More(Duration::ZERO),
            Self { is_settling: true, .. } => Fed::More(QUIET.duration() / 4),
            Self { crowded_out: 1.., .. } => {
                Fed::Blocked("max_queue_size leaves no room for files in the inbox".into())
            }
            _ => Fed::Nothing,
        }
    }
}

pub struct Intake<'a> {
    queue: &'a Queue,
    pass: &'a mut Pass,
    complaints: &'a mut Vec<String>,
    import: Import<'a>,
    /// The files of the entries in `import`.
    pushed: Vec<Taken>,
    taken_before: Vec<Taken>,
    used: u64,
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
            used: queue.payload_bytes()?,
        })
    }

    pub fn consider(&mut self, path: PathBuf) -> Result<()> {
        let (file, is_written, metadata) =
            match event::open(&path).and_then(|file| Ok((is_being_written(&file), file.metadata()?, file))) {
                _ if self.pass.is_hopeless() => return Ok(()),
                Ok((is_written, metadata, file)) => (file, is_written, metadata),
                Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
                Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                    return self.move_aside(&path, &error.to_string());
                }
                Err(error) => return Err(Error::Busy(format!("cannot read {}: {error}", path.display()))),
            };
        let changed = Time(0) + Span::seconds(metadata.mtime().min(metadata.ctime()).clamp(0, 1 << 40) + 1);
        let age = self.queue.now() - changed;
        let is_settling = is_written.is_none() && age < QUIET;
        let is_abandoned = age >= ABANDONED[usize::from(is_written.is_none())];
        self.pass.is_settling |= is_settling;

        // The name goes into the file's origin, which must stay the same in a backup and after the queue is moved.
        let name = path.strip_prefix(self.queue.files().root()).unwrap_or(&path);
        // What is over the size cap waits for a larger one, so only the fixed limit on unpacking applies.
        match event::read(name, file, &metadata, &self.queue.settings().inbox.subject, Size(0)) {
            read if is_settling || is_written == Some(true) => self.leave(read.ok()),
            Err(Flaw::Bad(reason)) => self.move_aside(&path, &reason),
            Ok(event) if event.is_complete => self.take(path, metadata, event),
            _ if is_abandoned => self.move_aside(&path, "it is empty or cut short, and nobody has written to it since"),
            read => self.leave(read.ok()),
        }
    }

    fn leave(&mut self, event: Option<Event>) -> Result<()> {
        self.pass.waiting.extend(event.and_then(|event| event.spec.source));
        Ok(())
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
        if event.spec.source.as_ref().is_some_and(|source| self.pass.waiting.contains(source)) {
            return Ok(());
        }
        let (filed, room) = self.queue.room_for(event.size, self.used);
        if let Room::Never(cap) = room {
            self.complaints
                .push(format!("{} waits in the inbox: it is larger than max_queue_size ({cap})", path.display()));
        }
        if room != Room::Now {
            // Those that never fit must not keep the rest from being read.
            self.pass.crowded_out = (self.pass.crowded_out + usize::from(room == Room::Later)).max(1);
            return self.leave(Some(event));
        }
        match self.import.push_delivery(event.spec, origin, delivery) {
            Err(Error::Invalid(reason)) => return self.move_aside(&path, &reason),
            pushed => pushed?,
        };
        self.used += filed;
        self.pushed.push(Taken { path, metadata, origin, earlier_job: None });
        Ok(())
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

    fn move_aside(&mut self, path: &Path, reason: &str) -> Result<()> {
        match move_aside(path, reason) {
            Ok(place) => self.queue.warn(format!("{} was moved to {}: {reason}", path.display(), place.display())),
            Err(error) => {
                self.complaints.push(format!("{} cannot be taken ({reason}) or moved aside ({error})", path.display()))
            }
        }
        Ok(())
    }
}

/// Into `Bad/unreadable` beside it, under a name that is free, with the reason in a `.log`.
fn move_aside(path: &Path, reason: &str) -> io::Result<PathBuf> {
    let (parent, name) = (path.parent().unwrap_or(path), path.file_name().unwrap_or_default().to_string_lossy());
    // What is made here belongs to whoever may use the folder, whatever the dispatcher's user and umask are.
    let model = parent.metadata()?;
    let conform = |made: &File, mode: u32| {
        let _ = fchown(made, Some(model.uid()), Some(model.gid())).or_else(|_| fchown(made, None, Some(model.gid())));
        made.set_permissions(Permissions::from_mode(model.mode() & mode))
    };
    let mut folder = parent.to_owned();
    for part in ["Bad", "unreadable"] {
        folder.push(part);
        if fs::create_dir(&folder).is_ok() {
            // The umask may have left it unreadable even to its owner.
            let open = || File::options().read(true).custom_flags(libc::O_DIRECTORY | libc::O_NOFOLLOW).open(&folder);
            conform(
                &open().or_else(|_| fs::set_permissions(&folder, model.permissions()).and_then(|()| open()))?,
                0o7777,
            )?;
        }
        // Whoever may drop files here could plant a link, and have the dispatcher write elsewhere.
        if !folder.symlink_metadata()?.is_dir() {
            return Err(io::Error::other(format!("{} is not a folder", folder.display())));
        }
    }
    // Room for a number and for `.log` within the longest name that a file may have.
    let name = &name[name.ceil_char_boundary(name.len().saturating_sub(230))..];
    let mut names = (0..).map(|number| folder.join(if number == 0 { name.into() } else { format!("{number}-{name}") }));
    let is_free = |place: &PathBuf| {
        [place, &place.with_added_extension("log")].iter().all(|path| path.symlink_metadata().is_err())
    };
    let place = names.find(is_free).unwrap_or_default();
    let mut log = File::options().write(true).create_new(true).mode(0o600).open(place.with_added_extension("log"))?;
    conform(&log, 0o666)?;
    writeln!(log, "{reason}")?;
    fs::rename(path, &place).map(|()| place)
}
