//! Which files the inbox looks at.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use walkdir::{DirEntry, WalkDir};

use crate::import::event_names::{Folder, is_event_name};
use crate::queue::Queue;

/// The event files in all watched folders, by modification time and then by name.
pub fn list(queue: &Queue, complaints: &mut Vec<String>) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for (index, root) in queue.inbox_folders(&queue.settings()).iter().enumerate() {
        // The first folder is the queue's own inbox.
        let is_own = index == 0;
        let is_legacy = !is_own && is_legacy_layout(root);
        for entry in WalkDir::new(root).into_iter().filter_entry(|entry| is_watched(entry, is_legacy)) {
            match entry {
                // The queue's own inbox need not exist, and a file may go away while its folder is read.
                Err(error) if is_missing(&error) && (is_own || error.depth() > 0) => {}
                Err(error) => complaints.push(format!("cannot read the watched folder {}: {error}", root.display())),
                Ok(entry) if entry.file_type().is_file() && is_event_name(entry.file_name()) => {
                    let modified = entry.metadata().ok().and_then(|metadata| metadata.modified().ok());
                    files.push((modified, entry.file_name().to_owned(), entry.into_path()));
                }
                Ok(entry) if is_own && is_forgotten(&entry) => {
                    complaints
                        .push(format!("{} stays in the inbox: an event's name ends in .nse", entry.path().display()));
                }
                Ok(_) => {}
            }
        }
    }
    files.sort_unstable();
    files.dedup();
    files.into_iter().map(|(.., path)| path).collect()
}

fn is_missing(error: &walkdir::Error) -> bool {
    error.io_error().is_some_and(|error| error.kind() == io::ErrorKind::NotFound)
}

/// Whether a file has kept a name that is not an event's for so long that nobody is about to rename it.
fn is_forgotten(entry: &DirEntry) -> bool {
    let age = entry.metadata().ok().and_then(|metadata| metadata.modified().ok()?.elapsed().ok());
    entry.file_type().is_file() && age > Some(Duration::from_secs(60))
}

fn is_legacy_layout(root: &Path) -> bool {
    let Ok(entries) = fs::read_dir(root) else { return false };
    entries.flatten().any(|entry| Folder::of(&entry.file_name()).is_evt())
}

/// What is in `EvtQueue`, `Process` or `Bad` belongs to the old server, and hidden names to whoever is writing them.
fn is_watched(entry: &DirEntry, is_legacy: bool) -> bool {
    match Folder::of(entry.file_name()) {
        Folder::Queue => false,
        _ if entry.depth() == 0 => true,
        Folder::Intake(_) => true,
        Folder::Process | Folder::Bad => false,
        Folder::Other => {
            let is_beside_evt_folders = is_legacy && entry.depth() == 1;
            let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
            !is_beside_evt_folders && !is_hidden
        }
    }
}
