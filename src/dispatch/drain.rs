//! The dispatcher's loop. It sleeps until a job ends, a timer is due or another process rings.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;
use std::time::{Duration, Instant};

use super::attempt::Site;
use super::chores::{Chores, Fed, Feed, IDLE};
use super::keeper::POLL;
use super::workers::{Errand, Wake, Workers};
use super::{DrainControl, DrainOptions, DrainReport, Progress};
use crate::model::{Change, Error, Event, IoContext, JobId, Lane, Result, Time};
use crate::queue::{Channel, Claimant, Duty, Outlook, PreviewResult, Queue, Report, Round};

/// A dispatcher that is about to run. See [`Drain::run`].
pub struct Drain<'a> {
    queue: &'a Queue,
    options: DrainOptions,
    sender: Sender<Wake>,
    wakes: Receiver<Wake>,
}

/// Each run of consecutive ids takes a lock, and the kernel keeps those in a list.
const RUNS_SERVED: usize = 100;
/// How long to wait before trying again to record results on a full disk.
const RETRY: Duration = Duration::from_millis(250);

impl<'a> Drain<'a> {
    /// Nothing happens until [`Drain::run`].
    pub fn new(queue: &'a Queue, mut options: DrainOptions) -> Self {
        if options.lanes.is_empty() {
            options.lanes = Lane::DISPATCHED.into();
        }
        options.lanes.retain(|lane| *lane != Lane::Caller);
        options.lanes.sort_unstable();
        options.lanes.dedup();
        let (sender, wakes) = channel();
        Self { queue, options, sender, wakes }
    }

    /// A handle with which another thread can end it.
    pub fn control(&self) -> DrainControl {
        DrainControl(self.sender.clone())
    }

    pub(crate) fn run_with(self, feed: impl Feed, observe: impl FnMut(&[Event], Progress<'_>)) -> Result<DrainReport> {
        let (queue, presence) = (self.queue, self.queue.presence().as_ref());
        let hosts = queue.host_ids()?;
        let mut heard = presence.listen(Channel::DISPATCHERS);
        // One that works for a waiting caller cannot be counted on for anybody else's jobs.
        let lanes = if self.options.wanted.is_some() { &[] } else { self.options.lanes.as_slice() };
        if !queue.begin_dispatching(lanes, self.options.unless_running)? {
            return Ok(DrainReport { stood_down: true, ..DrainReport::default() });
        }
        for run in self.options.wanted.iter().flat_map(|ids| ids.chunk_by(|a, b| a.0 + 1 == b.0)).take(RUNS_SERVED) {
            presence.share_all(Duty::Serving(run[0]), Duty::Serving(run[run.len() - 1]))?;
        }
        let (is_over, sender) = (&AtomicBool::new(false), self.sender.clone());
        let listen = move || {
            while !is_over.load(Ordering::SeqCst) {
                presence.sleep(Channel::DISPATCHERS, heard, IDLE * 60);
                if std::mem::replace(&mut heard, presence.listen(Channel::DISPATCHERS)) != heard {
                    let _ = sender.send(Wake::Nudge);
                }
            }
        };
        thread::scope(|scope| {
            let listener =
                thread::Builder::new().spawn_scoped(scope, listen).on_queue("start a thread for", queue.path());
            let report = listener.and_then(|_| Loop::new(self, hosts, feed).run(observe));
            queue.end_dispatching();
            is_over.store(true, Ordering::SeqCst);
            // This ends the listener, and lets other dispatchers see that this one is gone.
            presence.ring(Channel::DISPATCHERS);
            report
        })
    }
}

struct Loop<'a, F> {
    drain: Drain<'a>,
    hosts: Vec<JobId>,
    /// Clocks go on for ever, so a drain that is to end handles only the quanta that had ended when it began.
    horizon: Time,
    workers: Workers,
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
}

impl<'a, F: Feed> Loop<'a, F> {
    fn new(drain: Drain<'a>, hosts: Vec<JobId>, feed: F) -> Self {
        Self {
            hosts,
            horizon: if drain.options.follow { Time(i64::MAX) } else { drain.queue.now() },
            workers: Workers::new(Site::new(drain.queue, None), drain.sender.clone()),
            chores: Chores::new(feed),
            reports: Vec::new(),
            previews: Vec::new(),
            allowance: drain.options.max_jobs.unwrap_or(usize::MAX),
            claims_until: drain.options.max_time.map(|span| Instant::now() + span.duration()),
            is_stopping: false,
            trouble: None,
            report: DrainReport::default(),
            drain,
        }
    }

