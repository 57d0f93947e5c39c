//! What each phase of a round loads before it decides.
//!
//! This is a forecast of what the rules will read, and it takes the same few calls for any number of jobs. A wrong
//! forecast costs further calls and changes no result: see `store::working_set`.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::{JobId, Lane, Line, Mode, Need, Result};
use crate::queue::transaction::Transaction;
use crate::store::LineDepth;

/// A job with more dependents than this has them settled one call at a time.
const DEPENDENTS_LOADED: usize = 16;
/// A padlock that admits one job needs its holder, its first waiter and the next.
const PLAIN_DEPTH: usize = 3;
/// Pauses are loaded all together, unless there are this many more than the phase has jobs.
const SPARE_PAUSES: usize = 16;

impl Transaction<'_> {
    /// For recording the ends of these jobs, which lets their dependents, successors and waiters move up.
    pub(super) fn load_for_finishes(&self, ended: &[JobId]) -> Result<()> {
        let count = ended.len();
        self.store.load_pauses(count + SPARE_PAUSES)?;
        self.store.load_running_attempts(ended)?;
        self.store.load_jobs(ended)?;

        let mut next = self.store.load_dependents(ended, DEPENDENTS_LOADED)?;
        next.extend(self.load_sources_of(ended)?);
        next.extend(self.load_lines_of(ended, count, 1)?);
        let next = self.store.load_jobs(&next)?;

        let mut with_parents = Vec::new();
        self.store.each_loaded_job(&next, |job| {
            if job.has_parents {
                with_parents.push(job.id);
            }
        });
        self.store.load_unmet_parents(&with_parents, count + 1)?;
        self.load_sources_of(&next)?;
        let already_waiting = self.load_lines_of(&next, count, 1)?;
        self.store.load_jobs(&already_waiting)?;
        Ok(())
    }

    /// For filling so many slots from these lanes.
    pub(super) fn load_for_claims(&self, lanes: &[Lane], slots: usize) -> Result<()> {
        self.store.load_pauses(slots + SPARE_PAUSES)?;
        let instance = Need::new(Line::instance(), Mode::Exclusive);
        self.store.load_lines(BTreeMap::from([(Line::instance(), self.depth_of(&instance, slots, slots))]))?;
        let ready = self.store.load_ready(lanes, slots)?;
        let mut candidates = self.store.load_jobs(&ready)?;

        // On a padlock that admits many, each job that starts wakes the next.
        let waiters = self.load_lines_of(&candidates, slots, slots)?;
        let waiters = self.store.load_jobs(&waiters)?;
        let mut in_crowds = Vec::new();
        self.store.each_loaded_job(&waiters, |job| {
            if job.needs.iter().any(|need| self.admits_many(need)) {
                in_crowds.push(job.id);
            }
        });
        self.load_lines_of(&in_crowds, slots, 1)?;
        candidates.extend(in_crowds);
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

    /// Returns the first jobs on the wait lists of those lines.
    fn load_lines_of(&self, jobs: &[JobId], moving: usize, woken: usize) -> Result<Vec<JobId>> {
        let mut lines = BTreeMap::new();
        self.store.each_loaded_job(jobs, |job| {
            for need in job.lines() {
                let depth = self.depth_of(&need, moving, woken);
                let known: &mut LineDepth = lines.entry(need.line).or_insert(depth);
                if depth.places > known.places {
                    *known = depth;
                }
            }
        });
        self.store.load_lines(lines)
    }

    /// If the line admits many, `moving` jobs may start or end on it in this phase, and `woken` may be woken.
    fn depth_of(&self, need: &Need, moving: usize, woken: usize) -> LineDepth {
        if !self.admits_many(need) {
            return LineDepth { places: PLAIN_DEPTH, parked: 2, is_counted: false };
        }
        LineDepth { places: 2 * moving + PLAIN_DEPTH, parked: woken + 1, is_counted: self.is_counted(&need.line) }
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
