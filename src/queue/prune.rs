//! Removing finished jobs.

use std::thread;
use std::time::Duration;

use super::{Duty, Queue, Step};
use crate::model::{Error, JobId, Result, Span, Stage, State, Time};
use crate::process::crash_point;
use crate::store::Tally;

const PRUNED_PER_STEP: usize = 1000;
/// Longer than a waiting writer sleeps between tries, so that it gets the lock between two steps.
const BREATHER: Duration = Duration::from_millis(3);

impl Queue {
    /// Removes the jobs in these states that finished more than `age` ago, with their logs and payloads, and gives
    /// the space back. It works in short transactions. Returns how many jobs went.
    pub fn prune(&self, age: Span, states: &[State], dry_run: bool) -> Result<usize> {
        if let Some(state) = states.iter().find(|state| !state.is_finished()) {
            return Err(Error::Invalid(format!("a {state} job cannot be pruned; cancel it first")));
        }
        let pruned = self.prune_some(age, states, usize::MAX, dry_run)?;
        if !dry_run {
            let cutoff = self.now() - age;
            while states.contains(&State::Succeeded) && self.write(|step| step.prune_events(cutoff))? {
                thread::sleep(BREATHER);
            }
            self.write(|step| step.tx.forget_old_successes())?;
            self.sweep()?;
            self.tidy()?;
            self.store.scrub();
        }
        Ok(pruned)
    }

    /// One step of what `keep_finished` asks for. Says whether there is more.
    pub(crate) fn prune_kept(&self) -> Result<bool> {
        let Some(age) = self.settings().keep_finished else { return Ok(false) };
        let pruned = self.prune_some(age, &[State::Succeeded, State::Cancelled], PRUNED_PER_STEP, false)?;
        let has_more_events = self.write(|step| step.prune_events(step.now - age))?;
        if pruned > 0 {
            self.tidy()?;
        }
        Ok(pruned >= PRUNED_PER_STEP || has_more_events)
    }

    fn prune_some(&self, age: Span, states: &[State], most: usize, dry_run: bool) -> Result<usize> {
        let cutoff = self.now() - age;
        let mut pruned = 0;
        // Failed jobs go first, since that is what lets their cancelled dependents go.
        for stage in [Stage::Failed, Stage::Succeeded, Stage::Cancelled]
            .into_iter()
            .filter(|stage| states.contains(&stage.state()))
        {
            let mut ids = self.read(|step| step.tx.finished_before(stage, cutoff, most))?;
            if dry_run {
                pruned += ids.len();
                continue;
            }
            ids.sort_unstable();
            for (index, ids) in ids.chunks(PRUNED_PER_STEP).enumerate() {
                (index > 0).then(|| thread::sleep(BREATHER));
                pruned += self.write(|step| {
                    ids.iter().map(|&id| step.prune(id, stage, cutoff).map(usize::from)).sum::<Result<usize>>()
                })?;
            }
        }
        Ok(pruned)
    }

    fn tidy(&self) -> Result<()> {
        while self.write(|step| step.tx.shrink())? {
            thread::sleep(BREATHER);
        }
        let newest = self.read(|step| Ok(JobId(step.tx.tally(Tally::LastJob))))?;
        self.files().remove_empty_log_folders(newest);
        Ok(())
    }
}

impl Step<'_> {
    fn prune(&mut self, id: JobId, stage: Stage, cutoff: Time) -> Result<bool> {
        let job = self.tx.find_job(id)?.filter(|job| job.stage == stage && job.finished_at <= Some(cutoff));
        let Some(mut job) = job else { return Ok(false) };
        if job.is_revivable() || self.tx.is_copy_owed(id)? || self.queue.presence.others_do(Duty::Awaiting(id)) {
            return Ok(false);
        }
        if stage == Stage::Failed {
            self.abandon(&mut job, "pruned")?;
        }
        // Before the commit: after a crash the job is pruned again, whereas nothing would find its logs.
        self.queue.files().remove_logs(id, job.attempts)?;
        crash_point("prune: logs removed");
        self.tx.delete_job(&job).map(|()| true)
    }
}
