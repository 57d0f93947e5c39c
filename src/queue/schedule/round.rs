//! A dispatcher's one transaction: every finish at hand is recorded, and every free slot is filled.

use std::num::NonZeroU32;

use super::claim::Claim;
use super::claimant::Claimant;
use super::finish::Report;
use super::outlook::Outlook;
use super::preview::PreviewResult;
use super::task::Task;
use crate::model::{Event, JobId, Lane, Result, Running, Stage, Time};
use crate::presence::Activity;
use crate::queue::Queue;
use crate::queue::transaction::Transaction;
use crate::store::Tally;

#[derive(Default)]
pub struct Round {
    pub claims: Vec<Claim>,
    pub previews: Vec<(Task, i64)>,
    /// Its own attempts that it is asked to stop, and its previews of jobs that were cancelled.
    pub to_stop: Vec<JobId>,
    /// When to call again at the latest.
    pub next_timer: Option<Time>,
    pub outlook: Outlook,
    /// Whether the queue depends on processes whose death would ring no bell.
    pub must_poll: bool,
    pub owes_copies: bool,
    pub has_ready: bool,
    /// Whether this dispatcher is the one that runs previews now.
    pub may_preview: bool,
    /// The jobs of its lanes that are unfinished and not put off to later.
    pub left: u64,
}

/// The unfinished jobs that are not put off to later.
const EXPECTED_SOON: [Stage; 7] =
    [Stage::Ready, Stage::Parked, Stage::Previewing, Stage::Behind, Stage::Retrying, Stage::Cooling, Stage::Running];

impl Queue {
    pub(crate) fn round(
        &self,
        reports: &[Report],
        previews: &[PreviewResult],
        claimant: &Claimant<'_>,
    ) -> Result<Round> {
        let rule = |tx: &mut Transaction<'_>| tx.round(reports, previews, claimant);
        if reports.is_empty() { self.write_if_needed(rule) } else { self.write(rule) }
    }

    /// Only records results, for a dispatcher that an error keeps from claiming. Returns the jobs that it is to stop.
    pub(crate) fn record(&self, reports: &[Report], previewing: &[JobId]) -> Result<Vec<JobId>> {
        self.write_if_needed(|tx| {
            tx.finish_all(reports)?;
            tx.to_stop(&tx.store.running()?, previewing)
        })
    }

    /// Makes this process a dispatcher for these lanes. With `unless_running` it declines, and says so, if another
    /// one claims from all lanes.
    pub(crate) fn begin_dispatching(
        &self,
        lanes: &[Lane],
        limit: Option<NonZeroU32>,
        unless_running: bool,
    ) -> Result<bool> {
        let begin = || {
            if unless_running && self.presence.others_do(Activity::ClaimingAll) {
                return Ok(false);
            }
            self.shown_limit.set(0);
            self.show_limit(limit)?;
            self.presence.share(Activity::Dispatching(self.presence.token()))?;
            self.show_lanes(lanes)?;
            Ok(true)
        };
        // The write lock settles which of two that start together is first.
        if unless_running { self.write(|_| begin()) } else { begin() }
    }

    pub(crate) fn show_lanes(&self, lanes: &[Lane]) -> Result<()> {
        self.presence.give_up(Activity::Resting(self.presence.token()));
        for &lane in lanes {
            self.presence.share(Activity::Claiming(lane))?;
        }
        if Lane::DISPATCHED.iter().all(|lane| lanes.contains(lane)) {
            self.presence.share(Activity::ClaimingAll)?;
        }
        Ok(())
    }

    /// Lets others see this dispatcher's limit, which may follow the configuration.
    pub(crate) fn show_limit(&self, limit: Option<NonZeroU32>) -> Result<()> {
        let limit = self.settings().slots(limit);
        if self.shown_limit.get() != limit {
            self.presence.share(Activity::Filling(limit))?;
            self.presence.give_up(Activity::Filling(self.shown_limit.replace(limit)));
        }
        Ok(())
    }
}

