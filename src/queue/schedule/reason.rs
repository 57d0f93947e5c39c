//! Why a pending job is not running.

use serde::Serialize;

use crate::model::{ClockSettings, Job, JobId, Lane, Pause, Preview, Result, Scope, Stage};
use crate::queue::transaction::Transaction;
use crate::queue::upkeep::orphans::describe_doubt;

/// What a pending job waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum WaitingFor {
    /// A dispatcher with room for it.
    Slot,
    /// A padlock.
    Lock,
    /// The instance mutex.
    Exclusive,
    /// Another job of its source.
    Source,
    /// A job that must succeed first.
    Dependency,
    /// Its time to come.
    Time,
    /// The wait before its next attempt.
    Retry,
    /// Its own preview, or an earlier job's.
    Preview,
    /// The end of a pause.
    Pause,
    /// The end of an upgrade window.
    Window,
}

pub struct Reason {
    pub kind: WaitingFor,
    pub text: String,
}

impl Transaction<'_> {
    /// This goes by the facts and not by the stage, which is stale while no dispatcher moves it on.
    pub(crate) fn reason(&self, job: &Job) -> Result<Reason> {
        let (kind, text) = match self.reason_outside_lines(job)? {
            Some(reason) => reason,
            None => self.reason_in_lines(job)?,
        };
        let remark = match job.expires_at {
            _ if self.is_uncalled(job) => "; its caller has ended, so it will be cancelled",
            Some(expiry) if expiry <= self.now => "; it has expired, so it will be cancelled",
            _ if job.is_run_by_caller() && self.waits_for_dispatcher(job)? => {
                "; no dispatcher is live, so run `padq drain`, or add --drain to this `padq run`"
            }
            _ => "",
        };
        Ok(Reason { kind, text: text + remark })
    }

    fn reason_outside_lines(&self, job: &Job) -> Result<Option<(WaitingFor, String)>> {
        if let Some(hold) = self.hold_on(job)?.filter(|hold| hold.is_active(self.now)) {
            let kind = if hold.scope == Scope::Failure { WaitingFor::Source } else { WaitingFor::Pause };
            return Ok(Some((kind, describe(&hold))));
        }
        if let Some(due) = job.not_before.filter(|due| *due > self.now) {
            let left = (due - self.now).brief();
            return Ok(Some(match job.stage {
                Stage::Retrying => (WaitingFor::Retry, format!("waiting {left} for retry {}", job.failures)),
                Stage::Deferred => (WaitingFor::Retry, format!("waiting {left} to try again after an outage")),
                Stage::Cooling => (WaitingFor::Lock, format!("cooling down for {left} after finding a padlock busy")),
                _ => (WaitingFor::Time, format!("waiting until {} ({left} from now)", due.local())),
            }));
        }
        if let Some(parent) = self.unmet_parent(job)? {
            let text = format!("waiting for job {parent}, on which it depends{}", self.doubt_remark(parent)?);
            return Ok(Some((WaitingFor::Dependency, text)));
        }
        if let (Some(earlier), Some(source)) = (self.predecessor(job)?, &job.source) {
            let first =
                self.store.in_source(source, job.turn.priority_start()..=job.turn, 1)?.pop().map(|turn| turn.job());
            let first = first
                .filter(|first| *first != earlier)
                .map(|first| format!("; job {first} is first"))
                .unwrap_or_default();
            return Ok(Some((
                WaitingFor::Source,
                format!("waiting for source {source} (behind job {earlier}{first}){}", self.doubt_remark(earlier)?),
            )));
        }
        Ok(job.preview.map(|preview| match preview {
            Preview::Wanted { .. } => (WaitingFor::Preview, "waiting for its preview".into()),
            Preview::Done => (WaitingFor::Preview, "waiting for the preview of an earlier job".into()),
        }))
    }

    /// What to add about a job that is waited for, if that may have ended without padq being able to tell.
    fn doubt_remark(&self, job: JobId) -> Result<String> {
        if self.store.owner_of(job)?.is_none_or(|owner| self.queue.presence.is_alive(owner)) {
            return Ok(String::new());
        }
        let doubt = self.store.running_attempt(job)?.and_then(|running| self.doubt_about(&running));
        Ok(doubt.map(|doubt| format!("; {}", describe_doubt(job, doubt))).unwrap_or_default())
    }

    fn reason_in_lines(&self, job: &Job) -> Result<(WaitingFor, String)> {
        if let Some(obstacle) = self.obstacle(job, &job.lines())?.filter(|obstacle| !obstacle.line.is_instance()) {
            let kind = if obstacle.line.padlock_name().is_some() { WaitingFor::Lock } else { WaitingFor::Source };
            let relation = if obstacle.turn.is_holding() { "held by" } else { "behind" };
            let (line, other) = (&obstacle.line, obstacle.turn.job());
            return Ok((kind, format!("waiting for {line} ({relation} job {other}){}", self.doubt_remark(other)?)));
        }
        if let Some(other) = self.instance_obstacle(job)? {
            let text = if job.is_exclusive() {
                format!("waiting to run alone (after job {other})")
            } else {
                format!("waiting for exclusive job {other}")
            };
            return Ok((WaitingFor::Exclusive, text + &self.doubt_remark(other)?));
        }
        if let Some(stoppage) = self.stoppage()?.filter(|_| !job.ignores_pauses()) {
            let kind = if stoppage.scope == Scope::Window { WaitingFor::Window } else { WaitingFor::Pause };
            return Ok((kind, describe(&stoppage)));
        }
        let text = match job.lane {
            Lane::Caller => "waiting for its caller to start it".into(),
            lane if self.is_lane_full(lane) => format!("waiting for a slot (lane {lane} is at its cap)"),
            lane if !self.queue.is_served(job.id, lane) => {
                "waiting for a slot (no dispatcher is live; run `padq drain`)".into()
            }
            _ => format!("waiting for a slot ({} in use)", self.store.count_in([Stage::Running], &Lane::DISPATCHED)),
        };
        Ok((WaitingFor::Slot, text))
    }
}

/// One line that says what is held, why, and what ends it.
pub fn describe(pause: &Pause) -> String {
    let Pause { target, job, .. } = pause;
    let clock = target.strip_prefix(ClockSettings::SOURCE_PREFIX);
    let subject = clock.map_or_else(|| format!("source {target}"), |clock| format!("clock {clock}"));
    let quoted = |name| shlex::try_quote(name).unwrap_or_default();
    let (what, remedy) = match (pause.scope, clock) {
        (Scope::Queue, _) => ("the queue is paused".into(), "`padq resume`".into()),
        (Scope::Window, _) => (format!("upgrade window {target} is open"), "`padq window done`".into()),
        (Scope::Job, _) => (format!("job {job} is paused"), format!("`padq resume {job}`")),
        (Scope::Failure, _) => {
            (format!("{subject} is held by failed job {job}"), "that job is replayed or cancelled".into())
        }
        (Scope::Source, Some(clock)) => {
            (format!("{subject} is paused"), format!("`padq resume --clock {}`", quoted(clock)))
        }
        (Scope::Source, None) => (format!("{subject} is paused"), format!("`padq resume --source {}`", quoted(target))),
    };
    let reason = pause.reason.as_ref().map(|reason| format!(" ({reason})")).unwrap_or_default();
    format!("{what}{reason} until {}", pause.ends_at.map_or(remedy, |end| end.local()))
}
