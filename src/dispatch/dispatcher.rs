//! A dispatcher, from showing itself to other processes until it leaves.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use super::launcher::{Outputs, Site};
use super::options::{DrainControl, DrainOptions, DrainReport, Progress, Starter};
use super::rounds::Rounds;
use super::slots::Wake;
use super::upkeep::{Feed, IDLE};
use super::workers::Desk;
use crate::model::{Event, IoContext, Lane, Result};
use crate::presence::{Activity, Channel};
use crate::queue::Queue;

/// A dispatcher that is about to run. See [`Drain::run`].
pub struct Drain<'a> {
    queue: &'a mut Queue,
    options: DrainOptions,
    desk: Arc<Desk>,
}

/// Each run of consecutive ids takes a lock, and the kernel keeps those in a list.
const RUNS_SERVED: usize = 100;

impl<'a> Drain<'a> {
    /// Nothing happens until [`Drain::run`].
    pub fn new(queue: &'a mut Queue, mut options: DrainOptions) -> Self {
        if options.lanes.is_empty() {
            options.lanes = Lane::DISPATCHED.into();
        }
        options.lanes.retain(|lane| *lane != Lane::Caller);
        options.lanes.sort_unstable();
        options.lanes.dedup();
        Self { queue, options, desk: Arc::default() }
    }

    /// A handle with which another thread can end it.
    pub fn control(&self) -> DrainControl {
        DrainControl(self.desk.clone())
    }

    pub(crate) fn run_with(
        self,
        feed: impl Feed,
        mut observe: impl FnMut(&[Event], Progress<'_>) + Send,
    ) -> Result<DrainReport> {
        let Self { queue, options, desk } = self;
        let site = Site::new(queue, None);
        let presence = site.presence.as_ref();
        let starter = match options.starter.clone() {
            Some(starter) => starter,
            None => Starter {
                enclosing_jobs: queue.enclosing_job_ids()?,
                init: None,
                printer: None,
                reporter: Some(presence.token()),
            },
        };
        if let Some(init) = starter.init {
            presence.set_init(init);
        }
        let outputs = Outputs::new(queue, starter.printer)?;
        let mut heard = presence.listen(Channel::DISPATCHERS);
        if !queue.begin_dispatching(options.shown_lanes(), options.limit, options.unless_running)? {
            return Ok(DrainReport { stood_down: true, ..DrainReport::default() });
        }
        for run in options.wanted.iter().flat_map(|ids| ids.chunk_by(|a, b| a.0 + 1 == b.0)).take(RUNS_SERVED) {
            presence.share_all(Activity::Serving(run[0]), Activity::Serving(run[run.len() - 1]))?;
        }
        let is_over = AtomicBool::new(false);
        let listen = || {
            while !is_over.load(Ordering::SeqCst) {
                presence.sleep(Channel::DISPATCHERS, heard, IDLE * 60);
                if std::mem::replace(&mut heard, presence.listen(Channel::DISPATCHERS)) != heard {
                    desk.post(Wake::Nudge);
                }
            }
        };
        thread::scope(|scope| {
            let _leaving = OnDrop(|| {
                presence.end_dispatching();
                is_over.store(true, Ordering::SeqCst);
                // This ends the listener, and lets other dispatchers see that this one is gone.
                presence.ring(Channel::DISPATCHERS);
            });
            thread::Builder::new().spawn_scoped(scope, listen).on_queue("start a thread for", &site.queue)?;
            queue.set_reporter(starter.reporter);
            let mut rounds = Rounds::new(queue, &options, starter.enclosing_jobs, feed);
            desk.work(&site, &outputs, &mut |wakes| rounds.next(wakes, &mut observe));
            rounds.result()
        })
    }
}

/// Runs however the scope ends, also by a panic of the observer.
struct OnDrop<F: FnMut()>(F);

impl<F: FnMut()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        self.0();
    }
}
