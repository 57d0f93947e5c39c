//! Failures that nobody has reported yet.

use super::transaction::Tx;
use super::values::Json;
use crate::model::{JobEvent, JobId, Result, Time, Token};
use crate::store::working_set::Change;

impl Tx<'_> {
    pub fn add_unreported(&self, event: &JobEvent, reporter: Option<Token>) -> Result<()> {
        self.change(Change::AddUnreported(event.clone(), reporter))
    }

    pub(super) fn insert_unreported(&self, event: &JobEvent, reporter: Option<Token>) -> Result<()> {
        let sql = "REPLACE INTO unreported (job, reporter, since, event) VALUES (?, ?, ?, ?)";
        self.run(sql, (event.id, reporter, event.at, Json(event))).map(drop)
    }

    /// Gives `reporter` the first failures that `is_left_to_it` picks by their job and their present reporter.
    pub fn take_unreported(
        &self,
        reporter: Token,
        now: Time,
        limit: usize,
        is_left_to_it: impl Fn(JobId, Option<Token>) -> bool,
    ) -> Result<Vec<JobEvent>> {
        let mut jobs = Vec::new();
        let visit = |(job, present)| {
            if is_left_to_it(job, present) {
                jobs.push(job);
            }
            Ok(jobs.len() < limit)
        };
        let sql = "SELECT job, reporter FROM unreported WHERE reporter IS NOT ?";
        self.each(sql, [reporter], |row| row.try_into(), visit)?;

        let mut events = Vec::new();
        for job in jobs {
            self.run("UPDATE unreported SET reporter = ?, since = ? WHERE job = ?", (reporter, now, job))?;
            let event = self.value("SELECT event FROM unreported WHERE job = ?", [job])?;
            events.extend(event.map(|Json(event)| event));
        }
        Ok(events)
    }

    pub fn forget_unreported(&self, job: JobId) -> Result<()> {
        // A `DELETE` that finds nothing would still take the write lock.
        if self.value::<JobId>("SELECT job FROM unreported WHERE job = ?", [job])?.is_some() {
            self.run("DELETE FROM unreported WHERE job = ?", [job])?;
        }
        Ok(())
    }

    pub fn forget_unreported_of(&self, reporter: Token, until: Time) -> Result<()> {
        self.run("DELETE FROM unreported WHERE reporter = ? AND since <= ?", (reporter, until)).map(drop)
    }
}
