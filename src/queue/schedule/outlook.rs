//! Whether a drain that has nothing running should stay.

use strum::VariantArray;

use super::claimant::Claimant;
use super::reason::describe;
use crate::model::text::counted;
use crate::model::{Job, JobId, Lane, Result, Running, Span, Stage, Time, Turn};
use crate::queue::transaction::Transaction;

#[derive(Debug, Default, PartialEq)]
pub enum Outlook {
    /// There is more to come soon.
    #[default]
    Stay,
    Done,
    /// Due work is left, for this reason.
    Blocked(String),
}

/// A drain stays for a retry that is due within this.
const RETRY_HORIZON: Span = Span::seconds(60);
const DUE: [Stage; 4] = [Stage::Ready, Stage::Parked, Stage::Previewing, Stage::Cooling];
/// How many jobs of each kind are checked for one that waits behind them.
const CHECKED: usize = 64;

impl Transaction<'_> {
    pub(super) fn outlook(&self, claimant: &Claimant<'_>, running: &[Running]) -> Result<Outlook> {
        let lanes = claimant.lanes;
        let mut running: Vec<&Running> = running.iter().collect();
        running.retain(|attempt| !claimant.not_awaited.contains(&attempt.job));
        if running.iter().any(|attempt| lanes.contains(&attempt.lane)) {
            return Ok(Outlook::Stay);
        }

        let has_due_jobs = self.store.count_in(DUE, lanes) > 0;
        let has_retry = self.store.count_in([Stage::Retrying], lanes) > 0 && self.is_retry_due_soon()?;
        if (has_due_jobs || has_retry)
            && let Some(stoppage) = self.stoppage()?
        {
            return Ok(Outlook::Blocked(describe(&stoppage)));
        }
        if has_retry || self.store.count_in([Stage::Previewing, Stage::Cooling], lanes) > 0 {
            return Ok(Outlook::Stay);
        }

        // What is left can only be let through by jobs that others run.
        if has_due_jobs {
            return self.outlook_for_due_jobs(lanes, &running);
        }
        if self.store.count_in([Stage::Behind], lanes) > 0 && self.will_others_clear_the_way(lanes, &running)? {
            return Ok(Outlook::Stay);
        }
        match self.why_work_is_held(lanes, claimant.horizon)? {
            Some(reason) => Ok(Outlook::Blocked(reason)),
            None => Ok(Outlook::Done),
        }
    }

    fn is_retry_due_soon(&self) -> Result<bool> {
        Ok(self.store.next_due(&[Stage::Retrying])?.is_some_and(|due| due <= self.now + RETRY_HORIZON))
    }

    fn outlook_for_due_jobs(&self, lanes: &[Lane], running: &[&Running]) -> Result<Outlook> {
        if !running.is_empty() {
            return Ok(Outlook::Stay);
        }
        let Some(first) = self.first_job_if_in_other_lane(lanes)? else {
            return Ok(Outlook::Blocked("the jobs that are left wait for the job inside which this drain runs".into()));
        };
        if self.will_another_start(&first)? {
            return Ok(Outlook::Stay);
        }
        let Job { id, lane, .. } = first;
        Ok(Outlook::Blocked(format!("job {id} goes first, and no dispatcher claims from its lane, {lane}")))
    }

    /// The first ready job of the whole queue, unless it is in one of these lanes.
    fn first_job_if_in_other_lane(&self, lanes: &[Lane]) -> Result<Option<Job>> {
        let Some(turn) = self.store.first_ready(Lane::VARIANTS)? else { return Ok(None) };
        let job = self.store.job(turn.job())?;
        Ok(if lanes.contains(&job.lane) { None } else { Some(job) })
    }

    fn will_another_start(&self, job: &Job) -> Result<bool> {
        Ok(self.stoppage()?.is_none() && self.peers.is_served(job.id, job.lane))
    }

    /// Whether others run, or are about to run, a job behind which one in these lanes may be waiting.
    fn will_others_clear_the_way(&self, lanes: &[Lane], running: &[&Running]) -> Result<bool> {
        if running.iter().any(|attempt| attempt.lane != Lane::Caller) {
            return Ok(true);
        }
        let mut is_queue_moving = !running.is_empty();
        if let Some(first) = self.first_job_if_in_other_lane(lanes)?
            && self.will_another_start(&first)?
        {
            if first.lane != Lane::Caller {
                return Ok(true);
            }
            is_queue_moving = true;
        }

        // A `run` can take hours, so the drain stays for one only if some job does wait behind it.
        let mut under_way: Vec<JobId> = running.iter().map(|attempt| attempt.job).collect();
        if is_queue_moving {
            let callers = self.store.first_pending(Stage::ELIGIBLE, &[Lane::Caller], CHECKED)?;
            under_way.extend(callers.into_iter().map(Turn::job));
        }
        under_way.extend(self.jobs_that_others_retry_soon()?);
        for job in under_way {
            if self.has_job_behind_it(job)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn jobs_that_others_retry_soon(&self) -> Result<Vec<JobId>> {
        let mut stages = vec![Stage::Cooling];
        if self.is_retry_due_soon()? {
            stages.push(Stage::Retrying);
        }
        let mut jobs = Vec::new();
        for turn in self.store.first_pending(stages, Lane::VARIANTS, CHECKED)? {
            let job = self.store.job(turn.job())?;
            let is_soon = job.stage == Stage::Cooling || job.not_before <= Some(self.now + RETRY_HORIZON);
            if is_soon && self.will_another_start(&job)? {
                jobs.push(job.id);
            }
        }
        Ok(jobs)
    }

    /// Whether any job waits for this one to end, as a dependent or in its source.
    fn has_job_behind_it(&self, id: JobId) -> Result<bool> {
        if !self.store.dependents(id, 1)?.is_empty() {
            return Ok(true);
        }
        let job = self.store.job(id)?;
        let Some(source) = &job.source else { return Ok(false) };
        Ok(!self.store.in_source(source, job.turn.next()..=job.turn.priority_end(), 1)?.is_empty())
    }

    /// Names a pause, a hold or an outage that leaves work undone.
    fn why_work_is_held(&self, lanes: &[Lane], horizon: Time) -> Result<Option<String>> {
        if let Some(turn) = self.store.first_pending([Stage::Held], lanes, 1)?.pop() {
            let hold = self.hold_on(&self.store.job(turn.job())?)?;
            return Ok(Some(hold.as_ref().map(describe).unwrap_or_default()));
        }
        if let Some(obstacle) = self.clock_obstacle(horizon)? {
            return Ok(Some(obstacle));
        }
        let deferred = self.store.count_in([Stage::Deferred], lanes);
        if deferred > 0 {
            return Ok(Some(format!("{} met an outage and will be tried again later", counted(deferred, "job"))));
        }
        Ok(None)
    }
}
