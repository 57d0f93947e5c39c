use clap::Args;

use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::cli::input::parsers::one_of;
use crate::cli::render::messages::{say_findings, say_refusals};
use crate::model::text::counted;
use crate::model::{Span, State};
use crate::queue::PruneOptions;

#[derive(Args)]
#[command(after_help = "\
It is safe beside a live drain. Failed jobs go only with --state failed.

Examples:
  padq prune --older-than 30d
  padq prune --older-than 90d --state failed --dry-run")]
pub struct Prune {
    /// Remove what finished longer ago than this
    #[arg(long, value_name = "DURATION")]
    older_than: Span,
    /// Jobs in this state; may be repeated
    #[arg(long, value_delimiter = ',', ignore_case = true, default_value = "succeeded,cancelled")]
    #[arg(value_parser = one_of(&[State::Succeeded, State::Failed, State::Cancelled]))]
    state: Vec<State>,
    /// Only count what would be removed
    #[arg(long)]
    dry_run: bool,
}

impl Prune {
    pub fn run(self, context: &mut Context) -> Exit {
        let queue = context.find()?;
        let result = queue.prune(self.older_than, &self.state, PruneOptions { dry_run: self.dry_run })?;
        say_findings(&queue, &[]);
        let verb = if self.dry_run { "would prune" } else { "pruned" };
        context.report(&result, format_args!("{verb} {}", counted(result.pruned as u64, "job")))?;
        Ok(say_refusals(&result.refused))
    }
}
