//! `run`: waiting for a turn in the queue's lines, and then running the command in the foreground.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::launcher::Site;
use super::orphans::{OrphanWatch, POLL};
use super::relay::Relay;
use super::supervisor::{NotStarted, Supervisor};
use crate::model::{Ending, Error, IoContext, JobId, JobSpec, Outcome, Result, Span, Verdict};
use crate::presence::{Activity, Channel};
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
    /// Its last attempt did, like this.
    Ended(Ending),
    /// It was cancelled before its turn, for this reason.
    Cancelled(String),
    /// This signal came before its turn.
    Interrupted(i32),
}

/// Called again and again while the job waits for its turn. An error ends the wait.
type Meanwhile<'a> = &'a mut dyn FnMut(JobId) -> Result<()>;

struct Run<'a> {
    queue: &'a Queue,
    id: JobId,
    max_wait: Option<Span>,
    meanwhile: Meanwhile<'a>,
    orphan_watch: OrphanWatch,
}

impl Queue {
    /// This takes over the process's signals.
    pub(crate) fn run(
        &self,
        mut spec: JobSpec,
        options: &RunOptions,
        meanwhile: Meanwhile<'_>,
    ) -> Result<(JobId, Ran)> {
        let mut environment = spec.environment.as_deref().cloned().unwrap_or_else(foreground_environment);
        environment.overlay(&spec.overrides);
        spec.environment.get_or_insert_with(|| Arc::new(environment.clone()));
        // It stays where its caller is without a `chdir`, which may be refused even there.
        environment.cwd = spec.overrides.cwd.as_ref().map(|cwd| std::path::absolute(cwd).on_input(cwd)).transpose()?;
        environment.cwd.clone().into_iter().for_each(|cwd| environment.set("PWD", cwd));
        let site = Site::new(self, Some(Arc::new(environment)));

        self.presence().share(Activity::Watching)?;
        let (id, mut caller) = self.call(spec, options.while_paused, self.enclosing_job())?;
        signals::catch_ending();
        adopt_descendants();
        let mut run = Run { queue: self, id, max_wait: options.max_wait, meanwhile, orphan_watch: OrphanWatch::new() };
        loop {
            let claim = match caller {
                Caller::Started(claim) => claim,
                _ => match run.wait_for_turn()? {
                    Ok(claim) => claim,
                    Err(ran) => return Ok((id, ran)),
                },
            };
            let mut ending = match run.attempt(&site, &claim, &options.witness) {
                Ok(ending) => ending,
                Err(NotStarted(reason)) => {
                    self.give_back([(&*claim, reason.as_str())])?;
                    self.withdraw_own(&reason)?;
                    return Err(Error::Busy(format!("{reason}; the command has not run")));
                }
            };
            if signals::ending().is_some() {
                ending.verdict = Verdict::Final;
            }
            let report = Report { job: id, attempt: claim.running.attempt, ending };
            match self.finish_own(&report) {
                Ok(true) => caller = Caller::Waiting(None),
                Ok(false) => return Ok((id, Ran::Ended(report.ending))),
                // The command has run, and its caller must hear how. Whoever comes next finds that in its record.
                Err(error) => {
                    self.warn(format!("the result of job {id} was not recorded yet: {error}"));
                    return Ok((id, Ran::Ended(report.ending)));
                }
            }
        }
    }
}

impl Run<'_> {
    fn wait_for_turn(&mut self) -> Result<Result<Box<Claim>, Ran>> {
        let (queue, channel) = (self.queue, Channel::job(self.id));
        let deadline = self.max_wait.map(|span| Instant::now() + span.duration());
        loop {
            if let Some(signal) = signals::ending() {
                queue.withdraw_own("its caller was interrupted")?;
                return Ok(Err(Ran::Interrupted(signal)));
            }
            queue.check_in_place()?;
            self.orphan_watch.tend(queue)?;
            let heard = queue.presence().listen(channel);
            let timer = match queue.try_start_own(self.id)? {
                Caller::Started(claim) => return Ok(Ok(claim)),
                Caller::Over => {
                    queue.note_reported(&[self.id]);
                    return Ok(Err(Ran::Cancelled(queue.tracker(self.id)?.message)));
                }
                Caller::Waiting(timer) => timer.map(|timer| (timer - queue.now()).duration()),
            };
            let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            if left == Some(Duration::ZERO) {
                let why: String = queue.trackers(&[self.id])?.into_iter().map(|tracker| tracker.message).collect();
                queue.withdraw_own("its caller gave up waiting")?;
                return Err(Error::TimedOut(format!("--max-wait ran out while {why}")));
            }
            (self.meanwhile)(self.id)?;
            queue.presence().sleep(channel, heard, timer.into_iter().chain(left).fold(POLL, Duration::min));
        }
    }

    fn attempt(&self, site: &Site, claim: &Claim, witness: &Witness) -> Result<Ending, NotStarted> {
        let supervisor = Supervisor::default();
        let relay = Relay::new(self.queue, self.id, &supervisor, witness);
        let mut relay = relay.map_err(|error| NotStarted(format!("cannot make a pipe: {error}")))?;
        let ending = site.attempt(claim, &supervisor, None, &mut relay)?;
        if ending.verdict == Verdict::Outage {
            return Err(NotStarted(ending.error.unwrap_or_default()));
        }
        site.presence.note_ending(&claim.running, &ending);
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
