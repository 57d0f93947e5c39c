//! One command, from its spawn until none of its processes is left.

use std::os::fd::BorrowedFd;
use std::os::unix::ffi::OsStrExt;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use crate::model::{Ending, Environment, Span, Verdict};
use crate::process::{Exit, Family, Root, Spawn, crash_point, relay};

/// Shared between the thread that waits for a command and those that may want it stopped.
#[derive(Default)]
pub struct Supervisor {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    family: Option<Family>,
    /// Why padq stops it.
    stop: Option<Ending>,
    stopper: Option<thread::JoinHandle<()>>,
    grace: Duration,
    is_over: bool,
}

/// How to look after one command.
pub struct Watch<'a> {
    pub timeout: Option<Span>,
    pub grace: Span,
    /// The variables that mark its processes.
    pub identity: &'a Environment,
    /// Any open file of ours.
    pub probe: BorrowedFd<'a>,
}

pub fn marks_of(identity: &Environment) -> Vec<Vec<u8>> {
    identity.variables.iter().map(|(name, value)| [name.as_bytes(), b"=", value.as_bytes()].concat()).collect()
}

impl Supervisor {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Begins to stop the command, or keeps it from starting. It does not wait.
    pub fn kill(&self) {
        self.stop(Ending::killed(None));
    }

    fn stop(&self, why: Ending) {
        let mut state = self.lock();
        if !state.is_over && state.stop.is_none() {
            state.stop = Some(why);
            state.send_stopper();
        }
    }

    /// Runs the command. `spawned` is told of its first process at once.
    pub fn run(&self, spawn: Spawn<'_>, watch: &Watch<'_>, spawned: impl FnOnce(Root)) -> Ending {
        if let Some(stop) = &self.lock().stop {
            return stop.clone();
        }
        thread::scope(|scope| {
            if let Some(timeout) = watch.timeout {
                let watchdog = move || {
                    drop(self.changed.wait_timeout_while(self.lock(), timeout.duration(), |state| !state.is_over));
                    self.stop(Ending::timed_out(timeout));
                };
                if let Err(error) = thread::Builder::new().spawn_scoped(scope, watchdog) {
                    return Ending::unstarted(126, format!("cannot start a thread: {error}"), Verdict::Outage);
                }
            }
            let ending = self.see_through(&spawn, watch, spawned);
            self.lock().is_over = true;
            watch.timeout.inspect(|_| self.changed.notify_all());
            ending
        })
    }

    fn see_through(&self, spawn: &Spawn<'_>, watch: &Watch<'_>, spawned: impl FnOnce(Root)) -> Ending {
        crash_point("spawn: claimed");
        let child = match spawn.start() {
            Ok(child) => child,
            Err(error) => {
                let verdict = if error.is_transient { Verdict::Outage } else { Verdict::Usual };
                return Ending::unstarted(error.exit_code, error.message, verdict);
            }
        };
        crash_point("spawn: started");
        let root = Root::of(&child, spawn.detached);
        spawned(root);
        crash_point("spawn: noted");
        let mut family = Family::new(root, if spawn.detached { Vec::new() } else { marks_of(watch.identity) });
        {
            let mut state = self.lock();
            (state.family, state.grace) = (Some(family.clone()), watch.grace.duration());
            state.send_stopper();
        }

        let exit = if spawn.detached { child.wait() } else { relay::wait_for(&child) };
        let (stop, stopper) = {
            let mut state = self.lock();
            state.is_over = true;
            (state.stop.take(), state.stopper.take())
        };
        stopper.map(thread::JoinHandle::join);
        if family.may_live_on(watch.probe) {
            family.stop(watch.grace.duration());
        }
        crash_point("spawn: ended");
        let own = match exit {
            Ok(Exit::Code(code)) => Ending::exited(code),
            Ok(Exit::Signal(signal)) => Ending::signalled(signal),
            Err(_) => Ending::lost(),
        };
        stop.map_or(own.clone(), |stop| Ending {
            exit_code: stop.exit_code.or(own.exit_code.filter(|code| *code != 0)),
            ..stop
        })
    }
}

impl State {
    fn send_stopper(&mut self) {
        if let (Some(family), Some(_)) = (&mut self.family, &self.stop) {
            let (mut theirs, grace) = (family.clone(), self.grace);
            // Without a thread to wait out the grace in, there is none.
            self.stopper = thread::Builder::new().spawn(move || theirs.stop(grace)).inspect_err(|_| family.kill()).ok();
        }
    }
}
