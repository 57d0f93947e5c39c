//! Whether a pending job may stand in its lines, and the moves between stages.

use crate::model::{Job, JobId, Pause, Preview, Result, Scope, Stage, Time, Turn};
use crate::queue::transaction::Transaction;

/// One thing that keeps a pending job out of its lines.
pub(super) enum Wait {
    /// A delay, a retry, an outage or a cooldown.
    Time(Time),
    Dependency(JobId),
    /// This earlier job of its source.
    Source(JobId),
    Hold(Pause),
    Preview(Preview),
}

type Check = fn(&Transaction<'_>, &Job) -> Result<Option<Wait>>;

/// A job is eligible if none of these finds anything.
const CHECKS: [Check; 5] = [
    |_, job| Ok(job.not_before.map(Wait::Time)),
    |tx, job| Ok(tx.unmet_parent(job)?.map(Wait::Dependency)),
    |tx, job| Ok(tx.predecessor(job)?.map(Wait::Source)),
    |tx, job| Ok(tx.hold_on(job)?.map(Wait::Hold)),
    |_, job| Ok(job.preview.map(Wait::Preview)),
];

impl Wait {
    fn stage(&self, job: &Job) -> Stage {
        match self {
            Self::Time(_) if Stage::TIMED.contains(&job.stage) => job.stage,
            Self::Time(_) => Stage::Delayed,
            Self::Dependency(_) | Self::Source(_) => Stage::Behind,
            Self::Hold(_) => Stage::Held,
            Self::Preview(_) => Stage::Previewing,
        }
    }
}

impl Transaction<'_> {
    /// The stage in which the job must wait, or `None` if it is eligible.
    pub(crate) fn ineligibility(&self, job: &Job) -> Result<Option<Stage>> {
        for check in CHECKS {
            if let Some(wait) = check(self, job)? {
                return Ok(Some(wait.stage(job)));
            }
        }
        Ok(None)
    }

    /// All that keeps the job from being eligible.
    pub(super) fn waits(&self, job: &Job) -> Result<Vec<Wait>> {
        let mut waits = Vec::new();
        for check in CHECKS {
            waits.extend(check(self, job)?);
        }
        Ok(waits)
    }

    pub(crate) fn unmet_parent(&self, job: &Job) -> Result<Option<JobId>> {
        Ok(if job.has_parents { self.store.unmet_parents(job.id, 1)?.pop() } else { None })
    }

    pub(crate) fn predecessor(&self, job: &Job) -> Result<Option<JobId>> {
        let Some(source) = &job.source else { return Ok(None) };
        self.store.predecessor(source, job.turn)
    }

    /// The pause of this job or its source, or the failure that holds its source.
    pub(crate) fn hold_on(&self, job: &Job) -> Result<Option<Pause>> {
        if job.ignores_pauses() {
            return Ok(None);
        }
        if let Some(pause) = self.store.find_pause(Scope::Job, "", job.id)? {
            return Ok(Some(pause));
        }
        let Some(source) = &job.source else { return Ok(None) };
        Ok(self.store.holds_of_source(source)?.pop())
    }

    /// Gives a job that is in no line the stage that the facts call for. The caller stores it.
    pub(crate) fn place(&self, job: &mut Job) -> Result<()> {
        match self.ineligibility(job)? {
            Some(stage) => job.stage = stage,
            None => self.line_up(job)?,
        }
        Ok(())
    }

    /// Brings a pending job in line with the facts, after one of them may have changed.
    pub(crate) fn settle(&mut self, job: &mut Job) -> Result<()> {
        if !job.stage.is_eligible() {
            return self.shift(job, Self::place);
        }
        match self.ineligibility(job)? {
            Some(stage) => self.move_to(job, stage),
            None => Ok(()),
        }
    }

    pub(crate) fn settle_id(&mut self, id: JobId) -> Result<()> {
        let mut job = self.store.job(id)?;
        if job.stage.is_pending() { self.settle(&mut job) } else { Ok(()) }
    }

    /// Moves a job to a stage in which it stands in no line.
    pub(crate) fn move_to(&mut self, job: &mut Job, stage: Stage) -> Result<()> {
        self.shift(job, |_, job| {
            job.stage = stage;
            Ok(())
        })
    }

    /// The one way in which a job leaves its lines: it is taken out, is changed and stored, and those behind it are woken.
    pub(crate) fn shift(&mut self, job: &mut Job, change: impl FnOnce(&Self, &mut Job) -> Result<()>) -> Result<()> {
        let was = (job.stage, job.lane);
        let left = self.leave_lines(job)?;
        change(self, job)?;
        self.store.update_job(job, was)?;
        left.iter().try_for_each(|need| self.wake(&need.line))
    }

    /// Settles the first unfinished job from `from` on, in that source and priority.
    pub(crate) fn settle_first(&mut self, source: Option<&str>, from: Turn) -> Result<()> {
        let Some(source) = source else { return Ok(()) };
        if let Some(first) = self.store.in_source(source, from..=from.priority_end(), 1)?.pop() {
            self.settle_id(first.job())?;
        }
        Ok(())
    }

    /// A job that has just taken a place in its source may have gone ahead of the one that was first.
    pub(crate) fn settle_successor(&mut self, job: &Job) -> Result<()> {
        self.settle_first(job.source.as_deref(), job.turn.next())
    }

    /// Settles the first job of each priority in a source. No other job of it can be eligible.
    pub(crate) fn settle_source(&mut self, source: &str) -> Result<()> {
        let mut from = Turn::FIRST;
        while let Some(first) = self.store.in_source(source, from..=Turn::LAST, 1)?.pop() {
            self.settle_id(first.job())?;
            from = first.priority_end();
        }
        Ok(())
    }
}
