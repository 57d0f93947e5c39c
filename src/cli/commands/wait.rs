use clap::Args;

use super::waiting::Waiting;
use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::cli::input::filters::{Filters, KnownNames};
use crate::cli::render::jobs::print_trackers;
use crate::cli::render::messages::say;
use crate::model::{Filter, JobId, Lane, Result, Selection, Span, State};
use crate::queue::Queue;

#[derive(Args)]
#[command(after_help = "\
With one id it exits with that job's own code; otherwise with 1 if any job failed or was cancelled.

Examples:
  padq wait 42 --max-wait 30m
  padq wait --label \"build-$CI_PIPELINE_ID\" --drain")]
pub struct Wait {
    /// The jobs to wait for
    #[arg(value_name = "ID")]
    ids: Vec<JobId>,
    /// Every job that is pending, running or failed now
    #[arg(long, conflicts_with = "ids")]
    all: bool,
    /// Dispatch while waiting, so that no other dispatcher is needed
    #[arg(long)]
    drain: bool,
    /// Give up after this long, with exit code 124
    #[arg(long, value_name = "DURATION")]
    max_wait: Option<Span>,
    #[command(flatten)]
    filters: Filters,
    #[command(flatten)]
    names: KnownNames,
}

impl Wait {
    pub fn run(self, context: &mut Context) -> Exit {
        let is_single = !self.ids.is_empty() && self.ids.iter().all(|id| *id == self.ids[0]);
        let selection = self.filters.select(self.ids, self.all)?;
        let queue = context.find()?;
        self.names.check(&queue, &selection)?;
        let ids = match selection {
            Selection::Ids(ids) => ids,
            Selection::Matching(filter) if filter == Filter::default() => all_jobs(&queue)?,
            Selection::Matching(filter) => matching_jobs(&queue, &filter)?,
        };
        let waiting = Waiting { drain: self.drain, max_wait: self.max_wait, copies_logs: false, is_single };
        let code = waiting.wait(&queue, ids.clone())?;
        if context.json {
            print_trackers(context, &queue, &ids)?;
        }
        Ok(code)
    }
}

/// The jobs that `--all` means.
fn all_jobs(queue: &Queue) -> Result<Vec<JobId>> {
    let queued = Filter {
        states: vec![State::Pending, State::Running, State::Failed],
        lanes: Lane::DISPATCHED.into(),
        ..Filter::default()
    };
    // A `run` that has failed is its own caller's business, and stays failed for good.
    let callers =
        Filter { states: vec![State::Pending, State::Running], lanes: vec![Lane::Caller], ..Filter::default() };
    let mut ids = queue.list(&queued, usize::MAX)?;
    ids.extend(queue.list(&callers, usize::MAX)?);
    without_enclosing_jobs(queue, ids)
}

fn matching_jobs(queue: &Queue, filter: &Filter) -> Result<Vec<JobId>> {
    let ids = without_enclosing_jobs(queue, queue.list_unreplaced(filter)?)?;
    if ids.is_empty() {
        say("no job matches");
    }
    Ok(ids)
}

/// A job that this process runs inside cannot end before the wait does.
fn without_enclosing_jobs(queue: &Queue, mut ids: Vec<JobId>) -> Result<Vec<JobId>> {
    let enclosing_jobs = queue.enclosing_job_ids()?;
    ids.retain(|id| !enclosing_jobs.contains(id));
    Ok(ids)
}
