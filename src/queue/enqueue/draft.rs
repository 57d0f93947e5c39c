//! From what a user asks for to a job that can be stored. All of this happens before the write lock is taken.

use std::io::{self, Read};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::inherited::Environments;
use crate::model::{
    Argv, ClockSettings, Environment, Error, Fields, Handler, IoContext, Job, JobSpec, Need, Parent, Payload, Preview,
    Result, Settings, Size, StoredPayload, Template, Work, limits,
};
use crate::process::current_nice;
use crate::queue::Queue;
use crate::store::{Staging, absolute_path, open_payload};

/// A checked job without an id.
#[derive(Serialize, Deserialize)]
pub struct Draft {
    pub job: Job,
    /// The payload, if it is small enough to be stored in the database.
    pub inline: Option<Vec<u8>>,
    /// Which of its batch's environments it inherits.
    pub inherited: Option<usize>,
    /// Its `--cwd` and `--env`, encoded.
    pub overrides: Option<Vec<u8>>,
    pub after: Vec<Parent>,
    pub replace: bool,
}

/// Makes the drafts of one batch, and holds what they refer to until the batch is committed.
pub(super) struct Drafter<'a> {
    queue: &'a Queue,
    /// The configuration as it was when the batch began.
    pub settings: Arc<Settings>,
    pub staging: Staging,
    staged_bytes: u64,
    pub environments: Environments,
    /// Whether a message is refused if its subject has no handler.
    pub needs_handlers: bool,
    nice: i32,
}

/// How many payload files had been written at some point, and their size.
pub(super) struct Savepoint {
    files: usize,
    bytes: u64,
}

/// A larger payload is parsed only if its handler needs a field, not just to show its details.
const PARSED_FOR_DETAILS: u64 = 1 << 20;

pub fn check_source(source: &str) -> Result<()> {
    if source.starts_with(ClockSettings::SOURCE_PREFIX) {
        return Err(Error::Invalid(format!(
            "sources that start with '{}' belong to clocks",
            ClockSettings::SOURCE_PREFIX
        )));
    }
    limits::check_name("source", source)
}

impl<'a> Drafter<'a> {
    pub fn new(queue: &'a Queue) -> Result<Self> {
        Ok(Self {
            queue,
            settings: queue.read(|tx| Ok(tx.settings.clone()))?,
            staging: Staging::new(queue.files(), queue.presence.token()),
            staged_bytes: 0,
            environments: Environments::default(),
            needs_handlers: true,
            nice: current_nice(),
        })
    }

    pub fn savepoint(&self) -> Savepoint {
        Savepoint { files: self.staging.len(), bytes: self.staged_bytes }
    }

    /// Deletes the payload files that were written since the savepoint.
    pub fn roll_back(&mut self, savepoint: Savepoint) {
        self.staging.truncate(savepoint.files);
        self.staged_bytes = savepoint.bytes;
    }

    pub fn draft(&mut self, mut spec: JobSpec) -> Result<Draft> {
        check_spec(&spec)?;
        let job = Job {
            needs: Need::list(&spec.locks, &spec.shared_locks, spec.exclusive),
            label: spec.label.take(),
            source: spec.source.take(),
            key: spec.key.take(),
            not_before: spec.not_before,
            expires_at: spec.expires_at,
            policy: spec.policy,
            ..Job::default()
        };
        let after = std::mem::take(&mut spec.after);
        let mut draft = Draft { job, inline: None, inherited: None, overrides: None, after, replace: spec.replace };
        let settings = self.settings.clone();
        let mut handler = None;
        match &spec.work {
            Work::Command(words) => draft.job.command = Some(Argv::new(words)?),
            Work::Message(subject) => {
                limits::check_name("subject", subject)?;
                handler = settings.handler_for(subject);
                if handler.is_none() && self.needs_handlers {
                    return Err(Error::NoHandler { subject: subject.clone(), message: settings.no_handler(subject) });
                }
                draft.job.subject = Some(subject.clone());
            }
        }
        self.add_environment(&mut draft, &mut spec)?;
        if let Some(payload) = spec.payload.take() {
            self.add_payload(&mut draft, payload)?;
        }
        if draft.job.subject.is_some() {
            let fields = self.read_fields(&draft, handler)?;
            if let Some(handler) = handler {
                self.apply_handler(&mut draft.job, handler, &fields)?;
            }
            draft.job.details = fields.details();
        }
        check_job(&draft.job)?;
        set_priority_and_lane(&mut draft.job, &spec, handler);
        if draft.job.key.is_some() {
            draft.job.fingerprint = Some(self.fingerprint(&draft)?);
        }
        Ok(draft)
    }

