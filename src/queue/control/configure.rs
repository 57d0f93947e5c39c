//! Changing the stored configuration.

use std::path::Path;
use std::sync::Arc;

use crate::model::{Changes, Error, Filter, Result, Settings, State};
use crate::queue::Queue;
use crate::queue::transaction::Transaction;
use crate::store::{read_config_file, working_folder};

/// How [`Queue::configure`] goes about it.
#[derive(Clone, Copy, Debug, Default)]
pub struct ConfigureOptions {
    /// Work out the changes, and make none.
    pub dry_run: bool,
}

impl Queue {
    /// Replaces the configuration with that of a TOML file. Live dispatchers follow at once.
    pub fn apply_config(&self, file: impl AsRef<Path>) -> Result<()> {
        let settings = Self::read_config(file.as_ref())?;
        self.configure(settings, ConfigureOptions::default())?;
        Ok(())
    }

    /// Restores every default, and removes all handlers and clocks.
    pub fn reset_config(&self) -> Result<()> {
        self.configure(Settings::default(), ConfigureOptions::default())?;
        Ok(())
    }

    /// Reads and checks a configuration file, without applying it.
    pub(crate) fn read_config(path: &Path) -> Result<Settings> {
        let file = read_config_file(path)?;
        if Settings::has_no_keys(&file.text) {
            return Err(Error::Invalid(format!(
                "{} has no keys, so applying it would remove the whole configuration; `padq config reset` does that",
                path.display()
            )));
        }
        Settings::parse(&file.text, &file.folder).map_err(|error| error.at(path.display()))
    }

    /// Replaces the whole configuration, and returns what that changes.
    pub(crate) fn configure(&self, settings: Settings, options: ConfigureOptions) -> Result<Changes> {
        self.write_unless(options.dry_run, |tx| {
            let before = tx.settings.clone();
            tx.configure(settings)?;
            Ok(Changes::between(&before, &tx.settings))
        })
    }

    /// Changes one key, such as `parallel` or `locks.gpu`. The value is TOML or plain text; empty restores the default.
    pub fn set_config(&self, key: &str, value: &str) -> Result<()> {
        let folder = working_folder()?;
        self.write(|tx| {
            let settings = tx.settings.with(key, value, &folder)?;
            tx.configure(settings)
        })
    }

    /// The whole configuration as TOML, defaults included.
    pub fn config(&self) -> Result<String> {
        self.read(|tx| toml::to_string(&*tx.settings).map_err(|error| Error::Unusable(error.to_string())))
    }
}

impl Transaction<'_> {
    pub(crate) fn configure(&mut self, mut settings: Settings) -> Result<()> {
        self.queue.check_folders(&settings)?;
        self.configure_clocks(&mut settings)?;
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
                self.shift(&mut job, |tx, job| {
                    tx.bind(job)?;
                    tx.place(job)
                })?;
            } else {
                self.store.note_handler_changed(id)?;
            }
        }
        Ok(())
    }
}
