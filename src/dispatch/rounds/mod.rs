//! What a dispatcher does each time that it wakes: record, claim, and decide whether and how long to stay.
//!
//! An error never costs a result. After a temporary one, such as a full disk, the round is tried again. After a fatal
//! one the dispatcher claims no more, and stays only to record the jobs that it has under way.

mod staying;

use std::cell::RefCell;
use std::time::Duration;

use super::claiming::Claiming;
use super::options::{DrainOptions, DrainReport, Progress};
use super::orphans::POLL;
use super::reporter::Reporter;
use super::slots::Slots;
use super::throttle::Throttle;
use super::unrecorded::Unrecorded;
use super::upkeep::{Feed, Upkeep};
use super::wake::{TaskResult, Wake};
use super::workers::{Next, Plan};
use crate::model::{Error, Event, JobId, Result, Time};
use crate::queue::{Claimant, Queue, Round, Wanted};

/// How long to wait before trying again to record results on a full disk.
const RETRY: Duration = Duration::from_millis(250);

pub struct Rounds<'a, F> {
    queue: &'a mut Queue,
    options: &'a DrainOptions,
    scope: WorkScope,
    claiming: Claiming,
    slots: Slots,
    throttle: Throttle,
    unrecorded: Unrecorded,
    upkeep: Upkeep<F>,
    reporter: Reporter,
    /// The error that has ended all claiming.
    fatal_error: Option<Error>,
    /// The error of the latest round, if that failed.
    round_error: Option<Error>,
    /// Whether the latest round found nothing left to do. See [`Self::decide_next`].
    is_leaving: bool,
    /// How long the latest round planned to sleep.
    planned_sleep: Duration,
}

/// Which work is this dispatcher's. That is settled when it starts.
struct WorkScope {
    /// The running jobs that the dispatcher is a part of, and therefore cannot wait for.
    enclosing_jobs: Vec<JobId>,
    /// The jobs that it runs for, if it works for a waiting caller.
    wanted: Option<RefCell<Wanted>>,
    /// Clocks go on for ever, so a drain that is to end handles only the quanta that had ended when it began.
    horizon: Time,
}

impl<'a, F: Feed> Rounds<'a, F> {
    pub fn new(queue: &'a mut Queue, options: &'a DrainOptions, enclosing_jobs: Vec<JobId>, feed: F) -> Self {
        let wanted = options.wanted.clone().map(|own| RefCell::new(Wanted::new(own)));
        let horizon = if options.follow { Time::NEVER } else { queue.now() };
        // The inbox's messages are other people's, so a dispatcher that works for a waiting caller leaves them.
        let feed = if wanted.is_none() { Some(feed) } else { None };
        Self {
            queue,
            options,
            scope: WorkScope { enclosing_jobs, wanted, horizon },
            claiming: Claiming::new(options),
            slots: Slots::default(),
            throttle: Throttle::measure(),
            unrecorded: Unrecorded::default(),
            upkeep: Upkeep::new(feed),
            reporter: Reporter::new(options),
            fatal_error: None,
            round_error: None,
            is_leaving: false,
            planned_sleep: Duration::ZERO,
        }
    }

