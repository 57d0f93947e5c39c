//! Who may take a padlock, and who is woken when that changes.
//!
//! An eligible job stands in the line of each thing that it needs. If it must wait it is also parked on the *bench* of
//! one of those lines. The invariant is that on every bench, the first job of each lane is ready if it fits that line.
//! Whenever a job leaves a line or a bench, that first job is looked at again, so a wake-up is handed on one job at a
//! time and no step touches a whole line. Benches are kept by lane so that a job that its lane's cap holds back
//! swallows no other lane's wake-up.

use std::collections::BTreeSet;

use strum::VariantArray;

use super::Step;
use crate::model::{Job, JobId, Lane, Line, Mode, Need, Result, Span, Stage, Turn};

/// A holder or an earlier waiter that keeps a job from a line.
pub struct Obstacle {
    pub line: Line,
    pub turn: Turn,
}

impl Step<'_> {
    /// Makes an eligible job ready or parks it. The caller stores it.
    pub(super) fn line_up(&self, job: &mut Job) -> Result<()> {
        let lines = job.lines();
        let obstacle = self.obstacle(job, &lines)?;
        let cools = self.settings.lock_cooldown > Span::ZERO && !job.has_cooled && !job.ignores_pauses();
        if cools && obstacle.as_ref().is_some_and(|obstacle| obstacle.line.padlock_name().is_some()) {
            (job.stage, job.has_cooled) = (Stage::Cooling, true);
            job.not_before = Some(self.now + self.settings.lock_cooldown);
            return Ok(());
        }
        lines.iter().try_for_each(|need| self.join_line(need, job.turn))?;
        (job.stage, job.bench) = match (obstacle, lines.into_iter().find(|need| need.mode == Mode::Shared)) {
            (Some(obstacle), _) => (Stage::Parked, Some(obstacle.line)),
            // Any number of sharers fit at once. Only the first is ready, or one exclusive job could make a
            // claim park them all.
            (None, Some(shared)) => {
                let first = self.tx.next_waiter(&shared.line, job.lane as u8)?;
                let is_behind = first
                    .is_some_and(|(lane, turn, stage)| lane == job.lane && turn < job.turn && stage == Stage::Ready);
                (if is_behind { Stage::Parked } else { Stage::Ready }, Some(shared.line))
            }
            (None, None) => (Stage::Ready, None),
        };
        Ok(())
    }

    /// Makes a job a holder of these lines.
    pub(super) fn hold_lines(&self, job: JobId, lines: &[Need]) -> Result<()> {
        lines.iter().try_for_each(|need| self.join_line(need, Turn::holding(job)))
    }

    /// Brings the lines up to date after the configuration has changed.
    pub(super) fn apply_capacities(&self) -> Result<()> {
        // A padlock that the configuration no longer names may still have a cutoff.
        let mut lines = BTreeSet::from_iter(self.tx.lines_with_cutoffs()?);
        lines.extend(self.settings.locks.keys().map(|name| Line::padlock(name)));
        for line in &lines {
            self.move_cutoff_to_capacity(line)?;
            self.wake(line)?;
        }
        Ok(())
    }

    /// Takes a job out of the lines that it waits in or holds, and returns them.
    pub(super) fn step_out(&self, job: &mut Job) -> Result<Vec<Need>> {
        let turn = match job.stage {
            Stage::Ready | Stage::Parked => job.turn,
            Stage::Running => Turn::holding(job.id),
            _ => return Ok(Vec::new()),
        };
        let lines = job.lines();
        lines.iter().try_for_each(|need| self.leave_line(need, turn))?;
        job.bench = None;
        Ok(lines)
    }

    fn join_line(&self, need: &Need, turn: Turn) -> Result<()> {
        self.tx.join_line(need, turn)?;
        if self.is_unit_of_counted(need) {
            self.count_taker_in(&need.line, turn)?;
        }
        Ok(())
    }

    fn leave_line(&self, need: &Need, turn: Turn) -> Result<()> {
        self.tx.leave_line(need, turn)?;
        if self.is_unit_of_counted(need) {
            self.count_taker_out(&need.line, turn)?;
        }
        Ok(())
    }

    pub(super) fn park(&mut self, job: &mut Job, line: Line) -> Result<()> {
        let was = (job.stage, job.lane);
        let left = job.bench.replace(line);
        job.stage = Stage::Parked;
        self.tx.update_job(job, was)?;
        left.map_or(Ok(()), |bench| self.wake(&bench))
    }

    /// Restores the invariant for one line's bench.
    pub(super) fn wake(&self, line: &Line) -> Result<()> {
        let mut from = 0;
        while Lane::VARIANTS[from..].iter().any(|&lane| self.tx.count(Stage::Parked, lane) > 0)
            && let Some((lane, turn, stage)) = self.tx.next_waiter(line, from as u8)?
        {
            from = lane as usize + 1;
            if stage == Stage::Parked {
                let is_shared = line.padlock_name().is_some() && self.tx.is_in_line(line, Mode::Shared, turn)?;
                let mode = if is_shared { Mode::Shared } else { Mode::Exclusive };
                if self.conflict(line, mode, turn)?.is_none() {
                    self.tx.wake_job(turn.job(), lane)?;
                }
            }
        }
        Ok(())
    }

    /// The first of the job's lines that it cannot take now.
    pub(super) fn obstacle(&self, job: &Job, lines: &[Need]) -> Result<Option<Obstacle>> {
        for need in lines {
            if let Some(turn) = self.conflict(&need.line, need.mode, job.turn)? {
                return Ok(Some(Obstacle { line: need.line.clone(), turn }));
            }
        }
        Ok(None)
    }

    /// The first holder or earlier waiter on whose account a job with this turn cannot take the line.
    ///
    /// Each earlier waiter counts as if it held its unit already, which is why nobody starves.
    fn conflict(&self, line: &Line, mode: Mode, turn: Turn) -> Result<Option<Turn>> {
        // A nested `run` ignores all waiters: they may be waiting for the job that it is in.
        let turn = if turn.priority() == Turn::NESTED { Turn::FIRST_WAITER } else { turn };
        let has_unit = mode == Mode::Exclusive && self.is_counted(line) && self.has_unit_for(line, turn)?;
        let taker = if has_unit { None } else { self.tx.ahead_in_line(line, Mode::Exclusive, turn, 1)?.pop() };
        if mode == Mode::Shared || line.padlock_name().is_none() || taker.is_some_and(Turn::is_holding) {
            return Ok(taker);
        }
        Ok(self.tx.ahead_in_line(line, Mode::Shared, turn, 1)?.into_iter().chain(taker).min())
    }

    /// The job on whose account this one cannot take the instance mutex. What stops it stops every later job too.
    pub(super) fn instance_obstacle(&self, job: &Job) -> Result<Option<JobId>> {
        if job.host.is_some() {
            return Ok(None);
        }
        let exclusive = self.conflict(&Line::instance(), Mode::Shared, job.turn)?.map(Turn::job);
        if exclusive.is_some() || !job.is_exclusive() {
            return Ok(exclusive);
        }
        if let Some(running) = self.tx.running()?.first() {
            return Ok(Some(running.job));
        }
        // With nothing running, the earliest eligible job fits all its lines, so it is among the ready ones.
        Ok(self.tx.first_ready(Lane::VARIANTS)?.filter(|first| *first < job.turn).map(Turn::job))
    }
}
