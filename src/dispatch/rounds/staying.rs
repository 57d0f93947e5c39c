//! Whether a dispatcher stays after a round, and how long it sleeps.

use std::time::{Duration, Instant};

use super::Rounds;
use crate::dispatch::orphans::POLL;
use crate::dispatch::upkeep::{Fed, Feed, IDLE};
use crate::dispatch::workers::Next;
use crate::model::Result;
use crate::presence::{Activity, describe_doubt};
use crate::queue::{Outlook, Round};

impl<F: Feed> Rounds<'_, F> {
    /// Leaving takes two rounds, because a drain with `--unless-running` may just have left a new job to this one.
    /// The first tells others not to count on this dispatcher, and the second looks for work once more.
    pub(super) fn decide_next(&mut self, round: &Round) -> Result<Next> {
        if self.upkeep.has_more_unreported() {
            return Ok(Next::RoundWithin(Duration::ZERO));
        }
        if !self.claiming.is_open() {
            self.is_leaving = false;
            return Ok(if self.slots.has_tasks() { self.sleep_after(round) } else { Next::Exit });
        }
        if self.has_reason_to_stay(round)? {
            if self.is_leaving {
                self.is_leaving = false;
                self.queue.show_lanes(self.options.shown_lanes())?;
            }
            return Ok(self.sleep_after(round));
        }

        self.reporter.report.blocked = self.why_work_is_left(round);
        if self.is_leaving {
            return Ok(Next::Exit);
        }
        self.upkeep.before_leaving(self.queue);
        self.queue.presence().give_up(Activity::ClaimingAll);
        self.is_leaving = true;
        Ok(Next::RoundWithin(Duration::ZERO))
    }

    fn has_reason_to_stay(&mut self, round: &Round) -> Result<bool> {
        let is_held_back = self.claiming.is_suspended || self.throttle.paused_until().is_some();
        let expects_more = round.outlook == Outlook::Stay || self.upkeep.feed_has_more();
        if self.slots.has_tasks() || self.options.follow || is_held_back || expects_more {
            return Ok(true);
        }
        // The jobs that have finished may have made room in the queue for more.
        self.upkeep.feed(self.queue)?;
        Ok(self.upkeep.feed_has_more())
    }

    fn why_work_is_left(&self, round: &Round) -> Option<String> {
        if let Some(&(job, doubt)) = self.upkeep.doubts().first() {
            return Some(describe_doubt(job, doubt));
        }
        if let Outlook::Blocked(reason) = &round.outlook {
            return Some(reason.clone());
        }
        if let Fed::Blocked(reason) = self.upkeep.fed() {
            return Some(reason.clone());
        }
        None
    }

    fn sleep_after(&self, round: &Round) -> Next {
        let mut sleep = if round.must_poll { POLL } else { IDLE };
        if let Some(timer) = round.next_timer {
            sleep = sleep.min((timer - self.queue.now()).duration());
        }
        if self.claiming.is_active() {
            let now = Instant::now();
            sleep = sleep.min(self.upkeep.next_due().saturating_duration_since(now));
            if let Some(deadline) = self.claiming.deadline() {
                sleep = sleep.min(deadline.saturating_duration_since(now));
            }
            if let Some(end_of_pause) = self.throttle.paused_until() {
                sleep = sleep.min(end_of_pause.saturating_duration_since(now));
            }
        }
        Next::RoundWithin(sleep)
    }
}
