use std::io::{self, Seek};

use clap::Args;

use crate::cli::context::Context;
use crate::cli::exit::{Exit, Printed};
use crate::cli::render::messages::say;
use crate::cli::render::style::safe;
use crate::cli::render::table::Table;
use crate::model::Argv;
use crate::queue::{ClockStatus, Queue};

#[derive(Args)]
#[command(after_help = "\
Examples:
  padq clock
  padq clock prices --skipped-events | ./append-history.sh
  padq clock nightly --reset")]
pub struct Clock {
    /// Only this clock
    name: Option<String>,
    /// Print the events that its limits made it skip, as JSON Lines
    #[arg(long, requires = "name")]
    skipped_events: bool,
    /// Start it again from now, as after a jump of the system clock; it skips missed times and keeps all events
    #[arg(long, requires = "name", conflicts_with = "skipped_events")]
    reset: bool,
}

impl Clock {
    pub fn run(self, context: &mut Context) -> Exit {
        let queue = context.find()?;
        if let Some(name) = &self.name {
            if self.skipped_events {
                print_skipped_events(&queue, name, context)?;
                return Ok(0);
            }
            if self.reset {
                queue.reset_clock(name)?;
                say(format_args!("clock {name} starts again from now"));
            }
        }
        let clocks = queue.clocks(self.name.as_deref())?;
        if context.json {
            for clock in &clocks {
                context.print_json(clock)?;
            }
        } else if clocks.is_empty() {
            say("no clock is configured; add a [clock.NAME] table and run `padq config apply`");
        } else {
            context.print(&view(&clocks))?;
        }
        Ok(0)
    }
}

/// The events go to a file first, so that a slow reader keeps no transaction open.
fn print_skipped_events(queue: &Queue, clock: &str, context: &mut Context) -> Printed {
    // A queue that does not exist yet has no folder for that file, and the unknown clock is the better error.
    queue.settings().clock_named(clock)?;
    let mut events = io::BufWriter::new(queue.files().scratch()?);
    queue.write_skipped_events(clock, &mut events)?;
    events.rewind()?;
    io::copy(events.get_mut(), &mut context.out)?;
    Ok(())
}

fn view(clocks: &[ClockStatus]) -> String {
    let mut states = Table::new(&["CLOCK*", "QUANTUM#", "LAG#", "EVENTS#", "STATUS*"]);
    let mut firings = Table::new(&["CLOCK*", "NEXT FIRING", "RULE", "WHEN*", "COMMAND*"]);
    // These go below the tables, where a narrow terminal cuts nothing off.
    let mut notes = String::new();
    for clock in clocks {
        let status = if clock.problem.is_some() { "stalled; see below" } else { &clock.message };
        states.row(&[&clock.name, &clock.quantum, &clock.lag_quanta, &clock.events_waiting, &status]);
        for firing in &clock.next_firings {
            let when = match (&firing.schedule, &firing.timezone) {
                (Some(schedule), Some(zone)) => format!("{schedule} ({zone})"),
                _ => "on events".into(),
            };
            firings.row(&[&clock.name, &firing.fires_at.local(), &firing.rule, &when, &Argv::quote(&firing.command)]);
        }
        for skip in &clock.skips {
            notes += &format!("{}\n", safe(skip));
        }
        if let Some(problem) = &clock.problem {
            notes += &format!("clock {}: {}\n", safe(&clock.name), safe(problem));
        }
    }
    let mut parts = vec![states.render()];
    if clocks.iter().any(|clock| !clock.next_firings.is_empty()) {
        parts.push(firings.render());
    }
    if !notes.is_empty() {
        parts.push(notes);
    }
    parts.join("\n")
}
