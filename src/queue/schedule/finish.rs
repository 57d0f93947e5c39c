//! The end of an attempt, and the end of a job.

use super::round::Report;
use crate::model::{
    Attempt, Backoff, Change, Ending, Job, JobEvent, JobId, Outcome, Pause, Result, Running, Scope, Span, Stage,
    Verdict,
};
use crate::queue::transaction::Transaction;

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
        let is_killed = running.stop_requested && report.ending.outcome != Outcome::Succeeded;
        let mut ending = report.ending.clone();
        if is_killed && ending.outcome != Outcome::Killed {
            ending = Ending::killed(ending.exit_code);
        }
        let Ending { outcome, exit_code, error, verdict } = ending;
        let Running { attempt: number, percent, started_at, .. } = running;
        let attempt = Attempt { number, outcome, exit_code, error, percent, started_at, finished_at: self.now };
        self.store.end_attempt(report.job, &attempt)?;
        self.notify(report.job);

        let mut job = self.store.job(report.job)?;
        let policy = self.settings.policy_for(&job);
        let delay = policy.retry_delay.unwrap_or_default();
        let is_outage = verdict == Verdict::Outage
            || job.subject.is_some() && (outcome, exit_code) == (Outcome::Exit, Some(OUTAGE));
        // Only its caller can run a `run` again.
        let is_final = verdict == Verdict::Final || job.is_run_by_caller() && (is_outage || outcome == Outcome::Lost);
        let (change, dependents_cancelled) = if outcome == Outcome::Succeeded {
            (Change::Succeeded, self.succeed(&mut job).map(|()| 0)?)
        } else if is_killed {
            (Change::Cancelled, self.abandon(&mut job, attempt.error.as_deref().unwrap_or_default())?.len() - 1)
        } else if is_outage && !is_final {
            job.outages += 1;
            let wait = Backoff::Exponential.wait(delay.max(SHORTEST_OUTAGE_WAIT), job.outages).min(LONGEST_OUTAGE_WAIT);
            (Change::Deferred, self.try_again(&mut job, &running, Stage::Deferred, wait).map(|()| 0)?)
        } else if Some(job.failures) < policy.retries && !is_final {
            (job.failures, job.outages) = (job.failures + 1, 0);
            job.caller = job.is_run_by_caller().then_some(running.owner);
            let wait = policy.backoff.unwrap_or_default().wait(delay, job.failures);
            (Change::Retrying, self.try_again(&mut job, &running, Stage::Retrying, wait).map(|()| 0)?)
        } else {
            (Change::Failed, self.fail(&mut job)?)
        };
        let event = JobEvent::new(change, &job, self.now, Some(&attempt));
        self.tell(JobEvent { dependents_cancelled: dependents_cancelled as u64, ..event })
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
        if let Some(source) = job.source.as_ref().filter(|_| self.settings.policy_for(job).hold_on_failure) {
            self.store.add_pause(&Pause::new(Scope::Failure, source, job.id, self.now))?;
            self.settle_source(source)?;
            // That may have moved this very job, if it is failing before its first attempt.
            if job.stage.is_pending() {
                let Job { stage, parked_on, .. } = self.store.job(job.id)?;
                (job.stage, job.parked_on) = (stage, parked_on);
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
            // A dependent that returns is still delayed, expiring or paused, and still has its key.
            if !job.is_revivable() {
                (job.key, job.fingerprint) = (None, None);
                (job.not_before, job.expires_at) = (None, None);
                tx.store.remove_pause(Scope::Job, "", job.id)?;
            }
            let unneeded =
                if job.is_replayable() { [None, None] } else { [job.environment.take(), job.overrides.take()] };
            unneeded.into_iter().flatten().try_for_each(|id| tx.store.add_environment_users(id, -1))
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
