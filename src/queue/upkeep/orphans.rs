//! Recording what becomes of attempts whose owners have died. Whether they live is judged in `presence/`.

use crate::model::{Doubt, Ending, JobId, Liveness, Result, Running, Time, Token};
use crate::queue::Queue;
use crate::queue::schedule::finish::Report;
use crate::queue::transaction::Transaction;

impl Queue {
    /// Records the end of an orphan whose processes are gone: its own if that was noted, and otherwise as lost.
    pub(crate) fn record_orphan(&self, orphan: &Running) -> Result<()> {
        let ending = self.presence.noted_ending(orphan).unwrap_or_else(Ending::lost);
        let report = Report { job: orphan.job, attempt: orphan.attempt, ending };
        self.write(|tx| {
            // Its owner may have given it back before it left, and another may have claimed it under the same number.
            if tx
                .store
                .running_attempt(orphan.job)?
                .is_some_and(|running| running.owner.process == orphan.owner.process)
            {
                tx.finish(&report)?;
            }
            Ok(())
        })
    }

    /// Notes that an orphan is being sent TERM. Says whether this process is the one to send it.
    pub(crate) fn begin_stopping(&self, orphan: &Running, at: Time) -> Result<bool> {
        self.write(|tx| tx.store.note_terminated(orphan, at))
    }

    /// Ends those attempts of these jobs that are orphans and that this process cannot stop, whether or not they live.
    /// Returns their jobs.
    pub(crate) fn write_off(&self, ids: &[JobId]) -> Result<Vec<JobId>> {
        self.write(|tx| {
            let mut written_off = Vec::new();
            for running in tx.store.running()? {
                if ids.contains(&running.job) && self.presence.is_out_of_reach(&running) {
                    tx.finish(&Report { job: running.job, attempt: running.attempt, ending: Ending::written_off() })?;
                    written_off.push(running.job);
                }
            }
            Ok(written_off)
        })
    }

    pub(crate) fn has_attempts_of(&self, owner: Token) -> Result<bool> {
        self.read(|tx| Ok(tx.store.running()?.iter().any(|running| running.owner.process == owner)))
    }

    /// The running jobs of which padq cannot tell whether they live.
    pub(crate) fn doubtful_jobs(&self) -> Result<Vec<(JobId, Doubt)>> {
        self.read(|tx| {
            let mut doubtful = Vec::new();
            for running in tx.store.running()? {
                if let Some(doubt) = tx.doubt_about(&running) {
                    doubtful.push((running.job, doubt));
                }
            }
            Ok(doubtful)
        })
    }
}

impl Transaction<'_> {
    /// Why padq cannot tell whether an attempt lives. Each is judged once a transaction, however many jobs wait for it.
    pub(crate) fn doubt_about(&self, running: &Running) -> Option<Doubt> {
        if let Some(&known) = self.doubts.borrow().get(&running.job) {
            return known;
        }
        let doubt = match self.peers.liveness_of(running) {
            Liveness::Unknown(doubt) => Some(doubt),
            Liveness::Alive | Liveness::Dead => None,
        };
        self.doubts.borrow_mut().insert(running.job, doubt);
        doubt
    }
}
