use std::io;
use std::num::NonZeroU32;

use clap::Args;
use serde::Serialize;

use super::Context;
use super::log_reader::{LogFollower, LogText};
use super::output::{Status, say};
use crate::model::{Error, JobId, Lane, State};

#[derive(Args)]
#[command(after_help = "\
Examples:
  padq logs 42
  padq logs 42 -f
  padq logs 42 --attempt 1")]
pub struct Logs {
    /// The job
    id: JobId,
    /// Keep printing until the job has finished
    #[arg(short, long)]
    follow: bool,
    /// This attempt, not the latest
    #[arg(long, value_name = "N")]
    attempt: Option<NonZeroU32>,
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

        let mut follower = LogFollower::new(id, chosen.unwrap_or(tracker.attempts.max(1)));
        let is_over = chosen.is_some_and(|attempt| attempt < tracker.attempts || tracker.state != State::Running);
        let mut copy = |context: &mut Context| match context.json {
            true => Ok(()),
            false => follower.copy_new(&queue, &mut context.out, chosen.unwrap_or(u32::MAX)),
        };
        if self.follow && !is_over {
            let mut copied: io::Result<()> = Ok(());
            let waited = queue.wait_with(&[id], None, |_| {
                copied = copy(context);
                copied.as_ref().map_or(Err(Error::Refused(String::new())), |()| Ok(()))
            });
            copied?;
            waited?;
        }
        copy(context)?;
        if context.json {
            let attempt = chosen.map_or_else(|| queue.attempts_started(id), Ok)?;
            context.print_json(&Log { id, attempt, output: LogText(queue.log_path(id, attempt)) })?;
        }
        Ok(0)
    }
}
