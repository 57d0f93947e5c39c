//! Writes messages for people to stderr.

use std::fmt::Display;
use std::io::{self, Write};

use super::style::safe;
use crate::model::{Event, JobId};
use crate::queue::{Queue, Refusal};

/// Writes one line. If stderr is closed there is nobody to tell.
pub fn say(message: impl Display) {
    let _ = io::stderr().write_all(format!("padq: {}\n", safe(&message)).as_bytes());
}

/// What a command other than `drain` has come across: a warning, a skip, or the failure
/// of a job that is not the caller's own. `own` is sorted.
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
