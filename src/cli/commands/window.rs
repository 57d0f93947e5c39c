use clap::{Args, Subcommand};
use serde_json::json;

use crate::cli::context::Context;
use crate::cli::exit::{Exit, Printed};
use crate::cli::input::parsers::{time, whole};
use crate::cli::render::messages::say;
use crate::cli::render::table::Table;
use crate::model::{Error, Span, Time};

#[derive(Args)]
#[command(after_help = "\
Examples:
  padq window add --at '2027-03-01 02:00' --for 3h
  padq window done")]
pub struct Window {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Plan an upgrade, and print its window's number
    #[command(after_help = "Examples:\n  padq window add --at '2027-03-01 02:00' --lead 30m --for 3h")]
    Add {
        /// When the upgrade begins: RFC 3339, '2027-03-01 02:00' or +2h
        #[arg(long, value_name = "TIME", value_parser = time)]
        at: Time,
        /// Stop claiming this long before [default: upgrade_lead]
        #[arg(long, value_name = "DURATION")]
        lead: Option<Span>,
        /// Resume this long after it begins, without `window done`
        #[arg(long = "for", value_name = "DURATION")]
        length: Option<Span>,
    },
    /// List the windows that are open or to come
    #[command(after_help = "Examples:\n  padq window list")]
    List,
    /// Say that the upgrade is over, so that claims resume
    #[command(after_help = "Examples:\n  padq window done")]
    Done,
    /// Remove a window
    #[command(after_help = "Examples:\n  padq window remove 2")]
    Remove {
        /// Its number
        #[arg(value_name = "N", value_parser = whole::<i64>)]
        id: i64,
    },
}

impl Window {
    pub fn run(self, context: &mut Context) -> Exit {
        match self.action {
            Action::Add { at, lead, length } => add(context, at, lead, length)?,
            Action::List => list(context)?,
            Action::Done => close(context)?,
            Action::Remove { id } => remove(context, id)?,
        }
        Ok(0)
    }
}

fn add(context: &mut Context, at: Time, lead: Option<Span>, length: Option<Span>) -> Printed {
    let window = context.open()?.add_window(at, lead, length)?;
    context.report(&window, window.id)?;
    let from = if window.active { "now".into() } else { window.starts_at.local() };
    say(format_args!("claims stop from {from} until {}", describe_end(window.ends_at)));
    Ok(())
}

fn list(context: &mut Context) -> Printed {
    let windows = context.find()?.windows()?;
    if context.json {
        for window in &windows {
            context.print_json(window)?;
        }
        return Ok(());
    }
    if windows.is_empty() {
        say("no upgrade window is open or planned");
        return Ok(());
    }
    let mut table = Table::new(&["N#", "STATE", "CLAIMS STOP*", "UPGRADE*", "CLAIMS RESUME*"]);
    for window in &windows {
        let state = if window.active { "open" } else { "planned" };
        let end = describe_end(window.ends_at);
        table.row(&[&window.id, &state, &window.starts_at.local(), &window.at.local(), &end]);
    }
    context.print(&table.render())
}

fn close(context: &mut Context) -> Printed {
    let closed: Vec<i64> = context.find()?.end_windows()?.iter().map(|window| window.id).collect();
    if closed.is_empty() {
        let message = "no upgrade window is open; `padq window remove N` removes a planned one";
        return Err(Error::Refused(message.into()).into());
    }
    let numbers: Vec<String> = closed.iter().map(i64::to_string).collect();
    context.confirm(&json!({ "closed": closed }), format_args!("closed upgrade window {}", numbers.join(", ")))
}

fn remove(context: &mut Context, id: i64) -> Printed {
    context.find()?.remove_window(id)?;
    context.confirm(&json!({ "removed": id }), format_args!("removed upgrade window {id}"))
}

fn describe_end(ends_at: Option<Time>) -> String {
    match ends_at {
        Some(end) => end.local(),
        None => "`padq window done`".into(),
    }
}
