//! Catching the signals that ask this process to end, and telling a loop or another process of each.

use std::io::{self, Read};
use std::os::fd::{AsRawFd, BorrowedFd};
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering::SeqCst};
use std::time::{Duration, Instant};
use std::{mem, ptr};

use libc::{SIGCHLD, SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGSTOP, SIGTERM, SIGTSTP, SIGUSR1, SIGUSR2};

/// The signals that end a process, and that users send to commands on purpose.
pub const ENDING_SIGNALS: [i32; 6] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2];

static ENDING: AtomicI32 = AtomicI32::new(0);
static WAS_CTRL_C: AtomicBool = AtomicBool::new(false);
static REPORT_TO: AtomicI32 = AtomicI32::new(-1);

/// One signal that has come.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Received {
    pub signal: i32,
    /// The sender's pid, or [`Self::KERNEL`].
    sender: i32,
}

impl Received {
    /// The sender of what is typed at a terminal.
    const KERNEL: i32 = -1;

    /// Reads one report. See [`Reporting`].
    pub fn read(mut reports: impl Read) -> io::Result<Self> {
        let mut words = [[0; 4]; 2];
        reports.read_exact(words.as_flattened_mut())?;
        let [signal, sender] = words.map(i32::from_ne_bytes);
        Ok(Self { signal, sender })
    }
}

/// Recognises a signal that was meant once and comes twice: `timeout` sends one to its child and then one to the
/// whole process group, and it passes on a Ctrl-C that its child has had too.
pub struct Repeats {
    within: Duration,
    recent: Vec<(Received, Instant)>,
}

impl Repeats {
    pub fn within(within: Duration) -> Self {
        Self { within, recent: Vec::new() }
    }

    pub fn note(&mut self, received: Received) {
        self.recent.retain(|(_, at)| at.elapsed() < self.within);
        self.recent.push((received, Instant::now()));
    }

    /// Each press of Ctrl-C counts, however quick.
    pub fn is_repeat(&self, received: Received) -> bool {
        if received.sender == Received::KERNEL {
            return false;
        }
        let typed = Received { sender: Received::KERNEL, ..received };
        self.recent.iter().any(|(earlier, at)| [received, typed].contains(earlier) && at.elapsed() < self.within)
    }
}

/// While this lives, each caught signal is also written to a pipe or socket.
pub struct Reporting(());

impl Reporting {
    /// `reports` must stay open until this is dropped.
    pub fn to(reports: BorrowedFd<'_>) -> Self {
        REPORT_TO.store(reports.as_raw_fd(), SeqCst);
        Self(())
    }
}

impl Drop for Reporting {
    fn drop(&mut self) {
        REPORT_TO.store(-1, SeqCst);
    }
}

/// From now on the [`ENDING_SIGNALS`] do not end the process. They cut a sleep short, and [`ending`] tells of them.
pub fn catch_ending() {
    for signal in ENDING_SIGNALS {
        catch_unless_ignored(signal);
    }
}

/// Respects what `nohup` has arranged.
pub fn catch_unless_ignored(signal: i32) {
    if !is_ignored(signal) {
        catch(signal);
    }
}

pub fn catch(signal: i32) {
    set_action(signal, handle as *const () as usize);
}

pub fn ignore(signal: i32) {
    set_action(signal, libc::SIG_IGN);
}

/// If SIGCHLD was inherited as ignored, the kernel would throw exit statuses away.
pub(super) fn keep_exit_statuses() {
    if is_ignored(SIGCHLD) {
        set_action(SIGCHLD, libc::SIG_DFL);
    }
}

fn set_action(signal: i32, handler: libc::sighandler_t) {
    // SAFETY: zeroes are a valid `sigaction`, and our handler uses only atomics and async-signal-safe calls.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        action.sa_sigaction = handler;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
        libc::sigaction(signal, &raw const action, ptr::null_mut());
    }
}

fn is_ignored(signal: i32) -> bool {
    // SAFETY: zeroes are a valid `sigaction`, and with a null new action the call only reads.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &raw mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

extern "C" fn handle(signal: i32, info: *mut libc::siginfo_t, _: *mut libc::c_void) {
    // SAFETY: with `SA_SIGINFO` the kernel passes a valid pointer.
    let sender = unsafe { if (*info).si_code == libc::SI_KERNEL { Received::KERNEL } else { (*info).si_pid() } };
    let reports = REPORT_TO.load(SeqCst);
    let is_ending = match signal {
        SIGTSTP | SIGCONT => false,
        // What these mean is the business of whoever they are passed on to.
        SIGUSR1 | SIGUSR2 => reports < 0,
        _ => true,
    };
    if is_ending {
        ENDING.store(signal, SeqCst);
        WAS_CTRL_C.store(signal == SIGINT && sender == Received::KERNEL, SeqCst);
    }

    if reports >= 0 {
        // SAFETY: the descriptor is open for as long as its `Reporting` lives.
        let reports = unsafe { BorrowedFd::borrow_raw(reports) };
        // This makes the system call itself, and so leaves `errno` alone.
        let _ = rustix::io::write(reports, [signal, sender].map(i32::to_ne_bytes).as_flattened());
    }
    if signal == SIGTSTP {
        let _ = signal_hook::low_level::raise(SIGSTOP);
    }
}

/// The latest signal that asked this process to end.
pub fn ending() -> Option<i32> {
    match ENDING.load(SeqCst) {
        0 => None,
        signal => Some(signal),
    }
}

/// If this exit code stands for a Ctrl-C, dies of that signal instead: only then does a shell stop its script.
pub fn pass_on_interrupt(exit_code: u8) {
    if WAS_CTRL_C.load(SeqCst) && i32::from(exit_code) == 128 + SIGINT {
        let _ = signal_hook::low_level::emulate_default_handler(SIGINT);
    }
}
