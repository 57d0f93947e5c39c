//! From what a user asks for to a job that can be stored. All of this happens before the write lock is taken.

use std::fs::File;
use std::io::{self, Read};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use super::batch::Batch;
use crate::model::{
    Argv, ClockSettings, Environment, Error, Fields, Handler, IoContext, Job, JobSpec, Need, Parent, Payload, Preview,
    Result, Size, StoredPayload, Template, Work, limits,
};

/// A checked job without an id.
#[derive(Serialize, Deserialize)]
pub struct Draft {
    pub job: Job,
    pub inline: Option<Vec<u8>>,
    /// Which of its batch's environments it inherits.
    pub inherited: Option<usize>,
    pub overrides: Option<Vec<u8>>,
    pub after: Vec<Parent>,
    pub replace: bool,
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

impl Batch<'_> {
    pub(crate) fn draft(&mut self, mut spec: JobSpec) -> Result<Draft> {
        check(&spec)?;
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
                    return Err(Error::Invalid(settings.no_handler(subject)));
                }
                draft.job.subject = Some(subject.clone());
            }
        }
        self.capture(&mut draft, &mut spec)?;
        if let Some(payload) = spec.payload.take() {
            self.stage(&mut draft, payload)?;
        }
        if draft.job.subject.is_some() {
            self.apply_handler(&mut draft, handler)?;
        }

        let job = &mut draft.job;
        job.source.as_deref().map_or(Ok(()), check_source)?;
        job.label.as_deref().map_or(Ok(()), |label| limits::check_text("label", label))?;
        if job.policy.hold_on_failure && job.source.is_none() {
            return Err(Error::Invalid("hold-on-failure holds the job's source, so it needs one".into()));
        }
        if job.not_before.is_some() && job.expires_at.is_some() && job.expires_at <= job.not_before {
            return Err(Error::Invalid("the job would expire before it is due; the expiry counts from now".into()));
        }
        job.priority = spec.priority.or(handler.and_then(|handler| handler.priority)).unwrap_or(0);
        if let Some(lane) = spec.lane.or(handler.and_then(|handler| handler.lane)) {
            (job.lane, job.lane_is_fixed) = (lane, true);
        }
        job.choose_lane();
        if job.key.is_some() {
            draft.job.fingerprint = Some(self.fingerprint(&draft)?);
        }
        Ok(draft)
    }

    /// Gives a command its enqueuer's environment, and checks that `exec` will take both.
    fn capture(&mut self, draft: &mut Draft, spec: &mut JobSpec) -> Result<()> {
        if let Some(cwd) = &mut spec.overrides.cwd {
            *cwd = std::path::absolute(&*cwd).on_input(cwd)?;
        }
        draft.overrides = (!spec.overrides.is_empty()).then(|| spec.overrides.encode()).transpose()?;
        let mut size = draft.overrides.as_deref().map_or(Ok(0), Environment::exec_size)?;
        if let Some(command) = &draft.job.command {
            let index = self.inherit(spec.environment.take())?;
            if self.inherited[index].environment.cwd.is_none() && spec.overrides.cwd.is_none() {
                return Err(Error::Invalid(
                    "the current directory no longer exists; change to another, or pass --cwd".into(),
                ));
            }
            size += self.inherited[index].exec_size + limits::exec_size("an argument", command.words())?;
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
    fn stage(&mut self, draft: &mut Draft, payload: Payload) -> Result<()> {
        let mut content: Box<dyn Read> = match payload {
            Payload::Bytes(bytes) => Box::new(io::Cursor::new(bytes)),
            Payload::File(path) => Box::new(File::open(&path).on_input(&path)?),
            Payload::Stream(stream) => stream,
        };
        let (inline_limit, cap) = (self.settings.inline_limit.0, self.settings.max_queue_size);
        let mut head = Vec::new();
        content.by_ref().take(inline_limit).read_to_end(&mut head).on_input("the payload".as_ref())?;
        if (head.len() as u64) < inline_limit {
            draft.job.payload = Some(StoredPayload { size: head.len() as u64, hash: Some(xxh3_64(&head)), file: None });
            draft.inline = Some(head);
            return Ok(());
        }
        // What could never fit is not written out in full just to be refused.
        let room = if cap == Size(0) { u64::MAX } else { cap.0.saturating_sub(self.staged_bytes) };
        self.queue.raise_flag();
        let payload = self.staging.write(&mut head.as_slice().chain(content).take(room.saturating_add(1)))?;
        if payload.size > room {
            return Err(Error::Busy(format!(
                "the payload is larger than max_queue_size ({cap}) allows; nothing was stored"
            )));
        }
        self.staged_bytes += payload.size;
        draft.job.payload = Some(payload);
        Ok(())
    }

    fn reread<'d>(&self, draft: &'d Draft) -> Result<Box<dyn Read + 'd>> {
        let Some(name) = draft.job.payload.as_ref().and_then(|payload| payload.file.as_ref()) else {
            return Ok(Box::new(draft.inline.as_deref().unwrap_or_default()));
        };
        let path = self.queue.files().payloads().join(name);
        Ok(Box::new(File::open(&path).on_queue("read", &path)?))
    }

    /// Gives a message what its handler says, where the enqueuer has said nothing.
    fn apply_handler(&self, draft: &mut Draft, handler: Option<&Handler>) -> Result<()> {
        let size = draft.job.payload.as_ref().map_or(0, |payload| payload.size);
        let fields = match handler.filter(|handler| !handler.used_fields().is_empty()) {
            Some(handler) => handler.fields(self.reread(draft)?)?,
            None if size <= PARSED_FOR_DETAILS => Fields::read(self.reread(draft)?, &[]).unwrap_or_default(),
            None => Fields::default(),
        };
        let job = &mut draft.job;
        if let Some(handler) = handler {
            for command in [&handler.command].into_iter().chain(&handler.preview) {
                Handler::argv(command, &fields)?;
            }
            job.needs.extend(handler.needs(&fields)?);
            for (own, template) in [(&mut job.source, &handler.source), (&mut job.label, &handler.label)] {
                if let (None, Some(template)) = (&own, template) {
                    *own = Template::parse(template).fill(&fields)?;
                }
            }
            job.preview = handler.preview.as_ref().map(|_| Preview::Wanted { failures: 0 });
            job.not_before = job.not_before.or(handler.delay.map(|delay| self.queue.now() + delay));
            job.expires_at = job.expires_at.or(handler.expire.map(|expire| self.queue.now() + expire));
        }
        job.details = fields.details();
        Ok(())
    }

    /// Two jobs are the same work if they do the same thing in the same place under the same constraints.
    /// Priority, timing and inherited variables do not count: those differ between any two runs of a pipeline.
    fn fingerprint(&self, draft: &Draft) -> Result<i64> {
        let job = &draft.job;
        let cwd = draft.inherited.and_then(|index| self.inherited[index].environment.cwd.as_ref());
        let cwd = cwd.map(|cwd| cwd.as_os_str().as_encoded_bytes());
        let work = (&job.command, &job.subject, job.lines(), cwd, &draft.overrides, &draft.after);
        let mut hasher = Xxh3::new();
        hasher.update(&postcard::to_stdvec(&work).map_err(|error| Error::Invalid(error.to_string()))?);
        io::copy(&mut self.reread(draft)?, &mut hasher).on_queue("read", &self.queue.files().payloads())?;
        Ok(hasher.digest().cast_signed())
    }
}

fn check(spec: &JobSpec) -> Result<()> {
    limits::check_order(&spec.locks, &spec.shared_locks, spec.lane, spec.priority)?;
    spec.key.as_deref().map_or(Ok(()), |key| limits::check_name("key", key))?;
    if spec.replace && spec.key.is_none() {
        return Err(Error::Invalid("replace needs a key, which says what to replace".into()));
    }
    spec.policy.check()
}
