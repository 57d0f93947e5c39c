//! What `padq clock` shows.

use std::fmt;
use std::io::Write;

use serde::Serialize;

use crate::model::{EventSpan, Firing, JobId, Result, Scope, Skip, Span, State, Time};
use crate::queue::Queue;
use crate::queue::schedule::clocks::track::{Clock, Track};
use crate::queue::schedule::reason::describe;
use crate::queue::transaction::Transaction;

#[derive(Debug, Serialize)]
pub struct ClockStatus {
    pub name: String,
    pub quantum: Span,
    /// Where the next quantum to be handled starts.
    pub position: Time,
    /// How many quanta have ended and are not handled.
    pub lag_quanta: u64,
    /// Why it lags, or that it does not.
    pub message: String,
    pub paused: bool,
    /// What keeps it from firing until somebody acts: an unknown time zone, or a system clock that was set back.
    pub problem: Option<String>,
    /// The firing that must finish, or be dealt with, before it goes on.
    pub current_firing: Option<CurrentFiring>,
    /// Events in quanta that are not handled.
    pub events_waiting: u64,
    /// The rules that have something to fire for, soonest first.
    pub next_firings: Vec<NextFiring>,
    /// The latest, oldest first.
    pub skips: Vec<Skip>,
}

#[derive(Debug, Serialize)]
pub struct CurrentFiring {
    pub job: JobId,
    /// Such as `subscription 2`. Firings of older queues do not record it.
    pub rule: Option<String>,
    /// The job's label, or else its command.
    pub title: String,
    pub state: State,
}

impl fmt::Display for CurrentFiring {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { job, title, state, .. } = self;
        write!(f, "{} (job {job}, {state}): {title}", self.rule.as_deref().unwrap_or("a rule"))
    }
}

#[derive(Debug, Serialize)]
pub struct NextFiring {
    pub rule: String,
    pub command: Vec<String>,
    pub schedule: Option<String>,
    pub timezone: Option<String>,
    /// When it falls due, or when its first event was published.
    pub due_at: Time,
    /// The end of that quantum, which for a scheduled rule is the same time.
    pub fires_at: Time,
}

const SKIPS_SHOWN: usize = 20;

impl Queue {
    /// The status of the named clock, or of all clocks.
    pub(crate) fn clocks(&self, only: Option<&str>) -> Result<Vec<ClockStatus>> {
        self.read(|tx| {
            if let Some(name) = only {
                tx.settings.clock_named(name)?;
            }
            let mut statuses = Vec::new();
            for (name, settings) in &tx.settings.clock {
                let is_chosen = only.is_none_or(|only| only == name);
                if is_chosen && let Some(clock) = Clock::load(&tx.store, name, settings)? {
                    statuses.push(tx.clock_status(&clock)?);
                }
            }
            Ok(statuses)
        })
    }

    /// Writes the events that some event rule has skipped, each once, as the rules would have got them.
    pub(crate) fn write_skipped_events(&self, clock: &str, out: &mut dyn Write) -> Result<()> {
        self.read(|tx| {
            tx.settings.clock_named(clock)?;
            let mut skips = tx.store.skips(clock, usize::MAX)?;
            skips.retain(Skip::is_of_events);
            skips.sort_by_key(|skip| skip.from);
            // The skips of different rules may overlap.
            let mut written_until = Time::EARLIEST;
            for skip in skips {
                let times = skip.from.max(written_until)..skip.until;
                tx.store.write_events(clock, &EventSpan { times, batch: None }, out)?;
                written_until = written_until.max(skip.until);
            }
            Ok(())
        })
    }
}

impl Transaction<'_> {
    fn clock_status(&self, clock: &Clock<'_>) -> Result<ClockStatus> {
        let position = clock.state.position;
        let tracks = clock.tracks();
        let problem = self.clock_problem(clock, &tracks)?;
        let current_firing = self.current_firing(clock.name)?;
        let message = match &problem {
            Some(problem) => problem.clone(),
            None => self.describe_progress(clock, &tracks, current_firing.as_ref())?,
        };
        Ok(ClockStatus {
            name: clock.name.into(),
            quantum: clock.settings.quantum,
            position,
            lag_quanta: clock.quanta_in(clock.floor(self.now) - position),
            message,
            paused: self.clock_hold(clock.name)?.is_some(),
            problem,
            current_firing,
            events_waiting: self.store.count_events(clock.name, &(position..Time::NEVER))?,
            next_firings: self.next_firings(clock, &tracks)?,
            skips: self.store.skips(clock.name, SKIPS_SHOWN)?,
        })
    }

    fn describe_progress(
        &self,
        clock: &Clock<'_>,
        tracks: &[Track<'_>],
        firing: Option<&CurrentFiring>,
    ) -> Result<String> {
        if let Some(pause) = self.clock_hold(clock.name)?.or(self.stoppage()?) {
            return Ok(match firing {
                Some(firing) if pause.scope == Scope::Failure => format!("{}; see {firing}", describe(&pause)),
                _ => describe(&pause),
            });
        }
        let lags = clock.next_end(tracks) <= self.now;
        let has_dispatcher = self.peers.other_dispatchers() > 0;
        Ok(match firing {
            Some(firing) if has_dispatcher && lags => format!("held up by {firing}"),
            Some(firing) if has_dispatcher => format!("firing {firing}"),
            Some(firing) => format!("no dispatcher is live; run `padq drain` for {firing}"),
            None if !lags => "up to date".into(),
            None if has_dispatcher => "catching up".into(),
            None => "no dispatcher is live; run `padq drain`".into(),
        })
    }

    pub(crate) fn running_firing(&self, clock: &str) -> Result<Option<(JobId, Firing)>> {
        for attempt in self.store.running()? {
            if let Some(firing) = self.store.firing(attempt.job)?
                && firing.clock == clock
            {
                return Ok(Some((attempt.job, firing)));
            }
        }
        Ok(None)
    }

    fn current_firing(&self, clock: &str) -> Result<Option<CurrentFiring>> {
        let running = self.running_firing(clock)?.map(|(job, _)| job);
        let failed = self.clock_hold(clock)?.filter(|hold| hold.scope == Scope::Failure).map(|hold| hold.job);
        let Some(id) = running.or(failed).or(self.first_firing(clock)?) else { return Ok(None) };
        let Some(job) = self.store.find_job(id)? else { return Ok(None) };
        let rule = self.store.firing(id)?.and_then(|firing| firing.rule);
        Ok(Some(CurrentFiring { job: id, rule, title: job.title(), state: job.stage.state() }))
    }

    fn next_firings(&self, clock: &Clock<'_>, tracks: &[Track<'_>]) -> Result<Vec<NextFiring>> {
        let mut firings = Vec::new();
        for track in tracks {
            let Some(due_at) = clock.next(&self.store, track)? else { continue };
            // An event at a scheduled time belongs to the quantum that starts there.
            let fires_at = if track.is_scheduled() { due_at } else { clock.quantum_end(tracks, due_at + Span::TICK) };
            for named in &track.rules {
                firings.push(NextFiring {
                    rule: named.name.clone(),
                    command: named.rule.command.words().into_iter().map(String::from).collect(),
                    schedule: named.rule.schedule.clone(),
                    timezone: named.rule.timezone.clone(),
                    due_at,
                    fires_at,
                });
            }
        }
        firings.sort_by_key(|firing| firing.fires_at);
        Ok(firings)
    }
}
