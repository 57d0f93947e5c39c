use clap::Args;

use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::cli::input::filters::{Filters, KnownNames};
use crate::cli::render::jobs::print_changed;
use crate::cli::render::messages::say_refusals;
use crate::model::JobId;
use crate::queue::ReplayOptions;

#[derive(Args)]
#[command(after_help = "\
Jobs keep their ids and places and get fresh retries, and their dependents return with them. It prints their ids.

Examples:
  padq replay-failed
  padq replay-failed --source agent-7 --dry-run
  padq replay-failed 42 --out-of-order")]
pub struct ReplayFailed {
    /// The jobs to replay [default: all failed jobs]
    #[arg(value_name = "ID")]
    ids: Vec<JobId>,
    /// Replay a job even if a later one of its source has succeeded or is running
    #[arg(long)]
    out_of_order: bool,
    /// Only show what would be replayed
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    filters: Filters,
    #[command(flatten)]
    names: KnownNames,
}

impl ReplayFailed {
    pub fn run(self, context: &mut Context) -> Exit {
        let selection = self.filters.select(self.ids, true)?;
        let queue = context.find()?;
        self.names.check(&queue, &selection)?;
        let options = ReplayOptions { out_of_order: self.out_of_order, dry_run: self.dry_run };
        let result = queue.replay_failed(&selection, options)?;
        let verb = if self.dry_run { "would replay" } else { "replayed" };
        print_changed(context, &result, &result.replayed, verb)?;
        Ok(say_refusals(&result.refused))
    }
}
