//! The queue at a glance. The cost of each view follows what it shows, not the backlog.

use std::collections::BTreeMap;

use serde::Serialize;
use strum::VariantArray;

use super::tracker::Tracker;
use crate::model::{JobId, Lane, Line, Mode, Result, Scope, Stage, State, Time, Turn};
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
    /// They are, wherever a dispatcher is live.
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

/// A padlock that somebody holds or waits for.
#[derive(Debug, Serialize)]
pub struct Padlock {
    pub name: String,
    pub capacity: u32,
    pub holders: Vec<Place>,
    /// The first waiters, in order.
    pub waiters: Vec<Place>,
    pub more_waiters: bool,
}

#[derive(Debug, Serialize)]
pub struct Place {
    pub id: JobId,
    pub mode: Mode,
    /// When a holder's attempt started, or a waiter was enqueued.
    pub since: Time,
    pub title: String,
}

const NEXT_SHOWN: usize = 10;
const FAILURES_SHOWN: usize = 5;
const HOLDS_SHOWN: usize = 10;

impl Queue {
    /// The queue's state, its counts, what runs, what is next and what has failed.
    pub fn summary(&self) -> Result<Summary> {
        self.read(|tx| tx.summary())
    }

    /// The next padlocks by name that are in use, each with its first waiters.
    pub(crate) fn padlocks(&self, after: &str, most: usize, most_waiters: usize) -> Result<Vec<Padlock>> {
        self.read(|tx| {
            let mut padlocks = Vec::new();
            let mut line = Line::padlock(after);
            while padlocks.len() < most
                && let Some(next) = tx.store.next_padlock(&line)?
            {
                padlocks.push(tx.padlock(&next, most_waiters)?);
                line = next;
            }
            Ok(padlocks)
        })
    }
}

impl Transaction<'_> {
    pub(crate) fn counts(&self, lanes: &[Lane]) -> BTreeMap<State, u64> {
        State::VARIANTS.iter().map(|&state| (state, self.store.count_in(state.stages(), lanes))).collect()
    }

    pub(crate) fn state(&self) -> Result<QueueState> {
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
        let presence = &self.queue.presence;
        let mut stages = vec![Stage::Ready, Stage::Previewing];
        if !self.store.has(Stage::Running) {
            stages.push(Stage::Parked);
        }
        for lane in Lane::DISPATCHED.into_iter().filter(|lane| !presence.others_do(Activity::Claiming(*lane))) {
            let first = self.store.first_pending(stages.iter().copied(), &[lane], 1)?;
            if first.iter().any(|turn| !presence.others_do(Activity::Serving(turn.job()))) {
                return Ok(true);
            }
        }
        let has_due_timer = self.store.next_due(&Stage::TIMED)?.is_some_and(|due| due <= self.now);
        Ok(has_due_timer && presence.other_claiming_dispatchers() == 0)
    }

    fn summary(&self) -> Result<Summary> {
        let (state, dispatchers, running) =
            (self.state()?, self.queue.presence.other_dispatchers(), self.store.running()?);
        let has_orphans = running.iter().any(|attempt| !self.queue.presence.is_alive(attempt.owner));
        let pauses = self.store.queue_pauses()?.into_iter().chain(self.store.holds(HOLDS_SHOWN)?);
        let next = (1..).zip(self.store.first_pending(State::Pending.stages(), Lane::VARIANTS, NEXT_SHOWN)?);
        let lanes = Lane::VARIANTS
            .iter()
            .map(|&lane| (lane, LaneSummary { counts: self.counts(&[lane]), cap: self.settings.lane_cap(lane) }));
        Ok(Summary {
            state,
            dispatchers,
            claiming_dispatchers: self.queue.presence.other_claiming_dispatchers(),
            parallel: self.settings.parallel.get(),
            counts: self.counts(Lane::VARIANTS),
            lanes: lanes.collect(),
            payload_bytes: self.store.tally(Tally::PayloadBytes).unsigned_abs(),
            needs_dispatcher: dispatchers == 0 && has_orphans || self.needs_dispatcher()?,
            pauses: pauses.filter(|pause| pause.is_active(self.now)).map(|pause| describe(&pause)).collect(),
            stalled_clocks: self.stalled_clocks()?,
            windows: self.windows()?,
            running: self.trackers(&running.iter().map(|attempt| attempt.job).collect::<Vec<_>>())?,
            next: next
                .map(|(position, turn)| self.tracker(self.store.job(turn.job())?, Some(position)))
                .collect::<Result<_>>()?,
            recent_failures: self.trackers(&self.store.last_finished(Stage::Failed, FAILURES_SHOWN)?)?,
        })
    }

    fn padlock(&self, line: &Line, most_waiters: usize) -> Result<Padlock> {
        let most = most_waiters.saturating_add(1 + self.store.count_in([Stage::Running], Lane::VARIANTS) as usize);
        let mut turns = Vec::new();
        for mode in [Mode::Exclusive, Mode::Shared] {
            turns.extend(self.store.ahead_in_line(line, mode, Turn::LAST, most)?.into_iter().map(|turn| (turn, mode)));
        }
        turns.sort_unstable();
        let (holders, waiters) = turns.split_at(turns.partition_point(|(turn, _)| turn.is_holding()));
        let place = |&(turn, mode): &(Turn, Mode)| {
            let job = self.store.job(turn.job())?;
            let since = self.store.running_attempt(job.id)?.map_or(job.enqueued_at, |running| running.started_at);
            Ok(Place { id: job.id, mode, since, title: job.title() })
        };
        Ok(Padlock {
            name: line.padlock_name().unwrap_or_default().into(),
            capacity: self.settings.capacity(line),
            holders: holders.iter().map(place).collect::<Result<_>>()?,
            waiters: waiters.iter().take(most_waiters).map(place).collect::<Result<_>>()?,
            more_waiters: waiters.len() > most_waiters,
        })
    }
}
