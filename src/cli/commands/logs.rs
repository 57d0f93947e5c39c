use std::num::NonZeroU32;

use clap::Args;
use serde::Serialize;

use crate::cli::context::Context;
use crate::cli::exit::{Exit, Printed};
use crate::cli::input::parsers::positive;
use crate::cli::render::log_text::LogText;
use crate::cli::render::messages::say;
use crate::model::{Error, JobId, Lane, State, Stream};
use crate::queue::Queue;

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
    pub fn run(self, context: &mut Context) -> Exit {
        let id = self.id;
        let queue = context.find()?;
        queue.keep_for_reading(&[id])?;
        if self.follow && !context.json {
            queue.keep_output(id, id)?;
        }
        let tracker = queue.trackers(&[id])?.pop().ok_or_else(|| id.unknown())?;
        let chosen = self.chosen_attempt();
        if let Some(attempt) = chosen
            && attempt > tracker.attempts
        {
            let message = format!("job {id} has no attempt {attempt}; it has made {}", tracker.attempts);
            return Err(Error::Refused(message).into());
        }
        if tracker.lane == Lane::Caller {
            say(format_args!("job {id} belongs to `padq run`, so its output goes to its caller"));
        } else if tracker.attempts == 0 {
            say(format_args!("job {id} has not started: {}", tracker.message));
        }

        let attempt = chosen.unwrap_or(tracker.attempts.max(1));
        let chosen_is_over =
            chosen.is_some_and(|attempt| attempt < tracker.attempts || tracker.state != State::Running);
        let waits = self.follow && !chosen_is_over;
        if context.json {
            if waits {
                queue.wait_with(&[id], None, |_| Ok(()))?;
            }
            self.print_json(context, &queue)?;
        } else if waits {
            self.print_until_finished(context, &queue, attempt)?;
        } else {
            let mut log = queue.read_log(id, attempt, self.stream());
            context.copy(|out| log.copy_available(out).map(drop))?;
        }
        Ok(0)
    }

    fn chosen_attempt(&self) -> Option<u32> {
        self.attempt.map(NonZeroU32::get)
    }

    /// `None` is both streams.
    fn stream(&self) -> Option<Stream> {
        if self.stdout {
            Some(Stream::Stdout)
        } else if self.stderr {
            Some(Stream::Stderr)
        } else {
            None
        }
    }

    fn print_json(&self, context: &mut Context, queue: &Queue) -> Printed {
        let attempt = match self.chosen_attempt() {
            Some(attempt) => attempt,
            None => queue.attempts_started(self.id)?,
        };
        let output = LogText::new(queue.read_log(self.id, attempt, self.stream()));
        context.print_json(&Log { id: self.id, attempt, output })
    }

    fn print_until_finished(&self, context: &mut Context, queue: &Queue, first_attempt: u32) -> Printed {
        let last_attempt = self.chosen_attempt().unwrap_or(u32::MAX);
        let mut follower = queue.follow_log(self.id, first_attempt, self.stream());
        let mut copy = || {
            context.copy(|out| follower.copy_new(out, last_attempt)).map_err(|failure| failure.0)?;
            if context.is_closed() {
                // Only an error ends the wait early. This one is dropped below.
                return Err(Error::Refused("stdout is closed".into()));
            }
            Ok(())
        };
        let mut followed = queue.wait_with(&[self.id], None, |_| copy()).map(drop);
        if followed.is_ok() {
            followed = copy();
        }
        if !context.is_closed() {
            followed?;
        }
        Ok(())
    }
}
