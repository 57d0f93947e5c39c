//! What a drain shows: a live display on a terminal, plain lines elsewhere, or JSON.

use std::fmt::Write as _;
use std::io::Write;
use std::time::Instant;

use serde::Serialize;

use super::live_bar::LiveBar;
use super::log_text::LogText;
use super::messages::say;
use super::style::{ALERT, colour_of, safe};
use super::table::clip;
use crate::cli::context::Context;
use crate::cli::exit::Printed;
use crate::dispatch::{DrainReport, Progress};
use crate::model::{Change, Event, JobEvent, Span, State, text};
use crate::queue::Queue;

const TITLE_SHOWN: usize = 120;

#[derive(Clone, Copy)]
pub struct DisplayOptions {
    /// Show only failures, skips and warnings.
    pub is_quiet: bool,
    /// Print each attempt's log to stdout as it ends.
    pub prints_logs: bool,
}

pub struct DrainDisplay<'a> {
    context: &'a mut Context,
    options: DisplayOptions,
    bar: Option<LiveBar>,
    /// Lines for stderr are collected, so that a round costs one write.
    unwritten: String,
    stderr: anstream::Stderr,
    began: Instant,
}

#[derive(Serialize)]
struct WithOutput<'a> {
    #[serde(flatten)]
    event: &'a Event,
    output: LogText,
}

impl<'a> DrainDisplay<'a> {
    pub fn new(context: &'a mut Context, options: DisplayOptions) -> Self {
        let bar = if options.is_quiet || context.json { None } else { LiveBar::new() };
        Self { context, options, bar, unwritten: String::new(), stderr: anstream::stderr(), began: Instant::now() }
    }

    /// Shows what has happened in one round.
    pub fn show(&mut self, events: &[Event], progress: Progress<'_>) -> Printed {
        for event in events {
            if let Event::Job(job) = event
                && self.options.prints_logs
                && job.outcome.is_some()
            {
                self.show_with_log(event, job, progress.queue)?;
                progress.queue.cut_log(job.id, job.attempt);
            } else if self.is_shown(event) {
                self.show_without_log(event)?;
            }
        }
        self.write_lines();
        if let Some(bar) = &mut self.bar {
            bar.update(events, progress);
        }
        self.context.flush()
    }

    fn is_shown(&self, event: &Event) -> bool {
        if event.is_trouble() {
            return true;
        }
        if self.options.is_quiet {
            return false;
        }
        let is_routine = matches!(event, Event::Job(job) if matches!(job.change, Change::Started | Change::Succeeded));
        // The bar stands in for the routine events.
        !is_routine || self.bar.is_none()
    }

    fn show_without_log(&mut self, event: &Event) -> Printed {
        if self.context.json {
            return self.context.print_json(event);
        }
        describe(event, &mut self.unwritten);
        Ok(())
    }

    fn show_with_log(&mut self, event: &Event, job: &JobEvent, queue: &Queue) -> Printed {
        let mut log = queue.read_log(job.id, job.attempt, None);
        if self.context.json {
            return self.context.print_json(&WithOutput { event, output: LogText::new(log) });
        }
        if self.is_shown(event) {
            describe(event, &mut self.unwritten);
        }
        self.write_lines();
        let mut copy = || self.context.copy(|out| log.copy_available(out).map(drop));
        match &self.bar {
            Some(bar) => bar.suspend(copy),
            None => copy(),
        }
    }

    /// Says how the drain has taken a signal.
    pub fn say(&mut self, notice: &str) {
        if !self.options.is_quiet {
            self.unwritten += &format!("padq: {notice}\n");
            self.write_lines();
        }
    }

    /// Whether the reader of its results has gone.
    pub fn is_closed(&self) -> bool {
        self.context.is_closed()
    }

    fn write_lines(&mut self) {
        if self.unwritten.is_empty() {
            return;
        }
        let mut write = || self.stderr.write_all(self.unwritten.as_bytes());
        // Jobs go on even if stderr is closed.
        let _ = match &self.bar {
            Some(bar) => bar.suspend(write),
            None => write(),
        };
        self.unwritten.clear();
    }

    /// Clears the bar, and gives the totals if there is a report.
    pub fn end(self, report: Option<&DrainReport>) {
        if let Some(bar) = self.bar {
            bar.clear();
        }
        if self.options.is_quiet {
            return;
        }
        let Some(report) = report else { return };
        if report.stood_down {
            say("another dispatcher is claiming from all lanes, so this one is not needed");
            return;
        }
        let took = Span(self.began.elapsed().as_micros() as i64).brief();
        say(format_args!("{} succeeded, {} failed in {took}", report.succeeded, report.failed));
        if let Some(reason) = &report.blocked {
            say(format_args!("work is left: {reason}"));
        }
    }
}

fn describe(event: &Event, lines: &mut String) {
    // Writing to a string does not fail.
    let _ = match event {
        Event::Job(job) => describe_job(job, lines),
        Event::Warning { message } => writeln!(lines, "{ALERT}warning{ALERT:#}: {}", safe(message)),
        Event::Skipped(skip) => writeln!(lines, "{}", safe(skip)),
    };
}

fn describe_job(job: &JobEvent, lines: &mut String) -> std::fmt::Result {
    let JobEvent { id, change, .. } = *job;
    let error = job.error.as_deref().unwrap_or_default();
    let again = job.retry_at.map(|at| (at - job.at).brief()).unwrap_or_default();
    // The state only picks the colour.
    let (state, mut detail) = match change {
        Change::Started if job.attempt > 1 => (State::Running, format!(" (attempt {})", job.attempt)),
        Change::Started => (State::Running, String::new()),
        Change::Succeeded => (State::Succeeded, format!(" in {}", job.took.unwrap_or_default().brief())),
        Change::Deferred if job.outcome.is_none() => (State::Cancelled, format!(" ({error})")),
        Change::Retrying | Change::Deferred => (State::Cancelled, format!(" (again in {again}; {error})")),
        Change::Failed if job.outcome.is_some() => (State::Failed, format!(" ({error}; see `padq logs {id}`)")),
        Change::Failed | Change::Expired => (State::Failed, format!(" ({error})")),
        Change::Cancelled => (State::Cancelled, format!(" ({error})")),
    };
    if job.dependents_cancelled > 0 {
        write!(detail, ", cancelling {}", text::counted(job.dependents_cancelled, "dependent job"))?;
    }
    let colour = colour_of(state);
    writeln!(lines, "job {id} {colour}{change}{colour:#}{}: {}", safe(&detail), clip(safe(&job.title), TITLE_SHOWN))
}
