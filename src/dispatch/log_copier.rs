//! Reading the pipes of an orphan, or of a daemon that a job has left behind, for as long as they are written to.
//!
//! That may be longer than any dispatcher lives, so each such pair of pipes gets a process of its own: a *log keeper*.
//! It holds a lock on the pipes. If it is killed, the writers block until the next drain starts another.

use std::io;
use std::os::fd::AsFd;
use std::path::Path;
use std::thread;

use rustix::fs::{FlockOperation, flock};

use super::capture::Capture;
use super::child::{Role, is_padq, start_padq};
use super::supervisor::Attendant;
use crate::model::{IoContext, JobId, Lane, Result, Running, Size, Stream};
use crate::process::{Pipes, Stdio, daemonize, wait_for_any};
use crate::queue::Queue;
use crate::store::{Files, PipeUser};

/// The attempt whose log a keeper keeps.
#[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
pub struct Assignment {
    pub job: JobId,
    pub attempt: u32,
    pub max_log_size: Size,
}

impl Assignment {
    /// Gives these pipes a keeper, unless they have one. If none can be started, the next upkeep tries again.
    pub fn hand_over(self, pipes: Pipes, queue: &Path, files: &Files) {
        if flock(pipes.end(Stream::Stdout), FlockOperation::NonBlockingLockExclusive).is_err() {
            return;
        }
        if pipes.are_closed() {
            return files.pipes_of_attempt(self.job, self.attempt).remove();
        }
        if !is_padq() {
            // A program that uses the library cannot be started as a keeper, so it keeps the log itself while it lives.
            let files = files.clone();
            let _ = thread::Builder::new().spawn(move || self.keep(pipes, &files));
            return;
        }
        let [stdout, stderr] = Stream::BOTH.map(|stream| Stdio::File(pipes.end(stream)));
        // Its own stderr must not be ours, which somebody may be waiting to see closed.
        if let Ok(keeper) = start_padq(&Role::LogKeeper(self), queue, &Default::default(), [stdout, stderr, stderr]) {
            let _ = keeper.wait();
        }
    }

    /// The life of a keeper's process. It finds the pipes as its stdin and stdout.
    pub fn serve(self, queue: &Path) -> Result<()> {
        let files = Files::of(queue)?.pinned()?;
        let open = || {
            daemonize()?;
            Pipes::new([io::stdin().as_fd().try_clone_to_owned()?, io::stdout().as_fd().try_clone_to_owned()?])
        };
        self.keep(open().on_queue("read the pipes of", queue)?, &files);
        Ok(())
    }

    fn keep(self, pipes: Pipes, files: &Files) {
        let folder = files.pipes_of_attempt(self.job, self.attempt);
        let log = files.log(self.job, self.attempt).writer(self.max_log_size);
        // It has nobody to warn.
        let mut capture = Capture::new(pipes, log, &|| true, &|_| ());
        loop {
            if !folder.exists() {
                // The job has been pruned.
                capture.discard_from_now_on();
            }
            let next_call = capture.attend(None);
            if capture.is_complete() {
                break;
            }
            wait_for_any([capture.descriptor()], next_call);
        }
        capture.finish(|| false);
        folder.remove();
    }
}

/// Sees to it that an orphan's output is read.
pub fn adopt_pipes(queue: &Queue, orphan: &Running) {
    if orphan.lane != Lane::Caller {
        let files = queue.files();
        files.pipes_of_record(orphan.owner, orphan.record).move_to(&files.pipes_of_attempt(orphan.job, orphan.attempt));
        resume(queue, orphan.job, orphan.attempt);
    }
}

/// Replaces keepers that were killed, and removes the pipes that dead dispatchers had no job on.
pub fn tend_pipes(queue: &Queue) -> Result<()> {
    for user in queue.files().pipe_users() {
        match user {
            PipeUser::Attempt(job, attempt) => resume(queue, job, attempt),
            PipeUser::Record(owner, record) => {
                if !queue.presence().is_alive(owner) && !queue.has_attempts_of(owner)? {
                    queue.files().pipes_of_record(owner, record).remove();
                }
            }
        }
    }
    Ok(())
}

fn resume(queue: &Queue, job: JobId, attempt: u32) {
    if let Ok(pipes) = queue.files().pipes_of_attempt(job, attempt).open() {
        let assignment = Assignment { job, attempt, max_log_size: queue.settings().max_log_size };
        assignment.hand_over(pipes, queue.path(), queue.files());
    }
}
