use std::collections::BTreeSet;
use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use super::waiting::Waiting;
use crate::cli::context::Context;
use crate::cli::exit::{Exit, Failure, Printed};
use crate::cli::input::job_flags::JobFlags;
use crate::cli::input::records::Separator;
use crate::cli::input::{batch_file, each, late_flags, slips};
use crate::cli::render::messages::{say, say_some};
use crate::model::{Error, Event, JobId, Result, Span};
use crate::process::signals;
use crate::queue::Queue;

#[derive(Args)]
#[command(after_help = "\
Examples:
  padq enqueue --lock db --source web -- ./migrate.sh
  padq enqueue --wait --drain --timeout 10m -c 'make deploy && ./notify.sh'
  padq enqueue --subject inventory --source agent-7 --payload-file event.xml
  find . -name '*.log' -print0 | padq enqueue --each - -0 -- gzip {}
  padq enqueue --batch jobs.jsonl --retries 2")]
pub struct Enqueue {
    #[command(flatten)]
    job: JobFlags,
    /// Read jobs from JSON Lines or a JSON array, all or nothing; the other flags give defaults
    #[arg(long, value_name = "FILE", help_heading = "Many jobs")]
    batch: Option<PathBuf>,
    /// Make one job for each line, all or nothing; {} stands for the line, or with -c it is $1
    #[arg(long, value_name = "FILE", conflicts_with = "batch", help_heading = "Many jobs")]
    each: Option<PathBuf>,
    /// Items of --each end in NUL, not in a newline
    #[arg(short = '0', long, requires = "each", help_heading = "Many jobs")]
    null: bool,
    /// Wait for the job, copy its log to stderr and exit with its code; it is cancelled if this ends before it starts
    #[arg(long, help_heading = "Waiting")]
    wait: bool,
    /// Dispatch while waiting, so that no other dispatcher is needed
    #[arg(long, requires = "wait", help_heading = "Waiting")]
    drain: bool,
    /// Give up waiting after this long, with exit code 124
    #[arg(long, value_name = "DURATION", requires = "wait", help_heading = "Waiting")]
    max_wait: Option<Span>,
}

impl Enqueue {
    pub fn run(self, context: &mut Context) -> Exit {
        self.check_flags()?;
        let queue = context.open()?;
        let ids = self.store(&queue)?;
        if self.wait {
            signals::catch_ending();
        }
        if ids.is_empty() {
            say("the input is empty, so no job was added");
        }
        if let Err(Failure(error)) = print_ids(context, &ids) {
            let fate = if self.wait { "what has not started is cancelled" } else { "the jobs are stored all the same" };
            return Err(Error::Unusable(format!("{error}; {fate}")).into());
        }
        let events = queue.take_events();
        say_some(events.iter().filter_map(remark));
        if self.wait {
            return self.wait_for(&queue, ids);
        }
        Ok(u8::from(any_cancelled_by_dependency(&ids, &events)))
    }

    fn is_single(&self) -> bool {
        self.batch.is_none() && self.each.is_none()
    }

    /// This comes before the queue is opened, so that bad usage does not create one.
    fn check_flags(&self) -> Result<()> {
        late_flags::check::<Self>(&self.job)?;
        if self.is_single() {
            self.job.clone().into_single_spec()?;
        }
        if self.each.is_some() {
            each::check(&self.job)?;
        }
        slips::warn_of_odd_flags(&self.job);
        if self.batch.is_none() {
            slips::warn_of_unused_retry_flags(&self.job);
        }
        if self.is_single() && !self.job.has_payload() {
            slips::warn_of_unread_stdin();
        }
        Ok(())
    }

    fn store(&self, queue: &Queue) -> Result<Vec<JobId>> {
        let mut batch = queue.batch()?;
        if self.wait {
            batch.bind_to_caller();
        }
        if let Some(path) = &self.batch {
            batch_file::read(path, &self.job, &mut batch)?;
        } else if let Some(path) = &self.each {
            let separator = if self.null { Separator::Nul } else { Separator::Newline };
            each::read(path, separator, &self.job, &mut batch)?;
        } else {
            batch.push(self.job.clone().into_single_spec()?)?;
        }
        if self.wait {
            // A live dispatcher may run a job before its id is known here.
            queue.keep_all_for_now()?;
        }
        batch.commit()
    }

    fn wait_for(&self, queue: &Queue, ids: Vec<JobId>) -> Exit {
        let waiting =
            Waiting { drain: self.drain, max_wait: self.max_wait, copies_logs: true, is_single: self.is_single() };
        let status = waiting.wait(queue, ids);
        // Exiting would cancel them too, but only once another process notices.
        let withdrawn = queue.withdraw_own("its caller stopped waiting")?;
        say_some(withdrawn.iter().map(|id| format!("job {id} had not started, and is cancelled")));
        status
    }
}

fn remark(event: &Event) -> Option<String> {
    match event {
        Event::Job(job) => Some(format!("job {} is cancelled: {}", job.id, job.error.as_deref().unwrap_or_default())),
        Event::Warning { message } => Some(message.clone()),
        Event::Skipped(_) => None,
    }
}

/// Whether one of the new jobs was cancelled as it was stored. One that a later entry replaces does not count.
fn any_cancelled_by_dependency(ids: &[JobId], events: &[Event]) -> bool {
    let mut cancelled = BTreeSet::new();
    for event in events {
        let Event::Job(job) = event else { continue };
        if !job.is_replacement() {
            cancelled.insert(job.id);
        }
    }
    ids.iter().any(|id| cancelled.contains(id))
}

fn print_ids(context: &mut Context, ids: &[JobId]) -> Printed {
    for id in ids {
        if context.json {
            context.print_json(&json!({ "id": id }))?;
        } else {
            writeln!(context.out, "{id}")?;
        }
    }
    context.flush()
}