    fn run(mut self, mut observe: impl FnMut(&[Event], Progress<'_>)) -> Result<DrainReport> {
        let queue = self.drain.queue;
        let mut left = 0;
        loop {
            let sleep = match self.turn() {
                Ok((round, sleep)) => {
                    (left, self.trouble) = (round, None);
                    sleep
                }
                Err(error) => self.endure(error),
            };
            observe(&self.take_events(), Progress { report: &self.report, left });
            match sleep {
                Some(sleep) => self.sleep(sleep),
                None => break,
            }
        }
        queue.scrub();
        self.trouble.map_or(Ok(self.report), Err)
    }

    fn take_events(&mut self) -> Vec<Event> {
        let events = self.drain.queue.take_events();
        for event in &events {
            self.report.failed += u64::from(event.is_failure());
            self.report.succeeded += u64::from(matches!(event, Event::Job(job) if job.change == Change::Succeeded));
        }
        events
    }

    /// Returns how many jobs are left, and how long to sleep or `None` to leave.
    fn turn(&mut self) -> Result<(u64, Option<Duration>)> {
        let (queue, options) = (self.drain.queue, &self.drain.options);
        if self.claims_until.is_some_and(|until| until <= Instant::now()) {
            self.allowance = 0;
        }
        self.chores.before_round(queue, self.allowance > 0)?;
        if options.fail_fast && (self.report.failed > 0 || queue.has_failure_to_tell()) {
            self.allowance = 0;
        }
        let claimant = Claimant {
            limit: options.limit,
            lanes: &options.lanes,
            most: self.allowance,
            fail_fast: options.fail_fast,
            wanted: options.wanted.as_deref(),
            previewing: &self.workers.previewing(),
            hosts: &self.hosts,
            horizon: self.horizon,
        };
        let mut round = queue.round(&self.reports, &self.previews, &claimant)?;
        let was_previewing = !self.previews.is_empty();
        self.reports.clear();
        self.previews.clear();
        self.allowance -= round.claims.len();
        round.claims.drain(..).for_each(|claim| self.workers.start(Errand::Attempt(claim)));
        round.previews.drain(..).for_each(|(task, version)| self.workers.start(Errand::Preview(task, version)));
        if (was_previewing || round.may_preview) && self.workers.previewing().is_empty() {
            queue.presence().give_up(Duty::Previewing);
        }
        self.workers.kill(|job| round.to_stop.contains(&job));
        if round.owes_copies {
            self.chores.make_copies(queue);
        }
        if self.allowance == 0 || options.fail_fast && queue.has_failure_to_tell() {
            self.allowance = 0;
            queue.stop_claiming();
        }
        Ok((round.left, if self.may_leave(&round)? { None } else { Some(self.time_to_sleep(&round)) }))
    }

    fn may_leave(&mut self, round: &Round) -> Result<bool> {
        let queue = self.drain.queue;
        if !self.workers.are_idle() || self.allowance == 0 {
            return Ok(self.workers.are_idle());
        }
        if self.drain.options.follow || round.outlook == Outlook::Stay || matches!(self.chores.fed, Fed::More(_)) {
            return Ok(false);
        }
        // The jobs that have finished may have made room for more.
        self.chores.feed(queue)?;
        self.report.blocked = match (&self.chores.fed, &round.outlook) {
            (Fed::More(_), _) => return Ok(false),
            (_, Outlook::Blocked(reason)) | (Fed::Blocked(reason), _) => Some(reason.clone()),
            _ => None,
        };
        self.chores.before_leaving(queue).map(|()| true)
    }

    fn time_to_sleep(&self, round: &Round) -> Duration {
        let timer = round.next_timer.map(|timer| (timer - self.drain.queue.now()).duration());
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
        let is_wanted = !self.reports.is_empty() || self.drain.options.follow && self.allowance > 0;
        let stays = !self.workers.are_idle() || is_passing && is_wanted && !self.is_stopping;
        if stays && self.trouble.is_none() {
            self.drain.queue.warn(format!("{error} (results are kept, and nothing new starts meanwhile)"));
        }
        self.trouble = Some(error);
        stays.then_some(RETRY)
    }

    fn sleep(&mut self, longest: Duration) {
        let first = self.drain.wakes.recv_timeout(longest).ok();
        if first.is_none() && longest >= POLL {
            self.drain.queue.scrub();
        }
        for wake in first.into_iter().chain(self.drain.wakes.try_iter()) {
            match wake {
                Wake::Ended(seat, report) => {
                    self.workers.release(seat);
                    self.reports.push(report);
                }
                Wake::Previewed(seat, result) => {
                    self.workers.release(seat);
                    // A preview that this drain has stopped has not failed.
                    self.previews.extend((!self.is_stopping).then_some(result));
                }
                Wake::Nudge => {}
                Wake::Finish => self.allowance = 0,
                Wake::Stop => {
                    (self.allowance, self.is_stopping) = (0, true);
                    self.workers.kill(|_| true);
                }
            }
        }
    }
}
