//! What a drain shows: a live display on a terminal, plain lines elsewhere, or JSON.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use super::log_text::LogText;
use super::output::{ALERT, Done, colour_of, safe, say};
use super::table::clip;
use crate::cli::context::Context;
use crate::dispatch::{DrainReport, Progress};
use crate::model::{Change, Event, JobEvent, JobId, Span, State, text};

const RUNNING_SHOWN: usize = 8;
const TITLE_SHOWN: usize = 120;

pub struct Display<'a> {
    context: &'a mut Context,
    is_quiet: bool,
    prints_logs: bool,
    bar: Option<ProgressBar>,
    running: BTreeMap<JobId, String>,
    stderr: anstream::Stderr,
    began: Instant,
}

#[derive(Serialize)]
struct WithOutput<'a> {
    #[serde(flatten)]
    event: &'a Event,
    #[serde(skip_serializing_if = "Option::is_none")]
    output: Option<LogText>,
}

impl<'a> Display<'a> {
    pub fn new(context: &'a mut Context, is_quiet: bool, prints_logs: bool) -> Self {
        let has_bar = !is_quiet && !context.json && io::stderr().is_terminal();
        let bar = Some(has_bar).filter(|has_bar| *has_bar).map(|_| ProgressBar::new(0)).filter(|bar| !bar.is_hidden());
        if let (Some(bar), Ok(style)) =
            (&bar, ProgressStyle::with_template("{wide_bar} {pos}/{len}  {prefix}  {per_sec:1}  ETA {eta}{msg}"))
        {
            let rate = |state: &indicatif::ProgressState, out: &mut dyn std::fmt::Write| {
                write!(out, "{:.1}/s", state.per_sec()).unwrap_or(())
            };
            bar.set_style(style.with_key("per_sec", rate));
            bar.enable_steady_tick(Duration::from_millis(500));
        }
        Self {
            context,
            is_quiet,
            prints_logs,
            bar,
            running: BTreeMap::new(),
            stderr: anstream::stderr(),
            began: Instant::now(),
        }
    }

    pub fn show(&mut self, events: &[Event], progress: Progress<'_>) -> Done {
        let mut lines = String::new();
        for event in events {
            let is_routine =
                matches!(event, Event::Job(job) if matches!(job.change, Change::Started | Change::Succeeded));
            let is_shown = event.is_trouble() || !self.is_quiet && (self.bar.is_none() || !is_routine);
            let ended = match event {
                Event::Job(job) if self.prints_logs && job.outcome.is_some() => Some(job),
                _ => None,
            };
            if self.context.json && (is_shown || ended.is_some()) {
                let output = ended.map(|job| LogText::new(progress.queue.read_log(job.id, job.attempt, None)));
                self.context.print_json(&WithOutput { event, output })?;
            } else if is_shown {
                describe(event, &mut lines);
            }
            if let Some(job) = ended.filter(|_| !self.context.json) {
                self.write_lines(&std::mem::take(&mut lines));
                let mut log = progress.queue.read_log(job.id, job.attempt, None);
                let mut copy = || self.context.copy(|out| log.copy_available(out).map(drop));
                if let Some(bar) = &self.bar { bar.suspend(copy) } else { copy() }?;
            }
            if let Some(job) = ended {
                progress.queue.cut_log(job.id, job.attempt);
            }
        }
        self.write_lines(&lines);
        self.update_bar(events, progress);
        self.context.flush()
    }

    pub fn say(&mut self, notice: &str) {
        self.write_lines(&format!("padq: {notice}\n"));
    }

    /// Whether the reader of its results has gone.
    pub fn is_closed(&self) -> bool {
        self.context.is_closed()
    }

    /// Jobs go on even if stderr is closed.
    fn write_lines(&mut self, lines: &str) {
        let mut write = || drop(self.stderr.write_all(lines.as_bytes()));
        match &self.bar {
            _ if lines.is_empty() => {}
            Some(bar) => bar.suspend(write),
            None => write(),
        }
    }

    fn update_bar(&mut self, events: &[Event], Progress { report, left, .. }: Progress<'_>) {
        let Some(bar) = &self.bar else { return };
        for event in events {
            match event {
                Event::Job(job) if job.change == Change::Started => self.running.insert(job.id, safe(&job.title)),
                Event::Job(job) => self.running.remove(&job.id),
                _ => None,
            };
        }
        let width = rustix::termios::tcgetwinsize(io::stderr()).map_or(80, |size| usize::from(size.ws_col).max(20));
        let line = |(id, title)| format!("\n{}", clip(format!("  {id}  {title}"), width - 2));
        let done = report.succeeded + report.failed;
        bar.update(|state| {
            state.set_len(done + left);
            state.set_pos(done);
        });
        bar.set_prefix(format!("{} done, {} failed, {} running", report.succeeded, report.failed, self.running.len()));
        bar.set_message(self.running.iter().take(RUNNING_SHOWN).map(line).collect::<String>());
    }

    pub fn end(self, report: Option<&DrainReport>) {
        self.bar.inspect(ProgressBar::finish_and_clear);
        let Some(report) = report.filter(|_| !self.is_quiet) else { return };
        if report.stood_down {
            return say("another dispatcher is claiming from all lanes, so this one is not needed");
        }
        let took = Span(self.began.elapsed().as_micros() as i64).brief();
        say(format_args!("{} succeeded, {} failed in {took}", report.succeeded, report.failed));
        report.blocked.as_ref().inspect(|reason| say(format_args!("work is left: {reason}")));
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
    let (id, change, error) = (job.id, job.change, job.error.as_deref().unwrap_or_default());
    let again = job.retry_at.map(|at| (at - job.at).brief()).unwrap_or_default();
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
