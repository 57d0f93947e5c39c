//! What the passing of time changes.

use crate::model::{Change, Job, Result, Stage, Time};
use crate::queue::transaction::Transaction;

/// How many jobs one transaction moves before it lets other writers in.
const MOVED_PER_TRANSACTION: usize = 5000;

impl Transaction<'_> {
    /// Ends pauses, expires jobs and lets delayed ones in. Until it returns true there is more, and nothing may be
    /// claimed: a job that is still to be moved may come first.
    ///
    /// A job that met an outage comes back only if it was due by `horizon`, or a drain could circle until the outage ends.
    pub(crate) fn catch_up(&mut self, horizon: Time) -> Result<bool> {
        let ended = self.store.ending_pauses(self.now, MOVED_PER_TRANSACTION)?;
        for pause in &ended {
            self.end_pause(pause.scope, &pause.target, pause.job)?;
        }
        let expired = self.store.expired(self.now, MOVED_PER_TRANSACTION)?;
        for &id in &expired {
            let mut job = self.store.job(id)?;
            if job.stage.is_pending() {
                self.expire(&mut job)?;
            }
        }
        let mut due = Vec::new();
        for stage in Stage::TIMED.into_iter().filter(|&stage| self.store.has(stage)) {
            let by = if stage == Stage::Deferred { horizon.min(self.now) } else { self.now };
            due.extend(self.store.due(stage, by, MOVED_PER_TRANSACTION - due.len())?);
        }
        due.sort_unstable();
        for &id in &due {
            let mut job = self.store.job(id)?;
            job.not_before = None;
            self.settle(&mut job)?;
        }
        Ok([ended.len(), expired.len(), due.len()].iter().all(|&moved| moved < MOVED_PER_TRANSACTION))
    }

    pub(crate) fn expire(&mut self, job: &mut Job) -> Result<()> {
        self.drop_job(job, Change::Expired, "it expired before it could start")
    }

    /// When [`Self::catch_up`] next has something to do.
    pub(crate) fn next_timer(&self, horizon: Time) -> Result<Option<Time>> {
        let pause = self.store.ending_pauses(Time::NEVER, 1)?.pop().and_then(|pause| pause.ends_at);
        let deferred = self.store.next_due(&[Stage::Deferred])?.filter(|due| *due <= horizon);
        let delayed = self.store.next_due(&[Stage::Delayed, Stage::Retrying, Stage::Cooling])?;
        let expiry = self.store.next_expiry()?;
        Ok([pause, deferred, delayed, expiry].into_iter().flatten().min())
    }
}
