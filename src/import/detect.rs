//! Tells the format of a path from the names in it.

use std::fs;
use std::path::Path;

use walkdir::WalkDir;

use super::event_names::is_event_name;
use super::options::Format;
use super::{altiris, nq, pueue};
use crate::model::{Error, IoContext, Result};

impl Format {
    pub fn detect(path: &Path) -> Result<Self> {
        if !fs::metadata(path).on_input(path)?.is_dir() {
            return Ok(Self::of_file(path));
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

    fn of_file(path: &Path) -> Self {
        let name = path.file_name().unwrap_or_default();
        if is_event_name(name) {
            Self::Altiris
        } else if nq::is_job_name(name) {
            Self::Nq
        } else {
            Self::Pueue
        }
    }

    /// Refuses a path with files of which none is in this format: importing nothing from it would look like success.
    pub fn check(self, path: &Path) -> Result<()> {
        // `--remove` leaves an empty folder, and running the same import again is no mistake.
        if self.is_found_in(path) || !has_files(path) {
            return Ok(());
        }
        Err(Error::Invalid(format!(
            "nothing in {} is named like a file of {self}; check the path and --from",
            path.display()
        )))
    }

    fn is_found_in(self, path: &Path) -> bool {
        match self {
            Self::Altiris => altiris::is_queue(path),
            Self::Pueue => pueue::state_file(path).exists(),
            Self::Nq => {
                let mut entries = WalkDir::new(path).max_depth(1).into_iter().flatten();
                entries.any(|entry| nq::is_job_name(entry.file_name()))
            }
        }
    }
}

fn has_files(path: &Path) -> bool {
    WalkDir::new(path).into_iter().flatten().any(|entry| !entry.file_type().is_dir())
}
