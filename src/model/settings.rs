use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::text::explain_toml_error;
use super::{ClockSettings, Error, Handler, Job, Lane, Line, Outcome, Policy, Result, Size, Span, limits};

/// A queue's configuration. `docs/configuration.md` describes each key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub parallel: NonZeroU32,
    pub retry_limit: u32,
    pub retry_delay: Span,
    pub kill_grace: Span,
    pub busy_timeout: Span,
    pub lock_cooldown: Span,
    pub max_preview_failures: NonZeroU32,
    pub preview_timeout: Span,
    pub upgrade_lead: Span,
    pub inline_limit: Size,
    pub max_queue_size: Size,
    pub max_log_size: Size,
    pub keep_finished: Option<Span>,
    pub copy_dir: Option<PathBuf>,
    pub failure_dir: Option<PathBuf>,
    pub failure_folders: BTreeMap<String, String>,
    pub lanes: LaneCaps,
    pub locks: BTreeMap<String, NonZeroU32>,
    pub inbox: InboxSettings,
    pub handler: BTreeMap<String, Handler>,
    pub clock: BTreeMap<String, ClockSettings>,
}

/// How many jobs of each lane may run at once. 0 is no cap.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LaneCaps {
    priority: u32,
    fast: u32,
    normal: u32,
    slow: u32,
    large: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct InboxSettings {
    pub watch: Vec<PathBuf>,
    pub subject: String,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            parallel: const { NonZeroU32::new(2).unwrap() },
            retry_limit: 3,
            retry_delay: Span::millis(100),
            kill_grace: Span::seconds(10),
            busy_timeout: Span::seconds(60),
            lock_cooldown: Span::ZERO,
            max_preview_failures: const { NonZeroU32::new(3).unwrap() },
            preview_timeout: Span::seconds(60),
            upgrade_lead: Span::seconds(2 * 3600),
            inline_limit: Size(3000),
            max_queue_size: Size(512_000 << 10),
            max_log_size: Size(1 << 30),
            keep_finished: None,
            copy_dir: None,
            failure_dir: None,
            failure_folders: BTreeMap::new(),
            lanes: LaneCaps::default(),
            locks: BTreeMap::new(),
            inbox: InboxSettings::default(),
            handler: BTreeMap::new(),
            clock: BTreeMap::new(),
        }
    }
}

impl Default for LaneCaps {
    fn default() -> Self {
        Self { priority: 0, fast: 0, normal: 0, slow: 1, large: 1 }
    }
}

impl Default for InboxSettings {
    fn default() -> Self {
        Self { watch: Vec::new(), subject: "nse".into() }
    }
}

impl Settings {
    /// Reads TOML, and resolves its relative paths against `folder`.
    pub fn parse(text: &str, folder: &Path) -> Result<Self> {
        // The parser would keep the CR in a multi-line string, and a script's words would end in it.
        let text = text.replace("\r\n", "\n");
        let settings = toml::from_str::<Self>(&text).map_err(|error| {
            // The parser's own message quotes the line, which may hold a secret.
            let line = error.span().map(|span| 1 + text.bytes().take(span.start).filter(|byte| *byte == b'\n').count());
            let error = Error::Invalid(explain_toml_error(error.message()));
            if let Some(line) = line { error.at(format_args!("line {line}")) } else { error }
        })?;
        settings.refuse_new_urls(&Self::default())?;
        settings.resolved(folder)
    }

    /// Whether this TOML has nothing but comments and empty tables. `[clock.NAME]` counts as a key, since it makes a clock.
    pub fn has_no_keys(text: &str) -> bool {
        let Ok(table) = text.parse::<toml::Table>() else { return false };
        table.values().all(|value| value.as_table().is_some_and(toml::Table::is_empty))
    }

