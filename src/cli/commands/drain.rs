use std::num::NonZeroU32;
use std::time::Duration;

use clap::Args;

use crate::cli::context::Context;
use crate::cli::exit::{Exit, TRY_LATER};
use crate::cli::input::parsers::{one_of, positive, whole};
use crate::cli::render::drain_display::{DisplayOptions, DrainDisplay};
use crate::cli::render::messages::say;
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
    pub fn run(self, context: &mut Context) -> Exit {
        let queue = context.open()?;
        if self.output {
            queue.keep_finished_since(queue.now())?;
        }
        let mut dispatcher = DispatcherProcess::start_in_front_of(&queue, self.request(), self.output)?;
        let mut display = DrainDisplay::new(context, DisplayOptions { is_quiet: self.quiet, prints_logs: self.output });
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
                    if self.output {
                        queue.keep_finished_since(at)?;
                    }
                }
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
        display.end(report.as_ref().ok());
        let mut code = report?.exit_code();
        if context.is_closed() && self.leaves_due_work(&queue)? {
            say("work is left: stdout was closed, so this drain claimed no more");
            if code == 0 {
                code = TRY_LATER;
            }
        }
        // A job's failure matters more than output that could not be written.
        if code == 0 {
            shown?;
        }
        Ok(code)
    }

    fn request(&self) -> Request {
        let options = DrainOptions {
            limit: self.limit,
            lanes: self.lane.clone(),
            follow: self.follow,
            max_time: self.max_time,
            max_jobs: self.max_jobs,
            fail_fast: self.fail_fast,
            unless_running: self.unless_running,
            ..Default::default()
        };
        Request { options, only_trouble: self.quiet && !self.output }
    }

    /// Whether its lanes have pending jobs, and work is due that no other dispatcher claims.
    fn leaves_due_work(&self, queue: &Queue) -> Result<bool> {
        let lanes = if self.lane.is_empty() { &Lane::DISPATCHED[..] } else { &self.lane };
        let summary = queue.summary()?;
        let has_pending = lanes.iter().any(|lane| summary.lanes[lane].counts[&State::Pending] > 0);
        Ok(has_pending && summary.needs_dispatcher)
    }
}
