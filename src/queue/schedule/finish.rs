//! The end of an attempt, and the end of a job.

use crate::model::{
    Attempt, Backoff, Change, Ending, Job, JobEvent, JobId, Outcome, Pause, Result, Running, Scope, Span, Stage,
    Verdict,
};
use crate::queue::transaction::Transaction;

/// How an attempt ended.
pub struct Report {
    pub job: JobId,
    pub attempt: u32,
    pub ending: Ending,
}

/// `EX_TEMPFAIL`: with this a handler says that what it depends on is down.
const OUTAGE: u8 = 75;
const SHORTEST_OUTAGE_WAIT: Span = Span::seconds(1);
const LONGEST_OUTAGE_WAIT: Span = Span::seconds(600);

impl Transaction<'_> {
    pub(super) fn finish_all(&mut self, reports: &[Report]) -> Result<()> {
        if reports.is_empty() {
            return Ok(());
        }
        let ended: Vec<JobId> = reports.iter().map(|report| report.job).collect();
        self.load_for_finishes(&ended)?;
        for report in reports {
            self.finish(report)?;
        }
        self.store.write_changes()
    }

    /// Records how an attempt ended, unless another process already has.
    pub(crate) fn finish(&mut self, report: &Report) -> Result<()> {
        let running = self.store.running_attempt(report.job)?;
        let Some(running) = running.filter(|running| running.attempt == report.attempt) else { return Ok(()) };
        let attempt = self.record_attempt(&running, report.ending.clone())?;
        let mut job = self.store.job(report.job)?;

        let change = self.what_follows(&job, &running, &attempt, report.ending.verdict);
        let mut dependents_cancelled = 0;
        match change {
            Change::Succeeded => self.succeed(&mut job)?,
            Change::Deferred => self.wait_out_outage(&mut job, &running)?,
            Change::Retrying => self.retry(&mut job, &running)?,
            Change::Cancelled => {
                let with_dependents = self.abandon(&mut job, attempt.error.as_deref().unwrap_or_default())?;
                dependents_cancelled = with_dependents.len() - 1;
            }
            _ => dependents_cancelled = self.fail(&mut job)?,
        }
        let event = JobEvent::new(change, &job, self.now, Some(&attempt));
        self.tell(JobEvent { dependents_cancelled: dependents_cancelled as u64, ..event })
    }

    fn record_attempt(&mut self, running: &Running, mut ending: Ending) -> Result<Attempt> {
        // However a job fails after it was asked to stop, that request is the cause.
        if running.stop_requested && !matches!(ending.outcome, Outcome::Succeeded | Outcome::Killed) {
            ending = Ending::killed(ending.exit_code);
        }
        let attempt = Attempt {
            number: running.attempt,
            outcome: ending.outcome,
            exit_code: ending.exit_code,
            error: ending.error,
            percent: running.percent,
            started_at: running.started_at,
            finished_at: self.now,
        };
        self.store.end_attempt(running.job, &attempt)?;
        self.notify(running.job);
        Ok(attempt)
    }

    /// What becomes of a job after this attempt.
    fn what_follows(&self, job: &Job, running: &Running, attempt: &Attempt, verdict: Verdict) -> Change {
        if attempt.outcome == Outcome::Succeeded {
            return Change::Succeeded;
        }
        if running.stop_requested {
            return Change::Cancelled;
        }
        if verdict == Verdict::Final {
            return Change::Failed;
        }
        let is_outage = verdict == Verdict::Outage || has_reported_outage(job, attempt);
        // Only its caller can start a `run` again, and in these cases the caller has left.
        if job.is_run_by_caller() && (is_outage || attempt.outcome == Outcome::Lost) {
            return Change::Failed;
        }
        if is_outage {
            return Change::Deferred;
        }
        let retries = self.settings.policy_for(job).retries.unwrap_or(0);
        if job.failures < retries { Change::Retrying } else { Change::Failed }
    }

    /// An outage uses up no retry.
    fn wait_out_outage(&mut self, job: &mut Job, ended: &Running) -> Result<()> {
        job.outages += 1;
        let delay = self.settings.policy_for(job).retry_delay.unwrap_or_default().max(SHORTEST_OUTAGE_WAIT);
        let wait = Backoff::Exponential.wait(delay, job.outages).min(LONGEST_OUTAGE_WAIT);
        self.try_again(job, ended, Stage::Deferred, wait)
    }

    fn retry(&mut self, job: &mut Job, ended: &Running) -> Result<()> {
        job.failures += 1;
        job.outages = 0;
        if job.is_run_by_caller() {
            job.caller = Some(ended.owner.process);
        }
        let policy = self.settings.policy_for(job);
        let wait = policy.backoff.unwrap_or_default().wait(policy.retry_delay.unwrap_or_default(), job.failures);
        self.try_again(job, ended, Stage::Retrying, wait)
    }

    /// The job gives its padlocks back, and keeps its place in its source.
    fn try_again(&mut self, job: &mut Job, ended: &Running, stage: Stage, wait: Span) -> Result<()> {
        job.not_before = Some(self.now + wait);
        self.shift(job, |tx, job| {
            job.stage = stage;
            if ended.handler_changed {
                tx.bind(job)?;
            }
            Ok(())
        })
    }

    fn succeed(&mut self, job: &mut Job) -> Result<()> {
        if let Some(source) = &job.source {
            self.store.note_success(source, job.priority, job.id)?;
        }
        self.conclude(job, Stage::Succeeded)?;
        let dependents = self.store.dependents(job.id, usize::MAX)?;
        if !dependents.is_empty() {
            self.store.forget_dependents(job.id)?;
        }
        dependents.into_iter().try_for_each(|dependent| self.settle_id(dependent))
    }

    /// Fails a job for good. Returns how many dependents that cancelled.
    pub(crate) fn fail(&mut self, job: &mut Job) -> Result<usize> {
        if let Some(source) = &job.source
            && self.settings.policy_for(job).hold_on_failure
        {
            self.store.add_pause(&Pause::new(Scope::Failure, source, job.id, self.now))?;
            self.settle_source(source)?;
            // That may have moved this very job, if it is failing before its first attempt.
            if job.stage.is_pending() {
                let stored = self.store.job(job.id)?;
                job.stage = stored.stage;
                job.parked_on = stored.parked_on;
            }
        }
        if job.subject.is_some() && self.settings.failure_dir.is_some() {
            self.store.owe_copy(job.id, true)?;
        }
        self.conclude(job, Stage::Failed)?;
        Ok(self.cancel_dependents(job)?.len())
    }

    /// Gives a job its last stage, lets go of what it no longer needs, and lets its source move on.
    pub(crate) fn conclude(&mut self, job: &mut Job, stage: Stage) -> Result<()> {
        let was_unfinished = !job.stage.is_finished();
        self.shift(job, |tx, job| {
            job.stage = stage;
            job.finished_at.get_or_insert(tx.now);
            job.caller = None;
            // Only a job that a replay could bring back needs its key and its environments.
            if !job.is_replayable() {
                job.key = None;
                job.fingerprint = None;
                for id in [job.environment.take(), job.overrides.take()].into_iter().flatten() {
                    tx.store.add_environment_users(id, -1)?;
                }
            }
            // Only a cancelled dependent that can return needs its delay, its expiry and its pause.
            if !job.is_revivable() {
                job.not_before = None;
                job.expires_at = None;
                tx.store.remove_pause(Scope::Job, "", job.id)?;
            }
            Ok(())
        })?;
        self.release_payload(job)?;
        if job.is_firing() && !job.is_replayable() {
            self.store.forget_firing(job.id)?;
        }
        self.notify(job.id);
        if was_unfinished {
            self.settle_first(job.source.as_deref(), job.turn.priority_start())?;
        }
        Ok(())
    }

    /// Lets the payload go if the job will never run again and no copy of it is owed.
    pub(crate) fn release_payload(&mut self, job: &mut Job) -> Result<()> {
        if job.payload.is_some()
            && job.stage.is_finished()
            && !job.is_replayable()
            && !self.store.is_copy_owed(job.id)?
        {
            self.garbage.extend(self.store.release_payload(job)?);
        }
        Ok(())
    }

    /// Ends the hold that this job's failure put on its source, if there is one.
    pub(crate) fn lift_hold(&mut self, job: JobId, source: Option<&str>) -> Result<()> {
        let Some(source) = source else { return Ok(()) };
        let source = self.store.resolve_source(source.into())?;
        if self.store.remove_pause(Scope::Failure, &source, job)? {
            self.settle_source(&source)?;
        }
        Ok(())
    }
}

fn has_reported_outage(job: &Job, attempt: &Attempt) -> bool {
    job.subject.is_some() && attempt.outcome == Outcome::Exit && attempt.exit_code == Some(OUTAGE)
}
