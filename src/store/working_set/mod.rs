//! The part of a queue that one phase of a round works on, held in memory.
//!
//! A phase first *loads* what it expects to need, in a fixed number of calls to the store. The rules then *decide* one
//! job at a time, as they do anywhere else, but their reads are answered from here and their changes are kept here.
//! At the end the changes are *written* in one call.
//!
//! What is loaded affects only the cost, never the result. A read that the set cannot answer goes to the database,
//! after the changes so far. A write that it cannot mirror does the same, and ends the set.

mod excerpt;

use std::collections::BTreeSet;

pub use excerpt::Excerpt;
use foldhash::HashMap;
use strum::VariantArray;

use crate::model::{
    Attempt, Cutoff, Environment, EnvironmentId, Job, JobEvent, JobId, Lane, Line, Mode, Need, Pause, Running, Stage,
    Success, Token, Turn,
};

type ByLane = [Option<Excerpt<Turn>>; Lane::VARIANTS.len()];

/// A key that is missing from a map has not been loaded. A value of `None` means that the store has no such row.
#[derive(Default)]
pub struct WorkingSet {
    jobs: HashMap<JobId, Box<Job>>,
    /// The stages of the jobs on the loaded wait lists. Waking a job does not take its whole row.
    pub waiters: HashMap<JobId, Stage>,
    pub attempts: HashMap<JobId, Option<Running>>,
    pub ready: ByLane,
    pub lines: HashMap<Line, Box<LineExcerpt>>,
    /// The unfinished jobs of each source.
    pub sources: HashMap<String, Excerpt<Turn>>,
    pub dependents: HashMap<JobId, Excerpt<JobId>>,
    pub parents: HashMap<JobId, Excerpt<JobId>>,
    pub payloads: HashMap<JobId, Option<Vec<u8>>>,
    pub environments: HashMap<EnvironmentId, Option<Environment>>,
    pub pauses: Option<Vec<Pause>>,
    /// A job is written once, however often it has changed.
    pub changed_jobs: BTreeSet<JobId>,
    /// The other changes, in order.
    pub changes: Vec<Change>,
}

pub struct LineExcerpt {
    exclusive: Excerpt<Turn>,
    shared: Excerpt<Turn>,
    /// For a counted padlock: the takers on both sides of its cutoff.
    pub near_cutoff: Option<Excerpt<Turn>>,
    pub cutoff: Option<Cutoff>,
    pub wait_lists: ByLane,
}

/// A write that can wait for the end of the phase.
pub enum Change {
    /// For a job that is not loaded.
    WakeJob(Turn, Lane),
    JoinLine(Need, Turn),
    LeaveLine(Need, Turn),
    SaveCutoff(Line, Cutoff),
    BeginAttempt(Running),
    EndAttempt(JobId, Attempt),
    NoteSuccess(Success),
    ForgetDependents(JobId),
    ForgetPayloadFile(JobId),
    DeleteInlinePayload(JobId),
    AddUnreported(JobEvent, Option<Token>),
}

impl LineExcerpt {
    pub fn new(exclusive: Excerpt<Turn>, shared: Excerpt<Turn>) -> Self {
        Self { exclusive, shared, near_cutoff: None, cutoff: None, wait_lists: ByLane::default() }
    }

    /// Asks each excerpt of the holders and waiters in this mode, until one knows.
    pub fn ask<'a, T>(&'a self, mode: Mode, question: impl Fn(&'a Excerpt<Turn>) -> Option<T>) -> Option<T> {
        match mode {
            Mode::Shared => question(&self.shared),
            Mode::Exclusive => question(&self.exclusive).or_else(|| question(self.near_cutoff.as_ref()?)),
        }
    }

    fn edit(&mut self, mode: Mode, edit: impl Fn(&mut Excerpt<Turn>)) {
        if mode == Mode::Shared {
            return edit(&mut self.shared);
        }
        edit(&mut self.exclusive);
        if let Some(near_cutoff) = &mut self.near_cutoff {
            edit(near_cutoff);
        }
    }
}

impl WorkingSet {
    pub fn job(&self, id: JobId) -> Option<&Job> {
        self.jobs.get(&id).map(Box::as_ref)
    }

