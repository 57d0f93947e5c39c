//! The folders that the configuration names, and how they may lie to each other.

use std::path::PathBuf;

use crate::model::{Error, Result, Settings};
use crate::queue::Queue;
use crate::store::real_path;

/// The folders of `PATH.d` in which padq deletes files of its own accord.
const OWN_FOLDERS: [&str; 4] = ["payloads", "flags", "logs", "pipes"];

impl Queue {
    /// The folders from which a drain takes files.
    pub(crate) fn inbox_folders(&self, settings: &Settings) -> Vec<PathBuf> {
        let mut folders = vec![self.files().inbox()];
        folders.extend_from_slice(&settings.inbox.watch);
        folders
    }

    /// Refuses folders that would feed the queue its own output, or lose that output to its cleaning.
    pub(crate) fn check_folders(&self, settings: &Settings) -> Result<()> {
        let root = self.files().root();
        let own = OWN_FOLDERS.map(|name| real_path(&root.join(name)));

        // These are all the folders to which padq writes, each with its name for people.
        let mut written = Vec::new();
        for (key, folder) in settings.output_folders() {
            let folder = real_path(&root.join(folder));
            if own.iter().any(|own| folder.starts_with(own)) {
                return Err(Error::Invalid(format!(
                    "{key} {} is inside a folder that padq cleans; choose another",
                    folder.display()
                )));
            }
            written.push((key, folder));
        }
        written.extend(own.map(|folder| ("the queue's own folder", folder)));

        for watched in self.inbox_folders(settings) {
            let watched = real_path(&watched);
            for (what, folder) in &written {
                if folder.starts_with(&watched) || watched.starts_with(folder) {
                    return Err(Error::Invalid(format!(
                        "the watched folder {} overlaps {what} {}, which would feed the queue its own output",
                        watched.display(),
                        folder.display()
                    )));
                }
            }
        }
        Ok(())
    }
}
