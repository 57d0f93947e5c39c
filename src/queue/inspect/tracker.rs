//! What users see of one job.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::model::{Argv, Attempt, Job, JobId, Lane, Mode, Outcome, Result, Scalar, Scope, State, Time};
use crate::presence::describe_doubt;
use crate::queue::Queue;
use crate::queue::schedule::reason::WaitingFor;
use crate::queue::transaction::Transaction;

/// One job: what it is, where it stands, and why.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Tracker {
    /// Its id.
    pub id: JobId,
    /// Where it stands.
    pub state: State,
    /// One line for people: what it waits for, how far it is, or how it ended.
    pub message: String,
    /// What it waits for, if it is pending.
    pub waiting_for: Option<WaitingFor>,
    /// Its place among pending jobs in start order, from 1. Lists leave it out.
    pub position: Option<u64>,
    /// The progress that it last reported; 100 once it has succeeded.
    pub percent: u8,
    /// Its arguments, if it is a command.
    pub command: Option<Vec<String>>,
    /// Its subject, if it is a message.
    pub subject: Option<String>,
    /// The short top-level fields of a message's JSON payload.
    pub details: Option<BTreeMap<String, Scalar>>,
    /// Its label.
    pub label: Option<String>,
    /// Its source.
    pub source: Option<String>,
    /// Its priority.
    pub priority: i32,
    /// Its lane.
    pub lane: Lane,
    /// All its padlocks.
    pub locks: Vec<String>,
    /// Those of them that it shares.
    pub shared_locks: Vec<String>,
    /// Whether it runs alone.
    pub exclusive: bool,
    /// The size of its payload.
    pub payload_bytes: Option<u64>,
    /// How many attempts have started.
    pub attempts: u32,
    /// The exit code of the last attempt that ended.
    pub exit_code: Option<u8>,
    /// That attempt's outcome, unless it succeeded.
    pub failure: Option<Outcome>,
    /// When it was stored.
    pub enqueued_at: Time,
    /// When its delay or its wait for a retry ends.
    pub not_before: Option<Time>,
    /// When its first attempt started.
    pub started_at: Option<Time>,
    /// When it succeeded, failed or was cancelled.
    pub finished_at: Option<Time>,
}

impl Tracker {
    /// For people: its command as it would be typed, or its subject and details.
    pub fn work(&self) -> String {
        if let Some(command) = &self.command {
            return Argv::quote(command);
        }
        let mut text = self.subject.clone().unwrap_or_default();
        if let Some(details) = &self.details {
            for (name, value) in details {
                text += &format!(" {name}={value}");
            }
        }
        text
    }

    /// What a command that waited for this one job exits with.
    pub fn exit_status(&self) -> u8 {
        match self.state {
            State::Succeeded => 0,
            State::Failed => self.exit_code.filter(|code| *code != 0).unwrap_or(1),
            _ => 1,
        }
    }
}

impl Queue {
    /// One job, with its position if it is pending.
    pub fn tracker(&self, id: JobId) -> Result<Tracker> {
        self.read(|tx| {
            let job = tx.store.job(id)?;
            let position = if job.stage.is_pending() { Some(tx.store.position(job.turn)?) } else { None };
            tx.tracker(job, position)
        })
    }

    /// The trackers of these jobs, without positions. Jobs that have been pruned are left out.
    pub fn trackers(&self, ids: &[JobId]) -> Result<Vec<Tracker>> {
        self.read(|tx| tx.trackers(ids))
    }
}

impl Transaction<'_> {
    pub(crate) fn trackers(&self, ids: &[JobId]) -> Result<Vec<Tracker>> {
        let mut trackers = Vec::new();
        for &id in ids {
            if let Some(job) = self.store.find_job(id)? {
                trackers.push(self.tracker(job, None)?);
            }
        }
        Ok(trackers)
    }

    pub(super) fn tracker(&self, job: Job, position: Option<u64>) -> Result<Tracker> {
        let last = if job.attempts > 0 { self.store.attempts(job.id, 1)?.pop() } else { None };
        let Status { message, waiting_for, percent } = match job.stage.state() {
            State::Pending => self.pending_status(&job, position)?,
            State::Running => self.running_status(job.id)?,
            State::Succeeded => succeeded_status(last.as_ref()),
            State::Failed | State::Cancelled => unsuccessful_status(&job, last.as_ref()),
        };
        Ok(Tracker {
            id: job.id,
            state: job.stage.state(),
            message,
            waiting_for,
            position,
            percent,
            command: job.command.as_ref().map(Argv::lossy),
            details: job.details.as_deref().and_then(|details| serde_json::from_str(details).ok()),
            locks: job.padlocks(None),
            shared_locks: job.padlocks(Some(Mode::Shared)),
            exclusive: job.is_exclusive(),
            payload_bytes: job.payload.map(|payload| payload.size),
            subject: job.subject,
            label: job.label,
            source: job.source,
            priority: job.priority,
            lane: job.lane,
            attempts: job.attempts,
            exit_code: last.as_ref().and_then(|last| last.exit_code),
            failure: last.map(|last| last.outcome).filter(|outcome| *outcome != Outcome::Succeeded),
            enqueued_at: job.enqueued_at,
            not_before: job.not_before,
            started_at: job.started_at,
            finished_at: job.finished_at,
        })
    }

    fn pending_status(&self, job: &Job, position: Option<u64>) -> Result<Status> {
        let reason = self.reason(job)?;
        let prefix = match self.stoppage()?.map(|stoppage| stoppage.scope) {
            Some(Scope::Window) => "[upgrade paused] ",
            Some(_) => "[queue paused] ",
            None => "",
        };
        let mut message = format!("{prefix}{}", reason.text);
        if let Some(position) = position {
            message += &format!("; position {position}");
        }
        Ok(Status { message, waiting_for: Some(reason.kind), percent: 0 })
    }

    fn running_status(&self, id: JobId) -> Result<Status> {
        let running = self.store.running_attempt(id)?.ok_or_else(|| id.unknown())?;
        let age = (self.now - running.started_at).brief();
        let message = if let Some(doubt) = self.doubt_about(&running) {
            format!("started {age} ago; {}", describe_doubt(id, doubt))
        } else if !self.peers.is_alive(running.owner.process) {
            format!("started {age} ago by a padq process that has died; the next drain or run takes it over")
        } else if running.stop_requested {
            "being stopped".into()
        } else {
            running.progress.unwrap_or_else(|| format!("running for {age}"))
        };
        Ok(Status { message, waiting_for: None, percent: running.percent })
    }
}

/// The fields of a [`Tracker`] that are worked out differently in each state.
struct Status {
    message: String,
    waiting_for: Option<WaitingFor>,
    percent: u8,
}

fn succeeded_status(last: Option<&Attempt>) -> Status {
    let took = last.map(|last| last.finished_at - last.started_at).unwrap_or_default();
    Status { message: format!("succeeded in {}", took.brief()), waiting_for: None, percent: 100 }
}

fn unsuccessful_status(job: &Job, last: Option<&Attempt>) -> Status {
    let state = job.stage.state();
    let last_error = last.and_then(|last| last.error.as_ref());
    let message = match job.note.as_ref().or(last_error) {
        Some(error) => format!("{state}: {error}"),
        None => state.to_string(),
    };
    Status { message, waiting_for: None, percent: last.map_or(0, |last| last.percent) }
}