impl Transaction<'_> {
    fn round(&mut self, reports: &[Report], previews: &[PreviewResult], claimant: &Claimant<'_>) -> Result<Round> {
        self.finish_all(reports)?;
        for result in previews {
            self.record_preview(result)?;
        }
        let is_caught_up = self.catch_up(claimant.horizon)?;
        self.release_previewed()?;

        let mut round = Round::default();
        let mut running = self.store.running()?;
        let mut has_more = !is_caught_up;
        if is_caught_up && self.may_claim(claimant)? {
            // A clock's rules would get the environment of the waiter for which this dispatcher works.
            if claimant.wanted.is_none() {
                round.next_timer = self.advance_clocks(claimant.horizon)?;
            }
            let claims = self.claim(claimant, &mut running)?;
            round.claims = claims.started;
            has_more = claims.has_more;
            self.hand_out_previews(claimant, &mut round)?;
        }

        // Other dispatchers need no wake-up if this one has filled the slots that they could have used.
        let slots_in_use = self.store.count_in([Stage::Running], &Lane::DISPATCHED) as u32;
        self.is_routine = !round.claims.is_empty() && !self.peers.others_have_room(slots_in_use);

        self.describe_queue(claimant, &running, &mut round)?;
        if has_more {
            round.next_timer = Some(self.now);
            return Ok(round);
        }
        round.next_timer = [round.next_timer, self.next_timer(claimant.horizon)?].into_iter().flatten().min();
        if !running.iter().any(|attempt| self.is_own(attempt)) {
            round.outlook = self.outlook(claimant, &running)?;
        }
        Ok(round)
    }

    fn may_claim(&self, claimant: &Claimant<'_>) -> Result<bool> {
        if claimant.fail_fast && self.events.iter().any(Event::is_failure) {
            return Ok(false);
        }
        Ok(claimant.most > 0 && self.stoppage()?.is_none())
    }

    fn hand_out_previews(&self, claimant: &Claimant<'_>, round: &mut Round) -> Result<()> {
        round.may_preview = self.store.has(Stage::Previewing) && self.queue.presence.take(Activity::Previewing);
        if round.may_preview {
            let limit = self.settings.slots(claimant.limit) as usize;
            let under_limit = limit.saturating_sub(claimant.previewing.len());
            let room = claimant.room.saturating_sub(round.claims.len());
            round.previews = self.wanted_previews(claimant, under_limit.min(room))?;
        }
        Ok(())
    }

    /// Fills in what the dispatcher needs to know of the queue after its claims.
    fn describe_queue(&self, claimant: &Claimant<'_>, running: &[Running], round: &mut Round) -> Result<()> {
        let others_run_jobs = running.iter().any(|attempt| !self.is_own(attempt));
        round.must_poll = others_run_jobs || self.store.has(Stage::Parked) || self.store.has(Stage::Ready);
        round.to_stop = self.to_stop(running, claimant.previewing)?;
        round.has_ready = self.store.count_in([Stage::Ready], claimant.lanes) > 0;
        round.owes_copies = self.store.tally(Tally::Copies) > 0;
        round.left = self.store.count_in(EXPECTED_SOON, claimant.lanes);
        Ok(())
    }

    fn is_own(&self, attempt: &Running) -> bool {
        attempt.owner.process == self.peers.this_process().process
    }

    fn to_stop(&self, running: &[Running], previewing: &[JobId]) -> Result<Vec<JobId>> {
        let requested = running.iter().filter(|attempt| self.is_own(attempt) && attempt.stop_requested);
        let mut jobs: Vec<JobId> = requested.map(|attempt| attempt.job).collect();
        for &job in previewing {
            if !self.store.stage_of(job)?.is_some_and(Stage::is_pending) {
                jobs.push(job);
            }
        }
        Ok(jobs)
    }
}
