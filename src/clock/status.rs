//! What `padq clock` shows.

use std::io::Write;

use serde::Serialize;

use super::track::Clock;
use crate::model::{EventSpan, Result, Skip, Span, Time};
use crate::queue::{Queue, Step, describe};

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
    /// Events in quanta that are not handled.
    pub events_waiting: u64,
    /// The rules that have something to fire for, soonest first.
    pub next_firings: Vec<NextFiring>,
    /// The latest, oldest first.
    pub skips: Vec<Skip>,
}

#[derive(Debug, Serialize)]
pub struct NextFiring {
    pub rule: String,
    pub command: Vec<String>,
    /// When it falls due, or when its first event was published.
    pub due_at: Time,
    /// The end of that quantum.
    pub fires_at: Time,
}

const SKIPS_SHOWN: usize = 20;

impl Queue {
    /// One clock, or all.
    pub(crate) fn clocks(&self, only: Option<&str>) -> Result<Vec<ClockStatus>> {
        self.read(|step| {
            only.map(|name| step.settings.clock_named(name)).transpose()?;
            let chosen = step.settings.clock.iter().filter(|(name, _)| only.is_none_or(|only| only == *name));
            let clocks = chosen.filter_map(|(name, settings)| Clock::load(&step.tx, name, settings).transpose());
            clocks.map(|clock| step.clock_status(&clock?)).collect()
        })
    }

    /// Writes the events that some event rule has skipped, each once, as the rules would have got them.
    pub(crate) fn write_skipped_events(&self, clock: &str, out: &mut dyn Write) -> Result<()> {
        self.read(|step| {
            step.settings.clock_named(clock)?;
            let mut skips = step.tx.skips(clock, usize::MAX)?;
            skips.retain(|skip| skip.missed_times == 0);
            skips.sort_by_key(|skip| skip.from);
            skips.iter().try_fold(Time::EARLIEST, |written, skip| {
                step.tx.write_events(
                    clock,
                    &EventSpan { times: skip.from.max(written)..skip.until, batch: None },
                    out,
                )?;
                Ok(skip.until.max(written))
            })
        })
        .map(drop)
    }
}

impl Step<'_> {
    fn clock_status(&self, clock: &Clock<'_>) -> Result<ClockStatus> {
        let (position, quantum) = (clock.hands.position, clock.settings.quantum);
        let mut next_firings = Vec::new();
        for track in clock.tracks()? {
            let Some(due_at) = clock.next(&self.tx, &track, Time::NEVER)? else { continue };
            for (rule, settings) in track.rules {
                let command = settings.command.words().into_iter().map(String::from).collect();
                next_firings.push(NextFiring { rule, command, due_at, fires_at: clock.floor(due_at) + quantum });
            }
        }
        next_firings.sort_by_key(|firing| firing.fires_at);
        let lag_quanta = clock.quanta_in(clock.floor(self.now) - position);
        let hold = self.clock_hold(clock.name)?;
        let message = match hold.clone().or(self.stoppage()?) {
            Some(pause) => describe(&pause),
            None if self.is_firing(clock.name)? => format!("firing; see `padq list --source clock:{}`", clock.name),
            None if lag_quanta == 0 => "up to date".into(),
            None if self.queue.presence().other_dispatchers() == 0 => "no dispatcher is live; run `padq drain`".into(),
            None => "catching up".into(),
        };
        Ok(ClockStatus {
            name: clock.name.into(),
            quantum,
            position,
            lag_quanta,
            message,
            paused: hold.is_some(),
            events_waiting: self.tx.count_events(clock.name, &(position..Time::NEVER))?,
            next_firings,
            skips: self.tx.skips(clock.name, SKIPS_SHOWN)?,
        })
    }
}
