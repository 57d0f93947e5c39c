use std::num::NonZeroU32;

use clap::Args;
use serde::Serialize;

use crate::cli::context::Context;
use crate::cli::input::parsers::positive;
use crate::cli::render::log_text::LogText;
use crate::cli::render::output::{Status, say};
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
    #[arg(long, value_name = "N", value_parser = positive)]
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
            let mut copy = || {
                context.copy(|out| follower.copy_new(out, chosen.unwrap_or(u32::MAX))).map_err(|failure| failure.0)?;
                // Any error ends the wait.
                if context.is_closed() { Err(Error::Refused("stdout is closed".into())) } else { Ok(()) }
            };
            let followed = queue.wait_with(&[id], None, |_| copy()).and_then(|_| copy());
            if !context.is_closed() {
                followed?;
            }
        } else {
            context.copy(|out| queue.read_log(id, attempt, only).copy_available(out).map(drop))?;
        }
        Ok(0)
    }
}
