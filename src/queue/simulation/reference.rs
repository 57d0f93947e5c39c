//! The rules as the manual states them, with no index, no wake-up and no kept count: every question scans every job.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use crate::model::{Lane, State};

#[derive(Clone, Debug)]
pub struct Job {
    pub priority: i32,
    pub source: Option<u8>,
    /// Each with whether it is shared.
    pub padlocks: BTreeMap<u8, bool>,
    pub is_exclusive: bool,
    pub lane: Lane,
    pub parents: Vec<usize>,
    pub retries: u32,
    pub holds_on_failure: bool,
    pub due: i64,
    pub expiry: Option<i64>,

    pub state: State,
    pub failures: u32,
    pub is_paused: bool,
    pub can_return: bool,
}

#[derive(Default)]
pub struct Reference {
    pub jobs: Vec<Job>,
    pub now: i64,
    pub is_paused: bool,
    pub paused_sources: BTreeSet<u8>,
    pub merged: BTreeMap<u8, u8>,
    /// A padlock that is not here has a capacity of 1.
    pub capacities: BTreeMap<u8, usize>,
}

impl Reference {
    pub fn resolve(&self, source: u8) -> u8 {
        self.merged.get(&source).map_or(source, |&next| self.resolve(next))
    }

    fn source(&self, job: usize) -> Option<u8> {
        self.jobs[job].source.map(|source| self.resolve(source))
    }

    fn all(&self) -> std::ops::Range<usize> {
        0..self.jobs.len()
    }

    pub fn in_state(&self, state: State) -> Vec<usize> {
        self.all().filter(|&job| self.jobs[job].state == state).collect()
    }

    fn share_source(&self, a: usize, b: usize) -> bool {
        self.source(a).is_some() && self.source(a) == self.source(b)
    }

    fn share_order(&self, a: usize, b: usize) -> bool {
        self.share_source(a, b) && self.jobs[a].priority == self.jobs[b].priority
    }

    fn is_eligible(&self, index: usize) -> bool {
        let job = &self.jobs[index];
        let holds = |other: usize| self.jobs[other].state == State::Failed && self.jobs[other].holds_on_failure;
        job.due <= self.now
            && !job.is_paused
            && self.source(index).is_none_or(|source| !self.paused_sources.contains(&source))
            && job.parents.iter().all(|&parent| self.jobs[parent].state == State::Succeeded)
            && !self.all().any(|other| self.share_source(index, other) && holds(other))
            && !(0..index).any(|other| self.share_order(index, other) && !self.jobs[other].state.is_finished())
    }

    /// Whether the job could run beside all of these.
    pub fn fits(&self, index: usize, others: &[usize]) -> bool {
        let job = &self.jobs[index];
        let padlock_fits = |(padlock, &is_shared): (&u8, &bool)| {
            let modes: Vec<bool> =
                others.iter().filter_map(|&other| self.jobs[other].padlocks.get(padlock).copied()).collect();
            let capacity = self.capacities.get(padlock).copied().unwrap_or(1);
            modes.iter().all(|&other| other == is_shared) && (is_shared || modes.len() < capacity)
        };
        job.padlocks.iter().all(padlock_fits)
            && others
                .iter()
                .all(|&other| !job.is_exclusive && !self.jobs[other].is_exclusive && !self.share_source(index, other))
    }

    pub fn claim(&mut self, limit: usize, lanes: &[Lane]) -> Vec<usize> {
        for job in self.in_state(State::Pending) {
            if self.jobs[job].expiry.is_some_and(|expiry| expiry <= self.now) {
                self.cancel(job);
            }
        }
        let mut started = Vec::new();
        while let Some(job) = self.next(limit, lanes) {
            (self.jobs[job].state, self.jobs[job].expiry) = (State::Running, None);
            started.push(job);
        }
        started
    }

    fn next(&self, limit: usize, lanes: &[Lane]) -> Option<usize> {
        let running = self.in_state(State::Running);
        let mut line = self.in_state(State::Pending);
        line.retain(|&job| self.is_eligible(job) && !self.is_paused && running.len() < limit);
        line.sort_by_key(|&job| (Reverse(self.jobs[job].priority), job));
        let is_open = |lane| {
            lanes.contains(&lane) && (lane != Lane::Slow || running.iter().all(|&job| self.jobs[job].lane != lane))
        };
        let can_start =
            |&at: &usize| is_open(self.jobs[line[at]].lane) && self.fits(line[at], &[&running, &line[..at]].concat());
        (0..line.len()).find(can_start).map(|at| line[at])
    }

    pub fn finish(&mut self, index: usize, has_succeeded: bool) {
        let job = &mut self.jobs[index];
        job.failures += 1;
        job.due = self.now + i64::from(job.failures);
        job.state = match has_succeeded {
            true => State::Succeeded,
            false if job.failures <= job.retries => State::Pending,
            false => State::Failed,
        };
        job.can_return = job.state == State::Failed;
        self.cascade();
    }

    pub fn cancel(&mut self, index: usize) {
        let job = &mut self.jobs[index];
        if !matches!(job.state, State::Running | State::Succeeded) {
            (job.state, job.can_return) = (State::Cancelled, false);
            self.cascade();
        }
    }

    fn fallen_parents(&self, job: usize) -> Vec<usize> {
        let is_fallen = |&parent: &usize| matches!(self.jobs[parent].state, State::Failed | State::Cancelled);
        self.jobs[job].parents.iter().copied().filter(is_fallen).collect()
    }

    pub fn cascade(&mut self) {
        for index in self.all() {
            let fallen = self.fallen_parents(index);
            let can_return = fallen.iter().all(|&parent| self.jobs[parent].can_return);
            let job = &mut self.jobs[index];
            if !fallen.is_empty() && (job.state == State::Pending || job.can_return) {
                (job.state, job.can_return) = (State::Cancelled, can_return);
            }
            if job.state.is_finished() && !(job.state == State::Cancelled && job.can_return) {
                (job.is_paused, job.due, job.expiry) = (false, 0, None);
            }
        }
    }

    pub fn replay(&mut self, named: usize, out_of_order: bool) {
        let mut replayed = Vec::new();
        for index in self.all() {
            let is_ahead = |later: usize| {
                self.share_order(index, later) && matches!(self.jobs[later].state, State::Running | State::Succeeded)
            };
            if (index == named || self.jobs[index].parents.iter().any(|parent| replayed.contains(parent)))
                && self.jobs[index].can_return
                && self.fallen_parents(index).is_empty()
                && (out_of_order || !(index + 1..self.jobs.len()).any(is_ahead))
            {
                let job = &mut self.jobs[index];
                (job.state, job.failures, job.can_return) = (State::Pending, 0, false);
                replayed.push(index);
            }
        }
    }
}
