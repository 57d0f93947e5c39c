//! What a dispatcher does each time that it wakes: record, claim, and decide whether and how long to stay.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use super::options::{DrainOptions, DrainReport, Progress};
use super::orphans::POLL;
use super::slots::{Errand, Order, Slots, Wake};
use super::throttle::Room;
use super::upkeep::{Fed, Feed, IDLE, Upkeep};
use super::workers::Plan;
use crate::model::{Change, Error, Event, JobId, Result, Time};
use crate::presence::Activity;
use crate::queue::{Claim, Claimant, Outlook, PreviewResult, Queue, Receipts, Report, Round, Wanted, describe_doubt};

/// How long to wait before trying again to record results on a full disk.
const RETRY: Duration = Duration::from_millis(250);

pub struct Rounds<'a, F> {
    queue: &'a mut Queue,
    options: &'a DrainOptions,
    enclosing_jobs: Vec<JobId>,
    wanted: Option<RefCell<Wanted>>,
    /// Clocks go on for ever, so a drain that is to end handles only the quanta that had ended when it began.
    horizon: Time,
    slots: Slots,
    room: Room,
    /// What this round has filled slots with.
    orders: Vec<Order>,
    upkeep: Upkeep<F>,
    /// Results that are not on disk yet. They are kept until they are.
    reports: Vec<Report>,
    previews: Vec<PreviewResult>,
    /// Claims that the machine kept from starting, each with the reason. They too are kept until they are undone.
    unstarted: Vec<(Claim, String)>,
    /// Why the machine has kept something from starting since the last round.
    setback: Option<String>,
    /// How many more attempts it may start.
    allowance: usize,
    /// Whether it has stopped claiming for good, and leaves when its jobs have ended.
    is_finishing: bool,
    claims_until: Option<Instant>,
    is_suspended: bool,
    is_stopping: bool,
    /// What keeps it from writing to the queue for now.
    hindrance: Option<Error>,
    /// What has ended its claims for good. From then on it only records results.
    failure: Option<Error>,
    report: DrainReport,
    /// Whether a job has failed since it began. Earlier failures are in its report too.
    has_seen_failure: bool,
    /// `None` if the process that has started it shows the failures.
    receipts: Option<Receipts>,
    left: u64,
    /// It has found nothing left, and looks once more after telling others not to count on it.
    is_leaving: bool,
    /// How long it meant to sleep before this round.
    slept: Duration,
}

impl<'a, F: Feed> Rounds<'a, F> {
    pub fn new(queue: &'a mut Queue, options: &'a DrainOptions, enclosing_jobs: Vec<JobId>, feed: F) -> Self {
        Self {
            enclosing_jobs,
            wanted: options.wanted.clone().map(|own| RefCell::new(Wanted::new(own))),
            horizon: if options.follow { Time::NEVER } else { queue.now() },
            slots: Slots::default(),
            room: Room::measure(),
            orders: Vec::new(),
            // The inbox's messages are other people's, so a dispatcher that works for a waiter leaves them.
            upkeep: Upkeep::new(if options.wanted.is_none() { Some(feed) } else { None }),
            reports: Vec::new(),
            previews: Vec::new(),
            unstarted: Vec::new(),
            setback: None,
            allowance: options.max_jobs.unwrap_or(usize::MAX),
            claims_until: options.max_time.map(|span| Instant::now() + span.duration()),
            is_finishing: false,
            is_suspended: false,
            is_stopping: false,
            hindrance: None,
            failure: None,
            report: DrainReport::default(),
            has_seen_failure: false,
            receipts: if options.starter.is_none() { Some(Receipts::default()) } else { None },
            left: 0,
            is_leaving: false,
            slept: Duration::ZERO,
            queue,
            options,
        }
    }

