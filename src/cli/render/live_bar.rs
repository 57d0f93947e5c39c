//! The progress bar of a drain on a terminal, with the running jobs below it.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::io::{self, IsTerminal};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressState, ProgressStyle};

use super::style::safe;
use super::table::clip;
use crate::dispatch::Progress;
use crate::model::{Change, Event, JobId};

const RUNNING_SHOWN: usize = 8;

pub struct LiveBar {
    bar: ProgressBar,
    /// The titles of the running jobs.
    running: BTreeMap<JobId, String>,
}

impl LiveBar {
    /// Returns `None` if stderr cannot show one.
    pub fn new() -> Option<Self> {
        if !io::stderr().is_terminal() {
            return None;
        }
        let bar = ProgressBar::new(0);
        if bar.is_hidden() {
            return None;
        }
        let style =
            ProgressStyle::with_template("{wide_bar} {pos}/{len}  {prefix}  {per_sec:1}  ETA {eta}{msg}").ok()?;
        bar.set_style(style.with_key("per_sec", write_rate));
        bar.enable_steady_tick(Duration::from_millis(500));
        Some(Self { bar, running: BTreeMap::new() })
    }

    pub fn update(&mut self, events: &[Event], progress: Progress<'_>) {
        for event in events {
            let Event::Job(job) = event else { continue };
            if job.change == Change::Started {
                self.running.insert(job.id, safe(&job.title));
            } else {
                self.running.remove(&job.id);
            }
        }
        let report = progress.report;
        let done = report.succeeded + report.failed;
        self.bar.update(|state| {
            state.set_len(done + progress.left);
            state.set_pos(done);
        });
        let counts = format!("{} done, {} failed, {} running", report.succeeded, report.failed, self.running.len());
        self.bar.set_prefix(counts);
        self.bar.set_message(self.running_lines());
    }

    fn running_lines(&self) -> String {
        let width = match rustix::termios::tcgetwinsize(io::stderr()) {
            Ok(size) => usize::from(size.ws_col).max(20),
            Err(_) => 80,
        };
        let mut lines = String::new();
        for (id, title) in self.running.iter().take(RUNNING_SHOWN) {
            lines.push('\n');
            lines += &clip(format!("  {id}  {title}"), width - 2);
        }
        lines
    }

    /// Takes the bar off the screen while something else is written.
    pub fn suspend<T>(&self, write: impl FnOnce() -> T) -> T {
        self.bar.suspend(write)
    }

    pub fn clear(self) {
        self.bar.finish_and_clear();
    }
}

fn write_rate(state: &ProgressState, out: &mut dyn Write) {
    let _ = write!(out, "{:.1}/s", state.per_sec());
}
