use clap::Args;

use crate::cli::context::Context;
use crate::cli::exit::{Exit, TRY_LATER};
use crate::cli::input::filters::{Filters, KnownNames};
use crate::cli::render::jobs::print_changed;
use crate::cli::render::messages::{say, say_findings, say_refusals};
use crate::model::text::counted;
use crate::model::{Filter, JobId, RefusalCause, Result, Selection, Span, State};
use crate::presence::describe_doubt;
use crate::queue::{CancelOptions, Cancelled, Queue, Refusal};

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
const EXTRA_WAIT: Span = Span::seconds(10);

impl Cancel {
    pub fn run(self, context: &mut Context) -> Exit {
        let selection = self.filters.select(self.ids, self.all)?;
        let queue = context.find()?;
        self.names.check(&queue, &selection)?;
        let mut result = queue.cancel(&selection, CancelOptions { kill: self.kill, dry_run: self.dry_run })?;
        let mut unfinished = Vec::new();
        if self.dry_run {
            result.cancelled.append(&mut result.stopping);
        } else if self.kill {
            unfinished = wait_until_stopped(&queue, &mut result, self.force)?;
        }
        result.cancelled.sort_unstable();
        say_findings(&queue, &[]);
        let verb = if self.dry_run { "would cancel" } else { "cancelled" };
        print_changed(context, &result, &result.cancelled, verb)?;
        if !self.kill {
            mention_running(&queue, selection)?;
        }
        for message in &unfinished {
            say(message);
        }
        let code = say_refusals(&result.refused);
        if code == 0 && !unfinished.is_empty() {
            return Ok(TRY_LATER);
        }
        Ok(code)
    }
}

/// Waits for the jobs that are stopping, and notes how each has ended. Returns a message for each that has not.
fn wait_until_stopped(queue: &Queue, result: &mut Cancelled, force: bool) -> Result<Vec<String>> {
    let mut asked = std::mem::take(&mut result.stopping);
    let max_wait = Span(queue.settings().kill_grace.0 + EXTRA_WAIT.0);
    if force {
        for id in queue.write_off(&asked)? {
            say(format_args!("job {id} is written off; if it still runs, it holds nothing"));
        }
    }
    // Waiting would not help with a job of which padq cannot tell whether it runs.
    let mut doubts = queue.doubtful_jobs()?;
    doubts.retain(|(job, _)| asked.contains(job));
    asked.retain(|job| doubts.iter().all(|(doubtful, _)| doubtful != job));
    result.stopping = queue.wait_for_attempts(&asked, Some(max_wait))?;

    let mut unfinished: Vec<String> = result.stopping.iter().map(|&id| not_ended_yet(id)).collect();
    for (job, doubt) in doubts {
        result.stopping.push(job);
        unfinished.push(describe_doubt(job, doubt));
    }
    if !queue.wait_for_previews(&result.cancelled, max_wait) {
        unfinished.push("a preview has not ended yet; is its dispatcher stopped?".into());
    }
    for job in queue.trackers(&asked)? {
        if job.state == State::Cancelled {
            result.cancelled.push(job.id);
        } else if job.state == State::Succeeded {
            let reason = format!("job {} succeeded before it could be stopped", job.id);
            result.refused.push(Refusal { id: job.id, cause: RefusalCause::WrongState(job.state), reason });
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
