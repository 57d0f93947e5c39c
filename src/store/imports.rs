//! What has been imported.

use super::Tx;
use crate::model::{JobId, Origin, Result};

impl Tx<'_> {
    pub fn imported(&self, origin: Origin) -> Result<Option<JobId>> {
        self.value("SELECT job FROM imports WHERE origin = ?", [origin])
    }

    pub fn note_import(&self, origin: Origin, job: JobId) -> Result<()> {
        self.run("INSERT INTO imports (origin, job) VALUES (?, ?)", (origin, job)).map(drop)
    }

    pub fn forget_import(&self, origin: Origin) -> Result<()> {
        self.run("DELETE FROM imports WHERE origin = ?", [origin]).map(drop)
    }
}
