use clap::Args;
use serde_json::json;

use crate::cli::context::Context;
use crate::cli::exit::{Exit, TIMED_OUT};
use crate::cli::input::parsers::not_empty;
use crate::cli::input::slips;
use crate::cli::render::messages::{findings, say, say_findings, say_some};
use crate::model::text::counted;
use crate::model::{Event, JobId, Span};
use crate::queue::PauseTarget;

#[derive(Args)]
#[command(after_help = "\
Enqueues go on, and running jobs run to their end.

Examples:
  padq pause --reason 'disk swap' --wait
  padq pause --source agent-7 --for 2h
  padq pause 41 42")]
pub struct Pause {
    #[command(flatten)]
    target: Target,
    /// Why, for `status` to show
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    /// Resume by itself after this long
    #[arg(long = "for", value_name = "DURATION")]
    length: Option<Span>,
    /// Return only once the running jobs have ended
    #[arg(long)]
    wait: bool,
    /// Give up waiting after this long, with exit code 124; the pause stays
    #[arg(long, value_name = "DURATION", requires = "wait")]
    max_wait: Option<Span>,
}

#[derive(Args)]
#[command(after_help = "\
Examples:
  padq resume
  padq resume --source agent-7")]
pub struct Resume {
    #[command(flatten)]
    target: Target,
}

#[derive(Args)]
#[group(multiple = false)]
struct Target {
    /// Only these jobs
    #[arg(value_name = "ID")]
    ids: Vec<JobId>,
    /// Only this source
    #[arg(long, value_parser = not_empty)]
    source: Option<String>,
    /// Only this clock
    #[arg(long, value_parser = not_empty)]
    clock: Option<String>,
}

impl Target {
    /// Returns the target in words, and as the library takes it.
    fn resolve(self) -> (String, PauseTarget) {
        if let Some(source) = self.source {
            (format!("source {source}"), PauseTarget::Source(source))
        } else if let Some(clock) = self.clock {
            (format!("clock {clock}"), PauseTarget::Clock(clock))
        } else if self.ids.is_empty() {
            ("the queue".into(), PauseTarget::Queue)
        } else {
            (counted(self.ids.len() as u64, "job"), PauseTarget::Jobs(self.ids))
        }
    }
}

impl Pause {
    pub fn run(self, context: &mut Context) -> Exit {
        let (name, target) = self.target.resolve();
        let queue = context.open()?;
        if let PauseTarget::Source(source) = &target {
            slips::warn_of_unknown_source(&queue, source)?;
        }
        let mut running = queue.pause(&target, self.reason.as_deref(), self.length)?;
        let events = queue.take_events();
        say_some(findings(&events, &[]));
        if self.wait && !running.is_empty() {
            say(format_args!("waiting for {} to end", counted(running.len() as u64, "running job")));
            running = queue.wait_for_attempts(&running, self.max_wait)?;
        }
        say_findings(&queue, &[]);

        let mut message = format!("paused {name}");
        if let Some(length) = self.length
            && !events.iter().any(tells_of_longer_pause)
        {
            message += &format!(" for {length}");
        }
        if !running.is_empty() {
            message += &format!("; {} still running", running.len());
        }
        context.confirm(&json!({ "paused": true, "running": running }), message)?;

        // A job that this process runs inside cannot end first, so it is not waited for.
        let enclosing_jobs = queue.enclosing_job_ids()?;
        let gave_up = self.wait && running.iter().any(|job| !enclosing_jobs.contains(job));
        Ok(if gave_up { TIMED_OUT } else { 0 })
    }
}

fn tells_of_longer_pause(event: &Event) -> bool {
    matches!(event, Event::Warning { message } if message.starts_with(crate::queue::LONGER_PAUSE_STANDS))
}

impl Resume {
    pub fn run(self, context: &mut Context) -> Exit {
        let (name, target) = self.target.resolve();
        let queue = context.find()?;
        let resumed = queue.resume(&target)?;
        let remaining = queue.summary()?.pauses;
        let message = if resumed { format!("resumed {name}") } else { format!("there was no pause of {name}") };
        context.confirm(&json!({ "resumed": resumed, "pauses": remaining }), message)?;
        if !context.json {
            for pause in &remaining {
                say(format_args!("still in force: {pause}"));
            }
        }
        Ok(0)
    }
}
