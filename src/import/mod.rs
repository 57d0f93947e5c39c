//! Turns the files of other queues into jobs: once with `migrate-legacy`, or as they arrive in the inbox.

mod altiris;
mod detect;
mod event;
mod event_names;
mod header;
mod importer;
mod inbox;
mod nq;
mod options;
mod pueue;
mod pueue_state;
mod unpack;

use std::path::Path;

use importer::Importer;
pub use importer::Migration;
pub use inbox::Inbox;
pub use options::{Format, MigrateOptions};

use crate::model::{Error, IoContext, Result};
use crate::queue::Queue;

/// Imports every item that it can, in order. `progress` gets the number of items that are done, and their total.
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
