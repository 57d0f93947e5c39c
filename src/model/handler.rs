use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{
    Argv, Backoff, CommandText, Environment, Error, Fields, Lane, Need, Policy, Result, Span, Template, json, limits,
    template,
};

/// A command from the configuration, with its job flags: a subject's handler or a clock's rule.
///
/// The two share one flat table, so that the parser can name the line of an unknown key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Handler {
    pub command: CommandText,
    pub cwd: Option<PathBuf>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "is_false")]
    pub clean_env: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub locks: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub shared_locks: Vec<String>,
    #[serde(default, skip_serializing_if = "is_false")]
    pub exclusive: bool,
    pub priority: Option<i32>,
    pub lane: Option<Lane>,
    pub label: Option<String>,
    pub delay: Option<Span>,
    pub expire: Option<Span>,
    pub timeout: Option<Span>,
    pub retries: Option<u32>,
    pub retry_delay: Option<Span>,
    pub backoff: Option<Backoff>,
    #[serde(default, skip_serializing_if = "is_false")]
    pub hold_on_failure: bool,

    // Handlers only.
    pub source: Option<String>,
    pub preview: Option<CommandText>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub exclusive_unless: BTreeMap<String, Vec<String>>,

    // Scheduled subscriptions only.
    pub schedule: Option<String>,
    pub timezone: Option<String>,
    #[serde(default, skip_serializing_if = "is_false")]
    pub coalesce: bool,
}

fn is_false(flag: &bool) -> bool {
    !flag
}

impl Handler {
    pub fn policy(&self) -> Policy {
        let Self { timeout, retries, retry_delay, backoff, hold_on_failure, .. } = *self;
        Policy { timeout, retries, retry_delay, backoff, hold_on_failure }
    }

    /// What it lays over its dispatcher's environment.
    pub fn overrides(&self) -> Environment {
        let variables = self.env.iter().map(|(name, value)| (name.into(), value.into())).collect();
        Environment { cwd: self.cwd.clone(), umask: None, variables }
    }

    pub(super) fn resolve(&mut self, folder: &Path) {
        self.cwd = Some(match &self.cwd {
            Some(cwd) => folder.join(cwd),
            None => folder.into(),
        });
    }

    fn commands(&self) -> impl Iterator<Item = &CommandText> {
        std::iter::once(&self.command).chain(&self.preview)
    }

    /// The payload fields that it reads.
    pub fn used_fields(&self) -> Vec<&str> {
        let names = self.locks.iter().chain(&self.shared_locks).chain(&self.source).chain(&self.label);
        let texts = self.commands().flat_map(CommandText::words).chain(names.map(String::as_str));
        let placeholders = texts.flat_map(|text| Template::parse(text).field_names());
        placeholders.chain(self.exclusive_unless.keys().map(String::as_str)).collect()
    }

    /// Reads the fields that it uses. If it uses none, the payload need not be JSON and is not read.
    pub fn fields(&self, payload: impl Read) -> Result<Fields> {
        let used = self.used_fields();
        let Some(first) = used.first() else { return Ok(Fields::default()) };
        Fields::read(payload, &used).map_err(|error| {
            let cause = json::describe(&error);
            let place = if error.line() > 1 { format!(" (line {})", error.line()) } else { String::new() };
            Error::Invalid(format!(
                "the handler needs the field '{first}', but the payload is not a JSON object: {cause}{place}"
            ))
        })
    }

    /// `command` or `preview` for one message. Each filled word stays one argument.
    pub fn argv(command: &CommandText, fields: &Fields) -> Result<Argv> {
        let argv = Argv::new(fill_all(command.words(), fields)?)?;
        limits::check_command(&argv)?;
        Ok(argv)
    }

    /// The padlocks and the exclusivity that it gives to one message.
    pub fn needs(&self, fields: &Fields) -> Result<Vec<Need>> {
        let mut exclusive = self.exclusive;
        for (name, values) in &self.exclusive_unless {
            let value = fields.text(name)?.ok_or_else(|| template::missing(name))?;
            exclusive |= !values.contains(&value);
        }
        let locks = fill_all(self.locks.iter().map(String::as_str), fields)?;
        let shared_locks = fill_all(self.shared_locks.iter().map(String::as_str), fields)?;
        locks.iter().chain(&shared_locks).try_for_each(|name| limits::check_name("padlock name", name))?;
        let needs = Need::list(&locks, &shared_locks, exclusive);
        Ok(needs.into_iter().map(|need| Need { derived: true, ..need }).collect())
    }

    /// Checks what handlers and rules have in common.
    pub(super) fn check(&self) -> Result<()> {
        for command in self.commands() {
            limits::check_command(&Argv::new(command.words())?)?;
        }
        limits::check_order(&self.locks, &self.shared_locks, self.lane, self.priority)?;
        self.overrides().encode()?;
        self.policy().check()
    }

    pub(super) fn check_as_handler(&self) -> Result<()> {
        self.check()?;
        if self.schedule.is_some() || self.timezone.is_some() || self.coalesce {
            return Err(Error::Invalid("schedule, timezone and coalesce belong to a clock's subscription".into()));
        }
        for words in self.commands().map(CommandText::words) {
            let field_in = |at: usize| Template::parse(words[at]).field_names().next();
            if let Some(name) = Argv::script_position(&words).and_then(field_in) {
                return Err(Error::Invalid(format!(
                    "the placeholder {{{name}}} is inside a shell script, where a payload could run as code; \
                     pass it as an argument: [\"sh\", \"-c\", '… \"$1\"', \"sh\", \"{{{name}}}\"]"
                )));
            }
            if let Some(name) = field_in(0) {
                return Err(Error::Invalid(format!(
                    "the placeholder {{{name}}} would let a payload choose the program; pass it as an argument"
                )));
            }
        }
        Ok(())
    }
}

/// Fills each text in. One with an optional placeholder that finds no field is left out.
fn fill_all<'a>(texts: impl IntoIterator<Item = &'a str>, fields: &Fields) -> Result<Vec<String>> {
    let mut filled = Vec::new();
    for text in texts {
        if let Some(text) = Template::parse(text).fill(fields)? {
            filled.push(text);
        }
    }
    Ok(filled)
}
