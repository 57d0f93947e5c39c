//! Jobs that are bound to a caller: those of `padq run`, which it starts itself, and those of `enqueue --wait`.

use super::claim::Claim;
use super::finish::Report;
use crate::model::{Change, EnclosingAttempt, Error, Job, JobId, JobSpec, Lane, Result, Stage, Time, Work};
use crate::presence::Activity;
use crate::queue::Queue;
use crate::queue::transaction::Transaction;

/// Where a caller's job stands.
pub enum Caller {
    Started(Box<Claim>),
    /// With the time at which to look again at the latest.
    Waiting(Option<Time>),
    /// It was cancelled while it waited, or has no tries left.
    Over,
}

impl Queue {
    /// Puts a `run` in its lines and, in the same transaction, starts it if nothing is in its way.
    pub(crate) fn call(
        &self,
        spec: JobSpec,
        while_paused: bool,
        enclosing: Option<EnclosingAttempt>,
    ) -> Result<(JobId, Caller)> {
        let invalid = |text: &str| Err(Error::Invalid(text.into()));
        if matches!(spec.work, Work::Message(_)) {
            return invalid("a message is run by its handler, under a dispatcher; use `padq enqueue --wait`");
        }
        if spec.lane.is_some() {
            return invalid("a `run` takes no slot, so it has no lane to choose");
        }
        if spec.key.is_some() {
            return invalid("a `run` is started by its own caller, so no other job can stand in for it under a key");
        }
        let mut batch = self.batch()?;
        let mut draft = batch.draft(spec)?;
        // Nobody else will ever run it, so its environment need not reach the disk.
        draft.inherited = None;
        draft.overrides = None;
        let job = &mut draft.job;
        job.lane = Lane::Caller;
        job.lane_is_fixed = true;
        job.while_paused = while_paused;
        job.caller = Some(self.presence.token());
        batch.push_draft(&draft)?;

        let mut caller = Caller::Over;
        let ids = batch.commit_with(|tx, admission, mut draft| {
            let enclosing_jobs = tx.enclosing_jobs(enclosing)?;
            tx.nest(&mut draft.job, &enclosing_jobs)?;
            let id = tx.admit(admission, draft)?;
            tx.refuse_deadlock(id, &enclosing_jobs)?;
            caller = tx.try_start(id)?;
            Ok(id)
        })?;
        Ok((ids[0], caller))
    }

    /// Starts a caller's job if its turn has come.
    pub(crate) fn try_start_own(&self, id: JobId) -> Result<Caller> {
        self.write_if_needed(|tx| tx.try_start(id))
    }

    /// Records the end of a caller's attempt, and says whether a retry follows.
    pub(crate) fn finish_own(&self, report: &Report) -> Result<bool> {
        self.write(|tx| {
            tx.finish(report)?;
            // The caller hears of it through the exit code.
            tx.store.forget_unreported(report.job)?;
            Ok(tx.store.stage_of(report.job)?.is_some_and(Stage::is_pending))
        })
    }

    /// Keeps another caller's job from being cancelled for as long as this handle lives.
    pub(crate) fn join_callers(&self, job: JobId) -> Result<()> {
        let mark = self.presence.apart(Activity::Joining(job))?;
        self.joined.borrow_mut().push((job, mark));
        Ok(())
    }

    /// Cancels the unstarted jobs of which this process is the last caller, and returns them.
    pub(crate) fn withdraw_own(&self, why: &str) -> Result<Vec<JobId>> {
        let joined: Vec<JobId> = self.joined.take().into_iter().map(|(job, _)| job).collect();
        self.write_if_needed(|tx| {
            let me = self.presence.token();
            let mut withdrawn = Vec::new();
            for &id in tx.store.jobs_of_caller(me)?.iter().chain(&joined).rev() {
                let Some(mut job) = tx.store.find_job(id)? else { continue };
                let is_ours_alone = job.caller == Some(me) && !tx.peers.others_do(Activity::Joining(id));
                if is_ours_alone || tx.is_uncalled(&job) {
                    tx.abandon(&mut job, why)?;
                    withdrawn.push(id);
                }
            }
            withdrawn.reverse();
            Ok(withdrawn)
        })
    }

    /// Whether queued jobs are in this caller's way, and no dispatcher is live to run them.
    pub(crate) fn waits_for_dispatcher(&self, id: JobId) -> Result<bool> {
        self.read(|tx| tx.waits_for_dispatcher(&tx.store.job(id)?))
    }

    pub(crate) fn is_stop_requested(&self, id: JobId) -> Result<bool> {
        self.read(|tx| Ok(tx.store.running_attempt(id)?.is_some_and(|running| running.stop_requested)))
    }
}

impl Transaction<'_> {
    /// Whether the job is bound to callers, and none of them is left.
    pub(crate) fn is_uncalled(&self, job: &Job) -> bool {
        let peers = self.peers;
        job.caller.is_some_and(|caller| !peers.is_alive(caller) && !peers.others_do(Activity::Joining(job.id)))
    }

    pub(crate) fn cancel_uncalled(&mut self, job: &mut Job) -> Result<()> {
        self.drop_job(job, Change::Cancelled, "its caller ended before it started")
    }

    pub(crate) fn waits_for_dispatcher(&self, job: &Job) -> Result<bool> {
        if !job.stage.is_pending() || !self.needs_dispatcher()? || self.peers.others_do(Activity::Serving(job.id)) {
            return Ok(false);
        }
        for blocker in self.in_way_of(job)? {
            if self.store.stage_of(blocker)?.is_some_and(Stage::is_pending) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn try_start(&mut self, id: JobId) -> Result<Caller> {
        if !self.catch_up(Time::EARLIEST)? {
            return Ok(Caller::Waiting(Some(self.now)));
        }
        let Some(mut job) = self.store.find_job(id)?.filter(|job| job.stage.is_pending()) else {
            return Ok(Caller::Over);
        };
        self.unnest_if_outlived(&mut job)?;
        if !job.stage.is_eligible() || self.obstacle(&job)?.is_some() {
            return Ok(Caller::Waiting(self.next_timer(Time::EARLIEST)?));
        }
        let mut running = self.store.running()?;
        Ok(Caller::Started(Box::new(self.start(job, &mut running)?)))
    }
}
