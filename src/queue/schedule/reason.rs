//! Why a pending job is not running.

use serde::Serialize;

use super::eligibility::Wait;
use super::lines::Conflict;
use super::obstacle::Obstacle;
use crate::model::{ClockSettings, Job, JobId, Lane, Pause, Preview, Result, Scope, Stage, Time};
use crate::presence::describe_doubt;
use crate::queue::transaction::Transaction;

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

/// Ends the reason of a `run` that waits behind queued jobs.
pub const ADVICE_TO_DRAIN: &str = "; no dispatcher is live, so run `padq drain`, or add --drain to this `padq run`";

pub struct Reason {
    pub kind: WaitingFor,
    pub text: String,
}

impl Reason {
    fn new(kind: WaitingFor, text: String) -> Self {
        Self { kind, text }
    }
}

impl Transaction<'_> {
    /// This goes by the facts and not by the stage, which is stale while no dispatcher moves it on.
    pub(crate) fn reason(&self, job: &Job) -> Result<Reason> {
        let mut reason = match self.why_not_eligible(job)? {
            Some(reason) => reason,
            None => match self.obstacle(job)? {
                Some(obstacle) => self.describe_obstacle(job, obstacle)?,
                None => Reason::new(WaitingFor::Slot, self.why_no_slot(job)),
            },
        };
        if self.is_uncalled(job) {
            reason.text += "; its caller has ended, so it will be cancelled";
        } else if job.expires_at.is_some_and(|expiry| expiry <= self.now) {
            reason.text += "; it has expired, so it will be cancelled";
        } else if job.is_run_by_caller() && self.waits_for_dispatcher(job)? {
            reason.text += ADVICE_TO_DRAIN;
        }
        Ok(reason)
    }

    fn why_not_eligible(&self, job: &Job) -> Result<Option<Reason>> {
        let mut waits = self.waits(job)?;
        waits.retain(|wait| match wait {
            Wait::Time(due) => *due > self.now,
            Wait::Hold(hold) => hold.is_active(self.now),
            _ => true,
        });
        // A hold is named first, because somebody has to end it.
        let hold = waits.iter().find(|wait| matches!(wait, Wait::Hold(_)));
        let Some(wait) = hold.or(waits.first()) else { return Ok(None) };
        self.describe_wait(job, wait).map(Some)
    }

    fn describe_wait(&self, job: &Job, wait: &Wait) -> Result<Reason> {
        let (kind, text) = match wait {
            Wait::Time(due) => return Ok(self.describe_delay(job, *due)),
            Wait::Source(earlier) => return self.describe_place_in_source(job, *earlier),
            Wait::Dependency(parent) => {
                let text = format!("waiting for job {parent}, on which it depends{}", self.doubt_remark(*parent)?);
                (WaitingFor::Dependency, text)
            }
            Wait::Hold(hold) if hold.scope == Scope::Failure => (WaitingFor::Source, describe(hold)),
            Wait::Hold(hold) => (WaitingFor::Pause, describe(hold)),
            Wait::Preview(Preview::Wanted { .. }) => (WaitingFor::Preview, "waiting for its preview".into()),
            Wait::Preview(Preview::Done) => (WaitingFor::Preview, "waiting for the preview of an earlier job".into()),
        };
        Ok(Reason::new(kind, text))
    }

    fn describe_delay(&self, job: &Job, due: Time) -> Reason {
        let left = (due - self.now).brief();
        let (kind, text) = match job.stage {
            Stage::Retrying => (WaitingFor::Retry, format!("waiting {left} for retry {}", job.failures)),
            Stage::Deferred => (WaitingFor::Retry, format!("waiting {left} to try again after an outage")),
            Stage::Cooling => (WaitingFor::Lock, format!("cooling down for {left} after finding a padlock busy")),
            _ => (WaitingFor::Time, format!("waiting until {} ({left} from now)", due.local())),
        };
        Reason::new(kind, text)
    }

    fn describe_place_in_source(&self, job: &Job, earlier: JobId) -> Result<Reason> {
        let source = job.source.as_deref().unwrap_or_default();
        let mut place = format!("behind job {earlier}");
        if let Some(first) = self.store.in_source(source, job.turn.priority_start()..=job.turn, 1)?.pop()
            && first.job() != earlier
        {
            place += &format!("; job {} is first", first.job());
        }
        let text = format!("waiting for source {source} ({place}){}", self.doubt_remark(earlier)?);
        Ok(Reason::new(WaitingFor::Source, text))
    }

    /// What to add about a job that is waited for, if that may have ended without padq being able to tell.
    fn doubt_remark(&self, job: JobId) -> Result<String> {
        if self.store.owner_of(job)?.is_none_or(|owner| self.peers.is_alive(owner)) {
            return Ok(String::new());
        }
        let doubt = self.store.running_attempt(job)?.and_then(|running| self.doubt_about(&running));
        Ok(doubt.map(|doubt| format!("; {}", describe_doubt(job, doubt))).unwrap_or_default())
    }

    fn describe_obstacle(&self, job: &Job, obstacle: Obstacle) -> Result<Reason> {
        match obstacle {
            Obstacle::Line(Conflict { line, turn }) => {
                let kind = if line.padlock_name().is_some() { WaitingFor::Lock } else { WaitingFor::Source };
                let relation = if turn.is_holding() { "held by" } else { "behind" };
                let text = format!("waiting for {line} ({relation} job {})", turn.job());
                Ok(Reason::new(kind, text + &self.doubt_remark(turn.job())?))
            }
            Obstacle::Exclusive(other) => {
                let text = if job.is_exclusive() {
                    format!("waiting to run alone (after job {other})")
                } else {
                    format!("waiting for exclusive job {other}")
                };
                Ok(Reason::new(WaitingFor::Exclusive, text + &self.doubt_remark(other)?))
            }
            Obstacle::Pause(pause) => {
                let kind = if pause.scope == Scope::Window { WaitingFor::Window } else { WaitingFor::Pause };
                Ok(Reason::new(kind, describe(&pause)))
            }
        }
    }

    fn why_no_slot(&self, job: &Job) -> String {
        if job.is_run_by_caller() {
            "waiting for its caller to start it".into()
        } else if self.is_lane_full(job.lane) {
            format!("waiting for a slot (lane {} is at its cap)", job.lane)
        } else if !self.peers.is_served(job.id, job.lane) {
            "waiting for a slot (no dispatcher is live; run `padq drain`)".into()
        } else {
            format!("waiting for a slot ({} in use)", self.store.count_in([Stage::Running], &Lane::DISPATCHED))
        }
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

#[cfg(test)]
mod tests {
    use std::path::Path;

    use crate::model::{Doubt, JobId, JobSpec, Liveness, Owner, Running, Token};
    use crate::presence::{Activity, Peers};
    use crate::queue::{Claimant, Queue};

    /// A queue in which every process has died, and no attempt can be found.
    struct AllDead(Owner);

    impl Peers for AllDead {
        fn this_process(&self) -> Owner {
            self.0
        }

        fn is_alive(&self, _: Token) -> bool {
            false
        }

        fn liveness_of(&self, _: &Running) -> Liveness {
            Liveness::Unknown(Doubt::Hidden)
        }

        fn others_do(&self, _: Activity) -> bool {
            false
        }

        fn jobs_with(&self, _: fn(JobId) -> Activity) -> Vec<JobId> {
            Vec::new()
        }

        fn others_have_room(&self, _: u32) -> bool {
            false
        }

        fn other_dispatchers(&self) -> usize {
            0
        }

        fn other_claiming_dispatchers(&self) -> usize {
            0
        }
    }

    #[test]
    fn a_reason_follows_what_is_known_of_the_holder() {
        let queue = Queue::empty(Path::new("/nowhere/queue.db")).unwrap();
        let enqueue = || {
            let mut job = JobSpec::command(["true"]);
            job.locks.push("x".into());
            queue.enqueue(job).unwrap()
        };
        enqueue();
        let waiter = enqueue();
        queue.round(&[], &[], &Claimant::default()).unwrap();
        let reason_among = |peers: &dyn Peers| {
            let mut tx = queue.begin(crate::store::Intent::Read).unwrap();
            tx.peers = peers;
            tx.reason(&tx.store.job(waiter).unwrap()).unwrap().text
        };
        assert_eq!(reason_among(queue.presence.as_ref()), "waiting for padlock x (held by job 1)");
        assert!(reason_among(&AllDead(queue.presence.this_process())).contains("cannot tell whether"));
    }
}
