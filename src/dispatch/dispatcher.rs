//! A dispatcher, from showing itself to other processes until it leaves.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use super::executor::SpawnExecutor;
use super::mailbox::Mailbox;
use super::options::{DrainControl, DrainOptions, DrainReport, Progress, Starter};
use super::rounds::Rounds;
use super::upkeep::{Feed, IDLE};
use super::wake::Wake;
use super::workers;
use crate::model::{Event, IoContext, JobId, Lane, Result};
use crate::presence::{Activity, Channel, Presence};
use crate::process::Heard;
use crate::queue::Queue;

/// The most ranges of consecutive ids that are marked as served. Each takes a lock, which the kernel keeps in a list.
const RANGES_SERVED: usize = 100;

/// A dispatcher that is about to run.
pub struct Dispatcher<'a> {
    queue: &'a mut Queue,
    options: DrainOptions,
    mailbox: Arc<Mailbox>,
}

impl<'a> Dispatcher<'a> {
    pub fn new(queue: &'a mut Queue, mut options: DrainOptions) -> Self {
        if options.lanes.is_empty() {
            options.lanes = Lane::DISPATCHED.into();
        }
        options.lanes.retain(|lane| *lane != Lane::Caller);
        options.lanes.sort_unstable();
        options.lanes.dedup();
        Self { queue, options, mailbox: Arc::default() }
    }

    pub fn control(&self) -> DrainControl {
        DrainControl(self.mailbox.clone())
    }

    /// Runs jobs until the drain is over. `observe` is called after each round, by the thread that led it.
    pub fn run(self, feed: impl Feed, mut observe: impl FnMut(&[Event], Progress<'_>) + Send) -> Result<DrainReport> {
        let Self { queue, options, mailbox } = self;
        let presence = queue.presence().clone();
        let starter = match options.starter.clone() {
            Some(starter) => starter,
            None => Starter::this_process(queue)?,
        };
        if let Some(init) = starter.init {
            presence.set_init(init);
        }
        let executor = SpawnExecutor::new(queue, starter.printer)?;

        let heard = presence.listen(Channel::DISPATCHERS);
        if !queue.begin_dispatching(options.shown_lanes(), options.limit, options.unless_running)? {
            return Ok(DrainReport { stood_down: true, ..DrainReport::default() });
        }
        if let Some(wanted) = &options.wanted {
            mark_as_served(&presence, wanted)?;
        }

        let is_over = AtomicBool::new(false);
        let listen = || forward_rings(&presence, heard, &mailbox, &is_over);
        thread::scope(|scope| {
            let _leaving = OnDrop(|| {
                presence.end_dispatching();
                is_over.store(true, Ordering::SeqCst);
                // This ends the listening thread, and lets other dispatchers see that this one is gone.
                presence.ring(Channel::DISPATCHERS);
            });
            thread::Builder::new().spawn_scoped(scope, listen).on_queue("start a thread for", queue.path())?;
            queue.set_reporter(starter.reporter);
            let mut rounds = Rounds::new(queue, &options, starter.enclosing_jobs, feed);
            workers::run(&mailbox, &executor, &mut |wakes| rounds.lead(wakes, &mut observe));
            rounds.into_result()
        })
    }
}

/// Shows other processes that these jobs, which are in id order, have a dispatcher of their own.
fn mark_as_served(presence: &Presence, jobs: &[JobId]) -> Result<()> {
    let ranges = jobs.chunk_by(|job, next| job.0 + 1 == next.0);
    for range in ranges.take(RANGES_SERVED) {
        presence.share_all(Activity::Serving(range[0]), Activity::Serving(range[range.len() - 1]))?;
    }
    Ok(())
}

/// Asks for a round whenever another process rings the dispatchers' bell.
fn forward_rings(presence: &Presence, mut heard: Heard, mailbox: &Mailbox, is_over: &AtomicBool) {
    while !is_over.load(Ordering::SeqCst) {
        presence.sleep(Channel::DISPATCHERS, heard, IDLE * 60);
        let latest = presence.listen(Channel::DISPATCHERS);
        if latest != heard {
            heard = latest;
            mailbox.post(Wake::QueueChanged);
        }
    }
}

/// Calls its function however the scope ends, even by a panic of the observer.
struct OnDrop<F: FnMut()>(F);

impl<F: FnMut()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        self.0();
    }
}
