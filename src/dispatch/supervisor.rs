//! One command, from its spawn until none of its processes is left.

use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rustix::event::{EventfdFlags, eventfd};

use crate::model::{Ending, Environment, Liveness, Span, Verdict};
use crate::process::{Child, Exit, Family, Spawn, SpawnError, crash_point, wait_for_any};

/// Shared between the thread that waits for a command and those that may want it stopped.
#[derive(Default)]
pub struct Supervisor(Mutex<Shared>);

#[derive(Default)]
struct Shared {
    is_killed: bool,
    /// An eventfd on which the waiting thread sleeps.
    wake: Option<Arc<OwnedFd>>,
}

/// How to look after one command.
pub struct Watch<'a> {
    pub timeout: Option<Span>,
    pub grace: Span,
    /// The variables that mark its processes.
    pub identity: &'a Environment,
}

/// What goes on in the waiting thread while a command runs: reading its output, or passing signals on to it.
pub trait Attendant {
    /// Becomes readable when there is something to do.
    fn descriptor(&self) -> Option<BorrowedFd<'_>>;

    /// Does a little of its work, and returns when to call it again at the latest. `child` is `None` once it has ended.
    fn attend(&mut self, child: Option<&Child>) -> Option<Duration>;

    /// How long it has kept the command waiting, which does not count against the timeout.
    fn delay_caused(&self) -> Duration {
        Duration::ZERO
    }
}

/// The machine kept a command from starting, for this reason. That is not an attempt.
pub struct NotStarted(pub String);

/// A family on its way out: it has had TERM, and gets KILL when the grace is over.
struct Stopping {
    since: Instant,
    next_look: Instant,
}

impl Supervisor {
    fn lock(&self) -> MutexGuard<'_, Shared> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Begins to stop the command, or keeps it from starting. It does not wait.
    pub fn kill(&self) {
        let mut shared = self.lock();
        shared.is_killed = true;
        if let Some(wake) = &shared.wake {
            let _ = rustix::io::write(wake, &1u64.to_ne_bytes());
        }
    }

    pub fn is_killed(&self) -> bool {
        self.lock().is_killed
    }

    /// Runs the command, and returns when all its processes are gone.
    pub fn run(
        &self,
        spawn: &Spawn<'_>,
        watch: &Watch<'_>,
        attendant: &mut dyn Attendant,
    ) -> Result<Ending, NotStarted> {
        let wake = eventfd(0, EventfdFlags::CLOEXEC);
        let wake = Arc::new(wake.map_err(|errno| NotStarted(format!("cannot watch a process: {errno}")))?);
        self.lock().wake = Some(wake.clone());
        if self.is_killed() {
            return Ok(Ending::killed(None));
        }
        crash_point("spawn: claimed");
        let child = match spawn.start() {
            Ok(child) => child,
            Err(SpawnError::Machine(reason)) => return Err(NotStarted(reason)),
            Err(SpawnError::Command { message, exit_code }) => {
                return Ok(Ending::unstarted(exit_code, message, Verdict::Usual));
            }
        };
        crash_point("spawn: started");
        let variables = if spawn.detached { Vec::new() } else { watch.identity.assignments() };
        let mut family = Family::new(child.root(), variables);

        let stop = self.wait_for_end_or_stop(&child, watch, wake.as_fd(), attendant);
        let mut stopping = stop.as_ref().map(|_| Stopping::begin(&mut family));
        if let Some(stopping) = &mut stopping {
            while !stopping.wait(&mut family, Some(&child), watch.grace, attendant) {}
        }
        let exit = child.wait();
        if family.may_live_on(wake.as_fd()) {
            let mut stopping = stopping.unwrap_or_else(|| Stopping::begin(&mut family));
            while family.liveness(wake.as_fd()) != Liveness::Dead {
                stopping.wait(&mut family, None, watch.grace, attendant);
            }
        }
        crash_point("spawn: ended");
        let mut ending = ending(exit.ok(), stop);
        if ending.exit_code == Some(127)
            && let Some(cause) = spawn.explain_not_found()
        {
            ending.error = Some(cause);
        }
        Ok(ending)
    }

    /// Returns why padq must stop the child, or `None` if it has ended by itself.
    fn wait_for_end_or_stop(
        &self,
        child: &Child,
        watch: &Watch<'_>,
        wake: BorrowedFd<'_>,
        attendant: &mut dyn Attendant,
    ) -> Option<Ending> {
        let began = Instant::now();
        loop {
            let next_call = attendant.attend(Some(child));
            let ran = began.elapsed().saturating_sub(attendant.delay_caused());
            let time_left = watch.timeout.map(|timeout| timeout.duration().saturating_sub(ran));
            let longest = next_call.into_iter().chain(time_left).min();
            let [has_ended, is_killed, _] =
                wait_for_any([Some(child.pidfd()), Some(wake), attendant.descriptor()], longest);
            if has_ended {
                return None;
            }
            if is_killed {
                return Some(Ending::killed(None));
            }
            if time_left == Some(Duration::ZERO) {
                return watch.timeout.map(Ending::timed_out);
            }
        }
    }
}

impl Stopping {
    fn begin(family: &mut Family) -> Self {
        family.terminate();
        let now = Instant::now();
        Self { since: now, next_look: now }
    }

    /// Waits until it is time to look at the family again, or until the child ends. Says whether it has.
    fn wait(&mut self, family: &mut Family, child: Option<&Child>, grace: Span, attendant: &mut dyn Attendant) -> bool {
        if self.since.elapsed() >= grace.duration() {
            family.kill();
        }
        let pause = (self.since.elapsed() / 8).clamp(Duration::from_millis(1), Duration::from_millis(50));
        self.next_look = Instant::now() + pause;
        while let Some(left) = self.next_look.checked_duration_since(Instant::now()) {
            // A command may print a good deal as it ends, and must not block on that.
            let longest = attendant.attend(child).map_or(left, |next_call| next_call.min(left));
            if let [true, _] = wait_for_any([child.map(Child::pidfd), attendant.descriptor()], Some(longest)) {
                return true;
            }
        }
        false
    }
}

/// `stop` is why padq stopped the command, if it did.
fn ending(exit: Option<Exit>, stop: Option<Ending>) -> Ending {
    let own = match exit {
        Some(Exit::Code(code)) => Ending::exited(code),
        Some(Exit::Signal(signal)) => Ending::signalled(signal),
        None => Ending::lost(),
    };
    let Some(stop) = stop else { return own };
    Ending { exit_code: stop.exit_code.or(own.exit_code.filter(|code| *code != 0)), ..stop }
}
