//! Forgetting the last successes of sources.
//!
//! A success is remembered after its job is pruned, so that a replay can tell that it was overtaken. It is of no use
//! once no earlier job of its source is unfinished or could be replayed, and no job ever returns from that state.
//! So a sweep can look at the jobs in many short transactions, and what it has found stays true.

use std::collections::BTreeMap;

use strum::VariantArray;

use super::JOBS_PER_TRANSACTION;
use crate::model::{JobId, Lane, Result, Stage, Success};
use crate::queue::Queue;
use crate::queue::transaction::Transaction;
use crate::store::Tally;

/// So many sources are checked in one walk through the jobs. This bounds a sweep's memory.
const SOURCES_AT_ONCE: usize = 20_000;
/// A sweep may look at every job, so a dispatcher waits until it has pruned one for every so many that are left.
const JOBS_PER_PRUNED: u64 = 10;

/// One pass through all successes.
pub(super) struct SuccessSweep {
    phase: Phase,
    /// The successes whose jobs are pruned and that no job is known to need, by source.
    unneeded: BTreeMap<String, Vec<Success>>,
    last_listed: Option<Success>,
    has_listed_all: bool,
    /// How many merges there had been when it began.
    merges: i64,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Listing,
    /// The jobs between these two are still to be looked at. No index finds a source's failed jobs.
    Checking {
        after: JobId,
        before: JobId,
    },
    Forgetting,
    Done,
}

impl SuccessSweep {
    pub fn new(tx: &Transaction<'_>) -> Self {
        let merges = tx.store.tally(Tally::Aliases);
        Self { phase: Phase::Listing, unneeded: BTreeMap::new(), last_listed: None, has_listed_all: false, merges }
    }

    /// `None` while too few jobs have been pruned to be worth the cost.
    pub fn if_worthwhile(tx: &Transaction<'_>) -> Option<Self> {
        let pruned = tx.store.tally(Tally::PrunedWithSource).unsigned_abs();
        let left = tx.store.count_in(Stage::VARIANTS.iter().copied(), Lane::VARIANTS);
        let is_cheap = left <= JOBS_PER_TRANSACTION as u64 || left <= pruned * JOBS_PER_PRUNED;
        if pruned > 0 && is_cheap { Some(Self::new(tx)) } else { None }
    }

    /// Whether its next transaction takes the write lock.
    pub fn is_writing(&self) -> bool {
        self.phase == Phase::Forgetting
    }

    /// Takes one short transaction, and says whether there are more.
    pub fn advance(&mut self, queue: &Queue) -> Result<bool> {
        self.phase = match self.phase {
            Phase::Listing => queue.read(|tx| self.list(tx))?,
            Phase::Checking { after, before } => queue.read(|tx| self.check(tx, after, before))?,
            Phase::Forgetting => queue.write(|tx| self.forget(tx))?,
            Phase::Done => Phase::Done,
        };
        Ok(self.phase != Phase::Done)
    }

    fn list(&mut self, tx: &Transaction<'_>) -> Result<Phase> {
        let successes = tx.store.successes_after(self.last_listed.as_ref(), JOBS_PER_TRANSACTION)?;
        self.has_listed_all = successes.len() < JOBS_PER_TRANSACTION;
        self.last_listed = successes.last().cloned();
        for success in successes {
            if tx.store.stage_of(success.job)?.is_none() {
                self.unneeded.entry(success.source.clone()).or_default().push(success);
            }
        }
        if !self.has_listed_all && self.unneeded.len() < SOURCES_AT_ONCE {
            return Ok(Phase::Listing);
        }
        let newest = self.unneeded.values().flatten().map(|success| success.job).max();
        Ok(Phase::Checking { after: JobId(0), before: newest.unwrap_or(JobId(0)) })
    }

    fn check(&mut self, tx: &Transaction<'_>, after: JobId, before: JobId) -> Result<Phase> {
        let jobs = tx.store.jobs_between(after, before, JOBS_PER_TRANSACTION)?;
        let Some(last) = jobs.last() else { return Ok(Phase::Forgetting) };
        for job in jobs.iter().filter(|job| !job.stage.is_finished() || job.is_replayable()) {
            let Some(source) = &job.source else { continue };
            // Of every priority, since the job may yet be given another.
            if let Some(successes) = self.unneeded.get_mut(&tx.store.resolve_source(source.clone())?) {
                successes.retain(|success| success.job < job.id);
            }
        }
        Ok(Phase::Checking { after: last.id, before })
    }

    fn forget(&mut self, tx: &Transaction<'_>) -> Result<Phase> {
        // A merge may have given a source earlier jobs that have been looked at under another name.
        if tx.store.tally(Tally::Aliases) != self.merges {
            *self = Self::new(tx);
            return Ok(Phase::Listing);
        }
        for _ in 0..JOBS_PER_TRANSACTION {
            let Some((_, successes)) = self.unneeded.pop_first() else { break };
            for success in &successes {
                tx.store.forget_success(success)?;
            }
        }
        if !self.unneeded.is_empty() {
            return Ok(Phase::Forgetting);
        }
        if !self.has_listed_all {
            return Ok(Phase::Listing);
        }
        tx.store.set_tally(Tally::PrunedWithSource, 0)?;
        Ok(Phase::Done)
    }
}
