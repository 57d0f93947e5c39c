//! What the three formats share: storing in chunks, removing originals, and keeping count.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::options::{Format, MigrateOptions};
use crate::model::{Error, Event, JobSpec, Origin, Parent, Result, Size};
use crate::process::crash_point;
use crate::queue::{Arrival, Import, Queue, Room};

/// What an import did, or would do.
#[derive(Debug, Serialize)]
pub struct Migration {
    pub format: Format,
    /// How many items became jobs, by the kind of job.
    pub imported: BTreeMap<&'static str, u64>,
    /// How many items were rightly left out, by the reason.
    pub skipped: BTreeMap<&'static str, u64>,
    /// The items that could not be imported, or could not be removed afterwards.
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

impl Item {
    /// What it becomes, in the words of the report.
    fn kind(&self) -> &'static str {
        match self.arrival {
            Arrival::Pending if self.spec.not_before.is_some() => "pending, delayed",
            Arrival::Pending if !self.spec.after.is_empty() => "dependent on another job",
            Arrival::Pending => "pending",
            Arrival::Held(_) => "paused until `padq resume ID`",
            Arrival::Failed(_) => "failed, ready for `padq replay-failed`",
        }
    }
}

pub struct Importer<'a> {
    pub queue: &'a Queue,
    pub options: &'a MigrateOptions,
    pub report: Migration,
    progress: &'a mut dyn FnMut(usize, usize),
    chunk: Import<'a>,
    /// The kind of each job in the chunk. They are counted once it is committed.
    kinds: Vec<&'static str>,
    /// The files that may be removed once the chunk is committed.
    originals: Vec<PathBuf>,
    /// The bytes that count against the size cap, the chunk's included.
    used_bytes: u64,
    /// Sources with an event that was left for a later import. Their later ones must not come in first.
    blocked_sources: HashSet<String>,
}

/// Each chunk costs a sync of the file system and a commit, and keeps other writers out for a moment.
const CHUNK: usize = 2000;

impl<'a> Importer<'a> {
    pub fn new(
        queue: &'a Queue,
        options: &'a MigrateOptions,
        progress: &'a mut dyn FnMut(usize, usize),
    ) -> Result<Self> {
        let report = Migration {
            format: options.format,
            imported: BTreeMap::new(),
            skipped: BTreeMap::new(),
            problems: Vec::new(),
            removed: 0,
            warnings: Vec::new(),
            stopped: None,
        };
        Ok(Self {
            queue,
            options,
            report,
            progress,
            chunk: queue.import()?,
            kinds: Vec::new(),
            originals: Vec::new(),
            used_bytes: queue.payload_bytes()?,
            blocked_sources: HashSet::new(),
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
        self.problem(&item.name, format_args!("{reason}; mend or remove it, and import again"));
        // An item that has already failed holds up no later one.
        if item.arrival == Arrival::Pending {
            self.block_source_of(&item);
        }
    }

    fn block_source_of(&mut self, item: &Item) {
        if let Some(source) = &item.spec.source {
            self.blocked_sources.insert(source.clone());
        }
    }

    /// After a commit, the entries that [`Self::add`] has returned are no longer valid.
    pub fn commit_if_full(&mut self) -> Result<()> {
        if self.chunk.len() >= CHUNK {
            self.commit()?;
        }
        Ok(())
    }

    /// Returns how a later item of this chunk can depend on it, or `None` if it is not in the chunk.
    pub fn add(&mut self, item: Item) -> Result<Option<Parent>> {
        if self.queue.imported(item.origin)?.is_some() {
            self.skip("imported before");
            self.originals.extend(item.files);
            return Ok(None);
        }
        if item.spec.source.as_ref().is_some_and(|source| self.blocked_sources.contains(source)) {
            self.skip("left behind a problem of its source, to keep the order");
            return Ok(None);
        }
        if self.queue.room_for(item.payload_size, self.used_bytes).1 == Room::Later {
            // A commit reads the size afresh, and a drain may have made room since the last one.
            self.commit()?;
        }
        let (counted_bytes, room) = self.queue.room_for(item.payload_size, self.used_bytes);
        match room {
            Room::Now => self.push(item, counted_bytes),
            Room::Later => Err(Error::Busy(format!(
                "max_queue_size leaves no room for {}; drain the queue, then import again",
                item.name
            ))),
            Room::Never(cap) => {
                self.block_source_of(&item);
                let size = Size(item.payload_size);
                self.problem(item.name, format_args!("it has {size}, more than max_queue_size ({cap})"));
                Ok(None)
            }
        }
    }

    fn push(&mut self, mut item: Item, mut counted_bytes: u64) -> Result<Option<Parent>> {
        let kind = item.kind();
        if self.options.dry_run {
            item.spec.payload = None;
            // A failed job's payload stops counting at the commit, which a dry run never makes.
            if matches!(item.arrival, Arrival::Failed(_)) {
                counted_bytes = 0;
            }
        }
        match self.chunk.push(item.spec, item.origin, item.arrival) {
            Ok(entry) => {
                self.used_bytes += counted_bytes;
                self.kinds.push(kind);
                self.originals.extend(item.files);
                Ok(Some(entry))
            }
            Err(Error::Invalid(reason)) => {
                self.problem(item.name, reason);
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }

    /// The job that an item of an earlier chunk or run became, unless it has been pruned.
    pub fn earlier(&self, origin: Origin) -> Result<Option<Parent>> {
        match self.queue.imported(origin)? {
            Some((id, Some(_state))) => Ok(Some(Parent::Job(id))),
            _ => Ok(None),
        }
    }

    pub fn commit(&mut self) -> Result<()> {
        let kinds = std::mem::take(&mut self.kinds);
        let originals = std::mem::take(&mut self.originals);
        let chunk = std::mem::replace(&mut self.chunk, self.queue.import()?);
        if !self.options.dry_run {
            chunk.commit()?;
            self.used_bytes = self.queue.payload_bytes()?;
        }
        for kind in kinds {
            *self.report.imported.entry(kind).or_default() += 1;
        }
        for event in self.queue.take_events() {
            if let Event::Warning { message } = event {
                self.report.warnings.push(message);
            }
        }
        for file in &originals {
            self.remove(file);
        }
        Ok(())
    }

    /// Deletes an original, if that was asked for. Its job must be on disk by now.
    pub fn remove(&mut self, file: &Path) {
        if !self.options.remove {
            return;
        }
        let removed = if self.options.dry_run { Ok(()) } else { fs::remove_file(file) };
        match removed {
            Ok(()) => self.report.removed += 1,
            Err(error) => self.problem(file.display(), format_args!("it was imported, but cannot be removed: {error}")),
        }
        crash_point("import: original removed");
    }

    /// Commits the last chunk. A full queue or disk is not an error: what came before it has been imported, in order.
    pub fn finish(mut self, read: Result<()>) -> Result<Migration> {
        match read.and_then(|()| self.commit()) {
            Err(Error::Busy(reason) | Error::QueueFull { message: reason }) => self.report.stopped = Some(reason),
            ended => ended?,
        }
        Ok(self.report)
    }
}
