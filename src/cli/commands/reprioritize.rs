use clap::Args;
use serde_json::json;

use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::cli::input::parsers;
use crate::model::JobId;
use crate::model::text::counted;
use crate::queue::ReprioritizeOptions;

#[derive(Args)]
#[command(after_help = "\
Examples:
  padq reprioritize 42 --priority 10")]
pub struct Reprioritize {
    /// The pending jobs to move, all or none
    #[arg(value_name = "ID", required = true)]
    ids: Vec<JobId>,
    /// Their new priority; higher starts first
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = parsers::priority)]
    priority: i32,
    /// Move them even if that changes the order within a source
    #[arg(long)]
    out_of_order: bool,
}

impl Reprioritize {
    pub fn run(self, context: &mut Context) -> Exit {
        let Self { ids, priority, out_of_order } = self;
        context.find()?.reprioritize(&ids, priority, ReprioritizeOptions { out_of_order })?;
        let message = format!("moved {} to priority {priority}", counted(ids.len() as u64, "job"));
        context.confirm(&json!({ "moved": ids, "priority": priority }), message)?;
        Ok(0)
    }
}
