use std::io::{self, Seek};

use clap::Args;

use super::Context;
use super::output::{Status, safe, say};
use super::table::Table;
use crate::clock::ClockStatus;
use crate::model::Argv;

#[derive(Args)]
#[command(after_help = "\
Examples:
  padq clock
  padq clock prices --skipped-events | ./append-history.sh")]
pub struct Clock {
    /// Only this clock
    name: Option<String>,
    /// Print the events that its limits made it skip, as JSON Lines
    #[arg(long, requires = "name")]
    skipped_events: bool,
}

impl Clock {
    pub fn run(self, context: &mut Context) -> Status {
        let queue = context.find()?;
        let clocks = queue.clocks(self.name.as_deref())?;
        if let Some(name) = self.name.filter(|_| self.skipped_events) {
            // By way of a file, so that a slow reader keeps no transaction open.
            let mut events = io::BufWriter::new(queue.files().scratch()?);
            queue.write_skipped_events(&name, &mut events)?;
            events.rewind().and_then(|()| io::copy(events.get_mut(), &mut context.out))?;
        } else if context.json {
            clocks.iter().try_for_each(|clock| context.print_json(clock))?;
        } else if clocks.is_empty() {
            say("no clock is configured; add a [clock.NAME] table and run `padq config apply`");
        } else {
            context.print(&view(&clocks))?;
        }
        Ok(0)
    }
}

fn view(clocks: &[ClockStatus]) -> String {
    let mut states = Table::new(&["CLOCK*", "QUANTUM#", "LAG#", "EVENTS#", "STATUS*"]);
    let mut firings = Table::new(&["CLOCK*", "NEXT FIRING", "RULE", "COMMAND*"]);
    for clock in clocks {
        states.row(&[&clock.name, &clock.quantum, &clock.lag_quanta, &clock.events_waiting, &clock.message]);
        for firing in &clock.next_firings {
            firings.row(&[&clock.name, &firing.fires_at.local(), &firing.rule, &Argv::quote(&firing.command)]);
        }
    }
    let has_firings = clocks.iter().any(|clock| !clock.next_firings.is_empty());
    let skips: String = clocks.iter().flat_map(|clock| &clock.skips).map(|skip| safe(skip) + "\n").collect();
    let parts =
        [Some(states.render()), has_firings.then(|| firings.render()), Some(skips).filter(|skips| !skips.is_empty())];
    parts.into_iter().flatten().collect::<Vec<_>>().join("\n")
}