    /// These settings with one dotted key changed. `value` is TOML, or else plain text; empty restores the default.
    pub fn with(&self, key: &str, value: &str, folder: &Path) -> Result<Self> {
        let invalid = |text: &str| Error::Invalid(explain_toml_error(text)).at(key);
        let mut table = toml::Table::try_from(self).map_err(|error| invalid(&error.to_string()))?;
        let (tables, name) = split_key(key).ok_or_else(|| invalid("this is not a TOML key"))?;
        let mut place = &mut table;
        for inner in tables {
            let inner = place.entry(inner).or_insert_with(|| toml::Table::new().into());
            place = inner.as_table_mut().ok_or_else(|| invalid("this key is not inside a table"))?;
        }
        if !value.is_empty() {
            place.insert(name, value.parse().unwrap_or_else(|_| toml::Value::from(value)));
        } else if place.remove(&name).is_none() {
            self.refuse_if_unknown(key, folder)?;
        }
        let settings: Self = table.try_into().map_err(|error: toml::de::Error| {
            let mut text = explain_toml_error(error.message());
            if text.ends_with("put it in quotes") {
                text.push_str(" that get past the shell, as in '\"text\"'");
            }
            invalid(&text)
        })?;
        settings.refuse_new_urls(self)?;
        settings.resolved(folder)
    }

    /// Refuses a URL in place of a folder. One that is stored already must not bar changes to other keys.
    fn refuse_new_urls(&self, before: &Self) -> Result<()> {
        let known = before.folders();
        for (key, folder) in self.folders() {
            if !known.contains(&(key, folder)) {
                limits::check_file_name(folder).map_err(|error| error.at(key))?;
            }
        }
        Ok(())
    }

    /// The folders into which padq copies payloads, each with its key. They may be relative to `PATH.d`.
    pub fn output_folders(&self) -> Vec<(&'static str, &Path)> {
        let mut folders = Vec::new();
        for (key, folder) in [("copy_dir", &self.copy_dir), ("failure_dir", &self.failure_dir)] {
            if let Some(folder) = folder {
                folders.push((key, folder.as_path()));
            }
        }
        folders
    }

    /// The output folders and the watched ones, each with its key.
    fn folders(&self) -> Vec<(&'static str, &Path)> {
        let mut folders = self.output_folders();
        for watched in &self.inbox.watch {
            folders.push(("inbox.watch", watched));
        }
        folders
    }

    /// A key that is absent may just have its default. Giving it a value shows whether there is such a key.
    fn refuse_if_unknown(&self, key: &str, folder: &Path) -> Result<()> {
        match self.with(key, "0", folder) {
            Err(error) if error.to_string().contains("unknown key") => Err(error),
            _ => Ok(()),
        }
    }

    fn resolved(mut self, folder: &Path) -> Result<Self> {
        for handler in self.handler.values_mut() {
            handler.resolve(folder);
        }
        for clock in self.clock.values_mut() {
            for rule in clock.chronicle.iter_mut().chain(&mut clock.subscription) {
                rule.resolve(folder);
            }
        }
        for watched in &mut self.inbox.watch {
            *watched = folder.join(&*watched);
        }
        self.check()?;
        Ok(self)
    }

    fn check(&self) -> Result<()> {
        if self.inline_limit.0 > limits::ENTRY as u64 {
            return Err(Error::Invalid(format!("inline_limit is {} at most", Size(limits::ENTRY as u64))));
        }
        for (key, folder) in self.output_folders() {
            if folder.as_os_str().is_empty() {
                return Err(Error::Invalid(format!("{key} is empty; name a folder, or leave the key out")));
            }
        }
        if self.preview_timeout == Span::ZERO {
            return Err(Error::Invalid("preview_timeout is 0, so every preview would fail".into()));
        }
        self.locks.keys().try_for_each(|name| limits::check_name("padlock name", name))?;
        limits::check_name("inbox subject", &self.inbox.subject)?;
        for (kind, folder) in &self.failure_folders {
            if kind.parse::<Outcome>().is_err() && kind.parse::<u8>().is_err() {
                return Err(Error::Invalid(format!(
                    "failure_folders: '{kind}' is neither an outcome nor an exit code"
                )));
            }
            if folder.is_empty() || !Path::new(folder).components().all(|part| matches!(part, Component::Normal(_))) {
                return Err(Error::Invalid(format!("failure_folders: '{folder}' is not a folder inside failure_dir")));
            }
        }
        for (subject, handler) in &self.handler {
            let checked = limits::check_name("subject", subject).and_then(|()| handler.check_as_handler());
            checked.map_err(|error| error.at(format_args!("handler \"{subject}\"")))?;
        }
        for (name, clock) in &self.clock {
            let checked = limits::check_name("clock's name", name).and_then(|()| clock.check());
            checked.map_err(|error| error.at(format_args!("clock \"{name}\"")))?;
        }
        Ok(())
    }

