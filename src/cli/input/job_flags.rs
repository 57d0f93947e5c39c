//! The flags that describe a job. They are the keys of a batch entry too, so one struct reads both.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use clap::{ArgAction, Args, ValueHint};
use serde::Deserialize;

use super::entry_values::{self, Dependency};
use super::parsers::{one_of, priority, time, whole};
use crate::model::{
    Backoff, Environment, Error, JobId, JobSpec, Lane, Parent, Payload, Policy, Result, Span, Time, Work,
};
use crate::process::current_environment;

#[derive(Args, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a JSON object with a command or a subject")]
pub struct JobFlags {
    /// The program and its arguments, exactly as given
    #[arg(value_name = "COMMAND", trailing_var_arg = true, value_hint = ValueHint::CommandWithArguments)]
    #[serde(deserialize_with = "entry_values::command")]
    pub command: Vec<OsString>,
    /// Run this through `sh -c`; any arguments become $1, $2 and so on
    #[arg(short = 'c', value_name = "STRING", allow_hyphen_values = true)]
    #[serde(skip)]
    pub script: Option<OsString>,
    /// Make it a message, run by this subject's handler
    #[arg(long, conflicts_with_all = ["command", "script"])]
    pub subject: Option<String>,

    /// Higher starts first [default: 0]
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = priority, help_heading = "Order")]
    #[serde(deserialize_with = "entry_values::whole")]
    priority: Option<i32>,
    /// Run in order with, and never beside, the other jobs of this source
    #[arg(long, help_heading = "Order")]
    pub source: Option<String>,
    /// Hold this padlock while running; may be repeated
    #[arg(long = "lock", value_name = "NAME", help_heading = "Order")]
    #[serde(alias = "lock", deserialize_with = "entry_values::list")]
    pub locks: Option<Vec<String>>,
    /// Hold this padlock together with other sharers; may be repeated
    #[arg(long = "shared-lock", value_name = "NAME", help_heading = "Order")]
    #[serde(alias = "shared_lock", deserialize_with = "entry_values::list")]
    pub shared_locks: Option<Vec<String>>,
    /// Run with no other job beside it
    #[arg(long, action = ArgAction::SetTrue, help_heading = "Order")]
    exclusive: Option<bool>,
    /// Use this lane, not the one that priority and payload size give
    #[arg(long, ignore_case = true, value_parser = one_of(&Lane::DISPATCHED), help_heading = "Order")]
    lane: Option<Lane>,
    /// Start only after this job has succeeded, and be cancelled if it does not; may be repeated
    #[arg(long, value_name = "ID", value_delimiter = ',', value_parser = |id: &str| id.parse().map(Dependency::Id), help_heading = "Order")]
    #[serde(deserialize_with = "entry_values::list")]
    after: Option<Vec<Dependency>>,

    /// Start no earlier than this: RFC 3339, '2027-03-01 02:00' or +2h
    #[arg(long, value_name = "TIME", value_parser = time, help_heading = "Time and failure")]
    #[serde(deserialize_with = "entry_values::time")]
    pub at: Option<Time>,
    /// Start no earlier than this long from now, such as 90s or 1h30m
    #[arg(long, value_name = "DURATION", conflicts_with = "at", help_heading = "Time and failure")]
    delay: Option<Span>,
    /// Cancel it if it has not started this long from now
    #[arg(long, value_name = "DURATION", help_heading = "Time and failure")]
    expire: Option<Span>,
    /// Stop an attempt that runs longer than this
    #[arg(long, value_name = "DURATION", help_heading = "Time and failure")]
    timeout: Option<Span>,
    /// Try again this many times [default: 0 for a command, retry_limit for a message]
    #[arg(long, value_name = "N", value_parser = whole::<u32>, help_heading = "Time and failure")]
    #[serde(deserialize_with = "entry_values::whole")]
    pub retries: Option<u32>,
    /// The wait before the first retry [default: retry_delay]
    #[arg(long, value_name = "DURATION", help_heading = "Time and failure")]
    pub retry_delay: Option<Span>,
    /// How that wait grows [default: linear]
    #[arg(long, ignore_case = true, value_parser = one_of(&[Backoff::Linear, Backoff::Exponential]), help_heading = "Time and failure")]
    #[serde(deserialize_with = "entry_values::backoff")]
    pub backoff: Option<Backoff>,
    /// If it fails for good, hold its source until it is replayed or cancelled
    #[arg(long, action = ArgAction::SetTrue, help_heading = "Time and failure")]
    hold_on_failure: Option<bool>,

    /// Text to find it by
    #[arg(long, value_name = "TEXT", help_heading = "Identity")]
    pub label: Option<String>,
    /// While the same work with this key has not started, print its id and add nothing
    #[arg(long, help_heading = "Identity")]
    pub key: Option<String>,
    /// Let different work take the key over, and cancel the old job
    #[arg(long, action = ArgAction::SetTrue, help_heading = "Identity")]
    pub replace: Option<bool>,

    /// Give it this text on stdin
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, help_heading = "Input and environment")]
    #[serde(deserialize_with = "entry_values::payload")]
    pub payload: Option<OsString>,
    /// Give it this file's present content on stdin; - is this command's stdin
    #[arg(long, value_name = "FILE", conflicts_with = "payload", help_heading = "Input and environment")]
    pub payload_file: Option<PathBuf>,
    /// Run it in this directory, not the current one
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath, help_heading = "Input and environment")]
    pub cwd: Option<PathBuf>,
    /// Set a variable, or pass this command's own on; may be repeated
    #[arg(long, value_name = "NAME[=VALUE]", help_heading = "Input and environment")]
    #[serde(deserialize_with = "entry_values::variables")]
    pub env: Vec<OsString>,
    /// Keep only PATH, HOME and --env values of the current environment
    #[arg(long, action = ArgAction::SetTrue, help_heading = "Input and environment")]
    clean_env: Option<bool>,
}

