//! A claimed attempt, turned into a process. This runs outside the dispatcher's thread and touches no database.

use std::os::fd::AsFd;
use std::path::PathBuf;
use std::sync::Arc;

use super::capture::Capture;
use super::log_copier::Assignment;
use super::record_pipes::RecordPipes;
use super::slots::Wake;
use super::supervisor::{Attendant, NotStarted, Supervisor, Watch};
use crate::model::{Ending, Environment, Error, Outcome, Result, Token, Verdict};
use crate::presence::{Activity, Presence};
use crate::process::{Spawn, Stdio, current_environment};
use crate::queue::{Claim, Queue, Task};
use crate::store::Files;

/// What every attempt of one process needs to know.
pub struct Site {
    pub queue: PathBuf,
    pub files: Files,
    pub presence: Arc<Presence>,
    /// What a job inherits if it brings no environment of its own.
    own: Arc<Environment>,
}

/// Where the output of a dispatcher's attempts goes.
pub struct Outputs {
    /// These follow the folder if it is moved, so that a running job's output does.
    files: Files,
    pipes: RecordPipes,
    /// A process that prints every log whole. Nothing is cut while it lives.
    printer: Option<Token>,
}

impl Outputs {
    pub fn new(queue: &Queue, printer: Option<Token>) -> Result<Self> {
        let files = queue.files().pinned()?;
        Ok(Self { pipes: RecordPipes::new(files.clone(), queue.presence().token()), files, printer })
    }
}

impl Site {
    pub fn new(queue: &Queue, own: Option<Arc<Environment>>) -> Self {
        let own = own.unwrap_or_else(|| Arc::new(current_environment()));
        Self { queue: queue.path().into(), files: queue.files().clone(), presence: queue.presence().clone(), own }
    }

    pub fn inherited(&self, task: &Task) -> Arc<Environment> {
        let mut inherited = task.inherited.clone().unwrap_or_else(|| self.own.clone());
        if task.wants_clean_environment() {
            Arc::make_mut(&mut inherited).clean();
        }
        inherited
    }

    /// Runs a job in a session of its own, and copies its output to its log.
    pub fn dispatch(
        &self,
        claim: &Claim,
        supervisor: &Supervisor,
        outputs: &Outputs,
        post: &dyn Fn(Wake),
    ) -> Result<Ending, NotStarted> {
        let running = &claim.running;
        let (job, attempt) = (running.job, running.attempt);
        let max_log_size = claim.task.settings.max_log_size;
        let with_real_paths = |text: String| outputs.files.unpin(&text, &self.files);
        let pipes = outputs.pipes.take(running).map_err(|error| NotStarted(with_real_paths(error.to_string())))?;
        let log = outputs.files.log(job, attempt);
        if self.files.log(job, attempt).head().exists() {
            // An earlier queue at this path has had a job with this id.
            let _ = log.remove();
        }

        let may_cut = || {
            let is_printed = outputs.printer.is_some_and(|printer| self.presence.is_alive(printer));
            !is_printed && !self.presence.others_do(Activity::Unread(job, attempt))
        };
        let warn = |trouble| post(Wake::Warning(format!("job {job} {}", with_real_paths(trouble))));
        let mut capture = Capture::new(pipes, log.writer(max_log_size), &may_cut, &warn);
        let [stdout, stderr] = self.files.pipes_of_record(running.owner, running.record).c_paths();
        let mut ending =
            self.attempt(claim, supervisor, Some([Stdio::Fifo(&stdout), Stdio::Fifo(&stderr)]), &mut capture)?;
        if ending.outcome == Outcome::Spawn {
            capture.say(ending.error.as_deref().unwrap_or_default());
        }
        capture.finish(|| ending.outcome == Outcome::Timeout || supervisor.is_killed());
        if let Some(error) = capture.failure.take() {
            // The next job would lose its output too.
            let cause = with_real_paths(error.to_string());
            ending.note_lost_output(&cause);
            post(Wake::Failure(Error::Unusable(cause)));
        }

        if capture.is_complete() {
            outputs.pipes.put_back(running, capture.pipes);
        } else {
            outputs.pipes.leave_to(running);
            Assignment { job, attempt, max_log_size }.hand_over(capture.pipes, &self.queue, &outputs.files);
        }
        self.presence.note_ending(running, &ending);
        Ok(ending)
    }

    /// Runs a job. Without `outputs` it runs in the foreground, with this process's terminal and streams.
    pub fn attempt(
        &self,
        Claim { running, task, .. }: &Claim,
        supervisor: &Supervisor,
        outputs: Option<[Stdio<'_>; 2]>,
        attendant: &mut dyn Attendant,
    ) -> Result<Ending, NotStarted> {
        let detached = outputs.is_some();
        let prepare = || {
            let argv = task.command()?;
            let stdin = if detached || task.has_payload() { Some(task.stdin()?) } else { None };
            Ok((argv, stdin))
        };
        let (argv, stdin) = match prepare() {
            Ok(prepared) => prepared,
            Err(error) => return self.unless_moved(unprepared(error)?),
        };
        let mark = self.presence.apart(Activity::Attempt(running.job, running.attempt));
        let mark = mark.map_err(|error| NotStarted(error.to_string()))?;
        let (inherited, additions) = (self.inherited(task), task.additions(&self.queue));
        let [stdout, stderr] = outputs.unwrap_or([Stdio::Inherited; 2]);
        let spawn = Spawn {
            argv: &argv,
            program: None,
            environment: &[&inherited, &additions],
            streams: [stdin.as_ref().map_or(Stdio::Inherited, |stdin| Stdio::File(stdin.as_fd())), stdout, stderr],
            detached,
            dies_with_parent: false,
            nice: task.job.nice,
            mark: Some(mark.0.as_fd()),
            note: Some(self.presence.first_note(running)),
        };
        let watch = Watch {
            timeout: running.timeout(),
            grace: task.settings.kill_grace,
            identity: &Task::identity(&self.queue, running.job, running.attempt),
        };
        self.unless_moved(supervisor.run(&spawn, &watch, attendant)?)
    }

    /// When the queue's folder has just been moved, a payload or a directory that seems to be gone may have gone with it.
    pub fn unless_moved(&self, ending: Ending) -> Result<Ending, NotStarted> {
        if ending.outcome == Outcome::Spawn {
            self.presence.check_in_place().map_err(|error| NotStarted(error.to_string()))?;
        }
        Ok(ending)
    }
}

/// Sorts an error on the way to a command into the job's or the machine's.
pub fn unprepared(error: Error) -> Result<Ending, NotStarted> {
    let verdict = match error {
        Error::Busy(reason) => return Err(NotStarted(reason)),
        // A payload that cannot be read now. Others may be readable, so only this job waits.
        Error::Unusable(_) => Verdict::Outage,
        _ => Verdict::Final,
    };
    Ok(Ending::unstarted(126, error.to_string(), verdict))
}
