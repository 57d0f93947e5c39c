//! What the passing of time changes.

use super::Step;
use crate::model::{Change, Job, Result, Stage, Time};

/// How many jobs one transaction moves before it lets other writers in.
const MOVED_PER_STEP: usize = 5000;

impl Step<'_> {
    /// Ends pauses, expires jobs and lets delayed ones in. Until it returns true there is more, and nothing may be
    /// claimed: a job that is still to be moved may come first.
    pub(super) fn catch_up(&mut self) -> Result<bool> {
        let ended = self.tx.ending_pauses(self.now, MOVED_PER_STEP)?;
        for pause in &ended {
            self.end_pause(pause.scope, &pause.target, pause.job)?;
        }
        let expired = self.tx.expired(self.now, MOVED_PER_STEP)?;
        for &id in &expired {
            let mut job = self.tx.job(id)?;
            if job.stage.is_pending() {
                self.expire(&mut job)?;
            }
        }
        let mut due = Vec::new();
        for stage in Stage::TIMED.into_iter().filter(|&stage| self.tx.has(stage)) {
            due.extend(self.tx.due(stage, self.now, MOVED_PER_STEP - due.len())?);
        }
        due.sort_unstable();
        for &id in &due {
            let mut job = self.tx.job(id)?;
            job.not_before = None;
            self.settle(&mut job)?;
        }
        Ok([ended.len(), expired.len(), due.len()].iter().all(|&moved| moved < MOVED_PER_STEP))
    }

    pub(super) fn expire(&mut self, job: &mut Job) -> Result<()> {
        self.drop_job(job, Change::Expired, "it expired before it could start")
    }

    /// When [`Self::catch_up`] next has something to do.
    pub(super) fn next_timer(&self) -> Result<Option<Time>> {
        let pause = self.tx.ending_pauses(Time(i64::MAX), 1)?.pop().and_then(|pause| pause.ends_at);
        Ok([self.tx.next_due(&Stage::TIMED)?, self.tx.next_expiry()?, pause].into_iter().flatten().min())
    }
}
