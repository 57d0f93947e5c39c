//! A dispatcher's threads: one for each slot, and the one that called it, which keeps time.
//!
//! Spawning blocks until the child has called `exec`, so slots need threads of their own. They also take turns at
//! leading a round. The thread whose job has ended records that and starts the next job itself, because handing
//! the work to another thread and back costs about as much as the commit.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, Scope, Thread};
use std::time::{Duration, Instant};

use super::launcher::{Outputs, Site};
use super::slots::{Order, Wake};
use crate::process::reap_strays;

/// What a round has decided.
pub struct Plan {
    pub orders: Vec<Order>,
    /// How long until the next round at the latest. `None` ends the drain.
    pub sleep: Option<Duration>,
}

/// Where the threads meet.
#[derive(Default)]
pub struct Desk(Mutex<Board>);

#[derive(Default)]
struct Board {
    /// What has happened since the latest round began, in order.
    wakes: Vec<Wake>,
    has_leader: bool,
    is_over: bool,
    timekeeper: Option<Thread>,
    next_round: Option<Instant>,
    /// For each slot, its thread once it has one, and the order that it has yet to pick up.
    slots: Vec<(Option<Thread>, Option<Order>)>,
}

struct Crew<'a> {
    desk: &'a Desk,
    site: &'a Site,
    outputs: &'a Outputs,
    round: Mutex<&'a mut (dyn FnMut(Vec<Wake>) -> Plan + Send)>,
}

impl Desk {
    fn lock(&self) -> MutexGuard<'_, Board> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// For a thread that will not lead the next round itself.
    pub fn post(&self, wake: Wake) {
        let mut board = self.lock();
        board.wakes.push(wake);
        if !board.has_leader {
            board.timekeeper.iter().for_each(Thread::unpark);
        }
    }

    /// Calls `round`, in one thread at a time, and carries out its plans until one ends the drain.
    pub fn work(self: &Arc<Self>, site: &Site, outputs: &Outputs, round: &mut (dyn FnMut(Vec<Wake>) -> Plan + Send)) {
        self.lock().timekeeper = Some(thread::current());
        let crew = Crew { desk: self, site, outputs, round: Mutex::new(round) };
        thread::scope(|scope| crew.attend(scope, None));
    }
}

/// Sends everybody home when the first thread leaves, also if it does so by a panic.
struct Closer<'a>(&'a Desk);

impl Drop for Closer<'_> {
    fn drop(&mut self) {
        let mut board = self.0.lock();
        if !std::mem::replace(&mut board.is_over, true) {
            board
                .slots
                .iter()
                .filter_map(|(thread, _)| thread.as_ref())
                .chain(&board.timekeeper)
                .for_each(Thread::unpark);
        }
    }
}

impl Crew<'_> {
    /// The life of one thread. The timekeeper has no slot.
    fn attend<'scope>(&'scope self, scope: &'scope Scope<'scope, '_>, slot: Option<usize>) {
        let closer = Closer(self.desk);
        let mut ended = None;
        loop {
            if slot.is_none() && rustix::process::getpid().is_init() {
                reap_strays();
            }
            let mut board = self.desk.lock();
            board.wakes.extend(ended.take());
            let left = board.next_round.map_or(Duration::ZERO, |next| next.saturating_duration_since(Instant::now()));
            if let Some(order) = slot.and_then(|slot| board.slots[slot].1.take()) {
                drop(board);
                let wake = order.carry_out(self.site, self.outputs, &|wake| self.desk.post(wake));
                if let Wake::NotStarted(slot, ..) = wake {
                    // This thread may be what the machine is short of. It leaves, and the drain goes on.
                    std::mem::forget(closer);
                    self.desk.lock().slots[slot].0 = None;
                    return self.desk.post(wake);
                }
                ended = Some(wake);
            } else if board.is_over {
                return;
            } else if !board.has_leader && (!board.wakes.is_empty() || slot.is_none() && left.is_zero()) {
                let wakes = std::mem::take(&mut board.wakes);
                board.has_leader = true;
                drop(board);
                let plan = self.round.lock().unwrap_or_else(PoisonError::into_inner)(wakes);
                let Some(sleep) = plan.sleep else { return };
                self.step_down(scope, plan.orders, sleep);
            } else {
                drop(board);
                // If the time has come while another thread leads, that one wakes the timekeeper as it steps down.
                if slot.is_none() && !left.is_zero() { thread::park_timeout(left) } else { thread::park() }
            }
        }
    }

    fn step_down<'scope>(&'scope self, scope: &'scope Scope<'scope, '_>, orders: Vec<Order>, sleep: Duration) {
        let mut board = self.desk.lock();
        let mut woken = Vec::new();
        for order in orders {
            let slot = order.slot;
            if board.slots.len() <= slot {
                board.slots.resize_with(slot + 1, Default::default);
            }
            let thread = board.slots[slot].0.take().or_else(|| {
                let hired = thread::Builder::new().spawn_scoped(scope, move || self.attend(scope, Some(slot)));
                hired.ok().map(|handle| handle.thread().clone())
            });
            woken.extend(thread.clone());
            match thread {
                Some(thread) => board.slots[slot] = (Some(thread), Some(order)),
                None => board.wakes.push(order.not_started("cannot start a thread".into())),
            }
        }
        let now = Instant::now();
        if board.next_round.replace(now + sleep).is_none_or(|planned| planned <= now || now + sleep < planned) {
            woken.extend(board.timekeeper.clone());
        }
        if let Some(wake) = board.wakes.first() {
            woken.extend(wake.slot().and_then(|slot| board.slots[slot].0.clone()).or(board.timekeeper.clone()));
        }
        board.has_leader = false;
        drop(board);
        woken.iter().for_each(Thread::unpark);
    }
}
