//! Changing the stored configuration.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::model::{Changes, Error, Filter, IoContext, Result, Settings, State, limits, text};
use crate::queue::Queue;
use crate::queue::transaction::Transaction;

/// The folders of `PATH.d` in which padq deletes files of its own accord.
const OWN_FOLDERS: [&str; 4] = ["payloads", "flags", "logs", "pipes"];

impl Queue {
    /// Replaces the configuration with that of a TOML file. Live dispatchers follow at once.
    pub fn apply_config(&self, file: impl AsRef<Path>) -> Result<()> {
        self.configure(Self::read_config(file.as_ref())?, false).map(drop)
    }

    /// Restores every default, and removes all handlers and clocks.
    pub fn reset_config(&self) -> Result<()> {
        self.configure(Settings::default(), false).map(drop)
    }

    pub(crate) fn read_config(file: &Path) -> Result<Settings> {
        let mut content = Vec::new();
        let reader = text::decode(File::open(file).on_input(file)?);
        reader.take(limits::CONFIGURATION as u64 + 1).read_to_end(&mut content).on_input(file)?;
        if content.len() > limits::CONFIGURATION {
            return Err(Error::Invalid(format!("{} is longer than {} bytes", file.display(), limits::CONFIGURATION)));
        }
        let content = str::from_utf8(&content).map_err(|error| {
            let line = content[..error.valid_up_to()].split(|byte| *byte == b'\n').count();
            Error::Invalid(format!("{}: line {line}: this is not UTF-8; save the file as UTF-8", file.display()))
        })?;
        if Settings::has_no_keys(content) {
            return Err(Error::Invalid(format!(
                "{} has no keys, so applying it would remove the whole configuration; `padq config reset` does that",
                file.display()
            )));
        }
        // A pipe has no folder of its own.
        let folder = if file.is_file() { file.parent().unwrap_or(file).join(".") } else { ".".into() };
        let settings = Settings::parse(content, &folder.canonicalize().on_input(&folder)?);
        settings.map_err(|error| error.at(file.display()))
    }

    pub(crate) fn configure(&self, settings: Settings, dry_run: bool) -> Result<Changes> {
        self.write_unless(dry_run, |tx| {
            let before = tx.settings.clone();
            tx.configure(settings)?;
            Ok(Changes::between(&before, &tx.settings))
        })
    }

    /// Changes one key, such as `parallel` or `locks.gpu`. The value is TOML or plain text; empty restores the default.
    pub fn set_config(&self, key: &str, value: &str) -> Result<()> {
        let folder = std::env::current_dir().on_input(Path::new("."))?;
        self.write(|tx| tx.configure(tx.settings.with(key, value, &folder)?))
    }

    /// The whole configuration as TOML, defaults included.
    pub fn config(&self) -> Result<String> {
        self.read(|tx| toml::to_string(&*tx.settings).map_err(|error| Error::Unusable(error.to_string())))
    }

    /// The folders from which a drain takes files.
    pub(crate) fn inbox_folders(&self, settings: &Settings) -> Vec<PathBuf> {
        [self.files().inbox()].into_iter().chain(settings.inbox.watch.iter().cloned()).collect()
    }

    /// Refuses folders that would feed the queue its own output, or lose that output to its cleaning.
    pub(crate) fn check_folders(&self, settings: &Settings) -> Result<()> {
        let root = self.files().root();
        let outputs = [("copy_dir", &settings.copy_dir), ("failure_dir", &settings.failure_dir)];
        let outputs: Vec<_> =
            outputs.into_iter().filter_map(|(key, folder)| Some((key, real(&root.join(folder.as_ref()?))))).collect();
        let own = OWN_FOLDERS.map(|name| ("the queue's own folder", real(&root.join(name))));
        if let Some((key, folder)) =
            outputs.iter().find(|(_, folder)| own.iter().any(|(_, own)| folder.starts_with(own)))
        {
            return Err(Error::Invalid(format!(
                "{key} {} is inside a folder that padq cleans; choose another",
                folder.display()
            )));
        }
        for watched in self.inbox_folders(settings).iter().map(|folder| real(folder)) {
            let overlaps = |folder: &Path| folder.starts_with(&watched) || watched.starts_with(folder);
            if let Some((what, folder)) = outputs.iter().chain(&own).find(|(_, folder)| overlaps(folder)) {
                return Err(Error::Invalid(format!(
                    "the watched folder {} overlaps {what} {}, which would feed the queue its own output",
                    watched.display(),
                    folder.display()
                )));
            }
        }
        Ok(())
    }
}

/// Where a path leads, or will lead once its missing folders exist.
fn real(path: &Path) -> PathBuf {
    fn follow(path: &Path, links_left: u8) -> PathBuf {
        let (Err(_), Some(parent)) = (path.canonicalize(), path.parent()) else {
            return path.canonicalize().unwrap_or(path.into());
        };
        let parent = follow(parent, links_left);
        let Some(name) = path.file_name() else { return parent.parent().unwrap_or(&parent).into() };
        match parent.join(name).read_link() {
            Ok(target) if links_left > 0 => follow(&parent.join(target), links_left - 1),
            _ => parent.join(name),
        }
    }
    follow(path, 16)
}

impl Transaction<'_> {
    pub(crate) fn configure(&mut self, mut settings: Settings) -> Result<()> {
        self.queue.check_folders(&settings)?;
        self.wind_clocks(&mut settings)?;
        self.store.save_settings(&settings)?;
        let before = std::mem::replace(&mut self.settings, Arc::new(settings));
        self.apply_capacities()?;
        if before.handler != self.settings.handler {
            self.rebind_messages(&before)?;
        }
        Ok(())
    }

    /// A message gets the padlocks of its handler as that is now, not as it was at the enqueue. One that is running
    /// keeps what it holds, and gets them if it is tried again.
    fn rebind_messages(&mut self, before: &Settings) -> Result<()> {
        let unfinished = Filter { states: vec![State::Pending, State::Running], ..Filter::default() };
        for id in self.matching(unfinished, usize::MAX)? {
            let mut job = self.store.job(id)?;
            let Some(subject) = &job.subject else { continue };
            if before.handler_for(subject) == self.settings.handler_for(subject) {
                continue;
            }
            if job.stage.is_pending() {
                self.shift(&mut job, |tx, job| tx.bind(job).and_then(|()| tx.place(job)))?;
            } else {
                self.store.note_handler_changed(id)?;
            }
        }
        Ok(())
    }
}
