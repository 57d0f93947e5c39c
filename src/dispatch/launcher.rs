//! Turning a claimed attempt into a process, for a dispatcher and for `run` alike. This touches no database.

use std::fs::File;
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::sync::Arc;

use super::command::{attempt_command, open_stdin};
use super::supervisor::{EventSource, NotStarted, StopPolicy, Supervisor};
use crate::model::{Argv, Ending, Environment, Error, Outcome, Result, Verdict};
use crate::presence::{Activity, Presence, attempt_identity};
use crate::process::{Spawn, Stdio};
use crate::queue::{Claim, Queue, Task};

/// Starts the attempts of one padq process.
pub struct Launcher {
    pub queue_path: PathBuf,
    pub presence: Arc<Presence>,
    /// What a job inherits if it brings no environment of its own.
    own_environment: Arc<Environment>,
}

#[derive(Clone, Copy)]
pub enum Mode<'a> {
    /// The job gets a session of its own, and writes to these streams.
    Detached { stdout: Stdio<'a>, stderr: Stdio<'a> },
    /// The job shares this process's terminal and streams.
    Foreground,
}

impl Launcher {
    pub fn new(queue: &Queue, own_environment: Environment) -> Self {
        Self {
            queue_path: queue.path().into(),
            presence: queue.presence().clone(),
            own_environment: Arc::new(own_environment),
        }
    }

    pub fn inherited_environment(&self, task: &Task) -> Arc<Environment> {
        let mut inherited = task.inherited.as_ref().unwrap_or(&self.own_environment).clone();
        if task.wants_clean_environment() {
            Arc::make_mut(&mut inherited).clean();
        }
        inherited
    }

    /// Runs a job, and returns when all its processes are gone.
    pub fn run_attempt(
        &self,
        claim: &Claim,
        mode: Mode<'_>,
        supervisor: &Supervisor,
        events: &mut dyn EventSource,
    ) -> Result<Ending, NotStarted> {
        let Claim { running, task, .. } = claim;
        let (argv, stdin_file) = match prepare(task, mode) {
            Ok(prepared) => prepared,
            Err(error) => return self.unless_moved(ending_of_unprepared(error)?),
        };
        let mark = self.presence.apart(Activity::Attempt(running.job, running.attempt));
        let mark = mark.map_err(|error| NotStarted(error.to_string()))?;
        let stdin = match &stdin_file {
            Some(file) => Stdio::File(file.as_fd()),
            None => Stdio::Inherited,
        };
        let streams = match mode {
            Mode::Detached { stdout, stderr } => [stdin, stdout, stderr],
            Mode::Foreground => [stdin, Stdio::Inherited, Stdio::Inherited],
        };
        let spawn = Spawn {
            argv: &argv,
            program: None,
            environment: &[&self.inherited_environment(task), &task.additions(&self.queue_path)],
            streams,
            detached: matches!(mode, Mode::Detached { .. }),
            dies_with_parent: false,
            nice: task.job.nice,
            mark: Some(mark.0.as_fd()),
            note: Some(self.presence.first_note(running)),
        };
        let policy = StopPolicy {
            timeout: running.timeout(),
            grace: task.settings.kill_grace,
            identity: &attempt_identity(&self.queue_path, running.job, running.attempt),
        };
        let ending = supervisor.run(&spawn, &policy, events)?;
        self.unless_moved(ending)
    }

    /// Passes an ending on, unless the job could not start and the queue's folder has just been moved. A payload or a
    /// directory that seems to be missing may then have moved with it, which is not the job's fault.
    pub fn unless_moved(&self, ending: Ending) -> Result<Ending, NotStarted> {
        if ending.outcome == Outcome::Spawn {
            self.presence.check_in_place().map_err(|error| NotStarted(error.to_string()))?;
        }
        Ok(ending)
    }
}

/// Returns the command and its stdin. A foreground job without a payload keeps the stdin of this process.
fn prepare(task: &Task, mode: Mode<'_>) -> Result<(Argv, Option<File>)> {
    let argv = attempt_command(task)?;
    if matches!(mode, Mode::Foreground) && task.payload.is_none() {
        return Ok((argv, None));
    }
    Ok((argv, Some(open_stdin(task)?)))
}

/// Decides whose fault it is that a command could not be prepared. The job's is an ending, and the machine's is not.
pub fn ending_of_unprepared(error: Error) -> Result<Ending, NotStarted> {
    let verdict = match error {
        Error::Busy(reason) => return Err(NotStarted(reason)),
        // The payload cannot be read now. Others may be readable, so only this job waits.
        Error::Unusable(_) => Verdict::Outage,
        _ => Verdict::Final,
    };
    Ok(Ending::unstarted(126, error.to_string(), verdict))
}
