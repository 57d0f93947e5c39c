//! What `/proc` shows this process, which depends on its pid namespace and on how `/proc` is mounted.

use std::fmt::Display;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::sync::OnceLock;

use procfs::MountEntry;
use procfs::process::Status;
use rustix::thread::{CapabilitySet, capabilities};

use super::proc_files;

/// The kernel gives the first pid namespace of every boot this number.
const OUTERMOST_NAMESPACE: u64 = 0xefff_fffc;

/// How many pid namespaces this process is below that of `/proc`. Returns `None` if `/proc` does not show it.
pub fn depth() -> Option<usize> {
    static DEPTH: OnceLock<usize> = OnceLock::new();
    if let Some(depth) = DEPTH.get() {
        return Some(*depth);
    }
    // A failure is not remembered, since the process may only have been out of descriptors.
    let depth = measure_depth()?;
    Some(*DEPTH.get_or_init(|| depth))
}

fn measure_depth() -> Option<usize> {
    if let Ok(status) = proc_files::read::<Status>("self", "status")
        && let Some(pids) = status.nspid
        && !pids.is_empty()
    {
        return Some(pids.len() - 1);
    }
    // Some sandboxes do not list a process's pids. It is enough if `/proc` knows this one by its own pid.
    let entry = fs::read_link("/proc/self").ok()?;
    let is_own_pid = entry.to_str()? == std::process::id().to_string();
    if is_own_pid { Some(0) } else { None }
}

pub fn is_readable() -> bool {
    depth().is_some()
}

/// Whether `/proc` shows this process all the others. With `hidepid` it shows only those that one may trace.
pub fn is_complete() -> bool {
    let Ok(mounts) = proc_files::read::<Vec<MountEntry>>("self", "mounts") else { return false };
    // Of several mounts in one place, the last is on top.
    let mount = mounts.iter().rfind(|mount| mount.fs_file == "/proc");
    let hides_nothing = mount.is_some_and(|mount| !mount.fs_mntops.contains_key("hidepid"));
    hides_nothing || may_trace_all()
}

fn may_trace_all() -> bool {
    let has_capability = capabilities(None).is_ok_and(|own| own.effective.contains(CapabilitySet::SYS_PTRACE));
    // A capability from a user namespace does not reach pid 1.
    has_capability && namespace_of(1).is_some()
}

/// The number of the pid namespace of an entry of `/proc`. Returns `None` if this user may not know.
pub fn namespace_of(entry: impl Display) -> Option<u64> {
    let namespace = fs::metadata(format!("/proc/{entry}/ns/pid")).ok()?;
    Some(namespace.ino())
}

pub fn own_namespace() -> u64 {
    static NAMESPACE: OnceLock<u64> = OnceLock::new();
    *NAMESPACE.get_or_init(|| namespace_of("self").unwrap_or(0))
}

/// Whether this pid namespace encloses every other.
pub fn is_outermost_namespace() -> bool {
    own_namespace() == OUTERMOST_NAMESPACE
}
