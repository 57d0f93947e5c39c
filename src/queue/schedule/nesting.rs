//! padq called from inside one of the queue's own jobs.

use std::collections::HashMap;
use std::env;

use crate::model::{Error, Job, JobId, Lane, Line, Mode, Result, Stage, State, Turn, limits};
use crate::presence::Duty;
use crate::queue::Queue;
use crate::queue::transaction::Step;

/// The attempt inside which this process runs.
#[derive(Clone, Copy)]
pub struct Host {
    job: JobId,
    attempt: u32,
}

/// How many jobs the search for a deadlock looks at, and how many it follows from each.
const SEARCHED: usize = 500;
const FOLLOWED: usize = 32;

impl Queue {
    /// What this process's variables say, if they are about this queue.
    pub(crate) fn host(&self) -> Option<Host> {
        let host = Host {
            job: env::var("PADQ_JOB_ID").ok()?.parse().ok()?,
            attempt: env::var("PADQ_ATTEMPT").ok()?.parse().ok()?,
        };
        (std::fs::canonicalize(env::var_os("PADQ_QUEUE")?).ok()? == self.path()).then_some(host)
    }

    pub(crate) fn host_ids(&self) -> Result<Vec<JobId>> {
        let Some(host) = self.host() else { return Ok(Vec::new()) };
        self.read(|step| Ok(step.hosts(Some(host))?.iter().map(|job| job.id).collect()))
    }

    /// Refuses to wait for a job that cannot end before the job around this process does.
    pub(crate) fn refuse_deadlock(&self, id: JobId, host: Host) -> Result<()> {
        self.read(|step| step.refuse_deadlock(id, &step.hosts(Some(host))?))
    }

    /// Lets others see whether the job around this process is held up by a job that needs a slot.
    pub(crate) fn show_stall(&self, awaited: Option<JobId>, host: Host) -> Result<()> {
        self.read(|step| {
            let job = awaited.map(|id| step.tx.find_job(id)).transpose()?.flatten();
            let hosts = step.hosts(Some(host))?;
            self.presence.give_up_all(Duty::Needed);
            match (job, hosts.last()) {
                (Some(job), Some(outermost)) if job.stage.is_pending() && !job.is_run_by_caller() => {
                    self.presence.share(Duty::Stalling(outermost.id))?;
                    self.presence.share(Duty::Needed(job.id))?;
                }
                _ => self.presence.give_up_all(Duty::Stalling),
            }
            Ok(())
        })
    }

    /// Updates the tracker of the job inside which this process runs.
    pub fn progress(&self, percent: u8, message: Option<&str>) -> Result<()> {
        let outside =
            || Error::Invalid("progress is for use inside a job of this queue, where PADQ_JOB_ID is set".into());
        let Host { job, attempt } = self.host().ok_or_else(outside)?;
        message.map_or(Ok(()), |message| limits::check_text("message", message))?;
        let over = || Error::Refused(format!("attempt {attempt} of job {job} is not running"));
        self.write(|step| step.tx.set_progress(job, attempt, percent.min(100), message)?.then_some(()).ok_or_else(over))
    }
}

