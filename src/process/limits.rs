//! How many more descriptors and processes the limits on this process allow.

use std::fs;
use std::path::Path;
use std::sync::OnceLock;

use procfs::ProcessCGroups;
use rustix::process::{Resource, Rlimit, getrlimit, getuid, setrlimit};

use super::proc_files;
use super::table::Process;

static ORIGINAL_FILE_LIMIT: OnceLock<Rlimit> = OnceLock::new();

/// Counting a user's processes takes a scan of `/proc`, which a limit as high as this is not worth.
const AMPLE_PROCESSES: u64 = 8192;

/// Takes all the descriptors that the hard limit allows. Children get the limit as it was.
pub fn raise_file_limit() {
    let limit = getrlimit(Resource::Nofile);
    if limit.current == limit.maximum {
        return;
    }
    let raised = Rlimit { current: limit.maximum, ..limit };
    if setrlimit(Resource::Nofile, raised).is_ok() {
        ORIGINAL_FILE_LIMIT.get_or_init(|| limit);
    }
}

pub(super) fn original_file_limit() -> Option<Rlimit> {
    ORIGINAL_FILE_LIMIT.get().copied()
}

pub fn spare_descriptors() -> u64 {
    let in_use = match fs::read_dir("/proc/self/fd") {
        Ok(descriptors) => descriptors.count() as u64,
        Err(_) => 0,
    };
    let limit = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX);
    limit.saturating_sub(in_use)
}

/// A thread counts as a process here, as it does for the kernel.
pub fn spare_processes() -> u64 {
    let for_user = spare_for_user().unwrap_or(u64::MAX);
    let in_cgroup = spare_in_cgroup().unwrap_or(u64::MAX);
    for_user.min(in_cgroup)
}

fn spare_for_user() -> Option<u64> {
    let limit = getrlimit(Resource::Nproc).current?;
    // The limit does not bind root.
    if getuid().is_root() {
        return None;
    }
    if limit >= AMPLE_PROCESSES {
        return Some(limit);
    }
    let all = Process::all().ok()?;
    let own = all.iter().filter(|process| process.user() == Some(getuid().as_raw()));
    Some(limit.saturating_sub(own.map(|process| process.threads).sum()))
}

/// The limit that systemd's `TasksMax` and Docker's `--pids-limit` set.
fn spare_in_cgroup() -> Option<u64> {
    let groups: ProcessCGroups = proc_files::read("self", "cgroup").ok()?;
    // Hierarchy 0 is that of cgroup version 2.
    let group = groups.0.iter().find(|group| group.hierarchy == 0)?;
    let group = group.pathname.strip_prefix('/')?;
    let spare_in = |group: &Path| {
        let folder = Path::new("/sys/fs/cgroup").join(group);
        let number = |name| fs::read_to_string(folder.join(name)).ok()?.trim().parse::<u64>().ok();
        Some(number("pids.max")?.saturating_sub(number("pids.current")?))
    };
    Path::new(group).ancestors().filter_map(spare_in).min()
}
