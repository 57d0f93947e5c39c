//! Pauses and upgrade windows. Each stands by itself: ending one ends no other.

use serde::Serialize;

use crate::model::{ClockSettings, Error, Event, JobId, Pause, Result, Scope, Span, Time, limits};
use crate::queue::Queue;
use crate::queue::schedule::reason::describe;
use crate::queue::transaction::Transaction;
use crate::store::Tally;

/// What to pause or resume.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum PauseTarget {
    /// All claims. Enqueues go on.
    Queue,
    /// These jobs.
    Jobs(Vec<JobId>),
    /// Every job of this source.
    Source(String),
    /// This clock, and its firings.
    Clock(String),
}

/// A time during which nothing is claimed, for an upgrade.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Window {
    /// Its number.
    pub id: i64,
    /// When claims stop.
    pub starts_at: Time,
    /// When the upgrade begins.
    pub at: Time,
    /// When claims resume. `None` if only `window done` ends it.
    pub ends_at: Option<Time>,
    /// Whether it stops claims now.
    pub active: bool,
}

impl Window {
    /// `None` if the pause is not a window, or is over.
    fn of(pause: &Pause, now: Time) -> Option<Self> {
        if pause.ends_at.is_some_and(|end| end <= now) {
            return None;
        }
        Some(Self {
            id: pause.target.parse().ok()?,
            starts_at: pause.starts_at,
            at: pause.upgrade_at?,
            ends_at: pause.ends_at,
            active: pause.is_active(now),
        })
    }
}

/// How the warning begins when a new pause changes nothing.
pub const LONGER_PAUSE_STANDS: &str = "a longer pause stands";

impl Queue {
    /// Stops claims, until [`Queue::resume`] or for `length`. A longer pause that is in force stays as it is.
    /// Returns the running jobs that the pause covers.
    pub fn pause(&self, target: &PauseTarget, reason: Option<&str>, length: Option<Span>) -> Result<Vec<JobId>> {
        if let Some(reason) = reason {
            limits::check_text("reason", reason)?;
        }
        if length == Some(Span::ZERO) {
            return Err(Error::Invalid(
                "a pause of no length would end at once; leave the length out for no end".into(),
            ));
        }
        self.write(|tx| {
            let pauses = tx.pauses_for(target)?;
            let running = tx.running_jobs_under(&pauses)?;
            let ends_at = length.map(|length| tx.now + length);
            for pause in pauses {
                tx.pause_on_request(Pause { reason: reason.map(String::from), ends_at, ..pause })?;
            }
            Ok(running)
        })
    }

    /// Ends a pause, and says whether there was one.
    pub fn resume(&self, target: &PauseTarget) -> Result<bool> {
        self.write(|tx| {
            let mut was_paused = false;
            for pause in tx.pauses_for(target)? {
                was_paused |= tx.end_pause(pause.scope, &pause.target, pause.job)?;
            }
            Ok(was_paused)
        })
    }

    /// Stops claims from `lead` before `at`, until `length` after it or until [`Queue::end_windows`].
    pub fn add_window(&self, at: Time, lead: Option<Span>, length: Option<Span>) -> Result<Window> {
        self.write(|tx| {
            let number = tx.store.add_to(Tally::LastWindow, 1).to_string();
            let pause = Pause {
                ends_at: length.map(|length| at + length),
                upgrade_at: Some(at),
                ..Pause::new(Scope::Window, number, JobId(0), at - lead.unwrap_or(tx.settings.upgrade_lead))
            };
            tx.add_pause(&pause)?;
            Window::of(&pause, tx.now).ok_or_else(|| Error::Invalid("that window would already be over".into()))
        })
    }

    /// The windows that are open or to come, by number.
    pub fn windows(&self) -> Result<Vec<Window>> {
        self.read(|tx| tx.windows())
    }

    /// Says that the upgrade is done, and returns the windows that this closed.
    ///
    /// Those are the ones whose upgrade time has come or, if it was done early, the next. The lead time of a later
    /// upgrade goes on.
    pub fn end_windows(&self) -> Result<Vec<Window>> {
        self.write(|tx| {
            let mut open = tx.windows()?;
            open.retain(|window| window.active);
            let Some(earliest) = open.iter().map(|window| window.at).min() else { return Ok(open) };
            let done_until = earliest.max(tx.now);
            open.retain(|window| window.at <= done_until);
            for window in &open {
                tx.end_pause(Scope::Window, &window.id.to_string(), JobId(0))?;
            }
            Ok(open)
        })
    }

