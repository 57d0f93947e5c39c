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

/// When and how to stop a command.
pub struct StopPolicy<'a> {
    pub timeout: Option<Span>,
    /// How long its processes have between TERM and KILL.
    pub grace: Span,
    /// The variables that mark its processes.
    pub identity: &'a Environment,
}

/// Other work for the thread that waits for a command, such as reading its output or passing signals on to it.
pub trait EventSource {
    /// Becomes readable when there is something to do.
    fn descriptor(&self) -> Option<BorrowedFd<'_>>;

    /// Does a little of its work, and returns when to call it again at the latest. `child` is `None` once it has ended.
    fn handle(&mut self, child: Option<&Child>) -> Option<Duration>;

    /// How long this work has kept the command waiting, which does not count against the timeout.
    fn delay_caused(&self) -> Duration {
        Duration::ZERO
    }
}

/// The machine kept a command from starting, for this reason. That is not an attempt.
pub struct NotStarted(pub String);

/// A family that has had TERM, and gets KILL when the grace is over.
struct Stopping {
    terminated_at: Instant,
    grace: Duration,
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
        policy: &StopPolicy<'_>,
        events: &mut dyn EventSource,
    ) -> Result<Ending, NotStarted> {
        let wake = eventfd(0, EventfdFlags::CLOEXEC);
        let wake = wake.map_err(|errno| NotStarted(format!("cannot watch a process: {errno}")))?;
        let wake = Arc::new(wake);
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
        let variables = if spawn.detached { Vec::new() } else { policy.identity.assignments() };
        let mut family = Family::new(child.root(), variables);

        let stop_reason = self.wait_for_end_or_stop(&child, policy, wake.as_fd(), events);
        let mut stopping = None;
        if stop_reason.is_some() {
            let begun = Stopping::begin(&mut family, policy.grace);
            begun.wait_for_child(&mut family, &child, events);
            stopping = Some(begun);
        }
        let exit = child.wait();
        // What outlives the main process is stopped too.
        if family.may_live_on(wake.as_fd()) {
            let stopping = match stopping {
                Some(stopping) => stopping,
                None => Stopping::begin(&mut family, policy.grace),
            };
            stopping.wait_for_family(&mut family, wake.as_fd(), events);
        }
        crash_point("spawn: ended");

        let mut ending = ending(exit.ok(), stop_reason);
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
        policy: &StopPolicy<'_>,
        wake: BorrowedFd<'_>,
        events: &mut dyn EventSource,
    ) -> Option<Ending> {
        let began = Instant::now();
        loop {
            let next_call = events.handle(Some(child));
            let ran = began.elapsed().saturating_sub(events.delay_caused());
            let time_left = policy.timeout.map(|timeout| timeout.duration().saturating_sub(ran));
            let longest = sooner(next_call, time_left);
            let [has_ended, is_killed, _] =
                wait_for_any([Some(child.pidfd()), Some(wake), events.descriptor()], longest);
            if has_ended {
                return None;
            }
            if is_killed {
                return Some(Ending::killed(None));
            }
            if time_left == Some(Duration::ZERO) {
                return policy.timeout.map(Ending::timed_out);
            }
        }
    }
}

impl Stopping {
    fn begin(family: &mut Family, grace: Span) -> Self {
        let grace = grace.duration();
        family.stop(None, grace);
        Self { terminated_at: Instant::now(), grace }
    }

    fn wait_for_child(&self, family: &mut Family, child: &Child, events: &mut dyn EventSource) {
        loop {
            self.kill_if_due(family);
            let has_ended = self.pause(Some(child), events);
            if has_ended {
                return;
            }
        }
    }

    fn wait_for_family(&self, family: &mut Family, any_file: BorrowedFd<'_>, events: &mut dyn EventSource) {
        while family.liveness(any_file) != Liveness::Dead {
            self.kill_if_due(family);
            self.pause(None, events);
        }
    }

    fn kill_if_due(&self, family: &mut Family) {
        family.stop(Some(self.terminated_at.elapsed()), self.grace);
    }

    /// Waits until it is time to look at the family again, or until the child ends. Says whether the child has ended.
    fn pause(&self, child: Option<&Child>, events: &mut dyn EventSource) -> bool {
        let pause = (self.terminated_at.elapsed() / 8).clamp(Duration::from_millis(1), Duration::from_millis(50));
        let next_look = Instant::now() + pause;
        while let Some(time_left) = next_look.checked_duration_since(Instant::now()) {
            // A command may print a good deal as it ends, and must not block on that.
            let next_call = events.handle(child);
            let longest = sooner(next_call, Some(time_left));
            let [has_ended, _] = wait_for_any([child.map(Child::pidfd), events.descriptor()], longest);
            if has_ended {
                return true;
            }
        }
        false
    }
}

/// The shorter of two waits, where `None` is for ever.
fn sooner(one: Option<Duration>, other: Option<Duration>) -> Option<Duration> {
    match (one, other) {
        (Some(one), Some(other)) => Some(one.min(other)),
        _ => one.or(other),
    }
}

/// `stop_reason` is why padq stopped the command, if it did.
fn ending(exit: Option<Exit>, stop_reason: Option<Ending>) -> Ending {
    let own = match exit {
        Some(Exit::Code(code)) => Ending::exited(code),
        Some(Exit::Signal(signal)) => Ending::signalled(signal),
        None => Ending::lost(),
    };
    let Some(mut stopped) = stop_reason else { return own };
    // A command that exits with 0 when it is told to stop has not succeeded.
    if stopped.exit_code.is_none() && own.exit_code != Some(0) {
        stopped.exit_code = own.exit_code;
    }
    stopped
}
