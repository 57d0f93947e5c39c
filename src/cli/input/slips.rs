//! Warnings about command lines that parse, but probably do not say what their author meant.

use std::io;

use rustix::fs::FileType;

use super::job_flags::JobFlags;
use crate::cli::render::messages::say;
use crate::model::{Environment, Filter, Result, Span, Time};
use crate::queue::Queue;

/// Warns of flags that do nothing, or something else than they seem to.
pub fn warn_of_odd_flags(job: &JobFlags) {
    let mut padlocks = job.locks.iter().chain(&job.shared_locks).flatten();
    if let Some(name) = padlocks.find(|name| name.contains(',')) {
        say(format_args!("'{name}' is one padlock with a comma in its name; repeat the flag to take several"));
    }
    if let Some(at) = job.at
        && at + Span::seconds(60) < Time::now()
    {
        say(format_args!("--at {} is in the past, so the job is due at once", at.local()));
    }
    for variable in &job.env {
        if let Some((name, _)) = Environment::split_variable(variable.as_encoded_bytes())
            && Environment::IDENTITY.iter().any(|own| name == *own)
        {
            say(format_args!("padq sets {} for every job, so --env does not change it", name.display()));
        }
    }
}

/// This is not for the defaults of a batch, whose entries may have retries of their own.
pub fn warn_of_unused_retry_flags(job: &JobFlags) {
    let shapes_retries = job.retry_delay.is_some() || job.backoff.is_some();
    let is_command = job.subject.is_none();
    if shapes_retries && is_command && job.retries.unwrap_or(0) == 0 {
        say("a command is not retried without --retries of 1 or more, so --retry-delay and --backoff do nothing");
    }
}

/// A source may be named before it has a job, so a name that no job has is not refused.
pub fn warn_of_unknown_source(queue: &Queue, source: &str) -> Result<()> {
    if let Some(name) = queue.unknown_name(&Filter { source: Some(source.into()), ..Filter::default() })? {
        say(format_args!("no job has {name} so far"));
    }
    Ok(())
}

/// stdin is never read unasked, since the loop around this call may be reading it.
pub fn warn_of_unread_stdin() {
    let is_pipe = rustix::fs::fstat(io::stdin()).is_ok_and(|stdin| FileType::from_raw_mode(stdin.st_mode).is_fifo());
    if is_pipe && rustix::io::ioctl_fionread(io::stdin()).is_ok_and(|waiting| waiting > 0) {
        say("the job does not get what is waiting on stdin; pass it on with --payload-file -, or add </dev/null");
    }
}