    pub fn add_job(&mut self, job: Job) {
        self.jobs.insert(job.id, Box::new(job));
    }

    pub fn has_changes(&self) -> bool {
        !self.changed_jobs.is_empty() || !self.changes.is_empty()
    }

    /// Changes a job, and moves it between the lists that follow from its fields. Says whether it was loaded.
    pub fn edit_job(&mut self, id: JobId, edit: impl FnOnce(&mut Job)) -> bool {
        let Some(mut job) = self.jobs.remove(&id) else { return false };
        self.edit_lists_of(&job, Excerpt::remove);
        edit(&mut job);
        self.edit_lists_of(&job, Excerpt::insert);
        self.jobs.insert(id, job);
        self.changed_jobs.insert(id);
        true
    }

    fn edit_lists_of(&mut self, job: &Job, edit: fn(&mut Excerpt<Turn>, Turn)) {
        let lane = job.lane as usize;
        if job.stage == Stage::Ready
            && let Some(ready) = &mut self.ready[lane]
        {
            edit(ready, job.turn);
        }
        if let Some(line) = job.parked_on.as_ref().and_then(|line| self.lines.get_mut(line))
            && let Some(wait_list) = &mut line.wait_lists[lane]
        {
            edit(wait_list, job.turn);
        }
        if !job.stage.is_finished()
            && let Some(source) = job.source.as_ref().and_then(|source| self.sources.get_mut(source))
        {
            edit(source, job.turn);
        }
    }

    /// The first job on a line's wait list, in the first lane from this one on that has any.
    pub fn next_waiter(&self, line: &Line, from: Lane) -> Option<Option<(Lane, Turn, Stage)>> {
        let wait_lists = &self.lines.get(line)?.wait_lists;
        for &lane in &Lane::VARIANTS[from as usize..] {
            if let [turn] = *wait_lists[lane as usize].as_ref()?.first(Turn::ALL, 1)? {
                let stage = match self.job(turn.job()) {
                    Some(job) => job.stage,
                    None => *self.waiters.get(&turn.job())?,
                };
                return Some(Some((lane, turn, stage)));
            }
        }
        Some(None)
    }

    /// Makes a change in what is loaded. Says whether it could.
    pub fn mirror(&mut self, change: &Change) -> bool {
        match change {
            Change::WakeJob(turn, lane) => {
                self.waiters.insert(turn.job(), Stage::Ready);
                if let Some(ready) = &mut self.ready[*lane as usize] {
                    ready.insert(*turn);
                }
            }
            Change::JoinLine(need, turn) => self.edit_line(need, |places| places.insert(*turn)),
            Change::LeaveLine(need, turn) => self.edit_line(need, |places| places.remove(*turn)),
            Change::SaveCutoff(line, cutoff) => {
                if let Some(line) = self.lines.get_mut(line) {
                    line.cutoff = Some(*cutoff);
                }
            }
            Change::BeginAttempt(Running { job, .. }) | Change::EndAttempt(job, _) => {
                self.attempts.remove(job);
            }
            Change::ForgetDependents(parent) => return self.forget_dependents(*parent),
            Change::ForgetPayloadFile(job) => {
                if let Some(payload) = self.jobs.get_mut(job).and_then(|job| job.payload.as_mut()) {
                    payload.file = None;
                }
            }
            Change::DeleteInlinePayload(job) => {
                self.payloads.remove(job);
            }
            Change::NoteSuccess(_) | Change::AddUnreported(..) => {}
        }
        true
    }

    fn edit_line(&mut self, need: &Need, edit: impl Fn(&mut Excerpt<Turn>)) {
        if let Some(line) = self.lines.get_mut(&need.line) {
            line.edit(need.mode, edit);
        }
    }

    /// This can be mirrored only if all the dependents are loaded.
    fn forget_dependents(&mut self, parent: JobId) -> bool {
        let Some(excerpt) = self.dependents.remove(&parent) else { return false };
        let Some(dependents) = excerpt.first(JobId::ALL, usize::MAX) else { return false };
        for dependent in dependents {
            if let Some(parents) = self.parents.get_mut(dependent) {
                parents.remove(parent);
            }
        }
        true
    }
}
