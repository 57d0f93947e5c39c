use std::num::NonZeroU32;
use std::time::Duration;

use clap::Args;

use crate::cli::context::Context;
use crate::cli::input::parsers::{one_of, positive, whole};
use crate::cli::render::drain_display::Display;
use crate::cli::render::output::{Status, say};
use crate::dispatch::{DispatcherProcess, DrainOptions, Notice, Progress, Request, Update};
use crate::model::{Lane, Result, Span, State};
use crate::queue::{Queue, Receipts};

#[derive(Args)]
#[command(after_help = "\
The first INT or TERM lets running jobs finish; the second stops them.
It exits with 1 if a job failed for good, was lost or expired, now or earlier without anybody reporting it, and with 75 if a pause, window, hold, outage \
or closed stdout leaves due work.

Examples:
  padq drain -j 4
  padq drain -q --unless-running --max-time 50m
  padq drain --follow")]
pub struct Drain {
    /// Start a job only while fewer than N run under all dispatchers together [default: parallel]
    #[arg(short = 'j', long = "jobs", value_name = "N", value_parser = positive)]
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
    #[arg(long, value_name = "N", value_parser = whole::<usize>)]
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
}

impl Drain {
    pub fn run(self, context: &mut Context) -> Status {
        let queue = context.open()?;
        let Self { limit, lane: lanes, follow, max_time, max_jobs, unless_running, fail_fast, quiet, output } = self;
        let own_lanes = if lanes.is_empty() { Lane::DISPATCHED.into() } else { lanes.clone() };
        let options =
            DrainOptions { limit, lanes, follow, max_time, max_jobs, fail_fast, unless_running, ..Default::default() };
        if output {
            queue.keep_finished_since(queue.now())?;
        }
        let request = Request { options, only_trouble: quiet && !output };
        let mut dispatcher = DispatcherProcess::start_in_front_of(&queue, request, output)?;

        let mut display = Display::new(context, quiet, output);
        let mut shown = Ok(());
        let mut receipts = Receipts::default();
        let report = loop {
            receipts.send_if_due(&queue);
            match dispatcher.next(Duration::from_secs(1)) {
                Ok(None) => {}
                Ok(Some(Update::Round { events, report, left, at })) => {
                    let progress = Progress { queue: &queue, report: &report, left };
                    shown = shown.and(display.show(&events, progress));
                    if shown.is_err() || display.is_closed() {
                        // With nobody to tell, it ends as soon as it can without losing a result.
                        dispatcher.finish();
                    }
                    receipts.note(&events, at);
                    if output {
                        queue.keep_finished_since(at)?;
                    }
                }
                Ok(Some(Update::Notice(_))) if quiet => {}
                Ok(Some(Update::Notice(Notice::Finishing))) => {
                    display.say("letting running jobs finish; interrupt again to stop them");
                }
                Ok(Some(Update::Notice(Notice::Stopping))) => display.say("stopping the running jobs"),
                Ok(Some(Update::End(report))) => break report,
                Err(crash) => {
                    display.end(None);
                    say(crash.message);
                    return Ok(crash.exit_code);
                }
            }
        };
        receipts.send(&queue);
        let is_closed = display.is_closed();
        display.end(report.as_ref().ok());
        let mut code = report?.exit_code();
        if is_closed && has_unclaimed_work(&queue, &own_lanes)? {
            say("work is left: stdout was closed, so this drain claimed no more");
            if code == 0 {
                code = 75;
            }
        }
        if code == 0 {
            shown?;
        }
        Ok(code)
    }
}

/// Whether these lanes have pending jobs, and work is due that no other dispatcher claims.
fn has_unclaimed_work(queue: &Queue, lanes: &[Lane]) -> Result<bool> {
    let summary = queue.summary()?;
    let has_pending = lanes.iter().any(|lane| summary.lanes[lane].counts[&State::Pending] > 0);
    Ok(has_pending && summary.needs_dispatcher)
}
