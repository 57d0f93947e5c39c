use serde::{Deserialize, Serialize};

use super::{Argv, ClockSettings, EnvironmentId, JobId, Lane, Line, Mode, Need, Policy, Stage, Time, Token, Turn};

/// A job as it is stored. The files in `store/sqlite/schema/` describe each field.
///
/// The serialized form is only what a batch spools before it takes the write lock.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Job {
    pub command: Option<Argv>,
    pub subject: Option<String>,
    pub details: Option<String>,
    pub label: Option<String>,
    pub source: Option<String>,
    pub needs: Vec<Need>,
    pub priority: i32,
    pub lane: Lane,
    pub lane_is_fixed: bool,
    pub policy: Policy,
    pub payload: Option<StoredPayload>,
    pub key: Option<String>,
    pub fingerprint: Option<i64>,
    pub not_before: Option<Time>,
    pub expires_at: Option<Time>,
    pub preview: Option<Preview>,
    pub has_parents: bool,
    pub caller: Option<Token>,
    pub enclosing_job: Option<JobId>,
    pub while_paused: bool,
    pub nice: Option<i32>,

    #[serde(skip)]
    pub id: JobId,
    #[serde(skip)]
    pub turn: Turn,
    #[serde(skip)]
    pub stage: Stage,
    #[serde(skip)]
    pub parked_on: Option<Line>,
    #[serde(skip)]
    pub environment: Option<EnvironmentId>,
    #[serde(skip)]
    pub overrides: Option<EnvironmentId>,
    #[serde(skip)]
    pub has_cooled: bool,
    #[serde(skip)]
    pub attempts: u32,
    #[serde(skip)]
    pub failures: u32,
    #[serde(skip)]
    pub outages: u32,
    #[serde(skip)]
    pub note: Option<String>,
    #[serde(skip)]
    pub enqueued_at: Time,
    #[serde(skip)]
    pub started_at: Option<Time>,
    #[serde(skip)]
    pub finished_at: Option<Time>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StoredPayload {
    pub size: u64,
    /// XXH3 of its bytes. `None` if it was stored in format 1.
    pub hash: Option<u64>,
    /// Its name in the payload folder. `None` if it is in the database, or no longer kept.
    pub file: Option<String>,
}

/// How far the handler's preview of a message has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Preview {
    Wanted {
        failures: u32,
    },
    /// Its padlocks are known, but an earlier job's are not yet.
    Done,
}

/// How the note of a replaced job begins. Notes are stored, so this text must not change.
pub(super) const REPLACED: &str = "replaced by job ";

impl Job {
    /// The lines in which it stands while eligible, each once: its padlocks, the instance mutex and its source.
    pub fn lines(&self) -> Vec<Need> {
        let mut lines = self.needs.clone();
        // A nested `run` has the instance mutex through its enclosing job.
        lines.retain(|need| self.enclosing_job.is_none() || !need.line.is_instance());
        // Where a padlock is named twice, the stronger mode sorts first and stays.
        lines.sort_unstable_by(|a, b| (&a.line, a.mode).cmp(&(&b.line, b.mode)));
        lines.dedup_by(|a, b| a.line == b.line);
        if let Some(source) = &self.source {
            lines.push(Need::new(Line::source(source), Mode::Exclusive));
        }
        lines
    }

    /// The names of the padlocks that it takes in this mode, or in any, each once.
    pub fn padlocks(&self, mode: Option<Mode>) -> Vec<String> {
        let mut names: Vec<String> = Vec::new();
        for need in self.needs.iter().filter(|need| mode.is_none_or(|mode| need.mode == mode)) {
            if let Some(name) = need.line.padlock_name()
                && !names.iter().any(|known| known == name)
            {
                names.push(name.into());
            }
        }
        names
    }

    pub fn is_exclusive(&self) -> bool {
        self.needs.iter().any(|need| need.line.is_instance())
    }

    pub fn is_firing(&self) -> bool {
        self.source.as_ref().is_some_and(|source| source.starts_with(ClockSettings::SOURCE_PREFIX))
    }

    /// Whether it runs in its enqueuer's environment. Messages and clock rules run in their dispatcher's.
    pub fn has_own_environment(&self) -> bool {
        self.environment.is_some()
    }

    /// Whether it belongs to `padq run`.
    pub fn is_run_by_caller(&self) -> bool {
        self.lane == Lane::Caller
    }

    /// Whether it is a `run` that pauses do not hold up.
    pub fn ignores_pauses(&self) -> bool {
        self.while_paused || self.enclosing_job.is_some()
    }

    /// Whether it was cancelled only because a job that it depends on has failed, and returns with that job.
    pub fn is_revivable(&self) -> bool {
        self.stage == Stage::Cancelled && self.has_parents
    }

    /// Whether it has finished but may yet be pending again.
    pub fn is_replayable(&self) -> bool {
        self.is_revivable() || (self.stage == Stage::Failed && !self.is_run_by_caller())
    }

    /// Whether it is pending and has never had an attempt.
    pub fn is_unstarted(&self) -> bool {
        self.stage.is_pending() && self.attempts == 0
    }

    /// Whether it was cancelled because a newer job has taken its key over.
    pub fn is_replaced(&self) -> bool {
        self.stage == Stage::Cancelled && self.note.as_ref().is_some_and(|note| note.starts_with(REPLACED))
    }

    /// The note of a job that is cancelled because `successor` has taken its key over.
    pub fn replacement_note(successor: JobId) -> String {
        format!("{REPLACED}{successor}, which has its key")
    }

    /// For people: its label, else its command, or its subject and source.
    pub fn title(&self) -> String {
        if let Some(label) = &self.label {
            return label.clone();
        }
        if let Some(command) = &self.command {
            return Argv::quote(&command.lossy());
        }
        match (&self.subject, &self.source) {
            (Some(subject), Some(source)) => format!("{subject} from {source}"),
            (Some(subject), None) => subject.clone(),
            (None, _) => String::new(),
        }
    }

    /// What it adds to the total that `max_queue_size` caps, while it is unfinished.
    pub fn filed_bytes(&self) -> u64 {
        self.payload.as_ref().filter(|payload| payload.file.is_some()).map_or(0, |payload| payload.size)
    }

    /// Gives it its id, and with that its place in the start order.
    pub fn number(&mut self, id: JobId) {
        let priority = match (self.enclosing_job, self.while_paused) {
            (Some(_), _) => Turn::NESTED,
            (None, true) => Turn::WHILE_PAUSED,
            (None, false) => self.priority,
        };
        self.id = id;
        self.turn = Turn::new(priority, id);
    }

    pub fn choose_lane(&mut self) {
        if !self.lane_is_fixed {
            self.lane = Lane::choose(self.priority, self.payload.as_ref().map(|payload| payload.size));
        }
    }
}
