use clap::Args;

use crate::cli::context::Context;
use crate::cli::exit::{Exit, Printed};
use crate::cli::input::filters::Filters;
use crate::cli::input::parsers::whole;
use crate::cli::render::jobs::{print_ids, print_trackers};
use crate::cli::render::messages::say;
use crate::cli::render::table::{Table, or_dash, title};
use crate::model::Filter;
use crate::queue::Queue;

#[derive(Args)]
#[command(after_help = "\
Examples:
  padq list --state failed --since 1d
  padq list --source web --json
  padq list --state pending --label nightly --ids")]
pub struct List {
    /// At most N jobs [default: 50 in a table, otherwise all]
    #[arg(long, value_name = "N", value_parser = whole::<usize>)]
    limit: Option<usize>,
    /// Print only ids, one a line
    #[arg(long)]
    ids: bool,
    #[command(flatten)]
    filters: Filters,
}

const TABLE_ROWS: usize = 50;

impl List {
    pub fn run(self, context: &mut Context) -> Exit {
        let queue = context.find()?;
        let filter = self.filters.into_filter();
        if self.ids {
            let ids = queue.list(&filter, self.limit.unwrap_or(usize::MAX))?;
            print_ids(context, &ids)?;
        } else if context.json {
            let ids = queue.list(&filter, self.limit.unwrap_or(usize::MAX))?;
            print_trackers(context, &queue, &ids)?;
        } else {
            print_table(context, &queue, &filter, self.limit.unwrap_or(TABLE_ROWS))?;
        }
        Ok(0)
    }
}

fn print_table(context: &mut Context, queue: &Queue, filter: &Filter, limit: usize) -> Printed {
    // One id more than the limit tells whether any job is left out.
    let mut ids = queue.list(filter, limit.saturating_add(1))?;
    if ids.is_empty() {
        say("no job matches");
        return Ok(());
    }
    let has_more = ids.len() > limit;
    ids.truncate(limit);

    let mut table = Table::new(&["ID#", "STATE", "SOURCE*", "JOB*", "STATUS*"]);
    for tracker in queue.trackers(&ids)? {
        let message = tracker.message.strip_prefix(&format!("{}: ", tracker.state)).unwrap_or(&tracker.message);
        table.row(&[&tracker.id, &tracker.state, &or_dash(tracker.source.as_ref()), &title(&tracker), &message]);
    }
    context.print(&table.render())?;
    context.flush()?;
    if has_more {
        say(format_args!("these are the first {limit}; --limit N shows more, and --json or --ids all"));
    }
    Ok(())
}
