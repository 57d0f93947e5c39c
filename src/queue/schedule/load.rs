//! What each phase of a round loads before it decides.
//!
//! This is a forecast of what the rules will read, and it takes the same few calls for any number of jobs. A wrong
//! forecast costs further calls and changes no result: see `store::working_set`.

use std::collections::BTreeSet;

use crate::model::{JobId, Lane, Line, Need, Result};
use crate::queue::transaction::Transaction;
use crate::store::LineDepth;

/// A job with more dependents than this has them settled one call at a time.
const DEPENDENTS_LOADED: usize = 16;
/// Of a line that admits one job, the rules look at the holder and at the first waiter, or at the first two waiters.
const PLAIN: LineDepth = LineDepth { places: 2, parked: 2, admits_many: false, is_counted: false };
/// Pauses are loaded all together, unless there are this many more than the phase has jobs.
const SPARE_PAUSES: usize = 16;

/// How many jobs may pass through one line in a phase.
#[derive(Clone, Copy)]
struct Traffic {
    /// Those that start or end.
    moving: usize,
    /// Those that start. Each leaves the wait list, and brings the next waiter to its front.
    starting: usize,
}

impl Traffic {
    fn ending(jobs: usize) -> Self {
        Self { moving: jobs, starting: 0 }
    }

    fn starting(jobs: usize) -> Self {
        Self { moving: jobs, starting: jobs }
    }
}

impl Transaction<'_> {
    /// For recording the ends of these jobs, which lets their dependents, successors and waiters move up.
    pub(super) fn load_for_finishes(&self, ended: &[JobId]) -> Result<()> {
        let count = ended.len();
        self.store.load_pauses(count + SPARE_PAUSES)?;
        self.store.load_running_attempts(ended)?;
        self.store.load_jobs(ended)?;

        let mut next = self.store.load_dependents(ended, DEPENDENTS_LOADED)?;
        next.extend(self.load_sources_of(ended)?);
        self.load_lines_of(ended, Traffic::ending(count))?;
        let next = self.store.load_jobs(&next)?;

        let mut with_parents = Vec::new();
        self.store.each_loaded_job(&next, |job| {
            if job.has_parents {
                with_parents.push(job.id);
            }
        });
        self.store.load_unmet_parents(&with_parents, count + 1)?;
        self.load_sources_of(&next)?;
        self.load_lines_of(&next, Traffic::ending(count))?;
        Ok(())
    }

    /// For filling so many slots from these lanes.
    pub(super) fn load_for_claims(&self, lanes: &[Lane], slots: usize) -> Result<()> {
        self.store.load_pauses(slots + SPARE_PAUSES)?;
        self.store.load_lines(vec![(Line::instance(), LineDepth { parked: 1, ..PLAIN })])?;
        let ready = self.store.load_ready(lanes, slots)?;
        let mut candidates = self.store.load_jobs(&ready)?;

        // On a padlock that admits many, each job that starts wakes the next.
        let waiters = self.load_lines_of(&candidates, Traffic::starting(slots))?;
        let waiters = self.store.load_jobs(&waiters)?;
        // Their other lines are likely to be their own.
        self.load_lines_of(&waiters, Traffic { moving: slots, starting: 1 })?;
        candidates.extend(waiters);
        self.load_tasks(&candidates)
    }

    /// Returns the first jobs of those sources.
    fn load_sources_of(&self, jobs: &[JobId]) -> Result<Vec<JobId>> {
        let mut sources = Vec::new();
        self.store.each_loaded_job(jobs, |job| {
            if let Some(source) = &job.source {
                sources.push((source.clone(), job.turn));
            }
        });
        self.store.load_sources(sources)
    }

    /// Returns the waiters that may be woken one after another.
    fn load_lines_of(&self, jobs: &[JobId], traffic: Traffic) -> Result<Vec<JobId>> {
        let mut lines = Vec::new();
        self.store.each_loaded_job(jobs, |job| {
            for need in job.lines() {
                let depth = self.depth_of(&need, traffic);
                lines.push((need.line, depth));
            }
        });
        self.store.load_lines(lines)
    }

    fn depth_of(&self, need: &Need, Traffic { moving, starting }: Traffic) -> LineDepth {
        if !self.admits_many(need) {
            // Here one job starts at most.
            return LineDepth { parked: 1 + starting.min(1), ..PLAIN };
        }
        LineDepth {
            places: 2 * moving + PLAIN.places,
            parked: 1 + starting,
            admits_many: true,
            is_counted: self.is_counted(&need.line),
        }
    }

    fn load_tasks(&self, jobs: &[JobId]) -> Result<()> {
        let mut with_inline_payload = Vec::new();
        let mut environments = BTreeSet::new();
        self.store.each_loaded_job(jobs, |job| {
            if job.payload.as_ref().is_some_and(|payload| payload.file.is_none()) {
                with_inline_payload.push(job.id);
            }
            environments.extend([job.environment, job.overrides].into_iter().flatten());
        });
        for (cached, _) in self.queue.environments.borrow().iter() {
            environments.remove(cached);
        }
        self.store.load_inline_payloads(&with_inline_payload)?;
        self.store.load_environments(environments)
    }
}
