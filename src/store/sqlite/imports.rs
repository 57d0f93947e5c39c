//! What has been imported.

use super::transaction::Tx;
use crate::model::{Delivery, JobId, Origin, Result};

impl Tx<'_> {
    /// The job that this origin became, unless that is known to have come from another delivery.
    pub fn imported(&self, origin: Origin, delivery: Option<Delivery>) -> Result<Option<JobId>> {
        let sql = "SELECT job FROM imports WHERE origin = ?1 AND (?2 IS NULL OR delivery IS NULL OR delivery = ?2)";
        self.value(sql, (origin, delivery.map(|delivery| delivery.0)))
    }

    /// Replaces the note of an earlier delivery.
    pub fn note_import(&self, origin: Origin, delivery: Option<Delivery>, job: JobId) -> Result<()> {
        let sql = "REPLACE INTO imports (origin, delivery, job) VALUES (?, ?, ?)";
        self.run(sql, (origin, delivery.map(|delivery| delivery.0), job)).map(drop)
    }

    pub fn forget_import(&self, origin: Origin) -> Result<()> {
        self.run("DELETE FROM imports WHERE origin = ?", [origin]).map(drop)
    }
}
