//! Attempts whose owners have died: whether they live on, and recording their ends.

use std::os::fd::AsFd;

use crate::model::{Doubt, Ending, JobId, Liveness, Result, Running, Time, Token};
use crate::presence::Activity;
use crate::process::{Family, Whereabouts, boot_time, current_boot};
use crate::queue::Queue;
use crate::queue::schedule::round::Report;
use crate::queue::schedule::task::Task;
use crate::queue::transaction::Transaction;

/// What one process has found out about one orphan.
#[derive(Default)]
pub struct Orphan {
    /// Its processes, once they have been found.
    pub family: Option<Family>,
}

impl Orphan {
    /// It is dead only on evidence. That no process of it can be seen is none.
    pub fn liveness(&mut self, queue: &Queue, running: &Running) -> Liveness {
        let presence = queue.presence();
        let liveness = match &mut self.family {
            Some(family) => family.liveness(presence.signals().as_fd()),
            None => self.find(queue, running),
        };
        match liveness {
            Liveness::Unknown(_) if is_marked(queue, running) => Liveness::Alive,
            liveness => liveness,
        }
    }

    fn find(&mut self, queue: &Queue, running: &Running) -> Liveness {
        let presence = queue.presence();
        if is_from_earlier_boot(running) {
            return Liveness::Dead;
        }
        let Some(signals) = running.signals else {
            return self.search(queue, running, None);
        };
        let Some(record) = presence.record(running) else {
            let never_started = signals == presence.signals_id();
            return if never_started { Liveness::Dead } else { self.search(queue, running, Some(Doubt::NoteLost)) };
        };
        if record.ending.is_some() {
            return Liveness::Dead;
        }
        match record.root.locate() {
            Whereabouts::Here(root) => {
                let mark = presence.id_of_apart(Activity::Attempt(running.job, running.attempt));
                let family = self.family.insert(Family::new(root, variables(queue, running)).with_mark(mark));
                family.liveness(presence.signals().as_fd())
            }
            Whereabouts::Gone => Liveness::Dead,
            Whereabouts::OutOfSight if record.init.is_some_and(|init| !presence.is_alive(init)) => {
                // The kernel kills all that is in a namespace whose pid 1 has ended.
                if is_marked(queue, running) { Liveness::Alive } else { Liveness::Dead }
            }
            Whereabouts::OutOfSight => self.search(queue, running, Some(Doubt::OtherNamespace)),
        }
    }

    /// Looks for an attempt by its variables and its mark. `doubt` is why finding neither proves nothing.
    fn search(&mut self, queue: &Queue, running: &Running, doubt: Option<Doubt>) -> Liveness {
        self.family = Family::search(variables(queue, running));
        if self.family.is_some() || is_marked(queue, running) {
            return Liveness::Alive;
        }
        doubt.map_or(Liveness::Dead, Liveness::Unknown)
    }

    pub fn can_be_stopped(&mut self) -> bool {
        self.family.as_mut().is_some_and(Family::can_be_stopped)
    }
}

fn is_marked(queue: &Queue, running: &Running) -> bool {
    queue.presence().others_do(Activity::Attempt(running.job, running.attempt))
}

fn variables(queue: &Queue, running: &Running) -> Vec<Vec<u8>> {
    Task::identity(queue.path(), running.job, running.attempt).assignments()
}

fn is_from_earlier_boot(running: &Running) -> bool {
    match (running.boot, current_boot()) {
        (Some(its), Some(ours)) => its != ours,
        _ => running.started_at < boot_time(),
    }
}

/// Why a job keeps its padlocks although it may have ended, and what to do about it.
pub fn describe_doubt(job: JobId, doubt: Doubt) -> String {
    format!(
        "the padq process that ran job {job} has died, and padq cannot tell whether the job still runs: {doubt}; \
         if it has ended, `padq cancel {job} --kill --force` frees its padlocks"
    )
}

impl Queue {
    /// Records the end of an orphan whose processes are gone: its own if that was noted, and otherwise as lost.
    pub(crate) fn record_orphan(&self, orphan: &Running) -> Result<()> {
        let ending = self.presence.record(orphan).and_then(|record| record.ending).unwrap_or_else(Ending::lost);
        let report = Report { job: orphan.job, attempt: orphan.attempt, ending };
        self.write(|tx| {
            // Its owner may have given it back before it left, and another may have claimed it under the same number.
            if tx.store.running_attempt(orphan.job)?.is_some_and(|running| running.owner == orphan.owner) {
                tx.finish(&report)?;
            }
            Ok(())
        })
    }

    /// Notes that an orphan is being sent TERM. Says whether this process is the one to send it.
    pub(crate) fn begin_stopping(&self, orphan: &Running, at: Time) -> Result<bool> {
        self.write(|tx| tx.store.note_terminated(orphan, at))
    }

    /// For jobs that were asked to stop: ends the attempts that are orphans and that this process cannot stop, whether
    /// or not they live. Returns their jobs.
    pub(crate) fn write_off(&self, ids: &[JobId]) -> Result<Vec<JobId>> {
        self.write(|tx| {
            let mut written_off = Vec::new();
            for running in tx.store.running()? {
                if ids.contains(&running.job) && tx.is_out_of_reach(&running) {
                    tx.finish(&Report { job: running.job, attempt: running.attempt, ending: Ending::written_off() })?;
                    written_off.push(running.job);
                }
            }
            Ok(written_off)
        })
    }

    pub(crate) fn has_attempts_of(&self, owner: Token) -> Result<bool> {
        self.read(|tx| Ok(tx.store.running()?.iter().any(|running| running.owner == owner)))
    }

    /// The running jobs of which padq cannot tell whether they live.
    pub(crate) fn doubtful_jobs(&self) -> Result<Vec<(JobId, Doubt)>> {
        self.read(|tx| {
            let running = tx.store.running()?;
            Ok(running.iter().filter_map(|running| Some((running.job, tx.doubt_about(running)?))).collect())
        })
    }
}

impl Transaction<'_> {
    fn is_out_of_reach(&self, running: &Running) -> bool {
        if self.queue.presence.is_alive(running.owner) {
            return false;
        }
        let mut orphan = Orphan::default();
        orphan.liveness(self.queue, running) != Liveness::Dead && !orphan.can_be_stopped()
    }

    /// Each attempt is looked for once a transaction, however many jobs wait for it.
    pub(crate) fn doubt_about(&self, running: &Running) -> Option<Doubt> {
        let look = || {
            if self.queue.presence.is_alive(running.owner) {
                return None;
            }
            let Liveness::Unknown(doubt) = Orphan::default().liveness(self.queue, running) else { return None };
            Some(doubt)
        };
        *self.doubts.borrow_mut().entry(running.job).or_insert_with(look)
    }
}
