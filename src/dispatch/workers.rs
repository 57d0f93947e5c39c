//! A dispatcher's threads: a worker for each slot, and the main thread, which watches the time.
//!
//! Spawning blocks until the child has called `exec`, so slots need threads of their own. Any thread may lead a round,
//! but only one at a time. The worker whose job has ended records that and starts the next job itself, because handing
//! the work to another thread and back costs about as much as the commit.

use std::sync::{Mutex, PoisonError};
use std::thread::{self, Scope, Thread};
use std::time::Duration;

use super::executor::SpawnExecutor;
use super::mailbox::{Action, Mailbox, ThreadKind};
use super::slots::SlotTask;
use super::wake::{TaskResult, Wake};
use crate::process::reap_strays;

/// What a round has decided.
pub struct Plan {
    pub tasks: Vec<SlotTask>,
    pub next: Next,
}

#[derive(Clone, Copy)]
pub enum Next {
    /// Hold another round after this long, or sooner if something happens.
    RoundWithin(Duration),
    /// The drain is over.
    Exit,
}

type LeadRound<'a> = &'a mut (dyn FnMut(Vec<Wake>) -> Plan + Send);

struct Workers<'a> {
    mailbox: &'a Mailbox,
    executor: &'a SpawnExecutor,
    /// Nobody waits for this lock, since the mailbox lets only one thread lead.
    lead_round: Mutex<LeadRound<'a>>,
}

/// Holds rounds and carries out their tasks, until a round ends the drain.
pub fn run<'a>(mailbox: &'a Mailbox, executor: &'a SpawnExecutor, lead_round: LeadRound<'a>) {
    mailbox.register_main_thread();
    let workers = Workers { mailbox, executor, lead_round: Mutex::new(lead_round) };
    thread::scope(|scope| workers.work(scope, ThreadKind::Main));
}

impl Workers<'_> {
    /// The loop of one thread.
    fn work<'scope>(&'scope self, scope: &'scope Scope<'scope, '_>, kind: ThreadKind) {
        let _guard = CloseOnPanic(self.mailbox);
        let mut last_result = None;
        loop {
            if kind == ThreadKind::Main && rustix::process::getpid().is_init() {
                reap_strays();
            }
            match self.mailbox.next_action(kind, last_result.take()) {
                Action::Execute(task) => {
                    let slot = task.slot;
                    let result = self.executor.execute(task, &|wake| self.mailbox.post(wake));
                    if let TaskResult::NotStarted { .. } = result {
                        // The machine may be short of threads, so this one ends. The drain goes on without it.
                        self.mailbox.remove_worker(slot);
                        self.mailbox.post(Wake::TaskOver { slot, result });
                        return;
                    }
                    last_result = Some(Wake::TaskOver { slot, result });
                }
                Action::Lead(wakes) => self.lead(scope, wakes),
                Action::Park => thread::park(),
                Action::ParkFor(time) => thread::park_timeout(time),
                Action::Exit => return,
            }
        }
    }

    fn lead<'scope>(&'scope self, scope: &'scope Scope<'scope, '_>, wakes: Vec<Wake>) {
        let plan = self.lead_round.lock().unwrap_or_else(PoisonError::into_inner)(wakes);
        match plan.next {
            Next::RoundWithin(sleep) => {
                self.mailbox.end_round(plan.tasks, sleep, |slot| self.start_worker(scope, slot))
            }
            Next::Exit => self.mailbox.close(),
        }
    }

    fn start_worker<'scope>(&'scope self, scope: &'scope Scope<'scope, '_>, slot: usize) -> Option<Thread> {
        let work = move || self.work(scope, ThreadKind::Worker(slot));
        let handle = thread::Builder::new().spawn_scoped(scope, work).ok()?;
        Some(handle.thread().clone())
    }
}

/// Makes the other threads exit if this one panics. They would otherwise wait for it for ever.
struct CloseOnPanic<'a>(&'a Mailbox);

impl Drop for CloseOnPanic<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            self.0.close();
        }
    }
}
