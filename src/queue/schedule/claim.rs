//! Starting jobs.

use super::claimant::Claimant;
use super::obstacle::Obstacle;
use super::task::Task;
use super::wanted::Wanted;
use crate::model::{Change, Event, Job, JobEvent, JobId, Lane, Result, Running, Stage, Time, Token, Unit};
use crate::queue::Queue;
use crate::queue::transaction::Transaction;

/// An attempt that is committed as running, for its owner to spawn.
pub struct Claim {
    pub running: Running,
    pub task: Task,
    before: BeforeClaim,
}

/// What a claim changes in its job besides the stage, in case it must be given back.
struct BeforeClaim {
    started_at: Option<Time>,
    expires_at: Option<Time>,
    caller: Option<Token>,
}

/// What one transaction has claimed.
#[derive(Default)]
pub(crate) struct Claims {
    pub started: Vec<Claim>,
    /// Whether it stopped early, to let other writers in, and should be followed by another at once.
    pub has_more: bool,
    passed_over: usize,
}

/// How many ready jobs one transaction may find blocked before it lets other writers in.
const PARKED_PER_TRANSACTION: usize = 2000;

impl Queue {
    /// Undoes claims that the machine kept from starting. Their jobs are as they were, and have used no attempt.
    pub(crate) fn give_back<'a>(&self, claims: impl IntoIterator<Item = (&'a Claim, &'a str)>) -> Result<()> {
        self.write(|tx| claims.into_iter().try_for_each(|(claim, why)| tx.give_back(claim, why)))
    }
}

