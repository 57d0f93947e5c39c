use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::{Job, JobId, Lane, Owner, Span, Time, Unit};

/// How an attempt ended.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString, strum::FromRepr,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[repr(u8)]
pub enum Outcome {
    /// Exit code 0.
    Succeeded = 0,
    /// Another exit code.
    Exit = 1,
    /// A signal that padq did not send.
    Signal = 2,
    /// Stopped at its timeout.
    Timeout = 3,
    /// It could not be started.
    Spawn = 4,
    /// The process that ran it died, so its result is unknown.
    Lost = 5,
    /// Stopped on request.
    Killed = 6,
}

/// One finished try of a job.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Attempt {
    /// Counts from 1, and goes on across replays.
    pub number: u32,
    /// How it ended.
    pub outcome: Outcome,
    /// The code as a shell gives it: 128+N for a signal, 124 for a timeout, 126 or 127 if it could not start.
    pub exit_code: Option<u8>,
    /// What went wrong, in words.
    pub error: Option<String>,
    /// The last progress that it reported.
    pub percent: u8,
    /// When it was claimed.
    pub started_at: Time,
    /// When its end was recorded.
    pub finished_at: Time,
}

/// An attempt under way.
#[derive(Clone, Debug)]
pub struct Running {
    pub job: JobId,
    pub attempt: u32,
    pub lane: Lane,
    /// The dispatcher or `run` caller that started it.
    pub owner: Owner,
    /// The record of the signals file in which its owner notes its pid. No two running attempts have the same.
    pub record: u32,
    /// No two running attempts have the same unit either.
    pub units: Vec<Unit>,
    pub started_at: Time,
    pub deadline: Option<Time>,
    pub stop_requested: bool,
    /// When it was sent TERM, as an orphan.
    pub terminated_at: Option<Time>,
    /// Whether its message's handler has changed since it was claimed.
    pub handler_changed: bool,
    pub percent: u8,
    pub progress: Option<String>,
}

impl Running {
    pub fn timeout(&self) -> Option<Span> {
        self.deadline.map(|deadline| deadline - self.started_at)
    }
}

impl Unit {
    /// For a job that is about to start: the lowest free unit of each of its padlocks that gives out numbers.
    pub fn choose(job: &Job, running: &[Running]) -> Vec<Self> {
        let mut units: Vec<Self> = Vec::new();
        for padlock in job.needs.iter().filter_map(|need| need.line.padlock_name()) {
            let is_repeated = units.iter().any(|unit| unit.padlock == padlock);
            if padlock.starts_with(Self::PUEUE_PREFIX) && !is_repeated {
                units.push(Self::lowest_free(padlock, running));
            }
        }
        units
    }

    fn lowest_free(padlock: &str, running: &[Running]) -> Self {
        let held = running.iter().flat_map(|attempt| &attempt.units).filter(|unit| unit.padlock == padlock);
        let taken: HashSet<u32> = held.map(|unit| unit.number).collect();
        let mut number = 0;
        while taken.contains(&number) {
            number += 1;
        }
        Self { padlock: padlock.into(), number }
    }
}

/// What an ending means for the job's retries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Usual,
    /// Another try would end the same way.
    Final,
    /// Not the job's fault: it is tried again later and uses up no retry.
    Outage,
}

/// How an attempt ended, on its way to being recorded.
#[derive(Clone, Debug)]
pub struct Ending {
    pub outcome: Outcome,
    pub exit_code: Option<u8>,
    pub error: Option<String>,
    pub verdict: Verdict,
}

impl Ending {
    fn failure(outcome: Outcome, exit_code: Option<u8>, error: String) -> Self {
        Self { outcome, exit_code, error: Some(error), verdict: Verdict::Usual }
    }

    /// Whether the command's exit code, or its signal, says all that padq knows.
    pub fn speaks_for_itself(&self) -> bool {
        match (self.outcome, self.exit_code) {
            (Outcome::Exit, Some(code)) => self.error == Self::exited(code).error,
            (outcome, _) => outcome == Outcome::Signal,
        }
    }

    pub fn note_lost_output(&mut self, cause: &str) {
        let before = self.error.take().map(|error| error + "; ").unwrap_or_default();
        self.error = Some(format!("{before}some of its output is lost: {cause}"));
    }

    pub fn exited(code: u8) -> Self {
        match code {
            0 => Self { outcome: Outcome::Succeeded, exit_code: Some(0), error: None, verdict: Verdict::Usual },
            _ => Self::failure(Outcome::Exit, Some(code), format!("exit code {code}")),
        }
    }

    pub fn signalled(signal: u8) -> Self {
        Self::failure(Outcome::Signal, Some(128 + signal), format!("ended by signal {signal}"))
    }

    pub fn timed_out(timeout: Span) -> Self {
        Self::failure(Outcome::Timeout, Some(124), format!("timed out after {timeout}"))
    }

    pub fn unstarted(exit_code: u8, error: String, verdict: Verdict) -> Self {
        Self { verdict, ..Self::failure(Outcome::Spawn, Some(exit_code), error) }
    }

    pub fn lost() -> Self {
        Self::failure(Outcome::Lost, None, "lost: the padq process that ran it died, so its result is unknown".into())
    }

    pub fn written_off() -> Self {
        Self::failure(Outcome::Killed, None, "written off on request, although it may still run".into())
    }

    pub fn killed(exit_code: Option<u8>) -> Self {
        Self::failure(Outcome::Killed, exit_code.filter(|code| *code != 0), "killed on request".into())
    }
}