    /// Gives a job its `--cwd` and `--env`, and a command its enqueuer's environment. Checks that `exec` will take it all.
    fn add_environment(&mut self, draft: &mut Draft, spec: &mut JobSpec) -> Result<()> {
        if let Some(cwd) = &mut spec.overrides.cwd {
            *cwd = absolute_path(cwd)?;
        }
        let mut size = 0;
        if !spec.overrides.is_empty() {
            let encoded = spec.overrides.encode()?;
            size += Environment::exec_size(&encoded)?;
            draft.overrides = Some(encoded);
        }
        if let Some(command) = &draft.job.command {
            let index = self.environments.add(spec.environment.take())?;
            let inherited = self.environments.get(index);
            if inherited.environment.cwd.is_none() && spec.overrides.cwd.is_none() {
                return Err(Error::Invalid(
                    "the current directory no longer exists; change to another, or pass --cwd".into(),
                ));
            }
            size += inherited.exec_size + limits::exec_size("an argument", command.words())?;
            draft.inherited = Some(index);
            draft.job.nice = Some(self.nice);
        }
        if size > limits::EXEC {
            return Err(Error::Invalid(format!(
                "the command and its environment take {size} bytes, too long for exec (the limit is {}); pass the data as a payload",
                limits::EXEC
            )));
        }
        Ok(())
    }

    /// Keeps a small payload in memory and streams a larger one into a file.
    fn add_payload(&mut self, draft: &mut Draft, payload: Payload) -> Result<()> {
        let mut content = open_payload(payload)?;
        let inline_limit = self.settings.inline_limit.0;
        let mut head = Vec::new();
        content.by_ref().take(inline_limit).read_to_end(&mut head).on_input("the payload".as_ref())?;
        if (head.len() as u64) < inline_limit {
            draft.job.payload = Some(StoredPayload { size: head.len() as u64, hash: Some(xxh3_64(&head)), file: None });
            draft.inline = Some(head);
            return Ok(());
        }
        // What could never fit is not written out in full just to be refused.
        let cap = self.settings.max_queue_size;
        let room = if cap == Size(0) { u64::MAX } else { cap.0.saturating_sub(self.staged_bytes) };
        self.queue.raise_flag();
        let payload = self.staging.write(&mut head.as_slice().chain(content).take(room.saturating_add(1)))?;
        if payload.size > room {
            let message = format!("the payload is larger than max_queue_size ({cap}) allows; nothing was stored");
            return Err(Error::QueueFull { message });
        }
        self.staged_bytes += payload.size;
        draft.job.payload = Some(payload);
        Ok(())
    }

