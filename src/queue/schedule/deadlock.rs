//! Refusing a call from inside a job that would wait for that very job.

use std::collections::HashMap;

use crate::model::{Error, Job, JobId, Lane, Line, Mode, Result, Stage, State, Turn};
use crate::presence::Activity;
use crate::queue::transaction::Transaction;

/// How many jobs the search looks at, and how many it follows from each.
const SEARCHED: usize = 500;
const FOLLOWED: usize = 32;

/// Some jobs for which another waits.
pub(super) struct Awaited {
    pub jobs: Vec<JobId>,
    /// How many of them it takes to keep that other job from starting.
    pub enough: usize,
}

impl Awaited {
    fn any_of(jobs: Vec<JobId>) -> Self {
        Self { jobs, enough: 1 }
    }
}

impl Transaction<'_> {
    pub(super) fn refuse_deadlock(&self, id: JobId, enclosing_jobs: &[Job]) -> Result<()> {
        let Some(innermost) = enclosing_jobs.first() else { return Ok(()) };
        let mut known: HashMap<JobId, bool> = enclosing_jobs.iter().map(|job| (job.id, true)).collect();
        if !self.is_stuck(id, enclosing_jobs, &mut known)? {
            return Ok(());
        }
        let job = self.store.job(id)?;
        let what = if job.is_run_by_caller() { "this run".into() } else { format!("job {id}") };
        let why = if job.stage.is_pending() { self.reason(&job)?.text } else { "running".into() };
        Err(Error::Refused(format!(
            "that would deadlock: {what} ({why}) cannot finish before job {}, inside which padq was called",
            innermost.id
        )))
    }

    /// Whether this job cannot end while the enclosing jobs run. `known` has the answers so far.
    fn is_stuck(&self, id: JobId, enclosing_jobs: &[Job], known: &mut HashMap<JobId, bool>) -> Result<bool> {
        if let Some(&answer) = known.get(&id) {
            return Ok(answer);
        }
        if known.len() > SEARCHED {
            return Ok(false);
        }
        // The search may come back to this job, and must end there.
        known.insert(id, false);
        let Some(job) = self.store.find_job(id)?.filter(|job| !job.stage.is_finished()) else { return Ok(false) };
        let answer = self.is_shut_out(&job, enclosing_jobs)? || self.awaits_stuck_jobs(&job, enclosing_jobs, known)?;
        known.insert(id, answer);
        Ok(answer)
    }

    fn awaits_stuck_jobs(&self, job: &Job, enclosing_jobs: &[Job], known: &mut HashMap<JobId, bool>) -> Result<bool> {
        for awaited in self.awaited(job)? {
            let mut stuck = 0;
            for other in awaited.jobs {
                if self.is_stuck(other, enclosing_jobs, known)? {
                    stuck += 1;
                }
            }
            if stuck >= awaited.enough {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether the enclosing jobs keep a pending job from the instance mutex, or from every slot.
    fn is_shut_out(&self, job: &Job, enclosing_jobs: &[Job]) -> Result<bool> {
        if !job.stage.is_pending() || job.enclosing_job.is_some() {
            return Ok(false);
        }
        let exclusive_ahead = self.store.ahead_in_line(&Line::instance(), Mode::Exclusive, job.turn, 1)?;
        if job.is_exclusive() || !exclusive_ahead.is_empty() {
            return Ok(true);
        }
        let Some(outermost) = enclosing_jobs.last() else { return Ok(false) };
        if outermost.is_run_by_caller() || job.is_run_by_caller() {
            return Ok(false);
        }
        self.are_its_slots_stalled(job, outermost.id)
    }

    /// Whether every slot that the job could have is held by `enclosing`, or by other jobs that wait for a slot.
    fn are_its_slots_stalled(&self, job: &Job, enclosing: JobId) -> Result<bool> {
        let peers = self.peers;
        let mut in_slots = self.store.running()?;
        in_slots.retain(|running| running.lane != Lane::Caller);
        let in_use = in_slots.len();
        let mut stalled = in_slots;
        stalled.retain(|running| running.job == enclosing || peers.others_do(Activity::Stalling(running.job)));

        let are_slots_full = peers.other_dispatchers() > 0 && !peers.others_have_room(in_use as u32);
        if are_slots_full && stalled.len() == in_use {
            return Ok(true);
        }
        let stalled_in_lane = stalled.iter().filter(|running| running.lane == job.lane).count();
        Ok(self.settings.lane_cap(job.lane).is_some_and(|cap| stalled_in_lane >= cap as usize))
    }

    /// What this job waits for. A running job waits for the `run` calls inside it.
    pub(super) fn awaited(&self, job: &Job) -> Result<Vec<Awaited>> {
        if job.stage == Stage::Running {
            return Ok(vec![Awaited::any_of(self.runs_waiting_inside(job.id)?)]);
        }
        let mut earlier = self.store.unmet_parents(job.id, FOLLOWED)?;
        earlier.extend(self.predecessor(job)?);
        let mut awaited = vec![Awaited::any_of(earlier)];

        let waits_behind_waiters = job.stage.is_eligible() && job.enclosing_job.is_none();
        let before = if waits_behind_waiters { job.turn } else { Turn::FIRST_WAITER };
        for need in job.lines() {
            let ahead = |mode| -> Result<Vec<JobId>> {
                Ok(self.store.ahead_in_line(&need.line, mode, before, FOLLOWED)?.into_iter().map(Turn::job).collect())
            };
            if need.mode == Mode::Shared {
                awaited.push(Awaited::any_of(ahead(Mode::Exclusive)?));
            } else {
                let capacity = self.settings.capacity(&need.line) as usize;
                awaited.push(Awaited { jobs: ahead(Mode::Exclusive)?, enough: capacity });
                awaited.push(Awaited::any_of(ahead(Mode::Shared)?));
            }
        }
        Ok(awaited)
    }

    fn runs_waiting_inside(&self, job: JobId) -> Result<Vec<JobId>> {
        let mut runs = Vec::new();
        for turn in self.store.first_pending(State::Pending.stages(), &[Lane::Caller], FOLLOWED)? {
            if self.store.job(turn.job())?.enclosing_job == Some(job) {
                runs.push(turn.job());
            }
        }
        Ok(runs)
    }
}
