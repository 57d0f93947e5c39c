//! `run`: waiting for a turn in the queue's lines, and then running the command in the foreground.

use std::sync::Arc;

use super::launcher::{Launcher, Mode};
use super::relay::Relay;
use super::supervisor::{NotStarted, Supervisor};
use super::waiter::{Look, Waiter};
use crate::model::{Ending, Environment, Error, IoContext, JobId, JobSpec, Outcome, Result, Span, Verdict};
use crate::presence::Activity;
use crate::process::{Witness, adopt_descendants, foreground_environment, signals};
use crate::queue::{Caller, Claim, Queue, Report};

pub struct RunOptions {
    pub max_wait: Option<Span>,
    pub while_paused: bool,
    witness: Witness,
}

impl RunOptions {
    /// This must come before the queue is opened, since it starts a process that would share the queue's locks.
    pub fn new(max_wait: Option<Span>, while_paused: bool) -> Result<Self> {
        let witness = Witness::start().map_err(|error| Error::Busy(format!("cannot start a process: {error}")))?;
        Ok(Self { max_wait, while_paused, witness })
    }
}

/// How a `run` ended.
pub enum Ran {
    /// Its last attempt ended like this.
    Ended(Ending),
    /// It was cancelled before its turn, for this reason.
    Cancelled(String),
    /// This signal came before its turn.
    Interrupted(i32),
}

/// Called again and again while the job waits for its turn. An error ends the wait.
type Meanwhile<'a> = &'a mut dyn FnMut(JobId) -> Result<()>;

/// How the wait for a turn has ended.
enum Waited {
    Claimed(Box<Claim>),
    Over(Ran),
}

struct Run<'a> {
    queue: &'a Queue,
    id: JobId,
    options: &'a RunOptions,
    launcher: Launcher,
    meanwhile: Meanwhile<'a>,
}

impl Queue {
    /// This takes over the process's signals.
    pub(crate) fn run(
        &self,
        mut spec: JobSpec,
        options: &RunOptions,
        meanwhile: Meanwhile<'_>,
    ) -> Result<(JobId, Ran)> {
        let launcher = Launcher::new(self, settle_environment(&mut spec)?);
        self.presence().share(Activity::Watching)?;
        let (id, caller) = self.call(spec, options.while_paused, self.enclosing_job())?;
        signals::catch_ending();
        adopt_descendants();
        let mut run = Run { queue: self, id, options, launcher, meanwhile };
        Ok((id, run.run_attempts(caller)?))
    }
}

/// Returns the environment in which the command is to run, and gives the spec one if it has none.
fn settle_environment(spec: &mut JobSpec) -> Result<Environment> {
    let mut environment = match &spec.environment {
        Some(environment) => Environment::clone(environment),
        None => foreground_environment(),
    };
    environment.overlay(&spec.overrides);
    if spec.environment.is_none() {
        spec.environment = Some(Arc::new(environment.clone()));
    }
    // By default the command inherits its caller's directory. A `chdir` to it might be refused.
    environment.cwd = None;
    if let Some(cwd) = &spec.overrides.cwd {
        let cwd = std::path::absolute(cwd).on_input(cwd)?;
        environment.set("PWD", &cwd);
        environment.cwd = Some(cwd);
    }
    Ok(environment)
}

impl Run<'_> {
    /// Waits for a turn and runs the command, until the job is not to be retried.
    fn run_attempts(&mut self, caller: Caller) -> Result<Ran> {
        let mut waited = match caller {
            Caller::Started(claim) => Waited::Claimed(claim),
            _ => self.wait_for_turn()?,
        };
        loop {
            let claim = match waited {
                Waited::Claimed(claim) => claim,
                Waited::Over(ran) => return Ok(ran),
            };
            let mut ending = match self.attempt(&claim) {
                Ok(ending) => ending,
                Err(NotStarted(reason)) => {
                    self.queue.give_back([(&*claim, reason.as_str())])?;
                    self.queue.withdraw_own(&reason)?;
                    return Err(Error::Busy(format!("{reason}; the command has not run")));
                }
            };
            if signals::ending().is_some() {
                ending.verdict = Verdict::Final;
            }
            let report = Report { job: self.id, attempt: claim.running.attempt, ending };
            let is_retried = self.record(&report);
            if !is_retried {
                return Ok(Ran::Ended(report.ending));
            }
            waited = self.wait_for_turn()?;
        }
    }

    /// Records the end of an attempt, and says whether the job is to be retried.
    fn record(&self, report: &Report) -> bool {
        match self.queue.finish_own(report) {
            Ok(is_retried) => is_retried,
            Err(error) => {
                // The command has run, and its caller must hear how. The next padq finds the result in the signals file.
                self.queue.warn(format!("the result of job {} was not recorded yet: {error}", self.id));
                false
            }
        }
    }

    fn wait_for_turn(&mut self) -> Result<Waited> {
        let mut waiter = Waiter::new(self.queue, self.options.max_wait);
        if let Some(waited) = waiter.wait_for(self.id, |waiter| self.try_to_start(waiter))? {
            return Ok(waited);
        }
        let why: String = self.queue.trackers(&[self.id])?.into_iter().map(|tracker| tracker.message).collect();
        self.queue.withdraw_own("its caller gave up waiting")?;
        Err(Error::TimedOut(format!("--max-wait ran out while {why}")))
    }

    fn try_to_start(&mut self, waiter: &mut Waiter<'_>) -> Result<Look<Waited>> {
        let queue = self.queue;
        if let Some(signal) = signals::ending() {
            queue.withdraw_own("its caller was interrupted")?;
            return Ok(Look::Done(Waited::Over(Ran::Interrupted(signal))));
        }
        queue.check_in_place()?;
        waiter.tend_orphans()?;
        let timer = match queue.try_start_own(self.id)? {
            Caller::Started(claim) => return Ok(Look::Done(Waited::Claimed(claim))),
            Caller::Over => {
                queue.note_reported(&[self.id]);
                let reason = queue.tracker(self.id)?.message;
                return Ok(Look::Done(Waited::Over(Ran::Cancelled(reason))));
            }
            Caller::Waiting(timer) => timer,
        };
        if !waiter.is_out_of_time() {
            (self.meanwhile)(self.id)?;
        }
        Ok(match timer {
            Some(timer) => Look::NotBefore((timer - queue.now()).duration()),
            None => Look::NotYet,
        })
    }

    fn attempt(&self, claim: &Claim) -> Result<Ending, NotStarted> {
        let supervisor = Supervisor::default();
        let relay = Relay::new(self.queue, self.id, &supervisor, &self.options.witness);
        let mut relay = relay.map_err(|error| NotStarted(format!("cannot make a pipe: {error}")))?;
        let ending = self.launcher.run_attempt(claim, Mode::Foreground, &supervisor, &mut relay)?;
        if ending.verdict == Verdict::Outage {
            return Err(NotStarted(ending.error.unwrap_or_default()));
        }
        self.queue.presence().note_ending(&claim.running, &ending);
        Ok(ending)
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