    fn reread<'d>(&self, draft: &'d Draft) -> Result<Box<dyn Read + 'd>> {
        let Some(name) = draft.job.payload.as_ref().and_then(|payload| payload.file.as_ref()) else {
            return Ok(Box::new(draft.inline.as_deref().unwrap_or_default()));
        };
        Ok(Box::new(self.staging.open(name)?))
    }

    /// Reads the fields of a message's payload, for its handler and for its details.
    fn read_fields(&self, draft: &Draft, handler: Option<&Handler>) -> Result<Fields> {
        if let Some(handler) = handler
            && !handler.used_fields().is_empty()
        {
            return handler.fields(self.reread(draft)?);
        }
        let size = draft.job.payload.as_ref().map_or(0, |payload| payload.size);
        if size > PARSED_FOR_DETAILS {
            return Ok(Fields::default());
        }
        // No field is needed, so the payload does not have to be JSON.
        Ok(Fields::read(self.reread(draft)?, &[]).unwrap_or_default())
    }

    /// Gives a message what its handler says, where the enqueuer has said nothing.
    fn apply_handler(&self, job: &mut Job, handler: &Handler, fields: &Fields) -> Result<()> {
        // The commands are filled in again when they run. This only refuses a payload that does not fit them.
        Handler::argv(&handler.command, fields)?;
        if let Some(preview) = &handler.preview {
            Handler::argv(preview, fields)?;
            job.preview = Some(Preview::Wanted { failures: 0 });
        }
        job.needs.extend(handler.needs(fields)?);
        if job.source.is_none()
            && let Some(source) = &handler.source
        {
            job.source = Template::parse(source).fill(fields)?;
        }
        if job.label.is_none()
            && let Some(label) = &handler.label
        {
            job.label = Template::parse(label).fill(fields)?;
        }
        if job.not_before.is_none()
            && let Some(delay) = handler.delay
        {
            job.not_before = Some(self.queue.now() + delay);
        }
        if job.expires_at.is_none()
            && let Some(expire) = handler.expire
        {
            job.expires_at = Some(self.queue.now() + expire);
        }
        Ok(())
    }

    /// Two jobs are the same work if they do the same thing in the same place under the same constraints.
    /// Priority, timing and inherited variables do not count: those differ between any two runs of a pipeline.
    fn fingerprint(&self, draft: &Draft) -> Result<i64> {
        let job = &draft.job;
        let cwd = draft.inherited.and_then(|index| self.environments.get(index).environment.cwd.as_ref());
        let cwd = cwd.map(|cwd| cwd.as_os_str().as_encoded_bytes());
        let work = (&job.command, &job.subject, job.lines(), cwd, &draft.overrides, &draft.after);
        let mut hasher = Xxh3::new();
        hasher.update(&postcard::to_stdvec(&work).map_err(|error| Error::Invalid(error.to_string()))?);
        io::copy(&mut self.reread(draft)?, &mut hasher).on_queue("read", &self.queue.files().payloads())?;
        Ok(hasher.digest().cast_signed())
    }
}

/// Checks what can be checked before the payload is read.
fn check_spec(spec: &JobSpec) -> Result<()> {
    limits::check_order(&spec.locks, &spec.shared_locks, spec.lane, spec.priority)?;
    if let Some(key) = &spec.key {
        limits::check_name("key", key)?;
    }
    if spec.replace && spec.key.is_none() {
        return Err(Error::Invalid("replace needs a key, which says what to replace".into()));
    }
    spec.policy.check()
}

/// Checks the values that may have come from a handler.
fn check_job(job: &Job) -> Result<()> {
    if let Some(source) = &job.source {
        check_source(source)?;
    }
    if let Some(label) = &job.label {
        limits::check_text("label", label)?;
    }
    if job.policy.hold_on_failure && job.source.is_none() {
        return Err(Error::Invalid("hold-on-failure holds the job's source, so it needs one".into()));
    }
    if let (Some(due), Some(expiry)) = (job.not_before, job.expires_at)
        && expiry <= due
    {
        return Err(Error::Invalid("the job would expire before it is due; the expiry counts from now".into()));
    }
    Ok(())
}

/// The enqueuer's choice goes before the handler's.
fn set_priority_and_lane(job: &mut Job, spec: &JobSpec, handler: Option<&Handler>) {
    job.priority = spec.priority.or(handler.and_then(|handler| handler.priority)).unwrap_or(0);
    if let Some(lane) = spec.lane.or(handler.and_then(|handler| handler.lane)) {
        job.lane = lane;
        job.lane_is_fixed = true;
    }
    job.choose_lane();
}
