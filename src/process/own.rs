//! This process's own state.

use std::{env, fs, io, mem, ptr};

use rustix::fs::Mode;
use rustix::process::{WaitOptions, getpid, umask, wait};

use super::spawn::UMASK;
use crate::model::Environment;

/// This process's directory, umask and variables, less those that padq gave it as a job.
pub fn current_environment() -> Environment {
    let is_padqs = |name: &std::ffi::OsStr| Environment::PADQ_VARIABLES.iter().any(|own| name == *own);
    Environment {
        cwd: env::current_dir().ok(),
        umask: Some(current_umask()),
        variables: env::vars_os().filter(|(name, _)| !is_padqs(name)).collect(),
    }
}

/// The only way to read the umask is to set it, so that is done once, and never beside a spawn.
pub(super) fn current_umask() -> u32 {
    static KNOWN: std::sync::OnceLock<u32> = std::sync::OnceLock::new();
    *KNOWN.get_or_init(|| {
        let _alone = UMASK.write();
        let mask = umask(Mode::from_raw_mode(0o077));
        umask(mask);
        mask.as_raw_mode()
    })
}

/// Keeps descriptors that this process inherited, such as a CI runner's pipes, from reaching its children.
pub fn close_inherited_on_exec() -> io::Result<()> {
    let numbers = fs::read_dir("/proc/self/fd")?.flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    for descriptor in numbers.filter(|number: &i32| *number > 2) {
        // SAFETY: setting a descriptor flag touches no memory, and on a closed descriptor it fails harmlessly.
        unsafe { libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC) };
    }
    Ok(())
}

/// Makes this process the parent of whatever its children orphan, so that it can tell whether any is left.
pub fn adopt_descendants() {
    // Without it they are still found whenever the command is stopped.
    let _ = rustix::process::set_child_subreaper(Some(getpid()));
}

/// Collects the orphans that the kernel has handed to this process, as pid 1 or after [`adopt_descendants`].
///
/// Orphans become children of the main thread, and jobs are children of the threads that spawned them. Waiting only
/// for the calling thread's own therefore takes no job's exit status away.
pub fn reap_strays() {
    let options = WaitOptions::NOHANG | WaitOptions::from_bits_retain(libc::__WNOTHREAD as u32);
    while matches!(wait(options), Ok(Some(_))) {}
}

/// Whether this signal is ignored, as `nohup` arranges for HUP.
pub fn is_ignored(signal: i32) -> bool {
    // SAFETY: zeroes are a valid `sigaction`, and with a null new action the call only reads.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &raw mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

pub(super) fn restore_default(signal: i32) {
    // SAFETY: the default action runs no code of ours.
    unsafe { libc::signal(signal, libc::SIG_DFL) };
}
