//! What a dispatcher does each time that it wakes: record, claim, and decide whether and how long to stay.

use std::time::{Duration, Instant};

use super::chores::{Chores, Fed, Feed, IDLE};
use super::crew::Plan;
use super::keeper::POLL;
use super::slots::{Errand, Order, Slots, Wake};
use super::{DrainOptions, DrainReport, Progress};
use crate::model::{Change, Error, Event, JobId, Result, Time};
use crate::queue::{Claimant, Duty, Outlook, PreviewResult, Queue, Report, Round};

/// How long to wait before trying again to record results on a full disk.
const RETRY: Duration = Duration::from_millis(250);

pub struct Rounds<'a, F> {
    queue: &'a mut Queue,
    options: &'a DrainOptions,
    hosts: Vec<JobId>,
    /// Clocks go on for ever, so a drain that is to end handles only the quanta that had ended when it began.
    horizon: Time,
    slots: Slots,
    /// What this round has filled slots with.
    orders: Vec<Order>,
    chores: Chores<F>,
    /// Results that are not on disk yet. They are kept until they are.
    reports: Vec<Report>,
    previews: Vec<PreviewResult>,
    /// How many more attempts it may start.
    allowance: usize,
    claims_until: Option<Instant>,
    is_stopping: bool,
    /// What keeps it from writing to the queue.
    trouble: Option<Error>,
    report: DrainReport,
    left: u64,
    /// It has found nothing left, and looks once more after telling others not to count on it.
    is_leaving: bool,
    /// How long it meant to sleep before this round.
    slept: Duration,
}