static CLEAN_ENVIRONMENT: LazyLock<Arc<Environment>> = LazyLock::new(|| {
    let mut environment = current_environment();
    environment.clean();
    Arc::new(environment)
});

impl JobFlags {
    pub fn has_work(&self) -> bool {
        !self.command.is_empty() || self.script.is_some() || self.subject.is_some()
    }

    /// Fills what this batch entry leaves out. Of keys that exclude each other, the entry's choice counts.
    pub fn with_defaults(mut self, defaults: &Self) -> Self {
        macro_rules! fill {
            ($($field:ident),*) => {{ $(self.$field = self.$field.or_else(|| defaults.$field.clone());)* }};
        }
        if !self.has_work() {
            self.command.clone_from(&defaults.command);
            fill!(script, subject);
        }
        if self.at.is_none() && self.delay.is_none() {
            fill!(at, delay);
        }
        if !self.has_payload() {
            fill!(payload, payload_file);
        }
        fill!(priority, source, locks, shared_locks, exclusive, lane, after, expire, timeout, retries, retry_delay);
        fill!(backoff, hold_on_failure, label, key, replace, cwd, clean_env);
        // The entry's own variables come last, so that they win.
        self.env.splice(..0, defaults.env.iter().cloned());
        self
    }

    pub fn has_payload(&self) -> bool {
        self.payload.is_some() || self.payload_file.is_some()
    }

    /// The spec of a job that is not part of a batch.
    pub fn into_single_spec(self) -> Result<JobSpec> {
        self.into_spec(Time::now(), |_| None)
    }

