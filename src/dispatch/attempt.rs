//! A claimed attempt, turned into a process. This runs outside the dispatcher's thread and touches no database.

use std::fs::File;
use std::io::Write;
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::sync::Arc;

use super::supervisor::{Supervisor, Watch};
use crate::model::{Ending, Environment, Error, Outcome, Result, Verdict};
use crate::process::{Spawn, current_environment};
use crate::queue::{Claim, Duty, Presence, Queue, Task};
use crate::store::Files;

/// What every attempt of one process needs to know.
pub struct Site {
    pub queue: PathBuf,
    pub files: Files,
    pub presence: Arc<Presence>,
    /// What a job inherits if it brings no environment of its own.
    own: Arc<Environment>,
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

    /// Runs a job in a session of its own, with its output going straight to its log.
    pub fn dispatch(&self, claim: &Claim, supervisor: &Supervisor) -> Ending {
        let mut log = match self.files.create_file(&self.files.log(claim.running.job, claim.running.attempt)) {
            Ok(log) => log,
            Err(error) => return Ending::unstarted(126, error.to_string(), Verdict::Outage),
        };
        let ending = self.attempt(claim, supervisor, Some(&log));
        if let Some(error) = ending.error.as_ref().filter(|_| ending.outcome == Outcome::Spawn) {
            // The reason is recorded with the attempt too.
            let _ = writeln!(log, "padq: {error}");
        }
        ending
    }

    /// Runs a job. Without a log it runs in the foreground, with this process's terminal, streams and signals.
    pub fn attempt(&self, claim: &Claim, supervisor: &Supervisor, log: Option<&File>) -> Ending {
        self.try_attempt(claim, supervisor, log).unwrap_or_else(|error| {
            let verdict = if matches!(error, Error::Busy(_)) { Verdict::Outage } else { Verdict::Final };
            Ending::unstarted(126, error.to_string(), verdict)
        })
    }

    fn try_attempt(
        &self,
        Claim { running, task }: &Claim,
        supervisor: &Supervisor,
        log: Option<&File>,
    ) -> Result<Ending> {
        let argv = task.command()?;
        let stdin = (log.is_some() || task.has_payload()).then(|| task.stdin()).transpose()?;
        let keepsake = self.presence.apart(Duty::Attempt(running.job, running.attempt))?;
        let (inherited, additions) = (self.inherited(task), task.additions(&self.queue));
        let output = log.map(File::as_fd);
        let spawn = Spawn {
            argv: &argv,
            environment: &[&inherited, &additions],
            streams: [stdin.as_ref().map(File::as_fd), output, output],
            detached: log.is_some(),
            keepsake: Some(keepsake.as_fd()),
        };
        let watch = Watch {
            timeout: running.deadline.map(|deadline| deadline - running.started_at),
            grace: task.settings.kill_grace,
            identity: &Task::identity(&self.queue, running.job, running.attempt),
            probe: keepsake.as_fd(),
        };
        Ok(supervisor.run(spawn, &watch, |root| self.presence.note_root(running, root)))
    }
}
