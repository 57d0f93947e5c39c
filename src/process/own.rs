//! This process's own state.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::{env, fs, io};

use rustix::fs::Mode;
use rustix::process::{Pid, WaitOptions, getpid, getuid, umask, wait, waitpid};

use crate::model::Environment;

/// When a pipeline ends, its runner kills every process that has one of these: GitHub's, Azure's and Jenkins'.
const RUNNER_TAGS: [&str; 3] = ["RUNNER_TRACKING_ID", "VSTS_PROCESS_LOOKUP_ID", "JENKINS_NODE_COOKIE"];

/// What this process hands down to a queued job or a dispatcher. Those may outlive it, so they get no runner's tag.
pub fn current_environment() -> Environment {
    let mut environment = foreground_environment();
    environment.variables.retain(|(name, _)| !RUNNER_TAGS.iter().any(|tag| name == tag));
    environment
}

/// This process's directory, umask and variables, less those that padq gave it as a job.
pub fn foreground_environment() -> Environment {
    let is_padqs = |name: &OsStr| Environment::PADQ_VARIABLES.iter().any(|own| name == *own);
    Environment {
        cwd: env::current_dir().ok(),
        umask: Some(current_umask()),
        variables: env::vars_os().filter(|(name, _)| !is_padqs(name)).collect(),
    }
}

/// Where this user's programs keep their state, by the XDG Base Directory Specification.
pub fn state_folder() -> Option<PathBuf> {
    if let Some(folder) = env::var_os("XDG_STATE_HOME").map(PathBuf::from)
        && folder.is_absolute()
    {
        return Some(folder);
    }
    Some(home_folder()?.join(".local/state"))
}

/// Without `HOME`, `std::env::home_dir` has the C library load its NSS modules, which crashes a static binary.
fn home_folder() -> Option<PathBuf> {
    if let Some(home) = env::var_os("HOME")
        && !home.is_empty()
    {
        return Some(home.into());
    }
    home_in_passwd(&fs::read("/etc/passwd").ok()?, getuid().as_raw())
}

fn home_in_passwd(passwd: &[u8], user: u32) -> Option<PathBuf> {
    let user = user.to_string();
    for line in passwd.split(|byte| *byte == b'\n') {
        let columns: Vec<&[u8]> = line.split(|byte| *byte == b':').collect();
        if let [_name, _password, uid, _gid, _comment, home, ..] = columns[..]
            && uid == user.as_bytes()
            && !home.is_empty()
        {
            return Some(OsStr::from_bytes(home).into());
        }
    }
    None
}

/// The only way to read the umask is to set it, so that is done once.
fn current_umask() -> u32 {
    static KNOWN: std::sync::OnceLock<u32> = std::sync::OnceLock::new();
    *KNOWN.get_or_init(|| {
        let mask = umask(Mode::from_raw_mode(0o077));
        umask(mask);
        mask.as_raw_mode()
    })
}

/// The nice value of the calling thread.
pub fn current_nice() -> i32 {
    rustix::process::getpriority_process(None).unwrap_or(0)
}

/// Leaves this process to end, and goes on in a child that its parent need not collect.
pub fn daemonize() -> io::Result<()> {
    // SAFETY: the callers have one thread, so the fork leaves no lock taken.
    if unsafe { libc::daemon(0, 1) } == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// Closes the descriptors that this process has inherited, such as a CI runner's pipes, apart from the standard three.
/// It must not have opened any of its own yet.
pub fn close_inherited() {
    let Ok(entries) = fs::read_dir("/proc/self/fd") else { return };
    let numbers: Vec<i32> = entries.flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    for descriptor in numbers.into_iter().filter(|number| *number > 2) {
        // SAFETY: nothing in this process owns it. That of the listing itself is closed already, which is harmless.
        unsafe { libc::close(descriptor) };
    }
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

/// Like [`reap_strays`], for a main thread that has a child of its own to wait for.
pub fn reap_strays_beside(own: Pid) {
    while let Some(ended) = ended_child()
        && ended != own
    {
        let _ = waitpid(Some(ended), WaitOptions::NOHANG);
    }
}

/// Looks without collecting it.
fn ended_child() -> Option<Pid> {
    // SAFETY: zeroes are a valid `siginfo_t`, and its pid stays 0 if no child has ended.
    unsafe {
        let mut info: libc::siginfo_t = std::mem::zeroed();
        libc::waitid(libc::P_ALL, 0, &raw mut info, libc::WEXITED | libc::WNOHANG | libc::WNOWAIT);
        Pid::from_raw(info.si_pid())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_home_is_found_by_the_users_number_and_not_by_the_groups() {
        let passwd = b"+\nann:x:1000:7:Ren\xe9e:/home/ann:/bin/sh\nbob:x:7:7:::/bin/sh\n";
        assert_eq!(home_in_passwd(passwd, 1000), Some("/home/ann".into()));
        assert_eq!(home_in_passwd(passwd, 7), None);
        assert_eq!(home_in_passwd(passwd, 100), None);
    }
}
