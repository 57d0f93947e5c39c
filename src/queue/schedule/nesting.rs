//! padq called from inside one of the queue's own jobs.

use crate::model::{EnclosingAttempt, Error, Job, JobId, Result, Stage, limits};
use crate::presence::Activity;
use crate::process::enclosing_attempt;
use crate::queue::Queue;
use crate::queue::transaction::Transaction;

impl Queue {
    /// The attempt of this queue inside which this process runs, if there is one.
    pub(crate) fn enclosing_job(&self) -> Option<EnclosingAttempt> {
        enclosing_attempt(self.path())
    }

    /// The running jobs inside which this process runs, from the innermost outwards.
    pub(crate) fn enclosing_job_ids(&self) -> Result<Vec<JobId>> {
        let Some(attempt) = self.enclosing_job() else { return Ok(Vec::new()) };
        self.read(|tx| Ok(tx.enclosing_jobs(Some(attempt))?.iter().map(|job| job.id).collect()))
    }

    /// Refuses to wait for a job that cannot end before the enclosing job does.
    pub(crate) fn refuse_deadlock(&self, id: JobId, attempt: EnclosingAttempt) -> Result<()> {
        self.read(|tx| tx.refuse_deadlock(id, &tx.enclosing_jobs(Some(attempt))?))
    }

    /// Lets others see whether the enclosing job is held up by a job that needs a slot.
    pub(crate) fn show_stall(&self, awaited: Option<JobId>, attempt: EnclosingAttempt) -> Result<()> {
        self.read(|tx| {
            self.presence.give_up_all(Activity::Needed);
            if let Some(id) = awaited
                && let Some(job) = tx.store.find_job(id)?
                && job.stage.is_pending()
                && !job.is_run_by_caller()
                && let Some(outermost) = tx.enclosing_jobs(Some(attempt))?.last()
            {
                self.presence.share(Activity::Stalling(outermost.id))?;
                return self.presence.share(Activity::Needed(id));
            }
            self.presence.give_up_all(Activity::Stalling);
            Ok(())
        })
    }

    /// Updates the tracker of the job inside which this process runs.
    pub fn progress(&self, percent: u8, message: Option<&str>) -> Result<()> {
        let Some(EnclosingAttempt { job, attempt }) = self.enclosing_job() else {
            return Err(Error::Invalid(
                "progress is for use inside a job of this queue, where PADQ_JOB_ID is set".into(),
            ));
        };
        if let Some(message) = message {
            limits::check_text("message", message)?;
        }
        let is_running = self.write(|tx| tx.store.set_progress(job, attempt, percent.min(100), message))?;
        if !is_running {
            return Err(Error::Refused(format!("attempt {attempt} of job {job} is not running")));
        }
        Ok(())
    }
}

impl Transaction<'_> {
    /// The job of this attempt, then the job that encloses that one, and so on for as long as they are running.
    pub(super) fn enclosing_jobs(&self, attempt: Option<EnclosingAttempt>) -> Result<Vec<Job>> {
        let mut jobs = Vec::new();
        let Some(attempt) = attempt else { return Ok(jobs) };
        // A daemon may outlive the attempt that has started it.
        let mut next = self.store.find_job(attempt.job)?.filter(|job| job.attempts == attempt.attempt);
        while let Some(job) = next.filter(|job| job.stage == Stage::Running) {
            next = match job.enclosing_job {
                Some(id) => self.store.find_job(id)?,
                None => None,
            };
            jobs.push(job);
        }
        Ok(jobs)
    }

    /// A nested `run` shares the instance mutex of the job that encloses it.
    pub(super) fn nest(&self, job: &mut Job, enclosing_jobs: &[Job]) -> Result<()> {
        let Some(Job { id, .. }) = enclosing_jobs.first() else { return Ok(()) };
        if job.is_exclusive() && !enclosing_jobs.iter().any(Job::is_exclusive) {
            return Err(Error::Refused(format!(
                "an exclusive run inside job {id} would wait for that job for ever; make job {id} exclusive instead"
            )));
        }
        job.enclosing_job = Some(*id);
        Ok(())
    }

    /// A nested `run` that is still waiting when the job around it ends has no more rights than any other.
    pub(crate) fn unnest_if_outlived(&mut self, job: &mut Job) -> Result<()> {
        let Some(enclosing_job) = job.enclosing_job else { return Ok(()) };
        if self.store.running_attempt(enclosing_job)?.is_some_and(|running| running.started_at <= job.enqueued_at) {
            return Ok(());
        }
        self.renumber(job, |job| job.enclosing_job = None)
    }
}
