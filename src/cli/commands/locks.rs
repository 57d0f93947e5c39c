use clap::Args;

use crate::cli::context::Context;
use crate::cli::input::parsers::whole;
use crate::cli::render::output::{Status, say};
use crate::cli::render::table::Table;
use crate::model::{Mode, Time};
use crate::queue::{Padlock, Place};

#[derive(Args)]
#[command(after_help = "\
Examples:
  padq locks
  padq locks --json --waiters 1000")]
pub struct Locks {
    /// At most N padlocks [default: 50 in a table, otherwise all]
    #[arg(long, value_name = "N", value_parser = whole::<usize>)]
    limit: Option<usize>,
    /// At most N waiters of each [default: 10 in a table, otherwise 100]
    #[arg(long, value_name = "N", value_parser = whole::<usize>)]
    waiters: Option<usize>,
}

impl Locks {
    pub fn run(self, context: &mut Context) -> Status {
        let (limit, waiters) = if context.json { (usize::MAX, 100) } else { (50, 10) };
        let (limit, waiters) = (self.limit.unwrap_or(limit), self.waiters.unwrap_or(waiters));
        let queue = context.find()?;
        let mut table = Table::new(&["PADLOCK*", "PLACE", "ID#", "AGE#", "JOB*"]);
        let (mut shown, mut last) = (0, String::new());
        loop {
            let padlocks = queue.padlocks(&last, 64, waiters)?;
            let Some(end) = padlocks.last() else { break };
            last.clone_from(&end.name);
            for padlock in padlocks.iter().take(limit.saturating_sub(shown)) {
                if context.json { context.print_json(padlock)? } else { add_rows(&mut table, padlock) }
            }
            shown += padlocks.len();
            if shown > limit || context.is_closed() {
                break;
            }
        }
        match shown {
            _ if context.json => {}
            0 => say("no padlock is held or awaited"),
            _ => context.print(&table.render())?,
        }
        if shown > limit {
            context.flush()?;
            say(format_args!("these are the first {limit} padlocks; --limit N shows more"));
        }
        Ok(0)
    }
}

fn add_rows(table: &mut Table, padlock: &Padlock) {
    let Padlock { name, capacity, holders, waiters, more_waiters } = padlock;
    let mut name = if *capacity > 1 { format!("{name} ({} of {capacity})", holders.len()) } else { name.clone() };
    let held = holders.iter().map(|place| (place, "holds".to_owned()));
    for (Place { id, mode, since, title }, role) in
        held.chain(waiters.iter().zip((1..).map(|number| format!("waits {number}"))))
    {
        let role = if *mode == Mode::Shared { role + ", shared" } else { role };
        table.row(&[&std::mem::take(&mut name), &role, id, &(Time::now() - *since).brief(), title]);
    }
    if *more_waiters {
        table.row(&[&name, &"and more"]);
    }
}
