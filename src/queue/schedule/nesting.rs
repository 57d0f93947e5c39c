//! padq called from inside one of the queue's own jobs.

use std::collections::HashMap;
use std::env;

use crate::model::{Error, Job, JobId, Lane, Line, Mode, Result, Stage, State, Turn, limits};
use crate::presence::Activity;
use crate::queue::Queue;
use crate::queue::transaction::Transaction;

/// The attempt inside which this process runs.
#[derive(Clone, Copy)]
pub struct EnclosingJob {
    job: JobId,
    attempt: u32,
}

/// How many jobs the search for a deadlock looks at, and how many it follows from each.
const SEARCHED: usize = 500;
const FOLLOWED: usize = 32;

impl Queue {
    /// What this process's variables say, if they are about this queue.
    pub(crate) fn enclosing_job(&self) -> Option<EnclosingJob> {
        let enclosing_job = EnclosingJob {
            job: env::var("PADQ_JOB_ID").ok()?.parse().ok()?,
            attempt: env::var("PADQ_ATTEMPT").ok()?.parse().ok()?,
        };
        (std::fs::canonicalize(env::var_os("PADQ_QUEUE")?).ok()? == self.path()).then_some(enclosing_job)
    }

    pub(crate) fn enclosing_job_ids(&self) -> Result<Vec<JobId>> {
        let Some(enclosing_job) = self.enclosing_job() else { return Ok(Vec::new()) };
        self.read(|tx| Ok(tx.enclosing_jobs(Some(enclosing_job))?.iter().map(|job| job.id).collect()))
    }

    /// Refuses to wait for a job that cannot end before the job around this process does.
    pub(crate) fn refuse_deadlock(&self, id: JobId, enclosing_job: EnclosingJob) -> Result<()> {
        self.read(|tx| tx.refuse_deadlock(id, &tx.enclosing_jobs(Some(enclosing_job))?))
    }

    /// Lets others see whether the job around this process is held up by a job that needs a slot.
    pub(crate) fn show_stall(&self, awaited: Option<JobId>, enclosing_job: EnclosingJob) -> Result<()> {
        self.read(|tx| {
            let job = awaited.map(|id| tx.store.find_job(id)).transpose()?.flatten();
            let enclosing_jobs = tx.enclosing_jobs(Some(enclosing_job))?;
            self.presence.give_up_all(Activity::Needed);
            match (job, enclosing_jobs.last()) {
                (Some(job), Some(outermost)) if job.stage.is_pending() && !job.is_run_by_caller() => {
                    self.presence.share(Activity::Stalling(outermost.id))?;
                    self.presence.share(Activity::Needed(job.id))?;
                }
                _ => self.presence.give_up_all(Activity::Stalling),
            }
            Ok(())
        })
    }

    /// Updates the tracker of the job inside which this process runs.
    pub fn progress(&self, percent: u8, message: Option<&str>) -> Result<()> {
        let outside =
            || Error::Invalid("progress is for use inside a job of this queue, where PADQ_JOB_ID is set".into());
        let EnclosingJob { job, attempt } = self.enclosing_job().ok_or_else(outside)?;
        message.map_or(Ok(()), |message| limits::check_text("message", message))?;
        let over = || Error::Refused(format!("attempt {attempt} of job {job} is not running"));
        self.write(|tx| tx.store.set_progress(job, attempt, percent.min(100), message)?.then_some(()).ok_or_else(over))
    }
}

