//! Writing to people and to programs.

use std::fmt::Display;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use serde::Serialize;

use crate::model::{Error, Event, JobId, State, text};
use crate::queue::{Queue, Refusal};

pub struct Failure(pub Error);

/// The exit code.
pub type Status = Result<u8, Failure>;
pub type Done = Result<(), Failure>;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self(Error::Unusable(format!("cannot write the output: {error}")))
    }
}

/// stdout. Once its reader has seen enough, as `head` does, the rest is dropped. So every command still reaches its
/// own exit code.
#[derive(Default)]
pub struct Results {
    pub is_closed: bool,
}

impl Results {
    /// Takes a closed stdout for success.
    pub fn tolerate(&mut self, written: io::Result<()>) -> io::Result<()> {
        if written.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
            self.is_closed = true;
            return Ok(());
        }
        written
    }
}

impl Write for Results {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if !self.is_closed {
            self.tolerate(io::stdout().write_all(bytes))?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.tolerate(io::stdout().flush())
    }
}

pub const BOLD: Style = Style::new().bold();
pub const ALERT: Style = AnsiColor::Yellow.on_default();

pub fn colour_of(state: State) -> Style {
    match state {
        State::Pending => Style::new(),
        State::Running => AnsiColor::Cyan.on_default(),
        State::Succeeded => AnsiColor::Green.on_default(),
        State::Failed => AnsiColor::Red.on_default(),
        State::Cancelled => ALERT,
    }
}

/// Anything that may hold users' text goes through this on its way to a terminal.
pub fn safe(value: &impl Display) -> String {
    text::printable(&value.to_string()).into_owned()
}

/// One line on stderr. If that is closed there is nobody to tell.
pub fn say(message: impl Display) {
    let _ = io::stderr().write_all(format!("padq: {}\n", safe(&message)).as_bytes());
}

/// What a command other than `drain` has come across: a warning, a skip, or the failure
/// of a job that is not the caller's own.
pub fn findings<'a>(events: &'a [Event], own: &'a [JobId]) -> impl Iterator<Item = String> + 'a {
    events.iter().filter_map(|event| match event {
        Event::Warning { message } => Some(message.clone()),
        Event::Skipped(skip) => Some(skip.to_string()),
        Event::Job(job) if event.is_failure() && own.binary_search(&job.id).is_err() => {
            Some(format!("meanwhile job {} {}: {}", job.id, job.change, job.error.as_deref().unwrap_or_default()))
        }
        Event::Job(_) => None,
    })
}

pub fn say_findings(queue: &Queue, own: &[JobId]) {
    say_some(findings(&queue.take_events(), own));
}

/// Says why each job was refused, and returns the exit code for that.
pub fn say_refusals(refusals: &[Refusal]) -> u8 {
    say_some(refusals.iter().map(|refusal| &refusal.reason));
    u8::from(!refusals.is_empty())
}

/// Says the first lines of what may be thousands, and counts the rest.
pub fn say_some(lines: impl IntoIterator<Item = impl Display>) {
    const SHOWN: usize = 20;
    let mut lines = lines.into_iter();
    for line in lines.by_ref().take(SHOWN) {
        say(line);
    }
    let more = lines.count();
    if more > 0 {
        say(format_args!("and {more} more"));
    }
}

pub fn write_json(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    value.serialize(&mut serde_json::Serializer::with_formatter(&mut *out, TerminalSafe))?;
    out.write_all(b"\n")
}

/// JSON escapes only the first 32 control characters. This escapes the others too.
struct TerminalSafe;

impl serde_json::ser::Formatter for TerminalSafe {
    fn write_string_fragment<W: ?Sized + Write>(&mut self, writer: &mut W, mut fragment: &str) -> io::Result<()> {
        while let Some((at, character)) = fragment.char_indices().find(|(_, character)| text::is_unsafe(*character)) {
            write!(writer, "{}\\u{:04x}", &fragment[..at], u32::from(character))?;
            fragment = &fragment[at + character.len_utf8()..];
        }
        writer.write_all(fragment.as_bytes())
    }
}
