//! The state that a dispatcher's threads share: who leads, what the next round must hear of, and each slot's next task.
//!
//! A thread asks [`Mailbox::next_action`] what to do, and parks if there is nothing. So whoever adds work here must
//! unpark a thread that can do it.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use super::slots::SlotTask;
use super::wake::Wake;

#[derive(Default)]
pub struct Mailbox(Mutex<State>);

#[derive(Default)]
struct State {
    /// What has happened since the latest round began, in order.
    wakes: Vec<Wake>,
    /// Whether a thread is leading a round now.
    has_leader: bool,
    /// When a round is due even if nothing happens. `None` before the first.
    next_round: Option<Instant>,
    is_closed: bool,
    main_thread: Option<Thread>,
    /// These are indexed by slot.
    workers: Vec<Worker>,
}

#[derive(Default)]
struct Worker {
    thread: Option<Thread>,
    /// The task that the thread has yet to pick up.
    task: Option<SlotTask>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ThreadKind {
    /// The thread that called the dispatcher. It runs no tasks, and is the only one that watches the time.
    Main,
    /// The thread of this slot.
    Worker(usize),
}

pub enum Action {
    Execute(SlotTask),
    /// Lead a round with these wakes, and then call [`Mailbox::end_round`].
    Lead(Vec<Wake>),
    Park,
    ParkFor(Duration),
    Exit,
}

impl Mailbox {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Makes the calling thread the main one.
    pub fn register_main_thread(&self) {
        self.lock().main_thread = Some(thread::current());
    }

    /// Asks for a round, from a thread that will not lead it.
    pub fn post(&self, wake: Wake) {
        let mut state = self.lock();
        state.wakes.push(wake);
        // A leader finds the wake as it ends its round.
        if !state.has_leader
            && let Some(main_thread) = &state.main_thread
        {
            main_thread.unpark();
        }
    }

    /// Takes the result of a thread's last task, if it has one, and says what the thread is to do next.
    pub fn next_action(&self, thread: ThreadKind, result: Option<Wake>) -> Action {
        let mut state = self.lock();
        if let Some(result) = result {
            state.wakes.push(result);
        }
        if let ThreadKind::Worker(slot) = thread
            && let Some(task) = state.workers[slot].task.take()
        {
            return Action::Execute(task);
        }
        if state.is_closed {
            return Action::Exit;
        }
        if !state.has_leader && !state.wakes.is_empty() {
            return state.begin_round();
        }
        if thread != ThreadKind::Main {
            return Action::Park;
        }

        let time_left = state.time_until_next_round();
        if !time_left.is_zero() {
            Action::ParkFor(time_left)
        } else if state.has_leader {
            // The leader unparks this thread as it ends its round.
            Action::Park
        } else {
            state.begin_round()
        }
    }

    /// Hands out a round's tasks, sets the time of the next round, and lets another thread lead.
    ///
    /// `start_worker` is called for a slot that has no thread yet.
    pub fn end_round(&self, tasks: Vec<SlotTask>, sleep: Duration, start_worker: impl Fn(usize) -> Option<Thread>) {
        let mut state = self.lock();
        let mut to_unpark = Vec::new();
        for task in tasks {
            if let Some(thread) = state.hand_out(task, &start_worker) {
                to_unpark.push(thread);
            }
        }
        let must_reset_timer = state.schedule_next_round(sleep);
        if must_reset_timer && let Some(main_thread) = &state.main_thread {
            to_unpark.push(main_thread.clone());
        }
        if let Some(leader) = state.next_leader() {
            to_unpark.push(leader.clone());
        }
        state.has_leader = false;
        drop(state);
        for thread in to_unpark {
            thread.unpark();
        }
    }

    /// Notes that a slot's thread is ending. The slot gets a new one with its next task.
    pub fn remove_worker(&self, slot: usize) {
        self.lock().workers[slot].thread = None;
    }

    /// Makes every thread exit.
    pub fn close(&self) {
        let mut state = self.lock();
        if state.is_closed {
            return;
        }
        state.is_closed = true;
        for worker in &state.workers {
            if let Some(thread) = &worker.thread {
                thread.unpark();
            }
        }
        if let Some(main_thread) = &state.main_thread {
            main_thread.unpark();
        }
    }
}

impl State {
    fn begin_round(&mut self) -> Action {
        self.has_leader = true;
        Action::Lead(std::mem::take(&mut self.wakes))
    }

    fn time_until_next_round(&self) -> Duration {
        match self.next_round {
            Some(next_round) => next_round.saturating_duration_since(Instant::now()),
            None => Duration::ZERO,
        }
    }

    /// Leaves a task for its slot's thread, and returns that thread. If none can be started, the task is over at once.
    fn hand_out(&mut self, task: SlotTask, start_worker: impl Fn(usize) -> Option<Thread>) -> Option<Thread> {
        let slot = task.slot;
        if self.workers.len() <= slot {
            self.workers.resize_with(slot + 1, Worker::default);
        }
        let worker = &mut self.workers[slot];
        if worker.thread.is_none() {
            worker.thread = start_worker(slot);
        }
        if worker.thread.is_some() {
            worker.task = Some(task);
        } else {
            let result = task.not_started("cannot start a thread".into());
            self.wakes.push(Wake::TaskOver { slot, result });
        }
        worker.thread.clone()
    }

    /// Says whether the main thread would miss the new time, because its timer has run out or is set for later.
    fn schedule_next_round(&mut self, sleep: Duration) -> bool {
        let now = Instant::now();
        let next_round = now + sleep;
        match self.next_round.replace(next_round) {
            Some(planned) => planned <= now || next_round < planned,
            None => true,
        }
    }

    /// The thread that should lead the next round, if something is waiting for one.
    fn next_leader(&self) -> Option<&Thread> {
        let oldest = self.wakes.first()?;
        if let Wake::TaskOver { slot, .. } = oldest
            && let Some(thread) = &self.workers[*slot].thread
        {
            return Some(thread);
        }
        self.main_thread.as_ref()
    }
}
