//! Judging whether an orphan lives. An orphan is an attempt whose owner has died.
//!
//! It is dead only on evidence. That none of its processes can be seen is no evidence.

use std::os::fd::AsFd;
use std::path::Path;

use super::activity::Activity;
use super::handle::Presence;
use super::records::Record;
use crate::model::{Doubt, Ending, Environment, JobId, Liveness, Running};
use crate::process::{Family, Whereabouts, boot_time, current_boot};

/// What one process has found out about one orphan.
#[derive(Default)]
pub struct Orphan {
    family: Option<Family>,
}

impl Orphan {
    /// The orphan's processes, if [`Self::liveness`] has found them.
    pub fn family(&mut self) -> Option<&mut Family> {
        self.family.as_mut()
    }

    pub fn liveness(&mut self, presence: &Presence, running: &Running) -> Liveness {
        let liveness = match &mut self.family {
            Some(family) => family.liveness(presence.signals().as_fd()),
            None => self.find(presence, running),
        };
        match liveness {
            Liveness::Unknown(_) if is_marked(presence, running) => Liveness::Alive,
            liveness => liveness,
        }
    }

    fn find(&mut self, presence: &Presence, running: &Running) -> Liveness {
        if is_from_earlier_boot(running) {
            return Liveness::Dead;
        }
        let Some(signals) = running.owner.node.signals else {
            // The attempt comes from a backup or an old format, so it has no record.
            return self.search(presence, running, Liveness::Dead);
        };
        match presence.record(running) {
            Some(record) => self.find_by_record(presence, running, &record),
            // The first process would have left a note in this very file, so the attempt has never started.
            None if signals == presence.signals_id() => Liveness::Dead,
            None => self.search(presence, running, Liveness::Unknown(Doubt::NoteLost)),
        }
    }

    fn find_by_record(&mut self, presence: &Presence, running: &Running, record: &Record) -> Liveness {
        if record.ending.is_some() {
            return Liveness::Dead;
        }
        match record.root.locate() {
            Whereabouts::Here(root) => {
                let mark = presence.id_of_apart(Activity::Attempt(running.job, running.attempt));
                let family = Family::new(root, variables(presence, running)).with_mark(mark);
                self.family.insert(family).liveness(presence.signals().as_fd())
            }
            Whereabouts::Gone => Liveness::Dead,
            Whereabouts::OutOfSight if record.init.is_some_and(|init| !presence.is_alive(init)) => {
                // The kernel kills all that is in a namespace whose pid 1 has ended.
                if is_marked(presence, running) { Liveness::Alive } else { Liveness::Dead }
            }
            Whereabouts::OutOfSight => self.search(presence, running, Liveness::Unknown(Doubt::OtherNamespace)),
        }
    }

    /// Looks for an attempt by its variables and its mark.
    fn search(&mut self, presence: &Presence, running: &Running, if_not_found: Liveness) -> Liveness {
        self.family = Family::search(variables(presence, running));
        if self.family.is_some() || is_marked(presence, running) { Liveness::Alive } else { if_not_found }
    }
}

impl Presence {
    /// Whether a running attempt lives. One whose owner lives counts as alive, since the owner will record its end.
    pub fn liveness_of(&self, running: &Running) -> Liveness {
        if self.is_alive(running.owner.process) {
            return Liveness::Alive;
        }
        Orphan::default().liveness(self, running)
    }

    /// Whether an attempt is an orphan that may be alive, and that this process cannot stop.
    pub fn is_out_of_reach(&self, running: &Running) -> bool {
        if self.is_alive(running.owner.process) {
            return false;
        }
        let mut orphan = Orphan::default();
        if orphan.liveness(self, running) == Liveness::Dead {
            return false;
        }
        !orphan.family().is_some_and(Family::can_be_stopped)
    }

    /// How an attempt has ended, if its owner noted that before it died.
    pub fn noted_ending(&self, running: &Running) -> Option<Ending> {
        self.record(running)?.ending
    }
}

/// The variables by which the processes of one attempt can be told from all others.
pub fn attempt_identity(queue: &Path, job: JobId, attempt: u32) -> Environment {
    let mut identity = Environment::default();
    let [queue_name, job_name, attempt_name] = Environment::IDENTITY;
    identity.set(queue_name, queue);
    identity.set(job_name, job.to_string());
    identity.set(attempt_name, attempt.to_string());
    identity
}

/// Why a job keeps its padlocks although it may have ended, and what to do about it.
pub fn describe_doubt(job: JobId, doubt: Doubt) -> String {
    format!(
        "the padq process that ran job {job} has died, and padq cannot tell whether the job still runs: {doubt}; \
         if it has ended, `padq cancel {job} --kill --force` frees its padlocks"
    )
}

fn is_marked(presence: &Presence, running: &Running) -> bool {
    presence.others_do(Activity::Attempt(running.job, running.attempt))
}

fn variables(presence: &Presence, running: &Running) -> Vec<Vec<u8>> {
    attempt_identity(presence.queue_path(), running.job, running.attempt).assignments()
}

fn is_from_earlier_boot(running: &Running) -> bool {
    match (running.owner.node.boot, current_boot()) {
        (Some(its), Some(ours)) => its != ours,
        _ => running.started_at < boot_time(),
    }
}
