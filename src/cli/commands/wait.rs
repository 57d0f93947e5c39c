use std::io;
use std::time::{Duration, Instant};

use clap::Args;

use super::list::print_trackers;
use super::own_dispatcher::OwnDispatcher;
use crate::cli::context::Context;
use crate::cli::input::filters::{Filters, KnownNames};
use crate::cli::render::output::{Status, say, say_findings, say_some};
use crate::model::{Error, Filter, JobId, Lane, Result, Selection, Span, State, Time};
use crate::process::signals;
use crate::queue::Queue;

#[derive(Args)]
#[command(after_help = "\
With one id it exits with that job's own code; otherwise with 1 if any job failed or was cancelled.

Examples:
  padq wait 42 --max-wait 30m
  padq wait --label \"build-$CI_PIPELINE_ID\" --drain")]
pub struct Wait {
    /// The jobs to wait for
    #[arg(value_name = "ID")]
    ids: Vec<JobId>,
    /// Every job that is pending, running or failed now
    #[arg(long, conflicts_with = "ids")]
    all: bool,
    /// Dispatch while waiting, so that no other dispatcher is needed
    #[arg(long)]
    drain: bool,
    /// Give up after this long, with exit code 124
    #[arg(long, value_name = "DURATION")]
    max_wait: Option<Span>,
    #[command(flatten)]
    filters: Filters,
    #[command(flatten)]
    names: KnownNames,
}

impl Wait {
    pub fn run(self, context: &mut Context) -> Status {
        let is_single = !self.ids.is_empty() && self.ids.iter().all(|id| *id == self.ids[0]);
        let selection = self.filters.select(self.ids, self.all)?;
        let queue = context.find()?;
        self.names.check(&queue, &selection)?;
        let ids = match selection {
            Selection::Ids(ids) => ids,
            Selection::Matching(mut filter) => {
                let is_all = filter == Filter::default();
                if is_all {
                    filter.states = vec![State::Pending, State::Running, State::Failed];
                    filter.lanes = Lane::DISPATCHED.into();
                }
                let (mut ids, enclosing_jobs) = (queue.list_unreplaced(&filter)?, queue.enclosing_job_ids()?);
                if is_all {
                    // A `run` that has failed is its own caller's business, and stays failed for good.
                    let callers =
                        Filter { states: vec![State::Pending, State::Running], lanes: vec![Lane::Caller], ..filter };
                    ids.extend(queue.list(&callers, usize::MAX)?);
                }
                ids.retain(|id| !enclosing_jobs.contains(id));
                if ids.is_empty() && !is_all {
                    say("no job matches");
                }
                ids
            }
        };
        let status = Waiting { drain: self.drain, max_wait: self.max_wait, copies_logs: false, is_single }
            .wait(&queue, ids.clone())?;
        if context.json {
            print_trackers(context, &queue, &ids)?;
        }
        Ok(status)
    }
}

/// The waiting that `wait` and `enqueue --wait` share.
pub struct Waiting {
    pub drain: bool,
    pub max_wait: Option<Span>,
    pub copies_logs: bool,
    /// Whether to exit with the one job's own code.
    pub is_single: bool,
}

/// A dispatcher that was started just before may not have shown itself yet.
const GRACE: Duration = Duration::from_millis(200);

const LONG: Duration = Duration::from_secs(5);

impl Waiting {
    pub fn wait(&self, queue: &Queue, mut ids: Vec<JobId>) -> Status {
        ids.sort_unstable();
        ids.dedup();
        queue.keep_for_reading(&ids)?;
        if let (true, Some(&first), Some(&last)) = (self.copies_logs, ids.first(), ids.last()) {
            queue.keep_output(first, last)?;
        }
        let mut own_dispatcher =
            (self.drain && !ids.is_empty()).then(|| OwnDispatcher::start(queue, &ids)).transpose()?;
        let deadline = self.max_wait.map(|span| Time::now() + span);
        let waited = self.wait_for_all(queue, &ids, deadline, &mut own_dispatcher);
        say_findings(queue, &ids);
        let fallen = match waited {
            Err(_) if let Some(signal) = signals::ending() => return Ok(128 + signal as u8),
            fallen => fallen?,
        };
        let trackers = queue.trackers(&fallen[..fallen.len().min(1000)])?;
        say_some(trackers.iter().map(|tracker| format!("job {} {}", tracker.id, tracker.message)));
        queue.note_reported(&fallen);
        if let Some(own_dispatcher) = own_dispatcher {
            signals::catch_ending();
            own_dispatcher.dismiss(deadline);
        }
        Ok(trackers
            .first()
            .map_or(u8::from(!fallen.is_empty()), |first| if self.is_single { first.exit_status() } else { 1 }))
    }

    fn wait_for_all(
        &self,
        queue: &Queue,
        ids: &[JobId],
        deadline: Option<Time>,
        own_dispatcher: &mut Option<OwnDispatcher<'_>>,
    ) -> Result<Vec<JobId>> {
        let began = Instant::now();
        let (mut has_spoken, mut fallen) = (false, Vec::new());
        // Logs are copied whole and in order, so then the jobs are waited for one by one.
        for ids in ids.chunks(if self.copies_logs { 1 } else { usize::MAX }) {
            let mut follower = self.copies_logs.then(|| queue.follow_log(ids[0], 1, None));
            // A closed stderr is no reason to stop waiting.
            let mut copy_log =
                || drop(follower.as_mut().map(|follower| follower.copy_new(&mut io::stderr(), u32::MAX)));
            let left = deadline.map(|deadline| deadline - Time::now());
            fallen.extend(queue.wait_with(ids, left, |id| {
                copy_log();
                own_dispatcher.as_mut().map_or(Ok(()), OwnDispatcher::check)?;
                if !has_spoken
                    && (began.elapsed() > GRACE || self.max_wait.is_some_and(|span| span.duration() <= GRACE * 2))
                {
                    has_spoken = explain(queue, id, own_dispatcher.is_some(), began.elapsed() > LONG)?;
                }
                signals::ending().map_or(Ok(()), |_| Err(Error::Refused("interrupted".into())))
            })?);
            copy_log();
        }
        Ok(fallen)
    }
}

/// Says why the job is pending, if the wait is long or could be endless, and returns whether it did.
fn explain(queue: &Queue, id: JobId, has_own_dispatcher: bool, is_long: bool) -> Result<bool> {
    let Some(tracker) = queue.trackers(&[id])?.pop().filter(|tracker| tracker.state == State::Pending) else {
        return Ok(false);
    };
    if !has_own_dispatcher && !queue.is_served(id, tracker.lane) {
        say(format_args!("job {id} is pending and no dispatcher is live; run `padq drain`, or add --drain"));
    } else if is_long || queue.is_held(id)? {
        say(format_args!("job {id}: {}", tracker.message));
    } else {
        return Ok(false);
    }
    Ok(true)
}