impl<'a, F: Feed> Rounds<'a, F> {
    pub fn new(queue: &'a mut Queue, options: &'a DrainOptions, hosts: Vec<JobId>, feed: F) -> Self {
        Self {
            hosts,
            horizon: if options.follow { Time::NEVER } else { queue.now() },
            slots: Slots::default(),
            orders: Vec::new(),
            chores: Chores::new(feed),
            reports: Vec::new(),
            previews: Vec::new(),
            allowance: options.max_jobs.unwrap_or(usize::MAX),
            claims_until: options.max_time.map(|span| Instant::now() + span.duration()),
            is_stopping: false,
            trouble: None,
            report: DrainReport::default(),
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
        let sleep = self
            .turn()
            .inspect(|_| drop(self.trouble.take_if(|error| matches!(error, Error::Busy(_)))))
            .unwrap_or_else(|error| self.endure(error));
        self.slept = sleep.unwrap_or_default();
        observe(&self.take_events(), Progress { queue: self.queue, report: &self.report, left: self.left });
        Plan { orders: std::mem::take(&mut self.orders), sleep }
    }

    pub fn result(self) -> Result<DrainReport> {
        self.queue.scrub();
        self.trouble.map_or(Ok(self.report), Err)
    }

    fn take_events(&mut self) -> Vec<Event> {
        let events = self.queue.take_events();
        for event in &events {
            self.report.failed += u64::from(event.is_failure());
            self.report.succeeded += u64::from(matches!(event, Event::Job(job) if job.change == Change::Succeeded));
        }
        events
    }

    /// Returns how long to sleep, or `None` to leave.
    fn turn(&mut self) -> Result<Option<Duration>> {
        let (queue, options) = (&*self.queue, self.options);
        if self.claims_until.is_some_and(|until| until <= Instant::now()) {
            self.allowance = 0;
        }
        self.chores.before_round(queue, self.allowance > 0)?;
        if options.fail_fast && (self.report.failed > 0 || queue.has_failure_to_tell()) {
            self.allowance = 0;
        }
        queue.show_limit(options.limit)?;
        let claimant = Claimant {
            limit: options.limit,
            lanes: &options.lanes,
            most: self.allowance,
            fail_fast: options.fail_fast,
            wanted: options.wanted.as_deref(),
            previewing: &self.slots.previewing(),
            hosts: &self.hosts,
            horizon: self.horizon,
        };
        let mut round = queue.round(&self.reports, &self.previews, &claimant)?;
        let was_previewing = !self.previews.is_empty();
        self.reports.clear();
        self.previews.clear();
        self.allowance -= round.claims.len();
        let previews = round.previews.drain(..).map(|(task, version)| Errand::Preview(task, version));
        self.orders
            .extend(round.claims.drain(..).map(Errand::Attempt).chain(previews).map(|errand| self.slots.fill(errand)));
        if (was_previewing || round.may_preview) && self.slots.previewing().is_empty() {
            queue.presence().give_up(Duty::Previewing);
        }
        self.slots.kill(|job| round.to_stop.contains(&job));
        if round.owes_copies {
            self.chores.make_copies(queue);
        }
        if self.allowance == 0 || options.fail_fast && queue.has_failure_to_tell() {
            self.allowance = 0;
            queue.presence().stop_claiming();
        }
        self.left = round.left;
        let (is_done, was_leaving) = (self.is_done(&round)?, std::mem::take(&mut self.is_leaving));
        if is_done && !was_leaving && self.allowance > 0 {
            // A drain with `--unless-running` may just have left a new job to this one.
            self.chores.before_leaving(self.queue)?;
            self.queue.presence().give_up(Duty::ClaimingAll);
            self.is_leaving = true;
            return Ok(Some(Duration::ZERO));
        }
        if was_leaving && !is_done && self.allowance > 0 {
            self.queue.show_lanes(self.options.shown_lanes())?;
        }
        Ok((!is_done).then(|| self.time_to_sleep(&round)))
    }

    fn is_done(&mut self, round: &Round) -> Result<bool> {
        let queue = &*self.queue;
        if !self.slots.are_idle() || self.allowance == 0 {
            return Ok(self.slots.are_idle());
        }
        if self.options.follow || round.outlook == Outlook::Stay || matches!(self.chores.fed, Fed::More(_)) {
            return Ok(false);
        }
        // The jobs that have finished may have made room for more.
        self.chores.feed(queue)?;
        self.report.blocked = match (&self.chores.fed, &round.outlook) {
            (Fed::More(_), _) => return Ok(false),
            (_, Outlook::Blocked(reason)) | (Fed::Blocked(reason), _) => Some(reason.clone()),
            _ => None,
        };
        Ok(true)
    }

    fn time_to_sleep(&self, round: &Round) -> Duration {
        let timer = round.next_timer.map(|timer| (timer - self.queue.now()).duration());
        let own = [Some(self.chores.next()), self.claims_until].into_iter().flatten().filter(|_| self.allowance > 0);
        let own = own.map(|instant| instant.saturating_duration_since(Instant::now()));
        own.chain(timer).fold(if round.has_strangers { POLL } else { IDLE }, Duration::min)
    }

    /// A drain that cannot write starts nothing new, and leaves only when it has no result to lose.
    fn endure(&mut self, error: Error) -> Option<Duration> {
        let is_passing = matches!(error, Error::Busy(_));
        if !is_passing {
            self.allowance = 0;
        }
        let is_wanted = !self.reports.is_empty() || self.options.follow && self.allowance > 0;
        let stays = !self.slots.are_idle() || is_passing && is_wanted && !self.is_stopping;
        if stays && self.trouble.is_none() {
            self.queue.warn(format!("{error} (results are kept, and nothing new starts meanwhile)"));
        }
        // An error that has ended the claims is the drain's result, whatever comes after it.
        self.trouble = self.trouble.take().filter(|earlier| !matches!(earlier, Error::Busy(_))).or(Some(error));
        stays.then_some(RETRY)
    }

    fn receive(&mut self, wake: Wake) {
        wake.slot().into_iter().for_each(|slot| self.slots.release(slot));
        match wake {
            Wake::Ended(_, report) => self.reports.push(report),
            // A preview that this drain has stopped has not failed.
            Wake::Previewed(_, result) => self.previews.extend((!self.is_stopping).then_some(result)),
            Wake::Nudge => {}
            Wake::Finish => self.allowance = 0,
            Wake::Stop => {
                (self.allowance, self.is_stopping) = (0, true);
                self.slots.kill(|_| true);
            }
        }
    }
}
