//! Who may take a padlock, and who is woken when that changes.
//!
//! An eligible job stands in the line of each thing that it needs. If it must wait it is also parked on the *wait list*
//! of one of those lines. The invariant is that on every wait list, the first job of each lane is ready if it fits that
//! line. Whenever a job leaves a line or a wait list, that first job is looked at again, so a wake-up is handed on one
//! job at a time and no transaction touches a whole line. Wait lists are kept by lane so that a job that its lane's cap
//! holds back swallows no other lane's wake-up.
//!
//! Shared and counted padlocks admit many jobs at once. `counted` and `groups` keep their cost as low as a plain one's.

use std::collections::BTreeSet;

use strum::VariantArray;

use crate::model::{Job, JobId, Lane, Line, Mode, Need, Result, Span, Stage, Turn};
use crate::queue::transaction::Transaction;

/// A holder or an earlier waiter that keeps a job from a line.
pub struct Conflict {
    pub line: Line,
    pub turn: Turn,
}

impl Transaction<'_> {
    /// Makes an eligible job ready or parks it. The caller stores it.
    pub(crate) fn line_up(&self, job: &mut Job) -> Result<()> {
        let lines = job.lines();
        let conflict = self.first_conflict(job, &lines)?;
        let cools = self.settings.lock_cooldown > Span::ZERO && !job.has_cooled && !job.ignores_pauses();
        if cools && conflict.as_ref().is_some_and(|conflict| conflict.line.padlock_name().is_some()) {
            job.stage = Stage::Cooling;
            job.has_cooled = true;
            job.not_before = Some(self.now + self.settings.lock_cooldown);
            return Ok(());
        }
        lines.iter().try_for_each(|need| self.join_line(need, job.turn))?;
        match conflict {
            Some(conflict) => {
                let wait_list = self.best_wait_list(job, &lines, conflict.line)?;
                self.put_on_wait_list(job, &lines, wait_list)
            }
            None => self.ready_or_queue_up(job, &lines),
        }
    }

    /// Places a job that fits all its lines. It becomes ready, unless it needs a shared or counted padlock for which an
    /// earlier job is ready already. It is then parked, and is woken when that job starts. If all such jobs were ready,
    /// one urgent job or a lower capacity could make a single claim park them all.
    fn ready_or_queue_up(&self, job: &mut Job, lines: &[Need]) -> Result<()> {
        let crowd_lines = self.crowd_lines(lines)?;
        job.stage = Stage::Ready;
        job.parked_on = crowd_lines.first().cloned();
        if let Some(wait_list) = &job.parked_on
            && let Some((lane, turn, Stage::Ready)) = self.store.next_waiter(wait_list, job.lane)?
            && lane == job.lane
            && turn < job.turn
        {
            job.stage = Stage::Parked;
        }
        self.join_group(job, &crowd_lines)
    }

    fn put_on_wait_list(&self, job: &mut Job, lines: &[Need], wait_list: Line) -> Result<()> {
        job.stage = Stage::Parked;
        job.parked_on = Some(wait_list);
        self.join_group(job, &self.crowd_lines(lines)?)
    }

    /// Where a job that `blocked` stops should wait. A line that lets one job through at a time is best, if one of
    /// those stops it too: any other would wake its whole wait list, only for a claim to park each job again.
    fn best_wait_list(&self, job: &Job, lines: &[Need], blocked: Line) -> Result<Line> {
        if !lines.iter().any(|need| need.line == blocked && self.admits_many(need)) {
            return Ok(blocked);
        }
        for need in lines {
            if !self.admits_many(need) && self.conflict(&need.line, need.mode, job.turn)?.is_some() {
                return Ok(need.line.clone());
            }
        }
        Ok(blocked)
    }

    /// Whether several jobs with this need can run at once.
    pub(crate) fn admits_many(&self, need: &Need) -> bool {
        need.mode == Mode::Shared || self.is_counted(&need.line)
    }

    /// Makes a job a holder of these lines.
    pub(crate) fn hold_lines(&self, job: JobId, lines: &[Need]) -> Result<()> {
        lines.iter().try_for_each(|need| self.join_line(need, Turn::holding(job)))
    }

    /// Brings the lines up to date after the configuration has changed.
    pub(crate) fn apply_capacities(&self) -> Result<()> {
        // A padlock that the configuration no longer names may still have a cutoff.
        let mut lines = BTreeSet::from_iter(self.store.lines_with_cutoffs()?);
        lines.extend(self.settings.locks.keys().map(|name| Line::padlock(name)));
        for line in &lines {
            self.move_cutoff_to_capacity(line)?;
            self.wake(line)?;
        }
        Ok(())
    }

    /// Takes a job out of the lines that it waits in or holds, and returns them.
    pub(crate) fn leave_lines(&self, job: &mut Job) -> Result<Vec<Need>> {
        let turn = match job.stage {
            Stage::Ready | Stage::Parked => job.turn,
            Stage::Running => Turn::holding(job.id),
            _ => return Ok(Vec::new()),
        };
        let lines = job.lines();
        lines.iter().try_for_each(|need| self.leave_line(need, turn))?;
        self.hand_over_group(job)?;
        job.parked_on = None;
        Ok(lines)
    }

    fn join_line(&self, need: &Need, turn: Turn) -> Result<()> {
        self.store.join_line(need, turn)?;
        if self.is_unit_of_counted(need) {
            self.count_taker_in(&need.line, turn)?;
        }
        Ok(())
    }

    fn leave_line(&self, need: &Need, turn: Turn) -> Result<()> {
        self.store.leave_line(need, turn)?;
        if self.is_unit_of_counted(need) {
            self.count_taker_out(&need.line, turn)?;
        }
        Ok(())
    }

    /// Parks a ready job that this line stops.
    pub(crate) fn park(&mut self, job: &mut Job, line: Line) -> Result<()> {
        let was = (job.stage, job.lane);
        let left = job.parked_on.clone();
        let lines = job.lines();
        let wait_list = self.best_wait_list(job, &lines, line)?;
        if self.leads_group_in(job, &wait_list)? {
            job.stage = Stage::Parked;
            job.parked_on = Some(wait_list);
        } else {
            self.hand_over_group(job)?;
            self.put_on_wait_list(job, &lines, wait_list)?;
        }
        self.store.update_job(job, was)?;
        if let Some(left) = left {
            self.wake(&left)?;
        }
        Ok(())
    }

    /// Restores the invariant for one line's wait list.
    pub(crate) fn wake(&self, line: &Line) -> Result<()> {
        let mut lanes = Lane::VARIANTS;
        while self.store.count_in([Stage::Parked], lanes) > 0 {
            let Some((lane, turn, stage)) = self.store.next_waiter(line, lanes[0])? else { break };
            if stage == Stage::Parked && self.fits(line, turn)? {
                self.store.wake_job(turn, lane)?;
            }
            lanes = lane.later_lanes();
        }
        Ok(())
    }

    /// Whether the waiter with this turn could take the line now.
    fn fits(&self, line: &Line, turn: Turn) -> Result<bool> {
        let is_shared = line.padlock_name().is_some() && self.store.is_in_line(line, Mode::Shared, turn)?;
        let mode = if is_shared { Mode::Shared } else { Mode::Exclusive };
        Ok(self.conflict(line, mode, turn)?.is_none())
    }

    /// The first of the job's lines that it cannot take now.
    pub(crate) fn first_conflict(&self, job: &Job, lines: &[Need]) -> Result<Option<Conflict>> {
        for need in lines {
            if let Some(turn) = self.conflict(&need.line, need.mode, job.turn)? {
                return Ok(Some(Conflict { line: need.line.clone(), turn }));
            }
        }
        Ok(None)
    }

    /// The first holder or earlier waiter on whose account a job with this turn cannot take the line.
    ///
    /// Each earlier waiter counts as if it held its unit already, which is why nobody starves.
    pub(super) fn conflict(&self, line: &Line, mode: Mode, turn: Turn) -> Result<Option<Turn>> {
        // A nested `run` ignores all waiters: they may be waiting for the job that it is in.
        let turn = if turn.priority() == Turn::NESTED { Turn::FIRST_WAITER } else { turn };
        let taker = self.taker_in_way(line, mode, turn)?;
        // Only a padlock has sharers, and none of them holds it beside a taker.
        let minds_sharers = mode == Mode::Exclusive && line.padlock_name().is_some();
        if !minds_sharers || taker.is_some_and(Turn::is_holding) {
            return Ok(taker);
        }
        let Some(sharer) = self.store.ahead_in_line(line, Mode::Shared, turn, 1)?.pop() else { return Ok(taker) };
        Ok(Some(taker.map_or(sharer, |taker| taker.min(sharer))))
    }

    /// The first job before this turn that does not share the line, unless a unit is left for this one too.
    fn taker_in_way(&self, line: &Line, mode: Mode, turn: Turn) -> Result<Option<Turn>> {
        if mode == Mode::Exclusive && self.is_counted(line) && self.has_unit_for(line, turn)? {
            return Ok(None);
        }
        Ok(self.store.ahead_in_line(line, Mode::Exclusive, turn, 1)?.pop())
    }
}
