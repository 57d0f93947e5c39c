use clap::Args;

use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::cli::input::parsers::whole;
use crate::cli::render::messages::say;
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

const PADLOCKS_IN_TABLE: usize = 50;
const WAITERS_IN_TABLE: usize = 10;
const WAITERS_IN_JSON: usize = 100;
/// Padlocks are read a page at a time, so that a slow reader keeps no transaction open.
const PAGE: usize = 64;

impl Locks {
    pub fn run(self, context: &mut Context) -> Exit {
        let limit = self.limit.unwrap_or(if context.json { usize::MAX } else { PADLOCKS_IN_TABLE });
        let waiters = self.waiters.unwrap_or(if context.json { WAITERS_IN_JSON } else { WAITERS_IN_TABLE });
        let queue = context.find()?;
        let mut table = Table::new(&["PADLOCK*", "PLACE", "ID#", "AGE#", "JOB*"]);
        let mut found = 0;
        let mut last_name = String::new();
        while found <= limit && !context.is_closed() {
            let page = queue.padlocks(&last_name, PAGE, waiters)?;
            let Some(last) = page.last() else { break };
            last_name.clone_from(&last.name);
            for padlock in page.iter().take(limit - found) {
                if context.json {
                    context.print_json(padlock)?;
                } else {
                    add_rows(&mut table, padlock);
                }
            }
            found += page.len();
        }
        if !context.json {
            if found == 0 {
                say("no padlock is held or awaited");
            } else {
                context.print(&table.render())?;
            }
        }
        if found > limit {
            context.flush()?;
            say(format_args!("these are the first {limit} padlocks; --limit N shows more"));
        }
        Ok(0)
    }
}

fn add_rows(table: &mut Table, padlock: &Padlock) {
    let mut name = padlock.name.clone();
    if padlock.capacity > 1 {
        name += &format!(" ({} of {})", padlock.holders.len(), padlock.capacity);
    }
    let mut add_row = |place: &Place, role: &str| {
        let mode = if place.mode == Mode::Shared { ", shared" } else { "" };
        let age = (Time::now() - place.since).brief();
        table.row(&[&name, &format_args!("{role}{mode}"), &place.id, &age, &place.title]);
        // Only a padlock's first row has its name.
        name.clear();
    };
    for holder in &padlock.holders {
        add_row(holder, "holds");
    }
    for (index, waiter) in padlock.waiters.iter().enumerate() {
        add_row(waiter, &format!("waits {}", index + 1));
    }
    if padlock.more_waiters {
        table.row(&[&name, &"and more"]);
    }
}
