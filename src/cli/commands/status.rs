use std::io::Write;
use std::time::Duration;

use clap::Args;
use serde::Serialize;

use crate::cli::context::Context;
use crate::cli::exit::{Exit, Failure, Printed};
use crate::cli::render::messages::say;
use crate::cli::render::status_view;
use crate::cli::render::stdout::write_json;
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
    /// One for each id that no job has.
    refusals: Vec<Error>,
    can_change: bool,
}

impl Status {
    pub fn run(self, context: &mut Context) -> Exit {
        let mut shown = None;
        loop {
            // It is opened afresh, so that a default queue that does not exist yet appears when it does.
            let queue = context.find()?;
            let frame = if self.ids.is_empty() {
                queue_frame(&queue, context.json)?
            } else {
                jobs_frame(&queue, &self.ids, context.json)?
            };
            drop(queue);
            if shown.as_ref() != Some(&frame.text) {
                self.show(context, &frame.text, shown.is_none())?;
            }
            let goes_on = self.watch && frame.can_change && frame.refusals.is_empty() && !context.is_closed();
            if !goes_on {
                for refusal in &frame.refusals {
                    say(refusal);
                }
                return Ok(u8::from(!frame.refusals.is_empty()));
            }
            shown = Some(frame.text);
            std::thread::sleep(REDRAW);
        }
    }

    fn show(&self, context: &mut Context, text: &str, is_first: bool) -> Printed {
        if self.watch
            && !context.json
            && let Some((_, rows)) = terminal_size()
        {
            redraw(context, text, rows.into(), is_first)?;
        } else {
            context.print(text)?;
        }
        context.flush()
    }
}

fn queue_frame(queue: &Queue, json: bool) -> Result<Frame, Failure> {
    let summary = queue.summary()?;
    let text = if json { json_line(&summary)? } else { status_view::summary(queue, &summary) };
    Ok(Frame { text, refusals: Vec::new(), can_change: true })
}

fn jobs_frame(queue: &Queue, ids: &[JobId], json: bool) -> Result<Frame, Failure> {
    let mut frame = Frame::default();
    let mut views = Vec::new();
    for &id in ids {
        match queue.tracker(id) {
            Ok(tracker) => {
                frame.can_change |= !tracker.state.is_finished();
                let view = if json { json_line(&tracker)? } else { status_view::job(queue, &tracker)? };
                views.push(view);
            }
            Err(refusal @ (Error::UnknownJob { .. } | Error::Refused(_))) => frame.refusals.push(refusal),
            Err(error) => return Err(error.into()),
        }
    }
    frame.text = if json { views.concat() } else { views.join("\n") };
    Ok(frame)
}

fn json_line(value: &impl Serialize) -> Result<String, Failure> {
    let mut line = Vec::new();
    write_json(&mut line, value)?;
    Ok(String::from_utf8_lossy(&line).into())
}

/// Writes over the last frame line by line, which does not flicker as clearing the screen would.
fn redraw(context: &mut Context, text: &str, rows: usize, is_first: bool) -> Printed {
    const CLEAR_SCREEN: &str = "\x1b[2J";
    const CURSOR_HOME: &str = "\x1b[H";
    const CLEAR_LINE: &str = "\x1b[2K";
    const CLEAR_REST_OF_LINE: &str = "\x1b[K";
    const CLEAR_REST_OF_SCREEN: &str = "\x1b[J";

    if is_first {
        write!(context.out, "{CLEAR_SCREEN}")?;
    }
    write!(context.out, "{CURSOR_HOME}")?;
    for line in text.lines().take(rows.saturating_sub(2).max(1)) {
        write!(context.out, "{CLEAR_LINE}")?;
        context.print(line)?;
        writeln!(context.out, "{CLEAR_REST_OF_LINE}")?;
    }
    write!(context.out, "{CLEAR_REST_OF_SCREEN}")?;
    Ok(())
}