    /// A dispatcher's limit: its own, or else `parallel`.
    pub fn slots(&self, own: Option<NonZeroU32>) -> u32 {
        own.unwrap_or(self.parallel).get()
    }

    pub fn lane_cap(&self, lane: Lane) -> Option<u32> {
        let cap = match lane {
            Lane::Priority => self.lanes.priority,
            Lane::Fast => self.lanes.fast,
            Lane::Normal => self.lanes.normal,
            Lane::Slow => self.lanes.slow,
            Lane::Large => self.lanes.large,
            Lane::Caller => 0,
        };
        if cap == 0 { None } else { Some(cap) }
    }

    pub fn capacity(&self, line: &Line) -> u32 {
        line.padlock_name().and_then(|name| self.locks.get(name)).map_or(1, |capacity| capacity.get())
    }

    pub fn handler_for(&self, subject: &str) -> Option<&Handler> {
        self.handler.get(subject).or_else(|| self.handler.get("*"))
    }

    pub fn no_handler(&self, subject: &str) -> String {
        let known = names(&self.handler);
        format!("no handler for the subject '{subject}' (configured: {known}); add one with `padq config apply`")
    }

    pub fn clock_named(&self, name: &str) -> Result<&ClockSettings> {
        let unknown = || Error::Invalid(format!("there is no clock '{name}' (configured: {})", names(&self.clock)));
        self.clock.get(name).ok_or_else(unknown)
    }

    /// The job's own policy, filled in from its handler and from the queue's defaults.
    pub fn policy_for(&self, job: &Job) -> Policy {
        let handler = job.subject.as_deref().and_then(|subject| self.handler_for(subject));
        // Handlers are written to be retried. Running a deploy twice is not a safe default.
        let retries = Some(if job.subject.is_some() { self.retry_limit } else { 0 });
        let defaults = Policy { retries, retry_delay: Some(self.retry_delay), ..Policy::default() };
        job.policy.or(handler.map(Handler::policy).unwrap_or_default()).or(defaults)
    }

    /// The folder inside `failure_dir` for this kind of failure.
    pub fn failure_folder(&self, outcome: Outcome, exit_code: Option<u8>) -> String {
        let find = |kind: &str| self.failure_folders.iter().find(|(key, _)| key.eq_ignore_ascii_case(kind));
        if outcome == Outcome::Exit
            && let Some(code) = exit_code
            && let Some((_, folder)) = find(&code.to_string())
        {
            return folder.clone();
        }
        match find(&outcome.to_string()) {
            Some((_, folder)) => folder.clone(),
            None => outcome.to_string(),
        }
    }
}

/// Splits a dotted key into the tables that lead to it and its own name. The TOML parser deals with any quotes.
fn split_key(key: &str) -> Option<(Vec<String>, String)> {
    let mut table: toml::Table = format!("{key} = 0").parse().ok()?;
    let mut tables = Vec::new();
    loop {
        let (name, value) = table.into_iter().next()?;
        let toml::Value::Table(inner) = value else { return Some((tables, name)) };
        tables.push(name);
        table = inner;
    }
}

fn names<T>(table: &BTreeMap<String, T>) -> String {
    if table.is_empty() { "none".into() } else { table.keys().cloned().collect::<Vec<_>>().join(", ") }
}