    pub fn next(&mut self, wakes: Vec<Wake>, observe: &mut impl FnMut(&[Event], Progress<'_>)) -> Plan {
        if wakes.is_empty() && self.slept >= POLL {
            self.queue.scrub();
        }
        wakes.into_iter().for_each(|wake| self.receive(wake));
        self.heed_machine();
        let outcome = if self.failure.is_some() { self.wind_down() } else { self.turn() };
        let sleep = match outcome {
            Ok(sleep) => {
                self.hindrance = None;
                sleep
            }
            Err(error) => self.endure(error),
        };
        self.slept = sleep.unwrap_or_default();
        let events = self.take_events();
        observe(&events, Progress { queue: self.queue, report: &self.report, left: self.left });
        if let Some(receipts) = &mut self.receipts {
            receipts.note(&events, self.queue.now());
            receipts.send_if_due(self.queue);
        }
        Plan { orders: std::mem::take(&mut self.orders), sleep }
    }

    pub fn result(mut self) -> Result<DrainReport> {
        if let Some(receipts) = &mut self.receipts {
            receipts.send(self.queue);
        }
        self.queue.set_reporter(None);
        self.queue.scrub();
        match self.failure.or(self.hindrance) {
            Some(error) => Err(error),
            None => Ok(self.report),
        }
    }

    fn take_events(&mut self) -> Vec<Event> {
        self.has_seen_failure |= self.queue.has_failure_to_tell();
        let mut events: Vec<Event> = self.upkeep.unreported.drain(..).map(Event::Job).collect();
        events.extend(self.queue.take_events());
        for event in &events {
            self.report.failed += u64::from(event.is_failure());
            self.report.succeeded += u64::from(matches!(event, Event::Job(job) if job.change == Change::Succeeded));
        }
        events
    }

    /// Runs fewer jobs, or no more, if the machine has kept one from starting or the queue's files have gone.
    fn heed_machine(&mut self) {
        if self.may_claim()
            && let Err(error) = self.queue.check_all_in_place()
        {
            self.fail(error);
        }
        let Some(reason) = self.setback.take() else { return };
        if self.failure.is_some() {
            return;
        }
        if let Some(warning) = self.room.shrink(self.slots.busy(), &reason) {
            self.queue.warn(warning);
        }
        let is_service = self.options.follow && self.wanted.is_none();
        if self.room.is_hopeless() && self.slots.are_idle() && !is_service {
            self.fail(Error::Busy("no job can be started on this machine now; the jobs stay pending".into()));
        }
    }

    /// Returns how long to sleep, or `None` to leave.
    fn turn(&mut self) -> Result<Option<Duration>> {
        self.give_back_unstarted()?;
        if self.claims_until.is_some_and(|until| until <= Instant::now()) {
            self.is_finishing = true;
        }
        self.upkeep.before_round(self.queue, self.may_claim() && !self.is_suspended)?;
        self.stop_if_failing_fast();
        let mut round = self.record_and_claim()?;
        self.fill_slots(&mut round);
        if round.owes_copies {
            self.upkeep.make_copies(self.queue);
        }
        self.stop_if_failing_fast();
        if !self.may_claim() {
            self.queue.presence().stop_claiming();
        }
        self.left = round.left;
        if self.upkeep.has_more_unreported {
            return Ok(Some(Duration::ZERO));
        }
        let (is_done, was_leaving) = (self.is_done(&round)?, std::mem::take(&mut self.is_leaving));
        if is_done && !was_leaving && self.may_claim() {
            // A drain with `--unless-running` may just have left a new job to this one.
            self.upkeep.before_leaving(self.queue);
            self.queue.presence().give_up(Activity::ClaimingAll);
            self.is_leaving = true;
            return Ok(Some(Duration::ZERO));
        }
        if was_leaving && !is_done && self.may_claim() {
            self.queue.show_lanes(self.options.shown_lanes())?;
        }
        Ok(if is_done { None } else { Some(self.time_to_sleep(&round)) })
    }

    fn stop_if_failing_fast(&mut self) {
        if self.options.fail_fast && (self.has_seen_failure || self.queue.has_failure_to_tell()) {
            self.is_finishing = true;
        }
    }

    fn give_back_unstarted(&mut self) -> Result<()> {
        if self.unstarted.is_empty() {
            return Ok(());
        }
        self.queue.give_back(self.unstarted.iter().map(|(claim, reason)| (claim, reason.as_str())))?;
        self.allowance = self.allowance.saturating_add(self.unstarted.len());
        self.unstarted.clear();
        self.show_whether_claiming();
        Ok(())
    }

    fn record_and_claim(&mut self) -> Result<Round> {
        let (queue, options) = (&*self.queue, self.options);
        queue.show_limit(options.limit)?;
        let mut not_awaited = self.enclosing_jobs.clone();
        not_awaited.extend(self.upkeep.doubts().into_iter().map(|(job, _)| job));
        let room = self.room.free(self.slots.busy());
        let claimant = Claimant {
            limit: options.limit,
            lanes: &options.lanes,
            most: if self.is_suspended || self.is_finishing { 0 } else { self.allowance },
            room,
            fail_fast: options.fail_fast,
            wanted: self.wanted.as_ref(),
            previewing: &self.slots.previewing(),
            enclosing_jobs: &not_awaited,
            horizon: self.horizon,
        };
        let round = queue.round(&self.reports, &self.previews, &claimant)?;
        self.reports.clear();
        self.previews.clear();
        Ok(round)
    }

    fn fill_slots(&mut self, round: &mut Round) {
        let presence = self.queue.presence();
        self.allowance -= round.claims.len();
        for claim in round.claims.drain(..) {
            self.orders.push(self.slots.fill(Errand::Attempt(claim.into())));
        }
        for (task, version) in round.previews.drain(..) {
            // Without this mark, `cancel --kill` merely does not wait for the preview to be stopped.
            let _ = presence.share(Activity::PreviewOf(task.job.id));
            self.orders.push(self.slots.fill(Errand::Preview(task.into(), version)));
        }
        self.slots.is_previewer |= round.may_preview;
        if self.slots.is_previewer && self.slots.previewing().is_empty() {
            presence.give_up(Activity::Previewing);
            self.slots.is_previewer = false;
        }
        self.slots.kill(|job| round.to_stop.contains(&job));

        let limit = self.queue.settings().slots(self.options.limit) as usize;
        if round.has_ready
            && let Some(warning) = self.room.warn_if_tight(self.slots.busy(), limit)
        {
            self.queue.warn(warning);
        }
    }

    fn is_done(&mut self, round: &Round) -> Result<bool> {
        if !self.slots.are_idle() || !self.may_claim() {
            return Ok(self.slots.are_idle());
        }
        let is_held_back = self.is_suspended || self.room.paused_until().is_some();
        let expects_more = round.outlook == Outlook::Stay || matches!(self.upkeep.fed, Fed::More(_));
        if self.options.follow || is_held_back || expects_more {
            return Ok(false);
        }
        // The jobs that have finished may have made room for more.
        self.upkeep.feed(self.queue)?;
        if matches!(self.upkeep.fed, Fed::More(_)) {
            return Ok(false);
        }
        self.report.blocked = self.why_work_is_left(round);
        Ok(true)
    }

    fn why_work_is_left(&self, round: &Round) -> Option<String> {
        if let Some(&(job, doubt)) = self.upkeep.doubts().first() {
            return Some(describe_doubt(job, doubt));
        }
        if let Outlook::Blocked(reason) = &round.outlook {
            return Some(reason.clone());
        }
        if let Fed::Blocked(reason) = &self.upkeep.fed { Some(reason.clone()) } else { None }
    }

    fn time_to_sleep(&self, round: &Round) -> Duration {
        let mut sleep = if round.must_poll { POLL } else { IDLE };
        if let Some(timer) = round.next_timer {
            sleep = sleep.min((timer - self.queue.now()).duration());
        }
        if self.may_claim() && !self.is_suspended {
            for due in [Some(self.upkeep.next()), self.claims_until, self.room.paused_until()].into_iter().flatten() {
                sleep = sleep.min(due.saturating_duration_since(Instant::now()));
            }
        }
        sleep
    }

    /// A round after a failure. It does nothing that could fail for the same reason and so lose a result.
    fn wind_down(&mut self) -> Result<Option<Duration>> {
        self.give_back_unstarted()?;
        let to_stop = self.queue.record(&self.reports, &self.slots.previewing())?;
        self.reports.clear();
        self.slots.kill(|job| to_stop.contains(&job));
        Ok(if self.slots.are_idle() { None } else { Some(RETRY) })
    }

    fn fail(&mut self, error: Error) {
        self.is_finishing = true;
        self.queue.presence().stop_claiming();
        if !self.slots.are_idle() {
            self.warn_of(&error);
        }
        self.failure = Some(error);
    }

    fn warn_of(&self, error: &Error) {
        self.queue.warn(format!("{error} (results are kept, and nothing new starts meanwhile)"));
    }

    /// A drain that cannot write starts nothing new, and leaves only when it has no result to lose.
    fn endure(&mut self, error: Error) -> Option<Duration> {
        let is_passing = matches!(error, Error::Busy(_));
        if !is_passing && self.failure.is_none() {
            self.fail(error);
            return Some(Duration::ZERO);
        }
        let has_results = !self.reports.is_empty() || !self.unstarted.is_empty();
        let is_wanted = has_results || self.options.follow && self.may_claim();
        // If it does leave with results, the next padq finds them in their records.
        let stays = !self.slots.are_idle() || is_passing && is_wanted && !self.is_stopping;
        if stays && is_passing && self.hindrance.is_none() {
            self.warn_of(&error);
        }
        self.hindrance = Some(error);
        if stays { Some(RETRY) } else { None }
    }

    fn receive(&mut self, wake: Wake) {
        if let Some(slot) = wake.slot()
            && let Some(previewed) = self.slots.release(slot)
        {
            self.queue.presence().give_up(Activity::PreviewOf(previewed));
        }
        match wake {
            Wake::Ended(_, report) => {
                self.room.note_job_ran();
                self.reports.push(report);
            }
            // A preview that this drain has stopped has not failed.
            Wake::Previewed(..) if self.is_stopping => {}
            Wake::Previewed(_, result) => self.previews.push(result),
            Wake::NotStarted(_, claim, reason) => {
                self.unstarted.extend(claim.map(|claim| (*claim, reason.clone())));
                self.setback = Some(reason);
            }
            Wake::Warning(message) => self.queue.warn(message),
            Wake::Failure(error) if self.failure.is_none() => self.fail(error),
            Wake::Failure(_) | Wake::Nudge => {}
            Wake::Suspend(is_suspended) => self.suspend(is_suspended),
            Wake::Finish => self.is_finishing = true,
            Wake::Stop => {
                (self.is_finishing, self.is_stopping) = (true, true);
                self.slots.kill(|_| true);
            }
        }
    }

    fn suspend(&mut self, is_suspended: bool) {
        self.is_suspended = is_suspended;
        self.show_whether_claiming();
    }

    fn show_whether_claiming(&self) {
        if self.may_claim() && !self.is_suspended {
            // Without these marks others merely do not count on it.
            let _ = self.queue.show_lanes(self.options.shown_lanes());
        } else {
            self.queue.presence().stop_claiming();
        }
    }

    fn may_claim(&self) -> bool {
        !self.is_finishing && self.allowance > 0
    }
}
