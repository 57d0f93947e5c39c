//! Padlocks that a handler works out for its message before the job joins any line.

use strum::VariantArray;

use super::claimant::Claimant;
use super::task::Task;
use crate::model::{Change, Error, Job, JobEvent, JobId, Lane, Line, Mode, Need, Preview, Result, Stage, limits};
use crate::queue::transaction::Transaction;
use crate::store::{PayloadSource, Tally};

/// What a preview printed, or why it failed.
pub struct PreviewResult {
    pub job: JobId,
    /// The configuration under which it ran.
    pub version: i64,
    pub padlocks: Result<Vec<String>, String>,
}

impl PreviewResult {
    /// A name that is not allowed, or too many, makes the preview a failure.
    fn checked_padlocks(&self, job: &Job) -> Result<&[String], String> {
        let names = self.padlocks.as_ref()?;
        for name in names {
            limits::check_name("padlock name", name).map_err(|error| error.to_string())?;
        }
        if names.len() + job.needs.len() > limits::PADLOCKS {
            return Err(format!("it names more than {} padlocks", limits::PADLOCKS));
        }
        Ok(names)
    }
}

/// How far previews may run ahead of the earliest that is not done.
const WINDOW: usize = 64;

impl Transaction<'_> {
    /// Works out again what a message's handler gives it. The job is in no line, and the caller stores it.
    pub(crate) fn bind(&self, job: &mut Job) -> Result<()> {
        let Some(subject) = &job.subject else { return Ok(()) };
        let handler = self.settings.handler_for(subject);
        job.needs.retain(|need| !need.derived);
        job.preview = None;
        let Some(handler) = handler else { return Ok(()) };
        if handler.preview.is_some() {
            job.preview = Some(Preview::Wanted { failures: 0 });
        }
        let payload = self.store.payload(job)?.unwrap_or(PayloadSource::of_bytes(Vec::new()));
        // If the payload is damaged or does not fit the handler, that fails the job when it is started.
        match payload.open_unverified().and_then(|file| handler.needs(&handler.fields(file)?)) {
            Ok(needs) => job.needs.extend(needs),
            Err(shortage @ Error::Busy(_)) => return Err(shortage),
            Err(_) => {}
        }
        Ok(())
    }

    /// The next jobs for this dispatcher to preview, each with the version of the configuration.
    pub(crate) fn wanted_previews(&self, claimant: &Claimant<'_>, most: usize) -> Result<Vec<(Task, i64)>> {
        let mut tasks = Vec::new();
        for turn in self.store.first_pending([Stage::Previewing], Lane::VARIANTS, WINDOW)? {
            // A preview runs in the dispatcher's environment, as its message does.
            let is_allowed = claimant.wanted.is_none_or(|wanted| wanted.borrow().is_own(turn.job()));
            if is_allowed && tasks.len() < most && !claimant.previewing.contains(&turn.job()) {
                let job = self.store.job(turn.job())?;
                if job.preview != Some(Preview::Done) {
                    tasks.push((self.task(job)?, self.store.tally(Tally::SettingsVersion)));
                }
            }
        }
        Ok(tasks)
    }

    pub(crate) fn record_preview(&mut self, result: &PreviewResult) -> Result<()> {
        if result.version != self.store.tally(Tally::SettingsVersion) {
            return Ok(());
        }
        let Some(mut job) = self.store.find_job(result.job)?.filter(|job| job.stage.is_pending()) else {
            return Ok(());
        };
        let Some(Preview::Wanted { failures }) = job.preview else { return Ok(()) };
        match result.checked_padlocks(&job) {
            Ok(names) => {
                job.needs.extend(names.iter().map(|name| Need {
                    line: Line::padlock(name),
                    mode: Mode::Exclusive,
                    derived: true,
                }));
                job.preview = Some(Preview::Done);
            }
            Err(_) if failures + 1 < self.settings.max_preview_failures.get() => {
                job.preview = Some(Preview::Wanted { failures: failures + 1 });
            }
            Err(error) => {
                job.note = Some(format!("its preview failed {} times: {error}", failures + 1));
                let dependents_cancelled = self.fail(&mut job)? as u64;
                let event = JobEvent::new(Change::Failed, &job, self.now, None);
                return self.tell(JobEvent { dependents_cancelled, ..event });
            }
        }
        self.settle(&mut job)
    }

    /// Lets previewed jobs into their lines, in start order. One that went ahead of an earlier job whose
    /// padlocks are not known yet could take one of them first.
    pub(crate) fn release_previewed(&mut self) -> Result<()> {
        while let Some(turn) = self.store.first_pending([Stage::Previewing], Lane::VARIANTS, 1)?.pop() {
            let mut job = self.store.job(turn.job())?;
            if job.preview.take() != Some(Preview::Done) {
                break;
            }
            self.settle(&mut job)?;
        }
        Ok(())
    }
}
