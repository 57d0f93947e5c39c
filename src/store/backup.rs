//! Copying a whole queue.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use rusqlite::Connection;
use walkdir::WalkDir;

use super::files::sync_folder;
use super::{Files, Store, beside, failure, is_damage};
use crate::model::{Error, IoContext, Result};

impl Store {
    /// The caller keeps payload files from being deleted meanwhile. A copy that fails leaves nothing behind.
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
            copy.pragma_update(None, "journal_mode", "WAL")?;
            let mut names =
                copy.prepare("SELECT payload_file FROM jobs INDEXED BY filed WHERE payload_file IS NOT NULL")?;
            names.query_map([], |row| row.get(0))?.collect::<rusqlite::Result<Vec<String>>>()
        };
        let payloads = snapshot()
            .map_err(|error| if is_damage(&error) { self.failure(error) } else { failure(target, &error) })?;
        let payloads = payloads.into_iter().map(|name| self.files.payloads().join(name));
        let others = ["logs", "inbox"].into_iter().flat_map(|folder| WalkDir::new(self.files.root().join(folder)));
        let others = others.flatten().filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path);
        for path in payloads.chain(others) {
            let mut original = match File::open(&path) {
                // A log was pruned meanwhile, or a payload is missing in the queue itself and fails its job there too.
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                opened => opened.on_queue("read", &path)?,
            };
            let copy = files.root().join(path.strip_prefix(self.files.root()).unwrap_or(&path));
            let mut file = files.create_file(&copy)?;
            // The inbox orders its files by their times.
            io::copy(&mut original, &mut file)
                .and_then(|_| file.set_modified(original.metadata()?.modified()?))
                .on_queue("write", &copy)?;
        }
        File::open(files.root()).and_then(|folder| Ok(rustix::fs::syncfs(folder)?)).on_queue("sync", files.root())?;
        fs::rename(&draft, target).on_queue("write", target)?;
        sync_folder(target.parent().unwrap_or(target))
    }
}
