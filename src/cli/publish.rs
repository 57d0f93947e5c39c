use std::path::PathBuf;

use clap::{ArgGroup, Args};
use serde_json::value::{RawValue, to_raw_value};

use super::Context;
use super::output::Status;
use super::records::{Input, json_error};
use crate::model::text::counted;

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
    pub fn run(mut self, context: &mut Context) -> Status {
        let queue = context.find()?;
        let mut batch = queue.publish(&self.clock)?;
        self.payload.extend(self.payload_file.map(|path| Input::open(&path, true)?.whole()).transpose()?);
        for text in &self.payload {
            let json = serde_json::from_str::<Box<RawValue>>(text);
            // What is meant as JSON and is not would reach the rules as a string, and fail there much later.
            let json = if text.trim_start().starts_with('{') { json } else { json.or_else(|_| to_raw_value(text)) };
            batch.push(&json.map_err(|error| json_error(&error))?)?;
        }
        if let Some(path) = self.batch {
            Input::open(&path, true)?
                .each_json(|json| batch.push(serde_json::from_str(json).map_err(|error| json_error(&error))?))?;
        }
        let published = batch.commit()?;
        context.report(&published, format_args!("published {}", counted(published.events, "event")))?;
        Ok(0)
    }
}