impl Transaction<'_> {
    /// The running job around this process, then the one around that. A daemon that outlives its job has none.
    pub(crate) fn enclosing_jobs(&self, enclosing_job: Option<EnclosingJob>) -> Result<Vec<Job>> {
        let mut enclosing_jobs: Vec<Job> = Vec::new();
        let mut next = enclosing_job.map(|enclosing_job| enclosing_job.job);
        while let Some(job) = next.map(|id| self.store.find_job(id)).transpose()?.flatten() {
            if job.stage != Stage::Running
                || enclosing_jobs.is_empty()
                    && enclosing_job.is_some_and(|enclosing_job| enclosing_job.attempt != job.attempts)
            {
                break;
            }
            next = job.enclosing_job;
            enclosing_jobs.push(job);
        }
        Ok(enclosing_jobs)
    }

    /// A nested `run` shares the instance mutex of the job around it.
    pub(crate) fn nest(&self, job: &mut Job, enclosing_jobs: &[Job]) -> Result<()> {
        job.enclosing_job = enclosing_jobs.first().map(|enclosing_job| enclosing_job.id);
        if let Some(enclosing_job) =
            job.enclosing_job.filter(|_| job.is_exclusive() && !enclosing_jobs.iter().any(Job::is_exclusive))
        {
            return Err(Error::Refused(format!(
                "an exclusive run inside job {enclosing_job} would wait for that job for ever; make job {enclosing_job} exclusive instead"
            )));
        }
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

    pub(crate) fn refuse_deadlock(&self, id: JobId, enclosing_jobs: &[Job]) -> Result<()> {
        let Some(enclosing_job) = enclosing_jobs.first() else { return Ok(()) };
        let mut stuck: HashMap<JobId, bool> =
            enclosing_jobs.iter().map(|enclosing_job| (enclosing_job.id, true)).collect();
        if !self.is_stuck(id, enclosing_jobs, &mut stuck)? {
            return Ok(());
        }
        let job = self.store.job(id)?;
        let what = if job.is_run_by_caller() { "this run".into() } else { format!("job {id}") };
        let why = if job.stage.is_pending() { self.reason(&job)?.text } else { "running".into() };
        Err(Error::Refused(format!(
            "that would deadlock: {what} ({why}) cannot finish before job {}, inside which padq was called",
            enclosing_job.id
        )))
    }

    /// Whether this job cannot end while the hosts run.
    fn is_stuck(&self, id: JobId, enclosing_jobs: &[Job], known: &mut HashMap<JobId, bool>) -> Result<bool> {
        if let Some(&answer) = known.get(&id).or((known.len() > SEARCHED).then_some(&false)) {
            return Ok(answer);
        }
        known.insert(id, false);
        let Some(job) = self.store.find_job(id)?.filter(|job| !job.stage.is_finished()) else { return Ok(false) };
        let mut is_stuck =
            job.stage.is_pending() && job.enclosing_job.is_none() && self.is_shut_out(&job, enclosing_jobs)?;
        for (enough, others) in self.awaited(&job)? {
            let mut count = 0;
            for other in others {
                count += usize::from(!is_stuck && self.is_stuck(other, enclosing_jobs, known)?);
            }
            is_stuck |= count >= enough;
        }
        known.insert(id, is_stuck);
        Ok(is_stuck)
    }

    /// Whether the hosts keep a job from the instance mutex, or every slot that it could have is held by them or by
    /// other jobs that wait for one.
    fn is_shut_out(&self, job: &Job, enclosing_jobs: &[Job]) -> Result<bool> {
        if job.is_exclusive() || !self.store.ahead_in_line(&Line::instance(), Mode::Exclusive, job.turn, 1)?.is_empty()
        {
            return Ok(true);
        }
        let Some(slotted) =
            enclosing_jobs.last().filter(|enclosing_job| !enclosing_job.is_run_by_caller() && !job.is_run_by_caller())
        else {
            return Ok(false);
        };
        let presence = &self.queue.presence;
        let mut slots = self.store.running()?;
        slots.retain(|running| running.lane != Lane::Caller);
        let in_use = slots.len();
        slots.retain(|running| running.job == slotted.id || presence.others_do(Activity::Stalling(running.job)));
        let are_all_stalled =
            slots.len() == in_use && presence.other_dispatchers() > 0 && !presence.others_have_room(in_use as u32);
        let in_lane = slots.iter().filter(|running| running.lane == job.lane).count();
        Ok(are_all_stalled || self.settings.lane_cap(job.lane).is_some_and(|cap| in_lane >= cap as usize))
    }

    /// Groups of jobs that this one waits for, each with how many of them must be stuck for it to be.
    pub(crate) fn awaited(&self, job: &Job) -> Result<Vec<(usize, Vec<JobId>)>> {
        let mut any = Vec::new();
        if job.stage == Stage::Running {
            for turn in self.store.first_pending(State::Pending.stages(), &[Lane::Caller], FOLLOWED)? {
                any.extend((self.store.job(turn.job())?.enclosing_job == Some(job.id)).then_some(turn.job()));
            }
            return Ok(vec![(1, any)]);
        }
        any.extend(self.store.unmet_parents(job.id, FOLLOWED)?.into_iter().chain(self.predecessor(job)?));
        let mut groups = vec![(1, any)];
        let before = if job.stage.is_eligible() && job.enclosing_job.is_none() { job.turn } else { Turn::FIRST_WAITER };
        for need in job.lines() {
            let ahead = |mode| {
                Ok(self.store.ahead_in_line(&need.line, mode, before, FOLLOWED)?.into_iter().map(Turn::job).collect())
            };
            if need.mode == Mode::Shared {
                groups.push((1, ahead(Mode::Exclusive)?));
            } else {
                groups.extend([
                    (self.settings.capacity(&need.line) as usize, ahead(Mode::Exclusive)?),
                    (1, ahead(Mode::Shared)?),
                ]);
            }
        }
        Ok(groups)
    }
}
