//! Filling the working set, and writing its changes back.
//!
//! Each operation here takes a set of keys and counts as one call to the store. SQLite is in this process, so it
//! simply runs a statement for each key.

use std::collections::hash_map::Entry;

use strum::VariantArray;

use super::transaction::Tx;
use crate::model::{EnvironmentId, Job, JobId, Lane, Line, Mode, Result, Stage, Turn};
use crate::store::working_set::{Change, Excerpt, LineExcerpt, WorkingSet};

/// How much of one line to load.
#[derive(Clone, Copy)]
pub struct LineDepth {
    /// The first holders and waiters in each mode.
    pub places: usize,
    /// The first jobs of each lane on its wait list.
    pub parked: usize,
    /// Whether it can let many jobs start in one round.
    pub admits_many: bool,
    pub is_counted: bool,
}

impl Tx<'_> {
    /// Looks at those of these jobs that are loaded.
    pub fn each_loaded_job(&self, ids: &[JobId], mut visit: impl FnMut(&Job)) {
        if let Some(set) = self.working_set.borrow().as_ref() {
            ids.iter().filter_map(|id| set.job(*id)).for_each(&mut visit);
        }
    }

    /// Returns those that were not loaded before.
    pub fn load_jobs(&self, ids: &[JobId]) -> Result<Vec<JobId>> {
        self.load(|set| {
            let mut added = Vec::new();
            for &id in ids {
                if set.job(id).is_none()
                    && let Some(job) = self.find_job(id)?
                {
                    set.add_job(job);
                    added.push(id);
                }
            }
            Ok(added)
        })
    }

    pub fn load_running_attempts(&self, ids: &[JobId]) -> Result<()> {
        self.load(|set| {
            for &id in ids {
                set.attempts.insert(id, self.running_attempt(id)?);
            }
            Ok(())
        })
    }

    /// Loads the first `depth` dependents of each job, and returns them all.
    pub fn load_dependents(&self, ids: &[JobId], depth: usize) -> Result<Vec<JobId>> {
        self.load(|set| {
            let mut all = Vec::new();
            for &id in ids {
                let dependents = self.dependents(id, depth)?;
                all.extend(&dependents);
                set.dependents.insert(id, Excerpt::new(dependents, JobId::ALL, depth));
            }
            Ok(all)
        })
    }

    pub fn load_unmet_parents(&self, ids: &[JobId], depth: usize) -> Result<()> {
        self.load(|set| {
            for &id in ids {
                set.parents.insert(id, Excerpt::new(self.unmet_parents(id, depth)?, JobId::ALL, depth));
            }
            Ok(())
        })
    }

    /// Loads the first `depth` ready jobs of each lane, and returns the first `depth` of them all.
    pub fn load_ready(&self, lanes: &[Lane], depth: usize) -> Result<Vec<JobId>> {
        self.load(|set| {
            let mut all = Vec::new();
            for &lane in lanes {
                let turns = self.first_pending([Stage::Ready], &[lane], depth)?;
                all.extend(turns.iter().copied());
                set.ready[lane as usize] = Some(Excerpt::new(turns, Turn::ALL, depth));
            }
            all.sort_unstable();
            Ok(all.into_iter().take(depth).map(Turn::job).collect())
        })
    }

    /// Loads the first two unfinished jobs of each source, in the priority of the turn, and returns them all.
    pub fn load_sources(&self, sources: Vec<(String, Turn)>) -> Result<Vec<JobId>> {
        const DEPTH: usize = 2;
        self.load(|set| {
            let mut all = Vec::new();
            for (source, turn) in sources {
                if let Entry::Vacant(entry) = set.sources.entry(source) {
                    let priority = turn.priority_start()..=turn.priority_end();
                    let turns = self.in_source(entry.key(), priority.clone(), DEPTH)?;
                    all.extend(turns.iter().map(|turn| turn.job()));
                    entry.insert(Excerpt::new(turns, priority, DEPTH));
                }
            }
            Ok(all)
        })
    }

    /// Loads the front of each line and of its wait list. Returns the jobs that wait for the lines which admit many.
    pub fn load_lines(&self, lines: Vec<(Line, LineDepth)>) -> Result<Vec<JobId>> {
        self.load(|set| {
            let mut in_crowds = Vec::new();
            for (line, depth) in lines {
                let Entry::Vacant(entry) = set.lines.entry(line) else { continue };
                let mut excerpt = Box::new(self.places_in(entry.key(), depth)?);
                // While no job is parked, the rules do not look at wait lists.
                if self.has(Stage::Parked) {
                    for (turn, stage) in self.add_wait_lists(entry.key(), depth.parked, &mut excerpt)? {
                        set.waiters.insert(turn.job(), stage);
                        if depth.admits_many {
                            in_crowds.push(turn.job());
                        }
                    }
                }
                entry.insert(excerpt);
            }
            Ok(in_crowds)
        })
    }

    fn places_in(&self, line: &Line, depth: LineDepth) -> Result<LineExcerpt> {
        let front = |mode| {
            let turns = self.ahead_in_line(line, mode, Turn::LAST, depth.places)?;
            Ok(Excerpt::new(turns, Turn::ALL, depth.places))
        };
        let mut excerpt = LineExcerpt::new(front(Mode::Exclusive)?, front(Mode::Shared)?);
        if depth.is_counted {
            // The cutoff moves by one place for each job that joins or leaves, and may be far from the front.
            let cutoff = self.cutoff(line)?;
            let start = self.taker_before(line, cutoff.last, depth.places as u32)?.unwrap_or(Turn::FIRST);
            let length = 2 * depth.places + 1;
            let turns = self.takers_after(line, start, length as u32)?;
            excerpt.near_cutoff = Some(Excerpt::new(turns, start.next()..=Turn::LAST, length));
            excerpt.cutoff = Some(cutoff);
        }
        Ok(excerpt)
    }

    /// Returns the jobs on them.
    fn add_wait_lists(&self, line: &Line, depth: usize, excerpt: &mut LineExcerpt) -> Result<Vec<(Turn, Stage)>> {
        let mut all = Vec::new();
        for &lane in Lane::VARIANTS {
            let mut turns = Vec::new();
            if self.count_in(Stage::ELIGIBLE, &[lane]) > 0 {
                let waiters = self.wait_list(line, lane, depth)?;
                turns.extend(waiters.iter().map(|(turn, _)| *turn));
                all.extend(waiters);
            }
            excerpt.wait_lists[lane as usize] = Some(Excerpt::new(turns, Turn::ALL, depth));
        }
        Ok(all)
    }

    pub fn load_inline_payloads(&self, ids: &[JobId]) -> Result<()> {
        self.load(|set| {
            for &id in ids {
                set.payloads.insert(id, self.inline_payload(id)?);
            }
            Ok(())
        })
    }

    pub fn load_environments(&self, ids: impl IntoIterator<Item = EnvironmentId>) -> Result<()> {
        self.load(|set| {
            for id in ids {
                set.environments.insert(id, self.environment(id)?);
            }
            Ok(())
        })
    }

    /// Loads every pause and hold, unless there are more than this.
    pub fn load_pauses(&self, most: usize) -> Result<()> {
        self.load(|set| {
            set.pauses = self.all_pauses(most)?;
            Ok(())
        })
    }

    /// Writes what the rules have changed in the working set, and lets go of it.
    pub fn write_changes(&self) -> Result<()> {
        self.flush()?;
        self.working_set.take();
        Ok(())
    }

    /// The set is taken out meanwhile, so that the queries in `fill` go to the database.
    ///
    /// A damaged row ends the loading and nothing else. It fails the round only if a rule does read it.
    fn load<T: Default>(&self, fill: impl FnOnce(&mut WorkingSet) -> Result<T>) -> Result<T> {
        self.flush()?;
        let mut set = self.working_set.take().unwrap_or_default();
        let result = self.as_one_call(|| fill(&mut set));
        self.working_set.replace(Some(set));
        // After some errors SQLite has rolled the transaction back.
        let can_go_on = !self.store.connection.is_autocommit();
        if can_go_on { Ok(result.unwrap_or_default()) } else { result }
    }

    /// Answers from the working set, if there is one and it knows.
    pub(super) fn loaded<T>(&self, ask: impl FnOnce(&WorkingSet) -> Option<T>) -> Option<T> {
        ask(self.working_set.borrow().as_ref()?)
    }

    /// Leaves a change to the working set, or makes it at once if that cannot take it.
    pub(super) fn change(&self, change: Change) -> Result<()> {
        if let Some(set) = self.working_set.borrow_mut().as_mut()
            && set.mirror(&change)
        {
            set.changes.push(change);
            return Ok(());
        }
        self.write_change(&change)
    }

    /// Brings the database up to date with the working set.
    pub(super) fn flush(&self) -> Result<()> {
        let Some(mut set) = self.working_set.borrow_mut().take_if(|set| set.has_changes()) else { return Ok(()) };
        self.as_one_call(|| {
            for id in std::mem::take(&mut set.changed_jobs) {
                self.write_job(set.job(id).ok_or_else(|| id.unknown())?)?;
            }
            set.changes.drain(..).try_for_each(|change| self.write_change(&change))
        })?;
        self.working_set.replace(Some(set));
        Ok(())
    }

    fn write_change(&self, change: &Change) -> Result<()> {
        match change {
            Change::WakeJob(turn, _) => self.write_ready_stage(turn.job()),
            Change::JoinLine(need, turn) => self.insert_place(need, *turn),
            Change::LeaveLine(need, turn) => self.delete_place(need, *turn),
            Change::SaveCutoff(line, cutoff) => self.write_cutoff(line, *cutoff),
            Change::BeginAttempt(running) => self.insert_running(running),
            Change::EndAttempt(job, attempt) => self.insert_attempt(*job, attempt),
            Change::NoteSuccess(success) => self.write_success(success),
            Change::ForgetDependents(parent) => self.delete_dependencies_on(*parent),
            Change::ForgetPayloadFile(job) => self.clear_payload_file(*job),
            Change::DeleteInlinePayload(job) => self.delete_inline_payload(*job),
            Change::AddUnreported(event, reporter) => self.insert_unreported(event, *reporter),
        }
    }
}
