//! Whether an eligible job may start now. A claim, a `run` and a tracker all ask here.

use strum::VariantArray;

use super::lines::Conflict;
use crate::model::{Job, JobId, Lane, Line, Mode, Pause, Result, Turn};
use crate::queue::transaction::Transaction;

/// What keeps an eligible job from starting.
pub enum Obstacle {
    /// Another job holds one of its padlocks or its source, or has waited for it longer.
    Line(Conflict),
    /// This other job goes first, and one of the two must run alone. Every later job waits as well.
    Exclusive(JobId),
    /// The whole queue is paused, or an upgrade window is open.
    Pause(Pause),
}

impl Transaction<'_> {
    pub(super) fn obstacle(&self, job: &Job) -> Result<Option<Obstacle>> {
        let mut lines = job.lines();
        lines.retain(|need| !need.line.is_instance());
        if let Some(conflict) = self.first_conflict(job, &lines)? {
            return Ok(Some(Obstacle::Line(conflict)));
        }
        if let Some(other) = self.instance_obstacle(job)? {
            return Ok(Some(Obstacle::Exclusive(other)));
        }
        if job.ignores_pauses() {
            return Ok(None);
        }
        Ok(self.stoppage()?.map(Obstacle::Pause))
    }

    /// What stops all claims now. If both a pause and a window do, it is the window.
    pub(crate) fn stoppage(&self) -> Result<Option<Pause>> {
        Ok(self.store.queue_pauses()?.into_iter().rfind(|pause| pause.is_active(self.now)))
    }

    /// The job on whose account this one cannot take the instance mutex.
    pub(super) fn instance_obstacle(&self, job: &Job) -> Result<Option<JobId>> {
        // A nested `run` has the mutex through the job that encloses it.
        if job.enclosing_job.is_some() {
            return Ok(None);
        }
        if let Some(exclusive) = self.conflict(&Line::instance(), Mode::Shared, job.turn)? {
            return Ok(Some(exclusive.job()));
        }
        if !job.is_exclusive() {
            return Ok(None);
        }
        if let Some(running) = self.store.running()?.first() {
            return Ok(Some(running.job));
        }
        // With nothing running, the earliest eligible job fits all its lines, so it is among the ready ones.
        Ok(self.store.first_ready(Lane::VARIANTS)?.filter(|first| *first < job.turn).map(Turn::job))
    }
}