    /// `find_label` looks up an earlier entry of the batch by its label.
    pub fn into_spec(mut self, now: Time, find_label: impl Fn(&str) -> Option<Parent>) -> Result<JobSpec> {
        let mut spec = JobSpec::new(self.take_work()?);
        self.check_exclusive_keys()?;
        spec.payload = self.take_payload();
        for dependency in self.after.unwrap_or_default() {
            spec.after.push(resolve(dependency, &find_label)?);
        }
        for variable in &self.env {
            spec.overrides.variables.push(name_and_value(variable)?);
        }
        spec.overrides.cwd = self.cwd;
        if self.clean_env == Some(true) {
            if matches!(spec.work, Work::Message(_)) {
                return Err(Error::Invalid(
                    "a message runs in its dispatcher's environment; set clean_env on its handler".into(),
                ));
            }
            spec.environment = Some(CLEAN_ENVIRONMENT.clone());
        }
        Ok(JobSpec {
            priority: self.priority,
            source: self.source,
            locks: self.locks.unwrap_or_default(),
            shared_locks: self.shared_locks.unwrap_or_default(),
            exclusive: self.exclusive == Some(true),
            lane: self.lane,
            label: self.label,
            not_before: self.at.or(self.delay.map(|delay| now + delay)),
            expires_at: self.expire.map(|expire| now + expire),
            policy: Policy {
                timeout: self.timeout,
                retries: self.retries,
                retry_delay: self.retry_delay,
                backoff: self.backoff,
                hold_on_failure: self.hold_on_failure == Some(true),
            },
            key: self.key,
            replace: self.replace == Some(true),
            ..spec
        })
    }

    /// On the command line clap refuses these pairs, but a batch entry can still have them.
    fn check_exclusive_keys(&self) -> Result<()> {
        let has_two_times = self.at.is_some() && self.delay.is_some();
        let has_two_payloads = self.payload.is_some() && self.payload_file.is_some();
        if has_two_times || has_two_payloads {
            return Err(Error::Invalid("give one of at and delay, and one of payload and payload_file".into()));
        }
        Ok(())
    }

    fn take_work(&mut self) -> Result<Work> {
        let mut words = std::mem::take(&mut self.command);
        if let Some(script) = self.script.take() {
            words = shell_command(script, words);
        }
        match self.subject.take() {
            None if words.is_empty() => {
                Err(Error::Invalid("nothing to run: give a command, as in `-- make test`, or a subject".into()))
            }
            None => Ok(Work::Command(words)),
            Some(subject) if words.is_empty() => Ok(Work::Message(subject)),
            Some(_) => Err(Error::Invalid("a job has a command or a subject, not both".into())),
        }
    }

    fn take_payload(&mut self) -> Option<Payload> {
        if let Some(text) = self.payload.take() {
            return Some(Payload::Bytes(text.into_vec()));
        }
        let path = self.payload_file.take()?;
        if path == OsStr::new("-") {
            return Some(Payload::Stream(Box::new(std::io::stdin())));
        }
        Some(Payload::File(path))
    }

    /// Where many jobs are made, each reads its payload file afresh, which a pipe does not allow.
    pub fn check_payload_is_reusable(&self) -> Result<()> {
        let Some(path) = &self.payload_file else { return Ok(()) };
        if path == OsStr::new("-") || path.metadata().is_ok_and(|found| !found.is_file()) {
            return Err(Error::Invalid(format!(
                "with many jobs a payload file must be a regular file, which {} is not",
                path.display()
            )));
        }
        Ok(())
    }
}

fn shell_command(script: OsString, arguments: Vec<OsString>) -> Vec<OsString> {
    let mut words = vec!["sh".into(), "-c".into(), script];
    if !arguments.is_empty() {
        // The word after the script is its `$0`.
        words.push("sh".into());
        words.extend(arguments);
    }
    words
}

fn resolve(dependency: Dependency, find_label: impl Fn(&str) -> Option<Parent>) -> Result<Parent> {
    let label = match dependency {
        Dependency::Id(id) => return Ok(Parent::Job(id)),
        Dependency::Label(label) => label,
    };
    if let Some(entry) = find_label(&label) {
        return Ok(entry);
    }
    // An id may have been written in quotes.
    match label.parse::<JobId>() {
        Ok(id) => Ok(Parent::Job(id)),
        Err(_) => Err(Error::Invalid(format!("after: no earlier entry has the label '{label}'"))),
    }
}

/// Reads `NAME=VALUE`. A bare `NAME` takes the value that it has in this process.
fn name_and_value(variable: &OsStr) -> Result<(OsString, OsString)> {
    if let Some(pair) = Environment::split_variable(variable.as_bytes()) {
        return Ok(pair);
    }
    match std::env::var_os(variable) {
        Some(value) => Ok((variable.into(), value)),
        None => Err(Error::Invalid(format!("--env {}: that variable is not set; give NAME=VALUE", variable.display()))),
    }
}
