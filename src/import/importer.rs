//! What the three formats share: storing in chunks, removing originals, and keeping count.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{Format, MigrateOptions};
use crate::model::{Error, Event, JobSpec, Origin, Parent, Result, Size};
use crate::process::crash_point;
use crate::queue::{Arrival, Import, Queue, Room};

/// What an import did, or would do.
#[derive(Debug, Serialize)]
pub struct Migration {
    pub format: Format,
    /// By what each became.
    pub imported: BTreeMap<&'static str, u64>,
    /// What was rightly left out, by the reason.
    pub skipped: BTreeMap<&'static str, u64>,
    /// What should have come in and could not, or could not be removed.
    pub problems: Vec<Problem>,
    pub removed: u64,
    pub warnings: Vec<String>,
    /// Why it ended before the last item, if the queue or the disk was full.
    pub stopped: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Problem {
    pub item: String,
    pub reason: String,
}

/// One job of an older queue.
pub struct Item {
    pub name: String,
    pub origin: Origin,
    pub spec: JobSpec,
    pub payload_size: u64,
    pub arrival: Arrival,
    /// What `--remove` deletes once the job is on disk.
    pub files: Vec<PathBuf>,
}

pub struct Importer<'a> {
    pub queue: &'a Queue,
    pub options: &'a MigrateOptions,
    pub report: Migration,
    progress: &'a mut dyn FnMut(usize, usize),
    chunk: Import<'a>,
    /// What the chunk's jobs become, and the files that it lets go.
    kinds: Vec<&'static str>,
    originals: Vec<PathBuf>,
    /// The bytes that count against the size cap, the chunk's included.
    used: u64,
    /// Sources with an event that was left for a later import. Their later ones must not come in first.
    waiting: HashSet<String>,
}

/// Each chunk costs a sync of the file system and a commit, and keeps other writers out for a moment.
const CHUNK: usize = 2000;

impl<'a> Importer<'a> {
    pub fn new(
        queue: &'a Queue,
        options: &'a MigrateOptions,
        progress: &'a mut dyn FnMut(usize, usize),
    ) -> Result<Self> {
        let (imported, skipped, problems, warnings, kinds, originals) = Default::default();
        let report =
            Migration { format: options.format, imported, skipped, problems, removed: 0, warnings, stopped: None };
        Ok(Self {
            queue,
            options,
            report,
            progress,
            chunk: queue.import()?,
            kinds,
            originals,
            used: queue.payload_bytes()?,
            waiting: HashSet::new(),
        })
    }

    pub fn advance(&mut self, done: usize, total: usize) {
        (self.progress)(done, total);
    }

    pub fn skip(&mut self, reason: &'static str) {
        *self.report.skipped.entry(reason).or_default() += 1;
    }

    pub fn problem(&mut self, item: impl ToString, reason: impl ToString) {
        self.report.problems.push(Problem { item: item.to_string(), reason: reason.to_string() });
    }

    /// Reports an item that may yet come in, and keeps its place in its source.
    pub fn leave(&mut self, item: Item, reason: &str) {
        self.problem(item.name, format_args!("{reason}; mend or remove it, and import again"));
        // One that has failed already is ahead of nothing.
        if item.arrival == Arrival::Pending {
            self.waiting.extend(item.spec.source);
        }
    }

    /// Commits the chunk if it is full. Entries of it that [`Self::add`] returned are void afterwards.
    pub fn make_way(&mut self) -> Result<()> {
        if self.chunk.len() >= CHUNK { self.commit() } else { Ok(()) }
    }

    /// Returns how a later item of this chunk can depend on it, or `None` if it is not in the chunk.
    pub fn add(&mut self, item: Item) -> Result<Option<Parent>> {
        let Item { name, origin, mut spec, payload_size, arrival, files } = item;
        if self.queue.imported(origin)?.is_some() {
            self.skip("imported before");
            self.originals.extend(files);
            return Ok(None);
        }
        if spec.source.as_ref().is_some_and(|source| self.waiting.contains(source)) {
            self.skip("left behind a problem of its source, to keep the order");
            return Ok(None);
        }
        if self.queue.room_for(payload_size, self.used).1 == Room::Later {
            self.commit()?;
        }
        let filed = match self.queue.room_for(payload_size, self.used) {
            (filed, Room::Now) => filed,
            (_, Room::Later) => {
                return Err(Error::Busy(format!(
                    "max_queue_size leaves no room for {name}; drain the queue, then import again"
                )));
            }
            (_, Room::Never(cap)) => {
                self.waiting.extend(spec.source);
                self.problem(name, format_args!("it has {}, more than max_queue_size ({cap})", Size(payload_size)));
                return Ok(None);
            }
        };
        let kind = match arrival {
            Arrival::Pending if spec.not_before.is_some() => "pending, delayed",
            Arrival::Pending if !spec.after.is_empty() => "dependent on another job",
            Arrival::Pending => "pending",
            Arrival::Held(_) => "paused until `padq resume ID`",
            Arrival::Failed(_) => "failed, ready for `padq replay-failed`",
        };
        let counts = !(self.options.dry_run && matches!(arrival, Arrival::Failed(_)));
        if self.options.dry_run {
            spec.payload = None;
        }
        match self.chunk.push(spec, origin, arrival) {
            Ok(entry) => {
                self.used += if counts { filed } else { 0 };
                self.kinds.push(kind);
                self.originals.extend(files);
                Ok(Some(entry))
            }
            Err(Error::Invalid(reason)) => {
                self.problem(name, reason);
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }

    /// The job that an item of an earlier chunk or run became, unless it has been pruned.
    pub fn earlier(&self, origin: Origin) -> Result<Option<Parent>> {
        Ok(self.queue.imported(origin)?.and_then(|(id, state)| state.map(|_| Parent::Job(id))))
    }

    pub fn commit(&mut self) -> Result<()> {
        let (kinds, originals) = (std::mem::take(&mut self.kinds), std::mem::take(&mut self.originals));
        let chunk = std::mem::replace(&mut self.chunk, self.queue.import()?);
        if !self.options.dry_run {
            chunk.commit()?;
            self.used = self.queue.payload_bytes()?;
        }
        kinds.into_iter().for_each(|kind| *self.report.imported.entry(kind).or_default() += 1);
        for event in self.queue.take_events() {
            if let Event::Warning { message } = event {
                self.report.warnings.push(message);
            }
        }
        originals.iter().for_each(|file| self.remove(file));
        Ok(())
    }

    /// Deletes an original, if that was asked for. Its job is on disk.
    pub fn remove(&mut self, file: &Path) {
        if !self.options.remove {
            return;
        }
        match if self.options.dry_run { Ok(()) } else { fs::remove_file(file) } {
            Ok(()) => self.report.removed += 1,
            Err(error) => self.problem(file.display(), format_args!("it was imported, but cannot be removed: {error}")),
        }
        crash_point("import: original removed");
    }

    /// A full queue or disk ends an import early, with all before that point in and in order.
    pub fn finish(mut self, read: Result<()>) -> Result<Migration> {
        match read.and_then(|()| self.commit()) {
            Err(Error::Busy(reason) | Error::QueueFull { message: reason }) => self.report.stopped = Some(reason),
            ended => ended?,
        }
        Ok(self.report)
    }
}