impl Transaction<'_> {
    /// Fills free slots in start order.
    pub(crate) fn claim(&mut self, claimant: &Claimant<'_>, running: &mut Vec<Running>) -> Result<Claims> {
        match claimant.wanted {
            None => self.claim_any(claimant, running),
            Some(wanted) => self.claim_for_waiter(claimant, &mut wanted.borrow_mut(), running),
        }
    }

    fn claim_any(&mut self, claimant: &Claimant<'_>, running: &mut Vec<Running>) -> Result<Claims> {
        let mut claims = Claims::default();
        let eligible = self.store.count_in(Stage::ELIGIBLE, claimant.lanes) as usize;
        let slots = self.free_slots(claimant, &claims).min(eligible);
        if slots > 0 && self.store.count_in([Stage::Ready], claimant.lanes) > 0 {
            self.load_for_claims(&self.open_lanes(claimant), slots)?;
            self.claim_each(claimant, running, &mut claims, |tx, lanes| tx.first_ready_job(lanes))?;
            self.store.write_changes()?;
        }
        Ok(claims)
    }

    /// Claims the jobs that are known to be wanted. If a slot is still free, it looks for more that are in their way.
    fn claim_for_waiter(
        &mut self,
        claimant: &Claimant<'_>,
        wanted: &mut Wanted,
        running: &mut Vec<Running>,
    ) -> Result<Claims> {
        let mut claims = Claims::default();
        self.claim_each(claimant, running, &mut claims, |tx, lanes| tx.first_wanted(wanted, lanes))?;
        let others_are_due = self.store.has(Stage::Ready) || self.store.has(Stage::Previewing);
        if others_are_due && !claims.has_more && self.free_slots(claimant, &claims) > 0 {
            let mut explored = self.explore(wanted)?;
            self.claim_each(claimant, running, &mut claims, |tx, lanes| match tx.first_wanted(wanted, lanes)? {
                Some(job) => Ok(Some(job)),
                None => tx.next_eligible(&mut explored.unwoken, lanes),
            })?;
            claims.has_more |= explored.has_more;
        }
        Ok(claims)
    }

    /// Starts or parks each job that `next` offers from the lanes that have room, until the slots are full.
    fn claim_each(
        &mut self,
        claimant: &Claimant<'_>,
        running: &mut Vec<Running>,
        claims: &mut Claims,
        mut next: impl FnMut(&Self, &[Lane]) -> Result<Option<Job>>,
    ) -> Result<()> {
        while self.free_slots(claimant, claims) > 0 && !claims.has_more {
            let Some(mut job) = next(self, &self.open_lanes(claimant))? else { break };
            if self.is_uncalled(&job) {
                self.cancel_uncalled(&mut job)?;
            } else {
                match self.obstacle(&job)? {
                    None => {
                        claims.started.push(self.start(job, running)?);
                        continue;
                    }
                    Some(Obstacle::Line(conflict)) => self.park(&mut job, conflict.line)?,
                    // These stop every later job too.
                    Some(Obstacle::Exclusive(_) | Obstacle::Pause(_)) => break,
                }
            }
            claims.passed_over += 1;
            claims.has_more = claims.passed_over >= PARKED_PER_TRANSACTION;
        }
        Ok(())
    }

    /// How many more jobs this dispatcher may start now.
    fn free_slots(&self, claimant: &Claimant<'_>, claims: &Claims) -> usize {
        let in_use = self.store.count_in([Stage::Running], &Lane::DISPATCHED) as usize;
        let in_queue = (self.settings.slots(claimant.limit) as usize).saturating_sub(in_use);
        let own = claimant.most.min(claimant.room).saturating_sub(claims.started.len());
        in_queue.min(own)
    }

    fn open_lanes(&self, claimant: &Claimant<'_>) -> Vec<Lane> {
        claimant.lanes.iter().copied().filter(|&lane| !self.is_lane_full(lane)).collect()
    }

    fn first_ready_job(&self, lanes: &[Lane]) -> Result<Option<Job>> {
        self.store.first_ready(lanes)?.map(|turn| self.store.job(turn.job())).transpose()
    }

    /// Takes jobs off the end of the list until one is eligible and in these lanes.
    fn next_eligible(&self, ids: &mut Vec<JobId>, lanes: &[Lane]) -> Result<Option<Job>> {
        while let Some(id) = ids.pop() {
            let job = self.store.job(id)?;
            if job.stage.is_eligible() && lanes.contains(&job.lane) {
                return Ok(Some(job));
            }
        }
        Ok(None)
    }

    pub(crate) fn is_lane_full(&self, lane: Lane) -> bool {
        self.settings.lane_cap(lane).is_some_and(|cap| self.store.count(Stage::Running, lane) >= cap.into())
    }

    /// Turns a job that nothing stands in the way of into a running one, which holds all its lines.
    pub(crate) fn start(&mut self, mut job: Job, running: &mut Vec<Running>) -> Result<Claim> {
        let was = (job.stage, job.lane);
        let parked_on = job.parked_on.clone();
        let lines = self.leave_lines(&mut job)?;
        self.hold_lines(job.id, &lines)?;
        job.stage = Stage::Running;
        job.attempts += 1;
        let before =
            BeforeClaim { started_at: job.started_at, expires_at: job.expires_at.take(), caller: job.caller.take() };
        job.started_at.get_or_insert(self.now);
        self.store.update_job(&job, was)?;
        // From waiter to holder frees nothing, so only its wait list has news.
        if let Some(line) = parked_on {
            self.wake(&line)?;
        }

        let attempt = Running {
            job: job.id,
            attempt: job.attempts,
            lane: job.lane,
            owner: self.peers.this_process(),
            record: lowest_free_record(running),
            units: Unit::choose(&job, running),
            started_at: self.now,
            deadline: self.settings.policy_for(&job).timeout.map(|timeout| self.now + timeout),
            stop_requested: false,
            terminated_at: None,
            handler_changed: false,
            percent: 0,
            progress: None,
        };
        self.store.begin_attempt(&attempt)?;
        running.push(attempt.clone());
        self.events.push(Event::Job(JobEvent::new(Change::Started, &job, self.now, None)));
        let mut task = self.task(job)?;
        task.units.clone_from(&attempt.units);
        Ok(Claim { running: attempt, task, before })
    }

    fn give_back(&mut self, claim: &Claim, why: &str) -> Result<()> {
        let Some(running) = self.store.running_attempt(claim.running.job)? else { return Ok(()) };
        let mut job = self.store.job(running.job)?;
        self.store.forget_running(job.id)?;
        job.attempts -= 1;
        job.started_at = claim.before.started_at;
        if running.stop_requested {
            return self.drop_job(&mut job, Change::Cancelled, "on request");
        }
        job.expires_at = claim.before.expires_at;
        job.caller = claim.before.caller;
        self.shift(&mut job, |tx, job| {
            if running.handler_changed {
                tx.bind(job)?;
            }
            tx.place(job)
        })?;
        let event = JobEvent::new(Change::Deferred, &job, self.now, None);
        self.events.push(Event::Job(JobEvent { error: Some(why.into()), ..event }));
        Ok(())
    }
}

/// Records are used again, so that the signals file stays as small as the number of running jobs.
fn lowest_free_record(running: &[Running]) -> u32 {
    let mut is_taken = vec![false; running.len()];
    for attempt in running {
        if let Some(is_taken) = is_taken.get_mut(attempt.record as usize) {
            *is_taken = true;
        }
    }
    is_taken.iter().position(|is_taken| !is_taken).unwrap_or(running.len()) as u32
}