    /// Removes a window, whether it is open or to come.
    pub fn remove_window(&self, id: i64) -> Result<()> {
        self.write(|tx| {
            let existed = tx.end_pause(Scope::Window, &id.to_string(), JobId(0))?;
            if !existed {
                return Err(Error::Refused(format!("there is no window {id}; `padq window list` shows them")));
            }
            Ok(())
        })
    }
}

impl Transaction<'_> {
    fn running_jobs_under(&self, pauses: &[Pause]) -> Result<Vec<JobId>> {
        let mut running = Vec::new();
        for attempt in self.store.running()? {
            let job = self.store.job(attempt.job)?;
            let covers_job = |pause: &Pause| match pause.scope {
                Scope::Queue | Scope::Window => true,
                Scope::Source | Scope::Failure => job.source.as_ref() == Some(&pause.target),
                Scope::Job => pause.job == job.id,
            };
            if pauses.iter().any(covers_job) {
                running.push(job.id);
            }
        }
        Ok(running)
    }

    /// Adds a pause, unless a longer one is in force. Without a reason of its own, it keeps that of the old one.
    fn pause_on_request(&mut self, mut pause: Pause) -> Result<()> {
        if let Some(stage) = self.store.stage_of(pause.job)?
            && stage.is_finished()
        {
            return Err(Error::Refused(format!("job {} cannot be paused: it is {}", pause.job, stage.state())));
        }
        if let Some(old) = self.store.find_pause(pause.scope, &pause.target, pause.job)? {
            if old.outlasts(&pause) {
                self.events.push(Event::Warning { message: format!("{LONGER_PAUSE_STANDS}: {}", describe(&old)) });
                return Ok(());
            }
            if pause.reason.is_none() {
                pause.reason = old.reason;
            }
        }
        self.add_pause(&pause)
    }

    pub(crate) fn windows(&self) -> Result<Vec<Window>> {
        let mut windows: Vec<Window> =
            self.store.queue_pauses()?.iter().filter_map(|pause| Window::of(pause, self.now)).collect();
        windows.sort_by_key(|window| window.id);
        Ok(windows)
    }

    fn pauses_for(&self, target: &PauseTarget) -> Result<Vec<Pause>> {
        let of_source = |source| vec![Pause::new(Scope::Source, source, JobId(0), self.now)];
        Ok(match target {
            PauseTarget::Queue => vec![Pause::new(Scope::Queue, "", JobId(0), self.now)],
            PauseTarget::Jobs(ids) => {
                let mut pauses = Vec::new();
                for &id in ids {
                    self.store.stage_of(id)?.ok_or_else(|| id.unknown())?;
                    pauses.push(Pause::new(Scope::Job, "", id, self.now));
                }
                pauses
            }
            PauseTarget::Source(source) => {
                limits::check_name("source", source)?;
                of_source(self.store.resolve_source(source.clone())?)
            }
            PauseTarget::Clock(name) => {
                self.settings.clock_named(name)?;
                of_source(ClockSettings::source(name))
            }
        })
    }

    pub(crate) fn add_pause(&mut self, pause: &Pause) -> Result<()> {
        self.store.add_pause(pause)?;
        self.settle_paused(pause.scope, &pause.target, pause.job)
    }

    pub(crate) fn end_pause(&mut self, scope: Scope, target: &str, job: JobId) -> Result<bool> {
        let existed = self.store.remove_pause(scope, target, job)?;
        if existed {
            self.settle_paused(scope, target, job)?;
        }
        Ok(existed)
    }

    /// A pause of the whole queue moves no job: claims stop, and the lines stay as they are.
    fn settle_paused(&mut self, scope: Scope, target: &str, job: JobId) -> Result<()> {
        match scope {
            Scope::Queue | Scope::Window => Ok(()),
            Scope::Source | Scope::Failure => self.settle_source(target),
            Scope::Job => self.settle_id(job),
        }
    }
}
