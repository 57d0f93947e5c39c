use std::num::NonZeroU32;
use std::thread;

use clap::Args;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use super::Context;
use super::companion::Companion;
use super::drain_display::Display;
use super::output::{Status, findings, say};
use super::parsers::one_of;
use super::table::clip;
use crate::dispatch::{self, DrainControl, DrainOptions};
use crate::model::{IoContext, Lane, Span};
use crate::process::{close_inherited_on_exec, is_ignored};

#[derive(Args)]
#[command(after_help = "\
The first INT or TERM lets running jobs finish; the second stops them.
It exits with 1 if a job failed for good, was lost or expired, and with 75 if a pause, window, hold or outage \
leaves due work.

Examples:
  padq drain -j 4
  padq drain -q --unless-running --max-time 50m
  padq drain --follow")]
pub struct Drain {
    /// Start a job only while fewer than N run under all dispatchers together [default: parallel]
    #[arg(short = 'j', long = "jobs", value_name = "N")]
    limit: Option<NonZeroU32>,
    /// Print failures only
    #[arg(short, long)]
    quiet: bool,
    /// Keep waiting for work
    #[arg(short, long)]
    follow: bool,
    /// Stop claiming after this long
    #[arg(long, value_name = "DURATION")]
    max_time: Option<Span>,
    /// Stop claiming after N attempts have started
    #[arg(long, value_name = "N")]
    max_jobs: Option<usize>,
    /// Exit with 0 at once if another dispatcher is claiming from all lanes
    #[arg(long)]
    unless_running: bool,
    /// Stop claiming at the first failure
    #[arg(long)]
    fail_fast: bool,
    /// Claim from this lane only; may be repeated
    #[arg(long, value_delimiter = ',', ignore_case = true, value_parser = one_of(&Lane::DISPATCHED))]
    lane: Vec<Lane>,
    /// Print each attempt's log to stdout, whole, as it ends
    #[arg(long)]
    output: bool,
    #[arg(long, hide = true)]
    companion: bool,
}

impl Drain {
    pub fn run(self, context: &mut Context) -> Status {
        close_inherited_on_exec().on_queue("read", "/proc/self/fd".as_ref())?;
        let wanted = self.companion.then(Companion::orders).transpose()?;
        let own = wanted.clone().unwrap_or_default();
        let mut queue = context.open()?;
        let path = queue.path().to_owned();
        let Self { limit, max_time, max_jobs, unless_running, fail_fast, .. } = self;
        let follow = self.follow || self.companion;
        let options =
            DrainOptions { limit, lanes: self.lane, follow, max_time, max_jobs, fail_fast, unless_running, wanted };
        let drain = dispatch::Drain::new(&mut queue, options);
        let control = drain.control();
        handle_signals(control.clone(), self.quiet).on_queue("handle signals for", &path)?;
        if self.companion {
            thread::spawn(move || (Companion::until_dismissed(), control.finish()));
            // Its waiter reads this only at the end, so it must not fill the pipe.
            let mut room = 20;
            drain
                .run(|events, _| room -= findings(events, &own).take(room).map(|line| say(clip(line, 500))).count())?;
            return Ok(0);
        }

        let mut display = Display::new(context, self.quiet, self.output);
        let mut shown = Ok(());
        let report = drain.run(|events, progress| {
            if let Err(failure) = display.show(events, progress) {
                // With nobody to tell, it ends as soon as it can without losing a result.
                control.finish();
                shown = Err(failure);
            }
        });
        display.end(report.as_ref().ok());
        match report?.exit_code() {
            0 => shown.map(|()| 0),
            code => Ok(code),
        }
    }
}

fn handle_signals(control: DrainControl, is_quiet: bool) -> std::io::Result<()> {
    let hang_up = (!is_ignored(SIGHUP)).then_some(SIGHUP);
    let mut signals = Signals::new([SIGINT, SIGTERM].into_iter().chain(hang_up))?;
    thread::Builder::new().spawn(move || {
        let mut was_asked = false;
        for signal in signals.forever() {
            // A terminal that goes away may send several HUPs, and none of them means "stop my jobs".
            let message = if signal != SIGHUP && std::mem::replace(&mut was_asked, true) {
                control.stop();
                "stopping the running jobs"
            } else {
                control.finish();
                "letting running jobs finish; interrupt again to stop them"
            };
            (!is_quiet).then(|| say(message));
        }
    })?;
    Ok(())
}
