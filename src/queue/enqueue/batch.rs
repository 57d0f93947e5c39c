use std::collections::HashMap;
use std::fs::File;
use std::io::{BufReader, Read, Seek, Write};
use std::sync::Arc;

use super::admit::Admission;
use super::draft::Draft;
use crate::model::{Environment, Error, IoContext, JobId, JobSpec, Parent, Result, Settings, Token, limits};
use crate::process::{current_environment, current_nice};
use crate::queue::Queue;
use crate::queue::transaction::Transaction;
use crate::store::Staging;

/// Jobs that are stored all together or not at all. Made by [`Queue::batch`].
///
/// Each is checked as it is pushed, and a large batch waits on disk. The write lock is taken only by
/// [`Batch::commit`], so slow input holds nobody up and memory stays flat.
pub struct Batch<'a> {
    pub(crate) queue: &'a Queue,
    pub(crate) settings: Arc<Settings>,
    pub(crate) staging: Staging,
    pub(crate) staged_bytes: u64,
    pub(crate) inherited: Vec<Inherited>,
    /// Indexes into `inherited`, by the address of the environment. 0 is this process's own.
    known: HashMap<usize, usize>,
    pub(crate) needs_handlers: bool,
    pub(crate) nice: i32,
    caller: Option<Token>,
    /// Drafts, each after its length. What does not fit in the buffer has gone to the file.
    buffer: Vec<u8>,
    spool: Option<File>,
    length: usize,
}

/// An environment that some of a batch's commands inherit.
pub(crate) struct Inherited {
    pub environment: Arc<Environment>,
    pub encoded: Vec<u8>,
    pub exec_size: usize,
}

const BUFFERED: usize = 1 << 20;

impl Queue {
    /// Stores one job. When this returns its id, the job is on disk.
    pub fn enqueue(&self, spec: JobSpec) -> Result<JobId> {
        let mut batch = self.batch()?;
        batch.push(spec)?;
        Ok(batch.commit()?[0])
    }

    /// Begins a batch.
    pub fn batch(&self) -> Result<Batch<'_>> {
        Ok(Batch {
            queue: self,
            settings: self.read(|tx| Ok(tx.settings.clone()))?,
            staging: Staging::new(self.files(), self.presence.token()),
            staged_bytes: 0,
            inherited: Vec::new(),
            known: HashMap::new(),
            needs_handlers: true,
            nice: current_nice(),
            caller: None,
            buffer: Vec::new(),
            spool: None,
            length: 0,
        })
    }
}

impl Batch<'_> {
    /// Makes the jobs that are pushed from now on depend on this [`Queue`] handle: any that has not started when
    /// it is dropped, or when its process dies, is cancelled.
    pub fn bind_to_caller(&mut self) {
        self.caller = Some(self.queue.presence.token());
    }

    /// Checks a job and adds it. Later entries can name what this returns in [`JobSpec::after`].
    /// A job that is refused as invalid leaves the batch as it was.
    pub fn push(&mut self, spec: JobSpec) -> Result<Parent> {
        let before = (self.staging.len(), self.staged_bytes);
        let pushed = self.draft(spec).and_then(|mut draft| {
            draft.job.caller = self.caller;
            self.push_draft(&draft)
        });
        pushed.inspect_err(|_| {
            self.staging.truncate(before.0);
            self.staged_bytes = before.1;
        })
    }

    pub(crate) fn push_draft(&mut self, draft: &Draft) -> Result<Parent> {
        if self.length == limits::BATCH {
            return Err(Error::Invalid(format!("a batch may have {} jobs at most; split it", limits::BATCH)));
        }
        if draft.after.iter().any(|parent| matches!(parent, Parent::Entry(entry) if *entry >= self.length)) {
            return Err(Error::Invalid("a job can only come after an earlier entry of its batch".into()));
        }
        let start = self.buffer.len();
        self.buffer.extend([0; 4]);
        postcard::to_io(draft, &mut self.buffer).map_err(|error| Error::Invalid(error.to_string()))?;
        let size = (self.buffer.len() - start - 4) as u32;
        self.buffer[start..start + 4].copy_from_slice(&size.to_ne_bytes());
        if self.buffer.len() >= BUFFERED {
            let spool = self.spool.take().map_or_else(|| self.queue.files().scratch(), Ok)?;
            self.spool.insert(spool).write_all(&self.buffer).on_queue("write in", self.queue.files().root())?;
            self.buffer.clear();
        }
        self.length += 1;
        Ok(Parent::Entry(self.length - 1))
    }

    pub(crate) fn inherit(&mut self, environment: Option<Arc<Environment>>) -> Result<usize> {
        let address = environment.as_ref().map_or(0, |environment| Arc::as_ptr(environment).addr());
        if let Some(&index) = self.known.get(&address) {
            return Ok(index);
        }
        let environment = environment.unwrap_or_else(|| Arc::new(current_environment()));
        let encoded = environment.encode()?;
        self.inherited.push(Inherited { exec_size: Environment::exec_size(&encoded)?, environment, encoded });
        self.known.insert(address, self.inherited.len() - 1);
        Ok(self.inherited.len() - 1)
    }

    /// Stores all the jobs, and returns their ids in order once they are on disk.
    pub fn commit(self) -> Result<Vec<JobId>> {
        self.commit_with(|tx, admission, draft| tx.admit(admission, draft))
    }

    /// Hands each draft to `admit`, in one transaction.
    pub(crate) fn commit_with(
        mut self,
        mut admit: impl FnMut(&mut Transaction<'_>, &mut Admission<'_>, Draft) -> Result<JobId>,
    ) -> Result<Vec<JobId>> {
        let (queue, root) = (self.queue, self.queue.files().root());
        self.staging.sync()?;
        let mut drafts: Box<dyn Read> = match &mut self.spool {
            Some(spool) => {
                queue.store.enlarge_cache()?;
                spool.rewind().on_queue("read in", root)?;
                Box::new(BufReader::with_capacity(BUFFERED, spool).chain(self.buffer.as_slice()))
            }
            None => Box::new(self.buffer.as_slice()),
        };
        let mut admission = Admission::new(&self.inherited, &self.settings, self.length);
        queue.write(|tx| {
            let (mut size, mut bytes) = ([0; 4], Vec::new());
            for _ in 0..self.length {
                drafts.read_exact(&mut size).on_queue("read in", root)?;
                bytes.resize(u32::from_ne_bytes(size) as usize, 0);
                drafts.read_exact(&mut bytes).on_queue("read in", root)?;
                let draft = postcard::from_bytes(&bytes).map_err(std::io::Error::other).on_queue("read in", root)?;
                let id = admit(tx, &mut admission, draft)?;
                admission.ids.push(id);
            }
            Ok(())
        })?;
        self.staging.keep();
        if let Some(&first) = admission.ids.first().filter(|_| queue.settings().copy_dir.is_some()) {
            queue.make_copies(first);
        }
        Ok(admission.ids)
    }
}
