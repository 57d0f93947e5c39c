//! The executor carries out a slot's task, in that slot's thread. It touches no database.

use std::os::fd::AsRawFd;

use super::capture::Capture;
use super::launcher::{Launcher, Mode};
use super::log_copier::start_copier;
use super::preview::run_preview;
use super::record_pipes::RecordPipes;
use super::reexec::AttemptLog;
use super::slots::{SlotTask, TaskKind};
use super::supervisor::{NotStarted, Supervisor};
use super::wake::{TaskResult, Wake};
use crate::model::{Ending, Error, Outcome, Result, Running, Size, Token};
use crate::presence::Activity;
use crate::process::{Stdio, current_environment};
use crate::queue::{Claim, PreviewResult, Queue, Report};
use crate::store::{Files, LogWriter};

/// Carries out each task by spawning a process for it.
pub struct SpawnExecutor {
    launcher: Launcher,
    /// The queue's folder, by its path.
    files: Files,
    /// The same folder, followed if it is moved, so that the output of a running job goes with it.
    pinned_files: Files,
    pipes: RecordPipes,
    /// A process that prints every log whole. No log is cut while it lives.
    printer: Option<Token>,
}

impl SpawnExecutor {
    pub fn new(queue: &Queue, printer: Option<Token>) -> Result<Self> {
        let pinned_files = queue.files().pinned()?;
        Ok(Self {
            launcher: Launcher::new(queue, current_environment()),
            files: queue.files().clone(),
            pipes: RecordPipes::new(pinned_files.clone(), queue.presence().token()),
            pinned_files,
            printer,
        })
    }

    /// Returns when the task is over. `post` tells the dispatcher of trouble meanwhile.
    pub fn execute(&self, task: SlotTask, post: &dyn Fn(Wake)) -> TaskResult {
        match self.try_execute(&task, post) {
            Ok(result) => result,
            Err(NotStarted(reason)) => task.not_started(reason),
        }
    }

    fn try_execute(&self, task: &SlotTask, post: &dyn Fn(Wake)) -> Result<TaskResult, NotStarted> {
        let supervisor = &task.supervisor;
        match &task.kind {
            TaskKind::Attempt(claim) => {
                let ending = self.run_attempt(claim, supervisor, post)?;
                Ok(TaskResult::Ended(Report { job: claim.running.job, attempt: claim.running.attempt, ending }))
            }
            TaskKind::Preview { task, settings_version } => {
                let padlocks = run_preview(&self.launcher, task, supervisor)?;
                Ok(TaskResult::Previewed(PreviewResult { job: task.job.id, version: *settings_version, padlocks }))
            }
        }
    }

    /// Runs a job in a session of its own, and copies its output to its log.
    fn run_attempt(&self, claim: &Claim, supervisor: &Supervisor, post: &dyn Fn(Wake)) -> Result<Ending, NotStarted> {
        let running = &claim.running;
        let max_log_size = claim.task.settings.max_log_size;
        let pipes = self.pipes.take(running).map_err(|error| NotStarted(self.with_real_paths(error)))?;
        let may_cut = || self.may_cut_log(running);
        let warn = |trouble| post(Wake::Warning(format!("job {} {}", running.job, self.with_real_paths(trouble))));
        let mut capture = Capture::new(pipes, self.new_log(running, max_log_size), &may_cut, &warn);

        let [stdout, stderr] = self.files.pipes_of_record(running.owner.process, running.record).c_paths();
        let arrivals = capture.pipes.arrivals().as_raw_fd();
        let [stdout, stderr] = [&stdout, &stderr].map(|path| Stdio::Fifo { path, arrivals });
        let mode = Mode::Detached { stdout, stderr };
        let mut ending = self.launcher.run_attempt(claim, mode, supervisor, &mut capture)?;
        if ending.outcome == Outcome::Spawn {
            capture.say(ending.error.as_deref().unwrap_or_default());
        }
        capture.finish(|| ending.outcome == Outcome::Timeout || supervisor.is_killed());
        if let Some(error) = capture.failure.take() {
            let cause = self.with_real_paths(error);
            ending.note_lost_output(&cause);
            // The next job would lose its output too.
            post(Wake::FatalError(Error::Unusable(cause)));
        }

        if capture.is_complete() {
            self.pipes.put_back(running, capture.pipes);
        } else {
            // The job has left a daemon behind, which may go on writing.
            self.pipes.leave_to(running);
            let log = AttemptLog { job: running.job, attempt: running.attempt, max_log_size };
            start_copier(log, capture.pipes, &self.launcher.queue_path, &self.pinned_files);
        }
        self.launcher.presence.note_ending(running, &ending);
        Ok(ending)
    }

    fn new_log(&self, running: &Running, max_log_size: Size) -> LogWriter {
        let log = self.pinned_files.log(running.job, running.attempt);
        if self.files.log(running.job, running.attempt).head().exists() {
            // An earlier queue at this path has had a job with this id.
            let _ = log.remove();
        }
        log.writer(max_log_size)
    }

    /// A log is not cut while somebody has yet to print it.
    fn may_cut_log(&self, running: &Running) -> bool {
        let presence = &self.launcher.presence;
        let is_printed = self.printer.is_some_and(|printer| presence.is_alive(printer));
        !is_printed && !presence.others_do(Activity::Unread(running.job, running.attempt))
    }

    /// Rewrites the paths of pinned files in a message, which would mean nothing to a user.
    fn with_real_paths(&self, message: impl ToString) -> String {
        self.pinned_files.unpin(&message.to_string(), &self.files)
    }
}
