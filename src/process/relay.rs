//! Passes signals on to a foreground child, as if this process were not standing in between.

use std::sync::atomic::{AtomicI32, Ordering::SeqCst};
use std::{io, mem, ptr};

use libc::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

use super::own::is_ignored;
use super::{Child, Exit};

static CHILD: AtomicI32 = AtomicI32::new(0);
/// One that came while there was no child.
static PENDING: AtomicI32 = AtomicI32::new(0);
static ENDING: AtomicI32 = AtomicI32::new(0);
static FROM_KEYBOARD: AtomicI32 = AtomicI32::new(0);

/// From now on these signals do not end the process. They cut a sleep short, and [`ending`] tells of them.
pub fn install() {
    for signal in [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2].into_iter().filter(|&signal| !is_ignored(signal))
    {
        // SAFETY: zeroes are a valid `sigaction`, and the handler uses only atomics and async-signal-safe calls.
        unsafe {
            let mut action: libc::sigaction = mem::zeroed();
            action.sa_sigaction = handle as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
            libc::sigaction(signal, &raw const action, ptr::null_mut());
        }
    }
}

extern "C" fn handle(signal: i32, info: *mut libc::siginfo_t, _: *mut libc::c_void) {
    let child = CHILD.load(SeqCst);
    // What USR1 and USR2 mean is the child's business.
    if child == 0 || !matches!(signal, SIGUSR1 | SIGUSR2) {
        ENDING.store(signal, SeqCst);
    }
    // SAFETY: with `SA_SIGINFO` the kernel passes a valid pointer.
    let is_from_keyboard = matches!(signal, SIGINT | SIGQUIT) && unsafe { (*info).si_code } == libc::SI_KERNEL;
    FROM_KEYBOARD.store(if is_from_keyboard { signal } else { 0 }, SeqCst);
    // The terminal signals the whole group, so the child has that one already.
    if child == 0 || !is_from_keyboard {
        PENDING.store(signal, SeqCst);
        deliver();
    }
}

fn deliver() {
    let pid = rustix::process::Pid::from_raw(CHILD.load(SeqCst));
    if let Some((pid, signal)) =
        pid.and_then(|pid| Some((pid, rustix::process::Signal::from_named_raw(PENDING.swap(0, SeqCst))?)))
    {
        // This makes the system call itself, and so leaves `errno` alone.
        let _ = rustix::process::kill_process(pid, signal);
    }
}

/// Waits for the child, and passes signals on to it meanwhile.
pub fn wait_for(child: &Child) -> io::Result<Exit> {
    CHILD.store(child.0.as_raw_pid(), SeqCst);
    deliver();
    let exit = child.wait();
    CHILD.store(0, SeqCst);
    exit
}

/// The latest signal that asked this process to end.
pub fn ending() -> Option<i32> {
    Some(ENDING.load(SeqCst)).filter(|signal| *signal != 0)
}

/// If this exit code stands for a Ctrl-C, dies of that signal instead: only then does a shell stop its script.
pub fn pass_on_interrupt(exit_code: u8) {
    if FROM_KEYBOARD.load(SeqCst) == SIGINT && i32::from(exit_code) == 128 + SIGINT {
        let _ = signal_hook::low_level::emulate_default_handler(SIGINT);
    }
}