    /// Holds one round. `wakes` is what has happened since the last.
    pub fn lead(&mut self, wakes: Vec<Wake>, observe: &mut impl FnMut(&[Event], Progress<'_>)) -> Plan {
        let is_idle = wakes.is_empty() && self.planned_sleep >= POLL;
        if is_idle {
            self.queue.scrub();
        }
        for wake in wakes {
            self.receive(wake);
        }
        self.check_files_in_place();
        self.slow_down_after_failed_start();

        let outcome = if self.fatal_error.is_none() { self.full_round() } else { self.recording_round() };
        let next = match outcome {
            Ok(next) => {
                self.round_error = None;
                next
            }
            Err(error) => self.handle_round_error(error),
        };
        if let Next::RoundWithin(sleep) = next {
            self.planned_sleep = sleep;
        }
        self.reporter.report_round(self.queue, self.upkeep.take_unreported(), observe);
        Plan { tasks: self.slots.take_new_tasks(), next }
    }

    pub fn into_result(self) -> Result<DrainReport> {
        let report = self.reporter.finish(self.queue);
        self.queue.set_reporter(None);
        self.queue.scrub();
        match self.fatal_error.or(self.round_error) {
            Some(error) => Err(error),
            None => Ok(report),
        }
    }
}

/// Taking in what has happened.
impl<F: Feed> Rounds<'_, F> {
    fn receive(&mut self, wake: Wake) {
        match wake {
            Wake::TaskOver { slot, result } => {
                self.slots.release(self.queue.presence(), slot);
                self.keep_result(result);
            }
            Wake::Warning(message) => self.queue.warn(message),
            Wake::FatalError(error) => self.fail(error),
            Wake::QueueChanged => {}
            Wake::Suspend => {
                self.claiming.is_suspended = true;
                self.show_whether_claiming();
            }
            Wake::Resume => {
                self.claiming.is_suspended = false;
                self.show_whether_claiming();
            }
            Wake::Finish => self.claiming.finish(),
            Wake::Stop => {
                self.claiming.stop();
                self.slots.kill_all();
            }
        }
    }

    fn keep_result(&mut self, result: TaskResult) {
        match result {
            TaskResult::Ended(report) => {
                self.throttle.note_job_ran();
                self.unrecorded.reports.push(report);
            }
            // A preview that this drain has stopped has not failed.
            TaskResult::Previewed(_) if self.claiming.is_stopping() => {}
            TaskResult::Previewed(preview) => self.unrecorded.previews.push(preview),
            TaskResult::NotStarted { claim, reason } => {
                if let Some(claim) = claim {
                    self.unrecorded.unstarted.push((*claim, reason.clone()));
                }
                self.throttle.note_failed_start(reason);
            }
        }
    }

    fn check_files_in_place(&mut self) {
        if self.claiming.is_open()
            && let Err(error) = self.queue.check_all_in_place()
        {
            self.fail(error);
        }
    }

    fn slow_down_after_failed_start(&mut self) {
        let Some(reason) = self.throttle.take_failed_start() else { return };
        if self.fatal_error.is_some() {
            return;
        }
        if let Some(warning) = self.throttle.slow_down(self.slots.in_use(), &reason) {
            self.queue.warn(warning);
        }
        let is_service = self.options.follow && self.scope.wanted.is_none();
        if self.throttle.is_hopeless() && !self.slots.has_tasks() && !is_service {
            self.fail(Error::Busy("no job can be started on this machine now; the jobs stay pending".into()));
        }
    }
}

