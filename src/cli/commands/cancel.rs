use std::io::Write;

use clap::Args;
use serde::Serialize;

use crate::cli::context::Context;
use crate::cli::input::filters::{Filters, KnownNames};
use crate::cli::render::output::{Done, Status, say, say_findings, say_refusals};
use crate::model::text::counted;
use crate::model::{Filter, JobId, Result, Selection, Span, State};
use crate::presence::describe_doubt;
use crate::queue::{Cancelled, Queue, Refusal};

#[derive(Args)]
#[command(after_help = "\
It prints the id of each job that it cancels. Failed jobs are cancelled only by id or with --state failed.

Examples:
  padq cancel 41 42
  padq cancel --source agent-7 --dry-run
  padq cancel 40 --kill")]
pub struct Cancel {
    /// The jobs to cancel
    #[arg(value_name = "ID")]
    ids: Vec<JobId>,
    /// Every pending job
    #[arg(long, conflicts_with = "ids")]
    all: bool,
    /// Stop running jobs too, and return when they are gone
    #[arg(long)]
    kill: bool,
    /// Write off a job whose padq process has died and that cannot be found or stopped; if it still runs, the next
    /// job may overlap it
    #[arg(long, requires = "kill")]
    force: bool,
    /// Only show what would be cancelled
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    filters: Filters,
    #[command(flatten)]
    names: KnownNames,
}

/// How long past `kill_grace` to wait for a job's owner, which may itself be stopped.
const PATIENCE: Span = Span::seconds(10);

impl Cancel {
    pub fn run(self, context: &mut Context) -> Status {
        let selection = self.filters.select(self.ids, self.all)?;
        let queue = context.find()?;
        self.names.check(&queue, &selection)?;
        let mut result = queue.cancel(&selection, self.kill, self.dry_run)?;
        let mut unfinished = Vec::new();
        if self.dry_run {
            result.cancelled.append(&mut result.stopping);
        } else if self.kill {
            unfinished = see_stopped(&queue, &mut result, self.force)?;
        }
        result.cancelled.sort_unstable();
        say_findings(&queue, &[]);
        print_changed(context, &result, &result.cancelled, if self.dry_run { "would cancel" } else { "cancelled" })?;
        if !self.kill {
            mention_running(&queue, selection)?;
        }
        unfinished.iter().for_each(say);
        Ok(match say_refusals(&result.refused) {
            0 if !unfinished.is_empty() => 75,
            code => code,
        })
    }
}

/// Waits for the jobs that are stopping, and notes how each has ended. Returns what has not, in words.
fn see_stopped(queue: &Queue, result: &mut Cancelled, force: bool) -> Result<Vec<String>> {
    let mut asked = std::mem::take(&mut result.stopping);
    let patience = Span(queue.settings().kill_grace.0 + PATIENCE.0);
    if force {
        for id in queue.write_off(&asked)? {
            say(format_args!("job {id} is written off; if it still runs, it holds nothing"));
        }
    }
    let mut doubts = queue.doubtful_jobs()?;
    doubts.retain(|(job, _)| asked.contains(job));
    asked.retain(|job| doubts.iter().all(|(doubtful, _)| doubtful != job));
    result.stopping = queue.wait_for_attempts(&asked, Some(patience))?;

    let mut unfinished: Vec<String> = result.stopping.iter().map(|&id| not_ended_yet(id)).collect();
    for (job, doubt) in doubts {
        result.stopping.push(job);
        unfinished.push(describe_doubt(job, doubt));
    }
    if !queue.wait_for_previews(&result.cancelled, patience) {
        unfinished.push("a preview has not ended yet; is its dispatcher stopped?".into());
    }
    for job in queue.trackers(&asked)? {
        if job.state == State::Cancelled {
            result.cancelled.push(job.id);
        } else if job.state == State::Succeeded {
            let reason = format!("job {} succeeded before it could be stopped", job.id);
            result.refused.push(Refusal { id: job.id, reason });
        }
    }
    Ok(unfinished)
}

/// A filter picks only pending jobs, which may be fewer than the user had in mind.
fn mention_running(queue: &Queue, selection: Selection) -> Result<()> {
    if let Selection::Matching(filter) = selection
        && filter.states.is_empty()
    {
        let running = queue.list(&Filter { states: vec![State::Running], ..filter }, usize::MAX)?;
        if !running.is_empty() {
            say(format_args!("left {} alone; --kill stops those too", counted(running.len() as u64, "running job")));
        }
    }
    Ok(())
}

fn not_ended_yet(id: JobId) -> String {
    format!(
        "job {id} has not ended yet, and is cancelled when it does; its dispatcher may be stopped, or if that has \
         died and the job is out of reach, --force writes it off"
    )
}

/// The ids for a script, and their number for a person.
pub fn print_changed(context: &mut Context, result: &impl Serialize, ids: &[JobId], verb: &str) -> Done {
    if !context.json {
        ids.iter().try_for_each(|id| writeln!(context.out, "{id}"))?;
        context.flush()?;
    }
    context.confirm(result, format_args!("{verb} {}", counted(ids.len() as u64, "job")))
}
