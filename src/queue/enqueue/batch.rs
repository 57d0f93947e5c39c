//! Collecting jobs, and storing them in one transaction.

use std::io;

use super::admit::Admission;
use super::draft::{Draft, Drafter};
use crate::model::{Error, IoContext, JobId, JobSpec, Parent, Result, Token, limits};
use crate::queue::Queue;
use crate::queue::transaction::Transaction;
use crate::store::Spool;

/// Jobs that are stored all together or not at all. Made by [`Queue::batch`].
///
/// Each is checked as it is pushed, and a large batch waits on disk. The write lock is taken only by
/// [`Batch::commit`], so slow input holds nobody up and memory stays flat.
pub struct Batch<'a> {
    queue: &'a Queue,
    drafter: Drafter<'a>,
    drafts: Spool<'a>,
    /// A buffer in which each draft is encoded on its way to the spool.
    encoded: Vec<u8>,
    caller: Option<Token>,
}

impl Queue {
    /// Stores one job. When this returns its id, the job is on disk.
    pub fn enqueue(&self, spec: JobSpec) -> Result<JobId> {
        let mut batch = self.batch()?;
        batch.push(spec)?;
        Ok(batch.commit()?[0])
    }

    /// Begins a batch.
    pub fn batch(&self) -> Result<Batch<'_>> {
        let drafter = Drafter::new(self)?;
        Ok(Batch { queue: self, drafter, drafts: Spool::new(self.files()), encoded: Vec::new(), caller: None })
    }
}

impl Batch<'_> {
    /// Makes the jobs that are pushed from now on depend on this [`Queue`] handle: any that has not started when
    /// it is dropped, or when its process dies, is cancelled.
    pub fn bind_to_caller(&mut self) {
        self.caller = Some(self.queue.presence.token());
    }

    /// Lets messages in although no handler is configured for them yet.
    pub(super) fn allow_missing_handlers(&mut self) {
        self.drafter.needs_handlers = false;
    }

    /// Checks a job and adds it. Later entries can name what this returns in [`JobSpec::after`].
    /// A job that is refused as invalid leaves the batch as it was.
    pub fn push(&mut self, spec: JobSpec) -> Result<Parent> {
        let savepoint = self.drafter.savepoint();
        let pushed = self.draft_and_push(spec);
        if pushed.is_err() {
            self.drafter.roll_back(savepoint);
        }
        pushed
    }

    fn draft_and_push(&mut self, spec: JobSpec) -> Result<Parent> {
        let mut draft = self.draft(spec)?;
        draft.job.caller = self.caller;
        self.push_draft(&draft)
    }

    /// Checks a job without adding it, for a caller that changes the draft before [`Self::push_draft`].
    pub(crate) fn draft(&mut self, spec: JobSpec) -> Result<Draft> {
        self.drafter.draft(spec)
    }

    pub(crate) fn push_draft(&mut self, draft: &Draft) -> Result<Parent> {
        let index = self.drafts.len();
        if index == limits::BATCH {
            return Err(Error::Invalid(format!("a batch may have {} jobs at most; split it", limits::BATCH)));
        }
        if draft.after.iter().any(|parent| matches!(parent, Parent::Entry(entry) if *entry >= index)) {
            return Err(Error::Invalid("a job can only come after an earlier entry of its batch".into()));
        }
        self.encoded.clear();
        postcard::to_io(draft, &mut self.encoded).map_err(|error| Error::Invalid(error.to_string()))?;
        self.drafts.push(&self.encoded)?;
        Ok(Parent::Entry(index))
    }

    /// Stores all the jobs, and returns their ids in order once they are on disk.
    pub fn commit(self) -> Result<Vec<JobId>> {
        self.commit_with(|tx, admission, draft| tx.admit(admission, draft))
    }

    /// Hands each draft to `admit`, in one transaction.
    pub(crate) fn commit_with(
        self,
        mut admit: impl FnMut(&mut Transaction<'_>, &mut Admission<'_>, Draft) -> Result<JobId>,
    ) -> Result<Vec<JobId>> {
        let Self { queue, mut drafter, drafts, .. } = self;
        drafter.staging.sync()?;
        if drafts.is_large() {
            queue.store.enlarge_cache()?;
        }
        let mut admission = Admission::new(&drafter.environments, &drafter.settings, drafts.len());
        let records = drafts.into_records()?;
        queue.write(|tx| {
            for record in records {
                let decoded = postcard::from_bytes(&record?).map_err(io::Error::other);
                let draft = decoded.on_queue("read in", queue.files().root())?;
                let id = admit(tx, &mut admission, draft)?;
                admission.ids.push(id);
            }
            Ok(())
        })?;
        drafter.staging.keep();
        if queue.settings().copy_dir.is_some()
            && let Some(&first) = admission.ids.first()
        {
            queue.make_copies(first);
        }
        Ok(admission.ids)
    }
}
