//! Starting jobs.

use super::{Claimant, Duty, Step, Task};
use crate::model::{Change, Event, Job, JobEvent, JobId, Lane, Result, Running, Stage};

/// An attempt that is committed as running, for its owner to spawn.
pub struct Claim {
    pub running: Running,
    pub task: Task,
}

/// How many ready jobs one transaction may find blocked before it lets other writers in.
const PARKED_PER_STEP: usize = 2000;

impl Step<'_> {
    /// Fills free slots in start order. Also says whether it stopped early and should be called again.
    pub(super) fn claim(&mut self, claimant: &Claimant<'_>, running: &mut Vec<Running>) -> Result<(Vec<Claim>, bool)> {
        let limit = self.settings.slots(claimant.limit);
        let mut claims = Vec::new();
        let mut passed_over = 0;
        while claims.len() < claimant.most && self.tx.count_in([Stage::Running], &Lane::DISPATCHED) < limit.into() {
            let open: Vec<Lane> = claimant.lanes.iter().copied().filter(|&lane| !self.is_lane_full(lane)).collect();
            let Some(turn) = self.tx.first_ready(&open)? else { break };
            if !self.is_wanted(turn.job(), claimant.wanted)? {
                break;
            }
            let mut job = self.tx.job(turn.job())?;
            if self.is_uncalled(&job) {
                self.cancel_uncalled(&mut job)?;
            } else if self.instance_obstacle(&job)?.is_some() {
                break;
            } else if let Some(obstacle) = self.obstacle(&job, &job.lines())? {
                self.park(&mut job, obstacle.line)?;
            } else {
                claims.push(self.start(job, running)?);
                continue;
            }
            passed_over += 1;
            if passed_over == PARKED_PER_STEP {
                return Ok((claims, true));
            }
        }
        Ok((claims, false))
    }

    pub(super) fn is_lane_full(&self, lane: Lane) -> bool {
        self.settings.lane_cap(lane).is_some_and(|cap| self.tx.count(Stage::Running, lane) >= cap.into())
    }

    /// A dispatcher that works for a waiting caller must stay until all that it starts has ended. So it starts
    /// others' jobs only while one of its own is pending or a job waits for another, and leaves those alone that have such a dispatcher too.
    fn is_wanted(&self, next: JobId, wanted: Option<&[JobId]>) -> Result<bool> {
        let Some(wanted) = wanted else { return Ok(true) };
        if wanted.binary_search(&next).is_ok() {
            return Ok(true);
        }
        if self.queue.presence.others_do(Duty::Serving(next)) {
            return Ok(false);
        }
        if self.tx.running()?.iter().any(|running| self.queue.presence.others_do(Duty::Stalling(running.job))) {
            return Ok(true);
        }
        for &id in wanted.iter().rev() {
            if self.tx.stage_of(id)?.is_some_and(Stage::is_pending) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Turns a job that nothing stands in the way of into a running one, which holds all its lines.
    pub(super) fn start(&mut self, mut job: Job, running: &mut Vec<Running>) -> Result<Claim> {
        let (was, bench) = ((job.stage, job.lane), job.bench.clone());
        let lines = self.step_out(&mut job)?;
        self.hold_lines(job.id, &lines)?;
        job.stage = Stage::Running;
        job.attempts += 1;
        job.started_at.get_or_insert(self.now);
        (job.expires_at, job.caller, job.key, job.fingerprint) = (None, None, None, None);
        self.tx.update_job(&job, was)?;
        // From waiter to holder frees nothing, so only its bench has news.
        bench.map_or(Ok(()), |bench| self.wake(&bench))?;

        let mut seats: Vec<u32> = running.iter().map(|other| other.seat).collect();
        seats.sort_unstable();
        let attempt = Running {
            job: job.id,
            attempt: job.attempts,
            lane: job.lane,
            owner: self.queue.presence.token(),
            seat: (0..).zip(seats).take_while(|(lowest, seat)| lowest == seat).count() as u32,
            started_at: self.now,
            deadline: self.settings.policy_for(&job).timeout.map(|timeout| self.now + timeout),
            stop_requested: false,
            percent: 0,
            progress: None,
        };
        self.tx.begin_attempt(&attempt)?;
        running.push(attempt.clone());
        self.events.push(Event::Job(JobEvent::new(Change::Started, &job, self.now, None)));
        Ok(Claim { running: attempt, task: self.task(job)? })
    }
}
