//! The results that a dispatcher has yet to commit. Each is kept until its commit has succeeded.

use crate::model::{JobId, Result};
use crate::queue::{Claim, Claimant, PreviewResult, Queue, Report, Round};

#[derive(Default)]
pub struct Unrecorded {
    pub reports: Vec<Report>,
    pub previews: Vec<PreviewResult>,
    /// Claims that the machine kept from starting, each with the reason.
    pub unstarted: Vec<(Claim, String)>,
}

impl Unrecorded {
    /// Whether an attempt is among them. A preview does not count, since it can simply be run again.
    pub fn has_attempts(&self) -> bool {
        !self.reports.is_empty() || !self.unstarted.is_empty()
    }

    /// Undoes the claims that did not start, and says how many they were.
    pub fn give_back(&mut self, queue: &Queue) -> Result<usize> {
        let count = self.unstarted.len();
        if count > 0 {
            queue.give_back(self.unstarted.iter().map(|(claim, reason)| (claim, reason.as_str())))?;
            self.unstarted.clear();
        }
        Ok(count)
    }

    /// Records the results and claims new jobs, in one commit.
    pub fn record_and_claim(&mut self, queue: &Queue, claimant: &Claimant<'_>) -> Result<Round> {
        let round = queue.round(&self.reports, &self.previews, claimant)?;
        self.reports.clear();
        self.previews.clear();
        Ok(round)
    }

    /// Records the results of attempts and nothing else. Returns the jobs that the dispatcher is asked to stop.
    pub fn record_only(&mut self, queue: &Queue, previewing: &[JobId]) -> Result<Vec<JobId>> {
        let to_stop = queue.record(&self.reports, previewing)?;
        self.reports.clear();
        Ok(to_stop)
    }
}
