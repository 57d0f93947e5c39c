use std::io::Write;
use std::time::Duration;

use clap::Args;

use crate::cli::context::Context;
use crate::cli::render::output::{self, Done, say};
use crate::cli::render::status_view;
use crate::cli::render::table::terminal_size;
use crate::model::{Error, JobId};
use crate::queue::Queue;

#[derive(Args)]
#[command(after_help = "\
Examples:
  padq status
  padq status 42
  padq status --watch")]
pub struct Status {
    /// Show these jobs, not the whole queue
    #[arg(value_name = "ID")]
    ids: Vec<JobId>,
    /// Redraw as things change; with ids, until those jobs have finished
    #[arg(short, long)]
    watch: bool,
}

const REDRAW: Duration = Duration::from_millis(500);

/// One look at the queue.
#[derive(Default)]
struct Frame {
    text: String,
    refusals: Vec<Error>,
    can_change: bool,
}

impl Status {
    pub fn run(self, context: &mut Context) -> output::Status {
        let mut shown = None;
        loop {
            // Opened afresh, so that a default queue that does not exist yet appears when it does.
            let frame = self.frame(&context.find()?, context.json)?;
            if shown.as_ref() != Some(&frame.text) {
                match terminal_size().filter(|_| self.watch && !context.json) {
                    Some((_, rows)) => redraw(context, &frame.text, rows.into(), shown.is_none())?,
                    None => context.print(&frame.text)?,
                }
                context.flush()?;
            }
            if !self.watch || !frame.can_change || !frame.refusals.is_empty() || context.is_closed() {
                frame.refusals.iter().for_each(say);
                return Ok(u8::from(!frame.refusals.is_empty()));
            }
            shown = Some(frame.text);
            std::thread::sleep(REDRAW);
        }
    }

    fn frame(&self, queue: &Queue, json: bool) -> Result<Frame, output::Failure> {
        let mut frame = Frame { can_change: self.ids.is_empty(), ..Frame::default() };
        let (mut lines, mut views) = (Vec::new(), Vec::new());
        if self.ids.is_empty() {
            let summary = queue.summary()?;
            if json {
                output::write_json(&mut lines, &summary)?
            } else {
                views.push(status_view::summary(queue, &summary))
            }
        }
        for &id in &self.ids {
            match queue.tracker(id) {
                Ok(tracker) => {
                    frame.can_change |= !tracker.state.is_finished();
                    if json {
                        output::write_json(&mut lines, &tracker)?
                    } else {
                        views.push(status_view::job(queue, &tracker)?)
                    }
                }
                Err(refusal @ (Error::UnknownJob { .. } | Error::Refused(_))) => frame.refusals.push(refusal),
                Err(error) => return Err(error.into()),
            }
        }
        frame.text = if json { String::from_utf8_lossy(&lines).into() } else { views.join("\n") };
        Ok(frame)
    }
}

/// Writes over the last frame line by line, which does not flicker as clearing the screen would.
fn redraw(context: &mut Context, text: &str, rows: usize, is_first: bool) -> Done {
    write!(context.out, "{}\x1b[H", if is_first { "\x1b[2J" } else { "" })?;
    for line in text.lines().take(rows.saturating_sub(2).max(1)) {
        write!(context.out, "\x1b[2K")?;
        context.print(line)?;
        writeln!(context.out, "\x1b[K")?;
    }
    Ok(write!(context.out, "\x1b[J")?)
}
