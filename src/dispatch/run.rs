//! `run`: waiting for a turn in the queue's lines, and then running the command in the foreground.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use super::attempt::Site;
use super::chores::IDLE;
use super::keeper::{Keeper, POLL};
use super::supervisor::Supervisor;
use crate::model::{Ending, Error, IoContext, JobId, JobSpec, Outcome, Result, Span, Verdict};
use crate::process::{adopt_descendants, current_environment, reap_strays, relay};
use crate::queue::{Caller, Channel, Claim, Duty, Queue, Report, Tracker};

pub struct RunOptions {
    pub max_wait: Option<Span>,
    pub while_paused: bool,
}

/// How a `run` ended.
pub enum Ran {
    /// Its last attempt did, like this.
    Ended(Ending),
    /// It was cancelled before its turn, for this reason.
    Cancelled(String),
    /// This signal came before its turn.
    Interrupted(i32),
}

struct Run<'a, W> {
    queue: &'a Queue,
    id: JobId,
    max_wait: Option<Span>,
    on_wait: Option<W>,
    keeper: Keeper,
}

impl Queue {
    /// `on_wait` is called once if the job cannot start at once. This takes over the process's signals.
    pub(crate) fn run(
        &self,
        mut spec: JobSpec,
        options: &RunOptions,
        on_wait: impl FnOnce(&Tracker),
    ) -> Result<(JobId, Ran)> {
        let mut environment = spec.environment.as_deref().cloned().unwrap_or_else(current_environment);
        environment.overlay(&spec.overrides);
        spec.environment.get_or_insert_with(|| Arc::new(environment.clone()));
        // It stays where its caller is without a `chdir`, which may be refused even there.
        environment.cwd = spec.overrides.cwd.as_ref().map(|cwd| std::path::absolute(cwd).on_input(cwd)).transpose()?;
        environment.cwd.clone().into_iter().for_each(|cwd| environment.set("PWD", cwd));
        let site = Site::new(self, Some(Arc::new(environment)));

        self.presence().share(Duty::Watching)?;
        let (id, mut caller) = self.call(spec, options.while_paused, self.host())?;
        relay::install();
        adopt_descendants();
        let mut run =
            Run { queue: self, id, max_wait: options.max_wait, on_wait: Some(on_wait), keeper: Keeper::new() };
        loop {
            let claim = match caller {
                Caller::Started(claim) => claim,
                _ => match run.wait_for_turn()? {
                    Ok(claim) => claim,
                    Err(ran) => return Ok((id, ran)),
                },
            };
            let mut ending = run.attempt(&site, &claim);
            if relay::ending().is_some() {
                ending.verdict = Verdict::Final;
            }
            let report = Report { job: id, attempt: claim.running.attempt, ending };
            match self.end_turn(&report) {
                Ok(true) => caller = Caller::Waiting(None),
                Ok(false) => return Ok((id, Ran::Ended(report.ending))),
                // The command has run, and its caller must hear how. Whoever comes next frees the padlocks.
                Err(error) => {
                    self.warn(format!("the result of job {id} was not recorded: {error}"));
                    return Ok((id, Ran::Ended(report.ending)));
                }
            }
        }
    }
}

impl<W: FnOnce(&Tracker)> Run<'_, W> {
    fn wait_for_turn(&mut self) -> Result<Result<Box<Claim>, Ran>> {
        let (queue, channel) = (self.queue, Channel::job(self.id));
        let deadline = self.max_wait.map(|span| Instant::now() + span.duration());
        loop {
            if let Some(signal) = relay::ending() {
                queue.withdraw_own("its caller was interrupted")?;
                return Ok(Err(Ran::Interrupted(signal)));
            }
            self.keeper.tend(queue)?;
            let heard = queue.presence().listen(channel);
            let timer = match queue.take_turn(self.id)? {
                Caller::Started(claim) => return Ok(Ok(claim)),
                Caller::Over => return Ok(Err(Ran::Cancelled(queue.tracker(self.id)?.message))),
                Caller::Waiting(timer) => timer.map(|timer| (timer - queue.now()).duration()),
            };
            let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            if left == Some(Duration::ZERO) {
                let why: String = queue.trackers(&[self.id])?.into_iter().map(|tracker| tracker.message).collect();
                queue.withdraw_own("its caller gave up waiting")?;
                return Err(Error::TimedOut(format!("--max-wait ran out while {why}")));
            }
            if let Some(on_wait) = self.on_wait.take() {
                queue.trackers(&[self.id])?.first().map(on_wait);
            }
            queue.presence().sleep(channel, heard, timer.into_iter().chain(left).fold(POLL, Duration::min));
        }
    }

    /// The command is waited for in another thread, so that this one can hear of a `cancel --kill`.
    fn attempt(&self, site: &Site, claim: &Claim) -> Ending {
        let (supervisor, is_over) = (Supervisor::default(), AtomicBool::new(false));
        let (presence, channel) = (site.presence.as_ref(), Channel::job(self.id));
        let mut heard = presence.listen(channel);
        let attempt = || {
            let ending = site.attempt(claim, &supervisor, None);
            is_over.store(true, Ordering::SeqCst);
            presence.ring(channel);
            ending
        };
        thread::scope(|scope| {
            let waiter = match thread::Builder::new().spawn_scoped(scope, attempt) {
                Ok(waiter) => waiter,
                Err(error) => return Ending::unstarted(126, format!("cannot start a thread: {error}"), Verdict::Final),
            };
            loop {
                presence.sleep(channel, heard, IDLE);
                heard = presence.listen(channel);
                if is_over.load(Ordering::SeqCst) {
                    return waiter.join().unwrap_or_else(|_| Ending::lost());
                }
                reap_strays();
                // Trouble with the queue is no reason to disturb the command, and shows when its end is recorded.
                if self.queue.is_stop_requested(self.id).unwrap_or(false) {
                    supervisor.kill();
                }
            }
        })
    }
}

impl Ran {
    pub fn exit_code(&self) -> u8 {
        match self {
            Self::Ended(ending) if ending.outcome != Outcome::Killed => ending.exit_code.unwrap_or(1),
            Self::Ended(_) | Self::Cancelled(_) => 1,
            Self::Interrupted(signal) => 128 + *signal as u8,
        }
    }
}
