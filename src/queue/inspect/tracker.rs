//! What users see of one job.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::model::{Argv, Attempt, Filter, Job, JobId, Lane, Mode, Outcome, Result, Scalar, Scope, Stage, State, Time};
use crate::presence::Activity;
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
        let details = self.details.iter().flatten().map(|(name, value)| format!(" {name}={value}"));
        self.command.as_deref().map_or_else(|| self.subject.iter().cloned().chain(details).collect(), Argv::quote)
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
            let position = job.stage.is_pending().then(|| tx.store.position(job.turn)).transpose()?;
            tx.tracker(job, position)
        })
    }

    /// These jobs, without positions, less any that have been pruned.
    pub fn trackers(&self, ids: &[JobId]) -> Result<Vec<Tracker>> {
        self.read(|tx| tx.trackers(ids))
    }

    /// The first jobs by id that match.
    pub fn list(&self, filter: &Filter, limit: usize) -> Result<Vec<JobId>> {
        self.read(|tx| tx.matching(filter.clone(), limit))
    }

    /// A name in this filter that no stored job has, in words.
    pub(crate) fn unknown_name(&self, filter: &Filter) -> Result<Option<String>> {
        let Filter { label, source, subject, lock, .. } = filter;
        let by_one_name = [
            ("label", label, Filter { label: label.clone(), ..Filter::default() }),
            ("source", source, Filter { source: source.clone(), ..Filter::default() }),
            ("subject", subject, Filter { subject: subject.clone(), ..Filter::default() }),
            ("padlock", lock, Filter { lock: lock.clone(), ..Filter::default() }),
        ];
        for (what, name, filter) in by_one_name {
            if let Some(name) = name
                && self.list(&filter, 1)?.is_empty()
            {
                return Ok(Some(format!("the {what} '{name}'")));
            }
        }
        Ok(None)
    }

    /// A job's latest attempts that have ended, oldest first.
    pub fn attempts(&self, id: JobId, limit: usize) -> Result<Vec<Attempt>> {
        self.read(|tx| tx.store.attempts(id, limit))
    }

    pub(crate) fn attempts_started(&self, id: JobId) -> Result<u32> {
        self.read(|tx| Ok(tx.store.job(id)?.attempts))
    }

    /// Whether a pause, a window or a hold keeps this job from starting.
    pub(crate) fn is_held(&self, id: JobId) -> Result<bool> {
        self.read(|tx| Ok(tx.stoppage()?.is_some() || tx.hold_on(&tx.store.job(id)?)?.is_some()))
    }

    /// Refuses ids that are not in the queue.
    pub(crate) fn require(&self, ids: &[JobId]) -> Result<()> {
        self.read(|tx| ids.iter().try_for_each(|&id| tx.store.stage_of(id)?.map(drop).ok_or_else(|| id.unknown())))
    }

    /// How many of these jobs, from the first on, have finished, and those of them that did not succeed.
    pub(crate) fn finished_prefix(&self, ids: &[JobId]) -> Result<(usize, Vec<JobId>)> {
        self.read(|tx| {
            let mut fallen = Vec::new();
            for (done, &id) in ids.iter().enumerate() {
                match tx.store.stage_of(id)?.ok_or_else(|| id.unknown())? {
                    Stage::Succeeded => {}
                    stage if stage.is_finished() => fallen.push(id),
                    _ => return Ok((done, fallen)),
                }
            }
            Ok((ids.len(), fallen))
        })
    }

    /// The attempt that each of these jobs has under way, for those that have one.
    pub(crate) fn attempts_under_way(&self, ids: &[JobId]) -> Result<Vec<(JobId, u32)>> {
        let running = self.read(|tx| tx.store.running())?;
        Ok(running
            .iter()
            .filter(|attempt| ids.contains(&attempt.job))
            .map(|attempt| (attempt.job, attempt.attempt))
            .collect())
    }

    /// Whether another live process would start this job.
    pub(crate) fn is_served(&self, id: JobId, lane: Lane) -> bool {
        lane == Lane::Caller
            || [Activity::Claiming(lane), Activity::Serving(id)]
                .into_iter()
                .any(|activity| self.presence.others_do(activity))
    }
}

impl Transaction<'_> {
    pub(crate) fn matching(&self, mut filter: Filter, limit: usize) -> Result<Vec<JobId>> {
        filter.source = filter.source.map(|source| self.store.resolve_source(source)).transpose()?;
        self.store.matching(&filter, limit)
    }

    pub(crate) fn trackers(&self, ids: &[JobId]) -> Result<Vec<Tracker>> {
        ids.iter().filter_map(|&id| self.store.find_job(id).transpose()).map(|job| self.tracker(job?, None)).collect()
    }

    pub(crate) fn tracker(&self, job: Job, position: Option<u64>) -> Result<Tracker> {
        let last = if job.attempts > 0 { self.store.attempts(job.id, 1)?.pop() } else { None };
        let error = job.note.as_ref().or(last.as_ref().and_then(|last| last.error.as_ref()));
        let (mut waiting_for, mut percent) = (None, last.as_ref().map_or(0, |last| last.percent));
        let message = match job.stage.state() {
            State::Pending => {
                let reason = self.reason(&job)?;
                let prefix = match self.stoppage()?.map(|stoppage| stoppage.scope) {
                    Some(Scope::Window) => "[upgrade paused] ",
                    Some(_) => "[queue paused] ",
                    None => "",
                };
                (waiting_for, percent) = (Some(reason.kind), 0);
                let position = position.map(|position| format!("; position {position}")).unwrap_or_default();
                format!("{prefix}{}{position}", reason.text)
            }
            State::Running => {
                let running = self.store.running_attempt(job.id)?.ok_or_else(|| job.id.unknown())?;
                percent = running.percent;
                let age = (self.now - running.started_at).brief();
                if let Some(doubt) = self.doubt_about(&running) {
                    format!("started {age} ago; {}", describe_doubt(job.id, doubt))
                } else if !self.queue.presence.is_alive(running.owner) {
                    format!("started {age} ago by a padq process that has died; the next drain or run takes it over")
                } else if running.stop_requested {
                    "being stopped".into()
                } else {
                    running.progress.unwrap_or_else(|| format!("running for {age}"))
                }
            }
            State::Succeeded => {
                percent = 100;
                format!(
                    "succeeded in {}",
                    last.as_ref().map(|last| last.finished_at - last.started_at).unwrap_or_default().brief()
                )
            }
            state => error.map_or_else(|| state.to_string(), |error| format!("{state}: {error}")),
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
}
