//! Reading the pipes of an orphan, or of a daemon that a job has left behind, for as long as they are written to.
//!
//! That may be longer than any dispatcher lives, so each such pair of pipes gets a process of its own: a *log copier*.
//! It holds a lock on the pipes. If it is killed, the writers block until the next drain starts another.

use std::io;
use std::os::fd::AsFd;
use std::path::Path;
use std::thread;

use rustix::fs::{FlockOperation, flock};

use super::capture::Capture;
use super::reexec::{AttemptLog, Role, is_padq, start_padq};
use super::supervisor::EventSource;
use crate::model::{IoContext, JobId, Lane, Result, Running, Stream};
use crate::process::{Pipes, Stdio, daemonize, wait_for_any};
use crate::queue::Queue;
use crate::store::{Files, PipeUser};

/// Gives these pipes a copier, unless they have one. If none can be started, the next upkeep tries again.
pub fn start_copier(log: AttemptLog, pipes: Pipes, queue: &Path, files: &Files) {
    let has_copier = flock(pipes.end(Stream::Stdout), FlockOperation::NonBlockingLockExclusive).is_err();
    if has_copier {
        return;
    }
    if pipes.are_closed() {
        files.pipes_of_attempt(log.job, log.attempt).remove();
        return;
    }
    if !is_padq() {
        // A program that uses the library cannot be started as a copier, so a thread copies for as long as it lives.
        let files = files.clone();
        let _ = thread::Builder::new().spawn(move || copy_until_closed(log, pipes, &files));
        return;
    }
    let [stdout, stderr] = Stream::BOTH.map(|stream| Stdio::File(pipes.end(stream)));
    // The copier's own stderr must not be ours, which somebody may be waiting to see closed.
    if let Ok(copier) = start_padq(&Role::LogCopier(log), queue, &Default::default(), [stdout, stderr, stderr]) {
        // This returns at once, since the copier goes on as a daemon.
        let _ = copier.wait();
    }
}

/// The work of a copier's process. It finds the pipes as its stdin and stdout.
pub fn serve_as_copier(log: AttemptLog, queue: &Path) -> Result<()> {
    let files = Files::of(queue)?.pinned()?;
    let pipes = daemonize_with_pipes().on_queue("read the pipes of", queue)?;
    copy_until_closed(log, pipes, &files);
    Ok(())
}

fn daemonize_with_pipes() -> io::Result<Pipes> {
    daemonize()?;
    Pipes::new([io::stdin().as_fd().try_clone_to_owned()?, io::stdout().as_fd().try_clone_to_owned()?])
}

fn copy_until_closed(log: AttemptLog, pipes: Pipes, files: &Files) {
    let folder = files.pipes_of_attempt(log.job, log.attempt);
    let writer = files.log(log.job, log.attempt).writer(log.max_log_size);
    let may_always_cut = || true;
    let warn_nobody = |_| ();
    let mut capture = Capture::new(pipes, writer, &may_always_cut, &warn_nobody);
    loop {
        if !folder.exists() {
            // The job has been pruned.
            capture.discard_from_now_on();
        }
        let next_call = capture.handle(None);
        if capture.is_complete() {
            break;
        }
        wait_for_any([capture.descriptor()], next_call);
    }
    capture.finish(|| false);
    folder.remove();
}

/// Sees to it that an orphan's output is read.
pub fn adopt_pipes(queue: &Queue, orphan: &Running) {
    if orphan.lane != Lane::Caller {
        let files = queue.files();
        files
            .pipes_of_record(orphan.owner.process, orphan.record)
            .move_to(&files.pipes_of_attempt(orphan.job, orphan.attempt));
        resume(queue, orphan.job, orphan.attempt);
    }
}

/// Replaces copiers that were killed, and removes the pipes that dead dispatchers had no job on.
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
        let log = AttemptLog { job, attempt, max_log_size: queue.settings().max_log_size };
        start_copier(log, pipes, queue.path(), queue.files());
    }
}
