//! Whether a drain that has nothing running should stay.

use strum::VariantArray;

use super::reason::describe;
use super::round::Claimant;
use crate::model::text::counted;
use crate::model::{JobId, Lane, Result, Running, Span, Stage, Turn};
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

const RETRY_HORIZON: Span = Span::seconds(60);
const DUE: [Stage; 4] = [Stage::Ready, Stage::Parked, Stage::Previewing, Stage::Cooling];

impl Transaction<'_> {
    pub(crate) fn outlook(&self, claimant: &Claimant<'_>, running: &[Running]) -> Result<Outlook> {
        let lanes = claimant.lanes;
        let running: Vec<&Running> =
            running.iter().filter(|attempt| !claimant.enclosing_jobs.contains(&attempt.job)).collect();
        if running.iter().any(|attempt| lanes.contains(&attempt.lane)) {
            return Ok(Outlook::Stay);
        }
        let count = |stage| self.store.count_in([stage], lanes);
        let due = self.store.count_in(DUE, lanes);
        let retries_soon = self.store.next_due(&[Stage::Retrying])?.is_some_and(|due| due <= self.now + RETRY_HORIZON);
        let has_retry = retries_soon && count(Stage::Retrying) > 0;
        let stoppage = self.stoppage()?;
        if let Some(stoppage) = stoppage.as_ref().filter(|_| due > 0 || has_retry) {
            return Ok(Outlook::Blocked(describe(stoppage)));
        }
        if has_retry || count(Stage::Previewing) + count(Stage::Cooling) > 0 {
            return Ok(Outlook::Stay);
        }

        // What is left can only be let through by jobs that others run.
        let first = self.store.first_ready(Lane::VARIANTS)?;
        let first = first.map(|turn| self.store.job(turn.job())).transpose()?;
        let next_starts = stoppage.is_none()
            && first.as_ref().is_some_and(|job| !lanes.contains(&job.lane) && self.queue.is_served(job.id, job.lane));
        if due > 0 {
            return Ok(match first {
                _ if !running.is_empty() || next_starts => Outlook::Stay,
                Some(job) if !lanes.contains(&job.lane) => Outlook::Blocked(format!(
                    "job {} goes first, and no dispatcher claims from its lane, {}",
                    job.id, job.lane
                )),
                _ => Outlook::Blocked("the jobs that are left wait for the job inside which this drain runs".into()),
            });
        }
        if count(Stage::Behind) > 0 {
            let eligible = self.store.first_pending([Stage::Ready, Stage::Parked], &[Lane::Caller], 64)?;
            let mut movers: Vec<JobId> =
                eligible.into_iter().filter(|_| next_starts || !running.is_empty()).map(Turn::job).collect();
            movers.extend(running.iter().map(|attempt| attempt.job));
            let resting = [Stage::Cooling].into_iter().chain(retries_soon.then_some(Stage::Retrying));
            for turn in self.store.first_pending(resting, Lane::VARIANTS, 64)? {
                let job = self.store.job(turn.job())?;
                let is_soon = job.stage == Stage::Cooling || job.not_before <= Some(self.now + RETRY_HORIZON);
                movers.extend(
                    (is_soon && stoppage.is_none() && self.queue.is_served(job.id, job.lane)).then_some(job.id),
                );
            }
            let others_move = running.iter().any(|attempt| attempt.lane != Lane::Caller)
                || first.is_some_and(|job| job.lane != Lane::Caller) && next_starts;
            if others_move || self.has_followers(&movers)? {
                return Ok(Outlook::Stay);
            }
        }
        if let Some(turn) = self.store.first_pending([Stage::Held], lanes, 1)?.pop() {
            let hold = self.hold_on(&self.store.job(turn.job())?)?;
            return Ok(Outlook::Blocked(hold.as_ref().map(describe).unwrap_or_default()));
        }
        if let Some(obstacle) = self.clock_obstacle(claimant.horizon)? {
            return Ok(Outlook::Blocked(obstacle));
        }
        Ok(match count(Stage::Deferred) {
            0 => Outlook::Done,
            deferred => {
                Outlook::Blocked(format!("{} met an outage and will be tried again later", counted(deferred, "job")))
            }
        })
    }

    /// Whether any job waits for one of these to end, as a dependent or in its source.
    fn has_followers(&self, jobs: &[JobId]) -> Result<bool> {
        for &id in jobs {
            let job = self.store.job(id)?;
            let in_source =
                job.source.map(|source| self.store.in_source(&source, job.turn..=job.turn.priority_end(), 2));
            if in_source.transpose()?.is_some_and(|turns| turns.len() > 1) || !self.store.dependents(id, 1)?.is_empty()
            {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
