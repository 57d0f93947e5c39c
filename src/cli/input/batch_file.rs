//! `enqueue --batch`: one job for each JSON entry of a file.

use std::collections::HashMap;
use std::path::Path;

use xxhash_rust::xxh3::xxh3_64;

use super::job_flags::JobFlags;
use super::records::Input;
use crate::cli::render::messages::say;
use crate::model::{Error, Parent, Result, Time, json};
use crate::queue::Batch;

/// Adds the file's entries to the batch. The flags on the command line are their `defaults`.
pub fn read(path: &Path, defaults: &JobFlags, batch: &mut Batch<'_>) -> Result<()> {
    let now = Time::now();
    let mut labels = Labels::default();
    let mut has_entries = false;
    let mut uses_default_work = false;
    Input::open_text(path)?.each_json(|json| {
        let entry = parse_entry(json)?;
        has_entries = true;
        uses_default_work |= !entry.has_work();

        let entry = entry.with_defaults(defaults);
        entry.check_payload_is_reusable()?;
        let label = entry.label.clone();
        let spec = entry.into_spec(now, |label| labels.find(label))?;
        let stored = batch.push(spec)?;
        if let Some(label) = label {
            labels.note(&label, stored);
        }
        Ok(())
    })?;
    if defaults.has_work() && has_entries && !uses_default_work {
        let default = if defaults.subject.is_some() { "--subject" } else { "the command on the command line" };
        say(format_args!("every entry has its own command or subject, so {default} is not used"));
    }
    Ok(())
}

fn parse_entry(json: &str) -> Result<JobFlags> {
    if !json.starts_with('{') {
        return Err(Error::Invalid("an entry is a JSON object, such as {\"command\": [\"make\", \"test\"]}".into()));
    }
    json::parse_object(json).map_err(Error::Invalid)
}

/// The latest entry with each label. Only hashes are kept, so that a million labels take little memory.
#[derive(Default)]
struct Labels(HashMap<u64, u32>);

impl Labels {
    fn note(&mut self, label: &str, entry: Parent) {
        if let Parent::Entry(index) = entry {
            self.0.insert(xxh3_64(label.as_bytes()), index as u32);
        }
    }

    fn find(&self, label: &str) -> Option<Parent> {
        let index = self.0.get(&xxh3_64(label.as_bytes()))?;
        Some(Parent::Entry(*index as usize))
    }
}
