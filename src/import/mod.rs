//! Older queues' files in, job specs out.

mod altiris;
pub mod event;
mod header;
mod importer;
mod inbox;
mod nq;
mod pueue;
mod pueue_state;
mod unpack;

use std::fs;
use std::path::Path;

use importer::Importer;
pub use importer::Migration;
pub use inbox::Inbox;
use walkdir::WalkDir;

use crate::model::{Error, IoContext, Result};
use crate::queue::Queue;

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, strum::Display, strum::EnumString, strum::VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Format {
    Altiris,
    Pueue,
    Nq,
}

pub struct MigrateOptions {
    pub format: Format,
    /// For Altiris events.
    pub subject: String,
    pub dry_run: bool,
    pub remove: bool,
}

impl Format {
    /// Goes by names.
    pub fn detect(path: &Path) -> Result<Self> {
        if !fs::metadata(path).on_input(path)?.is_dir() {
            return Ok(match path.file_name().unwrap_or_default() {
                name if event::is_event_name(name) => Self::Altiris,
                name if nq::is_job_name(name) => Self::Nq,
                _ => Self::Pueue,
            });
        }
        let mut names = fs::read_dir(path).on_input(path)?.flatten().map(|entry| entry.file_name());
        if pueue::state_file(path).is_file() {
            Ok(Self::Pueue)
        } else if names.any(|name| nq::is_job_name(&name)) {
            Ok(Self::Nq)
        } else if altiris::is_queue(path) {
            Ok(Self::Altiris)
        } else {
            Err(Error::Invalid(format!(
                "{} holds no Altiris events, no pueue state.json and no nq jobs; check the path",
                path.display()
            )))
        }
    }

    /// Refuses a path with files of which none is in this format: importing nothing from it would look like success.
    pub fn check(self, path: &Path) -> Result<()> {
        let is_found = match self {
            Self::Altiris => altiris::is_queue(path),
            Self::Pueue => pueue::state_file(path).exists(),
            Self::Nq => {
                WalkDir::new(path).max_depth(1).into_iter().flatten().any(|entry| nq::is_job_name(entry.file_name()))
            }
        };
        // `--remove` leaves an empty folder, and running the same import again is no mistake.
        let has_files = || WalkDir::new(path).into_iter().flatten().any(|entry| !entry.file_type().is_dir());
        if !is_found && has_files() {
            return Err(Error::Invalid(format!(
                "nothing in {} is named like a file of {self}; check the path and --from",
                path.display()
            )));
        }
        Ok(())
    }
}

/// Imports all that can be, in order. `progress` is told how many of how many items have been looked at.
pub fn migrate(
    queue: &Queue,
    path: &Path,
    options: &MigrateOptions,
    progress: &mut dyn FnMut(usize, usize),
) -> Result<Migration> {
    let path = path.canonicalize().on_input(path)?;
    if path.starts_with(queue.files().payloads()) {
        return Err(Error::Invalid(format!("{} belongs to the queue itself", path.display())));
    }
    let mut importer = Importer::new(queue, options, progress)?;
    let read = match options.format {
        Format::Altiris => altiris::import(&path, &mut importer),
        Format::Pueue => pueue::import(&path, &mut importer),
        Format::Nq => nq::import(&path, &mut importer),
    };
    importer.finish(read)
}
