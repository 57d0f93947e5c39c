//! Waiting for jobs that others run.

use std::time::Instant;

use super::orphans::POLL;
use super::waiter::{Look, Waiter};
use crate::model::{Error, JobId, Result, Span};
use crate::presence::Activity;
use crate::queue::Queue;

/// How many of a nested wait's jobs are checked for a deadlock before it begins. Each of the rest is checked
/// when the wait reaches it.
const CHECKED_AHEAD: usize = 100;
const CHECKED_PER_READ: usize = 10_000;

impl Queue {
    /// Waits until these jobs have finished, and returns those that did not succeed.
    ///
    /// It runs none of them: that takes a [`Drain`](crate::Drain), in this process or another.
    pub fn wait(&self, ids: &[JobId], max_wait: Option<Span>) -> Result<Vec<JobId>> {
        self.keep_for_reading(ids)?;
        let fallen = self.wait_with(ids, max_wait, |_| Ok(()));
        if let Ok(fallen) = &fallen {
            self.note_reported(fallen);
        }
        self.presence().give_up_all(Activity::Awaiting);
        fallen
    }

    /// Keeps these jobs, and those between them, from being pruned while this handle lives. Refuses unknown ids.
    pub(crate) fn keep_for_reading(&self, ids: &[JobId]) -> Result<()> {
        if let (Some(&first), Some(&last)) = (ids.iter().min(), ids.iter().max()) {
            self.require(&[first, last])?;
            self.presence().share_only(Activity::Awaiting(first), Activity::Awaiting(last), Activity::Awaiting)?;
        }
        self.require(ids)
    }

    /// Keeps every job from being pruned, and its output from being cut, until this handle says which it has added.
    pub(crate) fn keep_all_for_now(&self) -> Result<()> {
        self.presence().share_all(Activity::Awaiting(JobId(0)), Activity::Awaiting(JobId::BEYOND))?;
        self.keep_output(JobId(0), JobId::BEYOND)
    }

    /// `meanwhile` is called with the job that is being waited for, several times a second.
    pub(crate) fn wait_with(
        &self,
        mut ids: &[JobId],
        max_wait: Option<Span>,
        mut meanwhile: impl FnMut(JobId) -> Result<()>,
    ) -> Result<Vec<JobId>> {
        self.presence().share(Activity::Watching)?;
        let enclosing_job = self.enclosing_job();
        if let Some(enclosing_job) = enclosing_job {
            for &id in ids.iter().take(CHECKED_AHEAD) {
                self.refuse_deadlock(id, enclosing_job)?;
            }
        }

        let mut waiter = Waiter::new(self, max_wait);
        let mut fallen = Vec::new();
        while let Some(&id) = ids.first() {
            let next_ids = &ids[..ids.len().min(CHECKED_PER_READ)];
            let finished = waiter.wait_for(id, |waiter| {
                let (finished, not_succeeded) = self.finished_prefix(next_ids)?;
                fallen.extend(not_succeeded);
                if finished > 0 {
                    return Ok(Look::Done(finished));
                }
                if let Some(enclosing_job) = enclosing_job {
                    self.refuse_deadlock(id, enclosing_job)?;
                    self.show_stall(Some(id), enclosing_job)?;
                }
                self.check_in_place()?;
                // A live dispatcher does this anyway.
                if self.presence().other_dispatchers() == 0 {
                    waiter.tend_orphans()?;
                }
                meanwhile(id)?;
                Ok(Look::NotYet)
            })?;
            let Some(finished) = finished else {
                let tracker = self.tracker(id)?;
                let message = format!("--max-wait ran out; job {id} is {}: {}", tracker.state, tracker.message);
                return Err(Error::TimedOut(message));
            };
            ids = &ids[finished..];
        }
        if let Some(enclosing_job) = enclosing_job {
            self.show_stall(None, enclosing_job)?;
        }
        Ok(fallen)
    }

    /// Waits until no preview of these jobs, which are in id order, is running. Says whether that has come about.
    pub(crate) fn wait_for_previews(&self, ids: &[JobId], max_wait: Span) -> bool {
        let deadline = Instant::now() + max_wait.duration();
        // The end of a preview rings no bell, so this polls.
        while self.presence().jobs_with(Activity::PreviewOf).iter().any(|job| ids.binary_search(job).is_ok()) {
            if Instant::now() >= deadline {
                return false;
            }
            std::thread::sleep(POLL / 10);
        }
        true
    }

    /// Waits until the attempts that these jobs have under way have ended, and returns the jobs of those that have not.
    pub(crate) fn wait_for_attempts(&self, ids: &[JobId], max_wait: Option<Span>) -> Result<Vec<JobId>> {
        self.presence().share(Activity::Watching)?;
        let enclosing_jobs = self.enclosing_job_ids()?;
        let mut attempts = self.attempts_under_way(ids)?;
        // A job that this process is a part of cannot end before it does.
        attempts.retain(|(job, _)| !enclosing_jobs.contains(job));
        let mut waiter = Waiter::new(self, max_wait);
        while let Some(&awaited) = attempts.last()
            && !waiter.is_out_of_time()
        {
            let (job, _) = awaited;
            waiter.wait_for(job, |waiter| {
                waiter.tend_orphans()?;
                let under_way = self.attempts_under_way(ids)?;
                attempts.retain(|attempt| under_way.contains(attempt));
                Ok(if attempts.last() == Some(&awaited) { Look::NotYet } else { Look::Done(()) })
            })?;
        }
        Ok(attempts.into_iter().map(|(job, _)| job).collect())
    }
}
