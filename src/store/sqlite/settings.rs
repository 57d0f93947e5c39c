//! The stored configuration.

use super::tally::Tally;
use super::transaction::Tx;
use crate::model::{Error, Result, Settings};

impl Tx<'_> {
    pub fn settings(&self) -> Result<Settings> {
        if self.tally(Tally::SettingsVersion) == 0 {
            return Ok(Settings::default());
        }
        let content: String = self.value("SELECT content FROM settings", [])?.unwrap_or_default();
        serde_json::from_str(&content).map_err(|error| {
            Error::Unusable(format!(
                "{} has a configuration that this padq cannot read: {error}",
                self.store.path.display()
            ))
        })
    }

    pub fn save_settings(&self, settings: &Settings) -> Result<()> {
        let content = serde_json::to_string(settings).map_err(|error| Error::Invalid(error.to_string()))?;
        self.run("REPLACE INTO settings VALUES (1, ?)", [content])?;
        self.add_to(Tally::SettingsVersion, 1);
        Ok(())
    }
}
