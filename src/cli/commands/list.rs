use std::io::Write;

use clap::Args;

use crate::cli::context::Context;
use crate::cli::input::filters::Filters;
use crate::cli::input::parsers::whole;
use crate::cli::render::output::{Done, Status, say};
use crate::cli::render::table::{Table, or_dash, title};
use crate::model::JobId;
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
    pub fn run(self, context: &mut Context) -> Status {
        let queue = context.find()?;
        let filter = self.filters.into_filter();
        if self.ids || context.json {
            let ids = queue.list(&filter, self.limit.unwrap_or(usize::MAX))?;
            if self.ids {
                ids.iter().try_for_each(|id| writeln!(context.out, "{id}"))?
            } else {
                print_trackers(context, &queue, &ids)?
            }
            return Ok(0);
        }

        let limit = self.limit.unwrap_or(TABLE_ROWS);
        let ids = queue.list(&filter, limit.saturating_add(1))?;
        let mut table = Table::new(&["ID#", "STATE", "SOURCE*", "JOB*", "STATUS*"]);
        for tracker in queue.trackers(&ids[..ids.len().min(limit)])? {
            let message = tracker.message.strip_prefix(&format!("{}: ", tracker.state)).unwrap_or(&tracker.message);
            table.row(&[&tracker.id, &tracker.state, &or_dash(tracker.source.as_ref()), &title(&tracker), &message]);
        }
        if ids.is_empty() {
            say("no job matches");
        } else {
            context.print(&table.render())?;
            context.flush()?;
        }
        if ids.len() > limit {
            say(format_args!("these are the first {limit}; --limit N shows more, and --json or --ids all"));
        }
        Ok(0)
    }
}

/// Each part is read before it is written, so a slow reader keeps no transaction open.
pub fn print_trackers(context: &mut Context, queue: &Queue, ids: &[JobId]) -> Done {
    for ids in ids.chunks(500) {
        if context.is_closed() {
            break;
        }
        queue.trackers(ids)?.iter().try_for_each(|tracker| context.print_json(tracker))?;
    }
    Ok(())
}
