use clap::{Args, Subcommand};
use serde_json::json;

use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::cli::input::slips;

const EXAMPLES: &str = "Examples:\n  padq source merge laptop-17 laptop-17-reinstalled";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Source {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// From now on OLD means NEW, and their pending jobs form one line by id
    #[command(after_help = EXAMPLES)]
    Merge {
        /// The name that goes
        old: String,
        /// The name that stays
        new: String,
    },
}

impl Source {
    pub fn run(self, context: &mut Context) -> Exit {
        let Action::Merge { old, new } = self.action;
        let queue = context.open()?;
        slips::warn_of_unknown_source(&queue, &old)?;
        let source = queue.merge_sources(&old, &new)?;
        context.confirm(&json!({ "old": old, "source": source }), format_args!("{old} now means {source}"))?;
        Ok(0)
    }
}