/// Recording and claiming.
impl<F: Feed> Rounds<'_, F> {
    fn full_round(&mut self) -> Result<Next> {
        self.give_back_unstarted()?;
        self.claiming.finish_if_out_of_time();
        self.upkeep.tend_orphans_and_failures(self.queue)?;
        if self.claiming.is_active() {
            self.upkeep.feed_and_tidy_if_due(self.queue)?;
        }
        // Both the upkeep above and the commit below can find that a job has failed.
        self.finish_if_failing_fast();
        let mut round = self.record_and_claim()?;
        self.finish_if_failing_fast();

        self.fill_slots(&mut round);
        self.slots.kill(&round.to_stop);
        if round.has_ready {
            self.warn_if_limits_bind();
        }
        if round.owes_copies {
            self.upkeep.make_copies(self.queue);
        }
        if !self.claiming.is_open() {
            self.queue.presence().stop_claiming();
        }
        self.reporter.left = round.left;
        self.decide_next(&round)
    }

    /// A round after a fatal error. It does nothing that could fail for the same reason and so lose a result.
    fn recording_round(&mut self) -> Result<Next> {
        self.give_back_unstarted()?;
        let to_stop = self.unrecorded.record_only(self.queue, &self.slots.previewing())?;
        self.slots.kill(&to_stop);
        Ok(if self.slots.has_tasks() { Next::RoundWithin(RETRY) } else { Next::Exit })
    }

    fn give_back_unstarted(&mut self) -> Result<()> {
        let count = self.unrecorded.give_back(self.queue)?;
        if count > 0 {
            self.claiming.note_given_back(count);
            self.show_whether_claiming();
        }
        Ok(())
    }

    fn finish_if_failing_fast(&mut self) {
        if self.options.fail_fast && self.reporter.has_seen_failure(self.queue) {
            self.claiming.finish();
        }
    }

    fn record_and_claim(&mut self) -> Result<Round> {
        self.queue.show_limit(self.options.limit)?;
        let mut not_awaited = self.scope.enclosing_jobs.clone();
        for (job, _) in self.upkeep.doubts() {
            not_awaited.push(job);
        }
        let claimant = Claimant {
            limit: self.options.limit,
            lanes: &self.options.lanes,
            most: self.claiming.most(),
            room: self.throttle.free_slots(self.slots.in_use()),
            fail_fast: self.options.fail_fast,
            wanted: self.scope.wanted.as_ref(),
            previewing: &self.slots.previewing(),
            not_awaited: &not_awaited,
            horizon: self.scope.horizon,
        };
        self.unrecorded.record_and_claim(self.queue, &claimant)
    }

    fn fill_slots(&mut self, round: &mut Round) {
        let presence = self.queue.presence();
        self.claiming.note_claimed(round.claims.len());
        for claim in round.claims.drain(..) {
            self.slots.add_attempt(claim);
        }
        for (task, settings_version) in round.previews.drain(..) {
            self.slots.add_preview(presence, task, settings_version);
        }
        if round.may_preview {
            self.slots.become_previewer();
        }
        self.slots.stop_previewing_if_idle(presence);
    }

    fn warn_if_limits_bind(&mut self) {
        let wanted = self.queue.settings().slots(self.options.limit) as usize;
        if let Some(warning) = self.throttle.warn_if_limits_bind(self.slots.in_use(), wanted) {
            self.queue.warn(warning);
        }
    }

    fn show_whether_claiming(&self) {
        if self.claiming.is_active() {
            // Without these marks, others merely do not count on this dispatcher.
            let _ = self.queue.show_lanes(self.options.shown_lanes());
        } else {
            self.queue.presence().stop_claiming();
        }
    }
}

/// Errors.
impl<F: Feed> Rounds<'_, F> {
    /// Ends all claiming. Only the first fatal error is kept.
    fn fail(&mut self, error: Error) {
        if self.fatal_error.is_some() {
            return;
        }
        self.claiming.finish();
        self.queue.presence().stop_claiming();
        if self.slots.has_tasks() {
            self.warn_of(&error);
        }
        self.fatal_error = Some(error);
    }

    fn handle_round_error(&mut self, error: Error) -> Next {
        let is_temporary = matches!(error, Error::Busy(_));
        if !is_temporary && self.fatal_error.is_none() {
            self.fail(error);
            return Next::RoundWithin(Duration::ZERO);
        }
        let stays = self.slots.has_tasks() || (is_temporary && self.is_worth_retrying());
        let is_first_in_a_row = self.round_error.is_none();
        if stays && is_temporary && is_first_in_a_row {
            self.warn_of(&error);
        }
        self.round_error = Some(error);
        // If the dispatcher leaves with results, the next padq finds them in the signals file.
        if stays { Next::RoundWithin(RETRY) } else { Next::Exit }
    }

    /// Whether a dispatcher with no task under way should wait for a temporary error to pass.
    fn is_worth_retrying(&self) -> bool {
        if self.claiming.is_stopping() {
            return false;
        }
        self.unrecorded.has_attempts() || (self.options.follow && self.claiming.is_open())
    }

    fn warn_of(&self, error: &Error) {
        self.queue.warn(format!("{error} (results are kept, and nothing new starts meanwhile)"));
    }
}
