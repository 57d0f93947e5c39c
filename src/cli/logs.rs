use std::io;
use std::num::NonZeroU32;

use clap::Args;
use serde::Serialize;

use super::Context;
use super::log_text::LogText;
use super::output::{Status, say};
use crate::model::{Error, JobId, Lane, State, Stream};

#[derive(Args)]
#[command(after_help = "\
Examples:
  padq logs 42
  padq logs 42 -f
  padq logs 42 --attempt 1 --stderr")]
pub struct Logs {
    /// The job
    id: JobId,
    /// Keep printing until the job has finished
    #[arg(short, long)]
    follow: bool,
    /// This attempt, not the latest
    #[arg(long, value_name = "N")]
    attempt: Option<NonZeroU32>,
    /// Only what the job wrote to its stdout
    #[arg(long, conflicts_with = "stderr")]
    stdout: bool,
    /// Only what the job wrote to its stderr
    #[arg(long)]
    stderr: bool,
}

#[derive(Serialize)]
struct Log {
    id: JobId,
    attempt: u32,
    output: LogText,
}

impl Logs {
    pub fn run(self, context: &mut Context) -> Status {
        let (queue, id) = (context.find()?, self.id);
        queue.keep_for_reading(&[id])?;
        if self.follow && !context.json {
            queue.keep_output(id, id)?;
        }
        let tracker = queue.trackers(&[id])?.pop().ok_or_else(|| id.unknown())?;
        let chosen = self.attempt.map(NonZeroU32::get);
        if let Some(attempt) = chosen.filter(|attempt| *attempt > tracker.attempts) {
            return Err(
                Error::Refused(format!("job {id} has no attempt {attempt}; it has made {}", tracker.attempts)).into()
            );
        }
        if tracker.lane == Lane::Caller {
            say(format_args!("job {id} belongs to `padq run`, so its output goes to its caller"));
        } else if tracker.attempts == 0 {
            say(format_args!("job {id} has not started: {}", tracker.message));
        }

        let only = match (self.stdout, self.stderr) {
            (true, _) => Some(Stream::Stdout),
            (_, true) => Some(Stream::Stderr),
            _ => None,
        };
        let attempt = chosen.unwrap_or(tracker.attempts.max(1));
        let is_over = chosen.is_some_and(|attempt| attempt < tracker.attempts || tracker.state != State::Running);
        let waits = self.follow && !is_over;
        if context.json {
            if waits {
                queue.wait_with(&[id], None, |_| Ok(()))?;
            }
            let attempt = chosen.map_or_else(|| queue.attempts_started(id), Ok)?;
            context.print_json(&Log { id, attempt, output: LogText::new(queue.read_log(id, attempt, only)) })?;
        } else if waits {
            let mut follower = queue.follow_log(id, attempt, only);
            let mut copy = || follower.copy_new(&mut context.out, chosen.unwrap_or(u32::MAX));
            let mut copied: io::Result<()> = Ok(());
            let waited = queue.wait_with(&[id], None, |_| {
                copied = copy();
                copied.as_ref().map_or(Err(Error::Refused(String::new())), |()| Ok(()))
            });
            copied?;
            waited?;
            copy()?;
        } else {
            queue.read_log(id, attempt, only).copy_available(&mut context.out)?;
        }
        Ok(0)
    }
}
