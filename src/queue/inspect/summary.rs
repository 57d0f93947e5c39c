//! The queue at a glance. The cost of each view follows what it shows, not the backlog.

use std::collections::BTreeMap;

use serde::Serialize;
use strum::VariantArray;

use super::tracker::Tracker;
use crate::model::{JobId, Lane, Result, Scope, Stage, State};
use crate::presence::Activity;
use crate::queue::Queue;
use crate::queue::control::pause::Window;
use crate::queue::schedule::reason::describe;
use crate::queue::transaction::Transaction;
use crate::store::Tally;

/// Whether jobs are being claimed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum QueueState {
    /// Live dispatchers claim jobs.
    Running,
    /// Somebody has paused the queue.
    Paused,
    /// An upgrade window is open.
    UpgradePaused,
}

/// What `padq status` shows.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// Whether jobs are being claimed.
    pub state: QueueState,
    /// How many dispatchers are live.
    pub dispatchers: usize,
    /// How many of them claim jobs. The others are stopping or suspended.
    pub claiming_dispatchers: usize,
    /// The configured number of slots.
    pub parallel: u32,
    /// Jobs by state.
    pub counts: BTreeMap<State, u64>,
    /// The same for each lane.
    pub lanes: BTreeMap<Lane, LaneSummary>,
    /// Bytes in the payload files of unfinished jobs, which `max_queue_size` caps.
    pub payload_bytes: u64,
    /// Whether there is work that only a dispatcher can move on, and none claims it.
    pub needs_dispatcher: bool,
    /// The pauses and holds in force, in words.
    pub pauses: Vec<String>,
    /// The clocks that cannot fire until somebody acts, each in words with its cause.
    pub stalled_clocks: Vec<String>,
    /// The upgrade windows that are open or to come.
    pub windows: Vec<Window>,
    /// The running jobs.
    pub running: Vec<Tracker>,
    /// The head of the backlog.
    pub next: Vec<Tracker>,
    /// The latest failures, newest first.
    pub recent_failures: Vec<Tracker>,
}

/// One lane's share of a [`Summary`].
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct LaneSummary {
    /// Jobs by state.
    #[serde(flatten)]
    pub counts: BTreeMap<State, u64>,
    /// How many of them may run at once.
    pub cap: Option<u32>,
}

const NEXT_SHOWN: usize = 10;
const FAILURES_SHOWN: usize = 5;
const HOLDS_SHOWN: usize = 10;

impl Queue {
    /// The queue's state, its counts, what runs, what is next and what has failed.
    pub fn summary(&self) -> Result<Summary> {
        self.read(|tx| tx.summary())
    }
}

impl Transaction<'_> {
    pub(super) fn counts(&self, lanes: &[Lane]) -> BTreeMap<State, u64> {
        State::VARIANTS.iter().map(|&state| (state, self.store.count_in(state.stages(), lanes))).collect()
    }

    pub(super) fn state(&self) -> Result<QueueState> {
        Ok(match self.stoppage()?.map(|stoppage| stoppage.scope) {
            Some(Scope::Window) => QueueState::UpgradePaused,
            Some(_) => QueueState::Paused,
            None => QueueState::Running,
        })
    }

    /// Whether queued jobs could start, and no dispatcher claims them.
    pub(crate) fn needs_dispatcher(&self) -> Result<bool> {
        if self.stoppage()?.is_some() {
            return Ok(false);
        }
        let peers = self.peers;
        let mut stages = vec![Stage::Ready, Stage::Previewing];
        if !self.store.has(Stage::Running) {
            stages.push(Stage::Parked);
        }
        for lane in Lane::DISPATCHED.into_iter().filter(|lane| !peers.others_do(Activity::Claiming(*lane))) {
            let first = self.store.first_pending(stages.iter().copied(), &[lane], 1)?;
            if first.iter().any(|turn| !peers.others_do(Activity::Serving(turn.job()))) {
                return Ok(true);
            }
        }
        let has_due_timer = self.store.next_due(&Stage::TIMED)?.is_some_and(|due| due <= self.now);
        Ok(has_due_timer && peers.other_claiming_dispatchers() == 0)
    }

    fn summary(&self) -> Result<Summary> {
        let peers = self.peers;
        let dispatchers = peers.other_dispatchers();
        let running = self.store.running()?;
        let running_ids: Vec<JobId> = running.iter().map(|attempt| attempt.job).collect();
        let has_orphans = running.iter().any(|attempt| !peers.is_alive(attempt.owner.process));
        let has_untended_orphans = has_orphans && dispatchers == 0;
        Ok(Summary {
            state: self.state()?,
            dispatchers,
            claiming_dispatchers: peers.other_claiming_dispatchers(),
            parallel: self.settings.parallel.get(),
            counts: self.counts(Lane::VARIANTS),
            lanes: Lane::VARIANTS.iter().map(|&lane| (lane, self.lane_summary(lane))).collect(),
            payload_bytes: self.store.tally(Tally::PayloadBytes).unsigned_abs(),
            needs_dispatcher: has_untended_orphans || self.needs_dispatcher()?,
            pauses: self.describe_pauses()?,
            stalled_clocks: self.stalled_clocks()?,
            windows: self.windows()?,
            running: self.trackers(&running_ids)?,
            next: self.head_of_backlog()?,
            recent_failures: self.trackers(&self.store.last_finished(Stage::Failed, FAILURES_SHOWN)?)?,
        })
    }

    fn lane_summary(&self, lane: Lane) -> LaneSummary {
        LaneSummary { counts: self.counts(&[lane]), cap: self.settings.lane_cap(lane) }
    }

    fn describe_pauses(&self) -> Result<Vec<String>> {
        let mut pauses = self.store.queue_pauses()?;
        pauses.extend(self.store.holds(HOLDS_SHOWN)?);
        pauses.retain(|pause| pause.is_active(self.now));
        Ok(pauses.iter().map(describe).collect())
    }

    fn head_of_backlog(&self) -> Result<Vec<Tracker>> {
        let turns = self.store.first_pending(State::Pending.stages(), Lane::VARIANTS, NEXT_SHOWN)?;
        let mut trackers = Vec::new();
        for (position, turn) in (1..).zip(turns) {
            let job = self.store.job(turn.job())?;
            trackers.push(self.tracker(job, Some(position))?);
        }
        Ok(trackers)
    }
}