impl Step<'_> {
    /// The running job around this process, then the one around that. A daemon that outlives its job has none.
    pub(crate) fn hosts(&self, host: Option<Host>) -> Result<Vec<Job>> {
        let mut hosts: Vec<Job> = Vec::new();
        let mut next = host.map(|host| host.job);
        while let Some(job) = next.map(|id| self.tx.find_job(id)).transpose()?.flatten() {
            if job.stage != Stage::Running || hosts.is_empty() && host.is_some_and(|host| host.attempt != job.attempts)
            {
                break;
            }
            next = job.host;
            hosts.push(job);
        }
        Ok(hosts)
    }

    /// A nested `run` shares the instance mutex of the job around it.
    pub(crate) fn nest(&self, job: &mut Job, hosts: &[Job]) -> Result<()> {
        job.host = hosts.first().map(|host| host.id);
        if let Some(host) = job.host.filter(|_| job.is_exclusive() && !hosts.iter().any(Job::is_exclusive)) {
            return Err(Error::Refused(format!(
                "an exclusive run inside job {host} would wait for that job for ever; make job {host} exclusive instead"
            )));
        }
        Ok(())
    }

    /// A nested `run` that is still waiting when the job around it ends has no more rights than any other.
    pub(crate) fn unnest_if_outlived(&mut self, job: &mut Job) -> Result<()> {
        let Some(host) = job.host else { return Ok(()) };
        if self.tx.running_attempt(host)?.is_some_and(|running| running.started_at <= job.enqueued_at) {
            return Ok(());
        }
        self.renumber(job, |job| job.host = None)
    }

    pub(crate) fn refuse_deadlock(&self, id: JobId, hosts: &[Job]) -> Result<()> {
        let Some(host) = hosts.first() else { return Ok(()) };
        let mut stuck: HashMap<JobId, bool> = hosts.iter().map(|host| (host.id, true)).collect();
        if !self.is_stuck(id, hosts, &mut stuck)? {
            return Ok(());
        }
        let job = self.tx.job(id)?;
        let what = if job.is_run_by_caller() { "this run".into() } else { format!("job {id}") };
        let why = if job.stage.is_pending() { self.reason(&job)?.text } else { "running".into() };
        Err(Error::Refused(format!(
            "that would deadlock: {what} ({why}) cannot finish before job {}, inside which padq was called",
            host.id
        )))
    }

    /// Whether this job cannot end while the hosts run.
    fn is_stuck(&self, id: JobId, hosts: &[Job], known: &mut HashMap<JobId, bool>) -> Result<bool> {
        if let Some(&answer) = known.get(&id).or((known.len() > SEARCHED).then_some(&false)) {
            return Ok(answer);
        }
        known.insert(id, false);
        let Some(job) = self.tx.find_job(id)?.filter(|job| !job.stage.is_finished()) else { return Ok(false) };
        let mut is_stuck = job.stage.is_pending() && job.host.is_none() && self.is_shut_out(&job, hosts)?;
        for (enough, others) in self.awaited(&job)? {
            let mut count = 0;
            for other in others {
                count += usize::from(!is_stuck && self.is_stuck(other, hosts, known)?);
            }
            is_stuck |= count >= enough;
        }
        known.insert(id, is_stuck);
        Ok(is_stuck)
    }

    /// Whether the hosts keep a job from the instance mutex, or every slot that it could have is held by them or by
    /// other jobs that wait for one.
    fn is_shut_out(&self, job: &Job, hosts: &[Job]) -> Result<bool> {
        if job.is_exclusive() || !self.tx.ahead_in_line(&Line::instance(), Mode::Exclusive, job.turn, 1)?.is_empty() {
            return Ok(true);
        }
        let Some(slotted) = hosts.last().filter(|host| !host.is_run_by_caller() && !job.is_run_by_caller()) else {
            return Ok(false);
        };
        let presence = &self.queue.presence;
        let mut slots = self.tx.running()?;
        slots.retain(|running| running.lane != Lane::Caller);
        let in_use = slots.len();
        slots.retain(|running| running.job == slotted.id || presence.others_do(Duty::Stalling(running.job)));
        let are_all_stalled =
            slots.len() == in_use && presence.other_dispatchers() > 0 && !presence.others_have_room(in_use as u32);
        let in_lane = slots.iter().filter(|running| running.lane == job.lane).count();
        Ok(are_all_stalled || self.settings.lane_cap(job.lane).is_some_and(|cap| in_lane >= cap as usize))
    }

    /// Groups of jobs that this one waits for, each with how many of them must be stuck for it to be.
    pub(crate) fn awaited(&self, job: &Job) -> Result<Vec<(usize, Vec<JobId>)>> {
        let mut any = Vec::new();
        if job.stage == Stage::Running {
            for turn in self.tx.first_pending(State::Pending.stages(), &[Lane::Caller], FOLLOWED)? {
                any.extend((self.tx.job(turn.job())?.host == Some(job.id)).then_some(turn.job()));
            }
            return Ok(vec![(1, any)]);
        }
        any.extend(self.tx.unmet_parents(job.id, FOLLOWED)?.into_iter().chain(self.predecessor(job)?));
        let mut groups = vec![(1, any)];
        let before = if job.stage.is_eligible() && job.host.is_none() { job.turn } else { Turn::FIRST_WAITER };
        for need in job.lines() {
            let ahead = |mode| {
                Ok(self.tx.ahead_in_line(&need.line, mode, before, FOLLOWED)?.into_iter().map(Turn::job).collect())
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
