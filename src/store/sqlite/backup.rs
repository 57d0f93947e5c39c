//! Copying a whole queue.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use rusqlite::Connection;
use walkdir::WalkDir;

use super::tally::Tally;
use super::{Store, failure, is_damage};
use crate::model::{Error, IoContext, Result};
use crate::store::files::beside;
use crate::store::files::{Files, sync_folder};

impl Store {
    /// The caller keeps payload files and inbox files from being deleted meanwhile. A copy that fails leaves nothing behind.
    pub fn copy_to(&self, target: &Path) -> Result<()> {
        let target = std::path::absolute(target).on_queue("write", target)?;
        let files = Files::private(&target);
        let taken = [&target, files.root(), &beside(&target, "-wal")]
            .into_iter()
            .find(|path| path.symlink_metadata().is_ok())
            .map(Path::to_owned);
        if let Some(taken) = taken {
            return Err(Error::Invalid(format!("{} exists already; a backup overwrites nothing", taken.display())));
        }
        files.create_folder(&files.inbox())?;
        self.fill(&files, &target).inspect_err(|_| drop(fs::remove_dir_all(files.root())))
    }

    fn fill(&self, files: &Files, target: &Path) -> Result<()> {
        let draft = files.root().canonicalize().on_queue("open", files.root())?.join("draft");
        drop(files.create_file(&draft)?);
        let snapshot = || {
            self.connection.execute("VACUUM INTO CAST(? AS TEXT)", [draft.as_os_str().as_encoded_bytes()])?;
            let copy = Connection::open(&draft)?;
            separate_from_original(&copy)?;
            copy.pragma_update(None, "journal_mode", "WAL")?;
            let mut names =
                copy.prepare("SELECT payload_file FROM jobs INDEXED BY filed WHERE payload_file IS NOT NULL")?;
            names.query_map([], |row| row.get(0))?.collect::<rusqlite::Result<Vec<String>>>()
        };
        let payloads = snapshot()
            .map_err(|error| if is_damage(&error) { self.failure(error) } else { failure(target, &error) })?;
        for name in payloads {
            self.copy_file(&self.files.payloads().join(name), files)?;
        }
        self.copy_folder(&self.files.inbox(), files)?;
        self.copy_folder(&self.files.root().join("logs"), files)?;
        File::open(files.root()).and_then(|folder| Ok(rustix::fs::syncfs(folder)?)).on_queue("sync", files.root())?;
        fs::rename(&draft, target).on_queue("write", target)?;
        sync_folder(target.parent().unwrap_or(target))
    }

    fn copy_folder(&self, folder: &Path, target: &Files) -> Result<()> {
        for entry in WalkDir::new(folder) {
            let entry = match entry {
                // It was pruned meanwhile, or never made.
                Err(error) if error.io_error().is_some_and(|error| error.kind() == io::ErrorKind::NotFound) => continue,
                listed => listed.on_queue("read", folder)?,
            };
            if entry.file_type().is_file() {
                self.copy_file(entry.path(), target)?;
            }
        }
        Ok(())
    }

    fn copy_file(&self, path: &Path, target: &Files) -> Result<()> {
        let mut original = match File::open(path) {
            // A log was pruned meanwhile, or a payload is missing in the queue itself and fails its job there too.
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            opened => opened.on_queue("read", path)?,
        };
        let copy = target.root().join(path.strip_prefix(self.files.root()).unwrap_or(path));
        let mut file = target.create_file(&copy)?;
        // The inbox orders its files by their times, and knows them again by those.
        io::copy(&mut original, &mut file)
            .and_then(|_| file.set_modified(original.metadata()?.modified()?))
            .on_queue("write", &copy)
    }
}

/// Removes from a copy what is true only of the original and its files.
fn separate_from_original(copy: &Connection) -> rusqlite::Result<()> {
    // The whole copy is synced at its end, and thrown away if anything fails before.
    copy.execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")?;
    // A copied inbox file has another inode, but is not a new delivery.
    copy.execute("UPDATE imports SET delivery = NULL WHERE delivery IS NOT NULL", [])?;
    // The processes of these attempts are noted in the original's signals file.
    copy.execute("UPDATE running SET signals = NULL", [])?;
    copy.execute("DELETE FROM home", [])?;
    copy.execute("UPDATE tallies SET value = random() & 0x7fffffffffffffff WHERE name = ?", [Tally::QueueId as u8])?;
    Ok(())
}
