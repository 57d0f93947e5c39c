//! Command lines that parse, but probably do not say what their author meant.

use std::ffi::OsString;
use std::io;

use clap::{Args, Command};
use rustix::fs::FileType;

use super::job_flags::JobFlags;
use crate::cli::render::output::say;
use crate::model::{Argv, Environment, Error, Result, Span, Time};

/// A job that misses one of these runs when it must not, or on another queue. Programs rarely have them.
const REFUSED: [&str; 4] = ["lock", "shared-lock", "after", "queue"];

/// Everything after a command's first word belongs to the command, also what looks like a flag of ours.
pub fn check_late_flags<Flags: Args>(subcommand: &str, command: &[OsString]) -> Result<()> {
    let late = late_flags(command);
    if late.is_empty() {
        return Ok(());
    }
    let program = command[0].display();
    if let Some(name) = late.iter().find(|name| REFUSED.contains(name)) {
        let (before, flag, after) = split_at_flag(command, name);
        let quote = |words: &[&[OsString]]| {
            Argv::quote(&words.concat().iter().map(|word| word.to_string_lossy().into()).collect::<Vec<_>>())
        };
        return Err(Error::Invalid(format!(
            "--{name} comes after the command, so {program} would get it; if it is for padq, write \
             `padq {subcommand} {} -- {}`, and if it is for {program}, `padq {subcommand} -- {}`",
            quote(&[flag]),
            quote(&[before, after]),
            quote(&[command])
        )));
    }
    let ours = Flags::augment_args(Command::new("padq"));
    if let Some(name) = late.iter().find(|name| ours.get_arguments().any(|flag| flag.get_long() == Some(name))) {
        say(format_args!(
            "--{name} comes after the command, so {program} gets it; padq's flags go first, and `--` before the \
             command ends this warning"
        ));
    }
    Ok(())
}

/// The names of the long flags among a command's arguments, unless a `--` has said that they are the command's.
fn late_flags(command: &[OsString]) -> Vec<&str> {
    // The command is the end of our own command line.
    if std::env::args_os().nth_back(command.len()).is_some_and(|word| word == "--") {
        return Vec::new();
    }
    command.iter().take_while(|word| *word != "--").filter_map(|word| flag_name(word.to_str()?)).collect()
}

fn flag_name(word: &str) -> Option<&str> {
    word.strip_prefix("--")?.split('=').next()
}

/// The words before a flag, the flag with its value, and the words after it.
fn split_at_flag<'a>(command: &'a [OsString], name: &str) -> (&'a [OsString], &'a [OsString], &'a [OsString]) {
    let start = command.iter().position(|word| word.to_str().and_then(flag_name) == Some(name)).unwrap_or(0);
    let has_value = command[start].as_encoded_bytes().contains(&b'=');
    let end = command.len().min(start + if has_value { 1 } else { 2 });
    (&command[..start], &command[start..end], &command[end..])
}

/// `is_whole_job` is false where the entries of a batch may add to the flags.
pub fn warn_of_idle_flags(job: &JobFlags, is_whole_job: bool) {
    if let Some(name) = job.locks.iter().chain(&job.shared_locks).flatten().find(|name| name.contains(',')) {
        say(format_args!("'{name}' is one padlock with a comma in its name; repeat the flag to take several"));
    }
    let shapes_retries = job.retry_delay.is_some() || job.backoff.is_some();
    if is_whole_job && shapes_retries && job.subject.is_none() && job.retries.is_none() {
        say("a command is not retried without --retries, so --retry-delay and --backoff do nothing");
    }
    if let Some(at) = job.at.filter(|at| *at + Span::seconds(60) < Time::now()) {
        say(format_args!("--at {} is in the past, so the job is due at once", at.local()));
    }
    for (name, _) in job.env.iter().filter_map(|pair| Environment::split_variable(pair.as_encoded_bytes())) {
        if Environment::IDENTITY.iter().any(|own| name == *own) {
            say(format_args!("padq sets {} for every job, so --env does not change it", name.display()));
        }
    }
}

/// stdin is never read unasked, since the loop around this call may be reading it.
pub fn warn_of_unread_stdin() {
    let is_pipe = rustix::fs::fstat(io::stdin()).is_ok_and(|stdin| FileType::from_raw_mode(stdin.st_mode).is_fifo());
    if is_pipe && rustix::io::ioctl_fionread(io::stdin()).is_ok_and(|waiting| waiting > 0) {
        say("the job does not get what is waiting on stdin; pass it on with --payload-file -, or add </dev/null");
    }
}
