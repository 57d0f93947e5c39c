use std::path::PathBuf;

use clap::{ArgGroup, Args};
use serde_json::value::{RawValue, to_raw_value};

use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::cli::input::records::Input;
use crate::cli::render::messages::say_findings;
use crate::model::text::counted;
use crate::model::{Error, Result, json};

#[derive(Args)]
#[command(group = ArgGroup::new("events").required(true), after_help = "\
The events of one call are one batch, stored whole or not at all.

Examples:
  padq publish prices --payload '{\"symbol\": \"ACME\", \"price\": 41.5}'
  padq publish prices --batch ticks.jsonl")]
pub struct Publish {
    /// The clock
    clock: String,
    /// One event: JSON, or else text that becomes a JSON string; may be repeated
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, group = "events")]
    payload: Vec<String>,
    /// One event, read from this file; - is stdin
    #[arg(long, value_name = "FILE", group = "events")]
    payload_file: Option<PathBuf>,
    /// Many events, from JSON Lines or a JSON array; - is stdin
    #[arg(long, value_name = "FILE", group = "events")]
    batch: Option<PathBuf>,
}

impl Publish {
    pub fn run(self, context: &mut Context) -> Exit {
        let queue = context.find()?;
        let mut batch = queue.publish(&self.clock)?;
        for text in &self.payload {
            let event = event_from(text).map_err(|error| error.at("--payload"))?;
            batch.push(&event)?;
        }
        if let Some(path) = self.payload_file {
            let text = Input::open_text(&path)?.whole()?;
            let event =
                event_from(&text).map_err(|error| error.at(format_args!("--payload-file {}", path.display())))?;
            batch.push(&event)?;
        }
        if let Some(path) = self.batch {
            Input::open_text(&path)?.each_json(|value| {
                let event = serde_json::from_str(value).map_err(|error| json::invalid(&error))?;
                batch.push(event)
            })?;
        }
        let published = batch.commit()?;
        say_findings(&queue, &[]);
        context.report(&published, format_args!("published {}", counted(published.events, "event")))?;
        Ok(0)
    }
}

/// Takes JSON as it is, and makes a JSON string of any other text.
fn event_from(text: &str) -> Result<Box<RawValue>> {
    // This usually comes from an unset variable, or from a pipe whose command has failed.
    if text.trim().is_empty() {
        return Err(Error::Invalid("the event is empty; if an empty string is meant, write it as JSON: '\"\"'".into()));
    }
    match serde_json::from_str(text) {
        Ok(json) => Ok(json),
        Err(_) if is_json_lines(text) => {
            Err(Error::Invalid("this is more than one JSON value; pass many events with --batch".into()))
        }
        // As a string it would reach the rules, and fail there much later.
        Err(error) if looks_like_json(text) => Err(json::invalid(&error)),
        Err(_) => to_raw_value(text).map_err(|error| json::invalid(&error)),
    }
}

/// A bracket alone does not count, since a line of a log often starts with one.
fn looks_like_json(text: &str) -> bool {
    let text = text.trim_start();
    match text.strip_prefix('[') {
        Some(elements) => elements.trim_start().starts_with(['{', '"']),
        None => text.starts_with('{'),
    }
}

fn is_json_lines(text: &str) -> bool {
    text.lines().filter(|line| !line.trim().is_empty()).all(|line| serde_json::from_str::<&RawValue>(line).is_ok())
}
