//! A thread for each slot. Spawning blocks until the child has called `exec`, so the slots must do it side by side.

use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};
use std::thread;

use super::attempt::Site;
use super::supervisor::Supervisor;
use crate::model::{Ending, JobId, Verdict};
use crate::queue::{Claim, PreviewResult, Report, Task};

/// Everything that wakes a dispatcher, in one order.
pub enum Wake {
    Ended(Seat, Report),
    Previewed(Seat, PreviewResult),
    /// Another process has changed the queue.
    Nudge,
    Finish,
    Stop,
}

pub enum Errand {
    Attempt(Claim),
    /// With the version of the configuration.
    Preview(Task, i64),
}

/// Which worker.
pub struct Seat(usize);

pub struct Workers {
    site: Arc<Site>,
    results: Sender<Wake>,
    workers: Vec<Worker>,
    idle: Vec<usize>,
}

struct Worker {
    /// `None` until its thread is started.
    errands: Option<Sender<(Errand, Arc<Supervisor>)>>,
    busy: Option<(JobId, bool, Arc<Supervisor>)>,
}

impl Workers {
    pub fn new(site: Site, results: Sender<Wake>) -> Self {
        Self { site: Arc::new(site), results, workers: Vec::new(), idle: Vec::new() }
    }

    /// The result comes back as a [`Wake`], also if no thread can be had.
    pub fn start(&mut self, errand: Errand) {
        let seat = self.idle.pop().unwrap_or_else(|| {
            self.workers.push(Worker { errands: None, busy: None });
            self.workers.len() - 1
        });
        let supervisor = Arc::<Supervisor>::default();
        let (job, is_preview) = match &errand {
            Errand::Attempt(claim) => (claim.running.job, false),
            Errand::Preview(task, _) => (task.job.id, true),
        };
        let errands = self.workers[seat].errands.take().unwrap_or_else(|| self.hire(seat));
        self.workers[seat].busy = Some((job, is_preview, supervisor.clone()));
        match errands.send((errand, supervisor)) {
            Ok(()) => self.workers[seat].errands = Some(errands),
            Err(unsent) => drop(self.results.send(unsent.0.0.do_with(Seat(seat), None))),
        }
    }

    /// If the thread cannot be started, its receiver is dropped with it and sending fails.
    fn hire(&self, seat: usize) -> Sender<(Errand, Arc<Supervisor>)> {
        let (sender, errands) = channel::<(Errand, Arc<Supervisor>)>();
        let (site, results) = (self.site.clone(), self.results.clone());
        let _ = thread::Builder::new().spawn(move || {
            for (errand, supervisor) in errands {
                let _ = results.send(errand.do_with(Seat(seat), Some((&site, &supervisor))));
            }
        });
        sender
    }

    pub fn release(&mut self, Seat(seat): Seat) {
        self.workers[seat].busy = None;
        self.idle.push(seat);
    }

    pub fn are_idle(&self) -> bool {
        self.idle.len() == self.workers.len()
    }

    fn busy(&self) -> impl Iterator<Item = &(JobId, bool, Arc<Supervisor>)> {
        self.workers.iter().filter_map(|worker| worker.busy.as_ref())
    }

    pub fn previewing(&self) -> Vec<JobId> {
        self.busy().filter(|(_, is_preview, _)| *is_preview).map(|(job, ..)| *job).collect()
    }

    pub fn kill(&self, which: impl Fn(JobId) -> bool) {
        self.busy().filter(|(job, ..)| which(*job)).for_each(|(.., supervisor)| supervisor.kill());
    }
}

impl Errand {
    fn do_with(self, seat: Seat, means: Option<(&Site, &Supervisor)>) -> Wake {
        let unstaffed = || "cannot start a thread".to_owned();
        match self {
            Self::Attempt(claim) => {
                let ending = means.map(|(site, supervisor)| site.dispatch(&claim, supervisor));
                let ending = ending.unwrap_or_else(|| Ending::unstarted(126, unstaffed(), Verdict::Outage));
                Wake::Ended(seat, Report { job: claim.running.job, attempt: claim.running.attempt, ending })
            }
            Self::Preview(task, version) => {
                let preview =
                    |(site, supervisor): (&Site, _)| site.preview(&task, supervisor).map_err(|error| error.to_string());
                Wake::Previewed(
                    seat,
                    PreviewResult {
                        job: task.job.id,
                        version,
                        padlocks: means.ok_or_else(unstaffed).and_then(preview),
                    },
                )
            }
        }
    }
}
