//! The kernel's process table, as `/proc` shows it, with pids as this process counts them.
//!
//! After `unshare --pid` without a new mount, `/proc` is that of an enclosing namespace and its pids are translated.

use std::collections::HashMap;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::time::Duration;
use std::{fs, io, thread};

use procfs::process::{Stat, Status};
use rustix::process::{Pid, PidfdFlags, pidfd_open};

use super::marks::MarkId;
use super::proc_files;
use super::view::{depth, namespace_of};
use crate::model::is_shortage;

#[derive(Clone, Copy)]
pub struct Process {
    pub pid: i32,
    /// This and `session` are 0 if they are outside this pid namespace.
    pub parent: i32,
    pub session: i32,
    /// Clock ticks from boot to its start.
    pub started: u64,
    pub threads: u64,
    /// It has ended and only waits to be collected.
    pub is_zombie: bool,
    /// Its name in `/proc`.
    entry: i32,
}

/// How a process in a pid namespace inside this one looks from within.
pub struct Nesting {
    /// `None` if this user may not know.
    pub namespace: Option<u64>,
    /// Its pid in its own namespace.
    pub pid: i32,
    /// Its session in each namespace below this one, ending with its own.
    pub sessions: Vec<i32>,
}

/// How many milliseconds a process is given to get through an `exec`.
const LONGEST_EXEC: usize = 1000;

impl Process {
    pub fn read(pid: i32) -> Option<Self> {
        if depth()? == 0 {
            return Self::at(pid).ok();
        }
        Self::all().ok()?.into_iter().find(|process| process.pid == pid)
    }

    /// The processes of this pid namespace and of the ones inside it. A list that a shortage cut short is an error.
    pub fn all() -> io::Result<Vec<Self>> {
        let depth = depth().ok_or(io::ErrorKind::NotFound)?;
        let listed = Self::list()?;
        if depth == 0 {
            return Ok(listed);
        }
        let mut all: Vec<Self> = listed.into_iter().filter_map(|process| process.translated(depth)).collect();
        let pids: HashMap<i32, i32> = all.iter().map(|process| (process.entry, process.pid)).collect();
        for process in &mut all {
            process.parent = pids.get(&process.parent).copied().unwrap_or(0);
        }
        Ok(all)
    }

    /// Every process in `/proc`, with pids as `/proc` counts them.
    fn list() -> io::Result<Vec<Self>> {
        let mut all = Vec::new();
        for entry in fs::read_dir("/proc")? {
            let Ok(entry) = entry?.file_name().to_string_lossy().parse() else { continue };
            match Self::at(entry) {
                Ok(process) => all.push(process),
                Err(error) if is_shortage(&error) => return Err(error),
                // The process has ended meanwhile, or is hidden.
                Err(_) => {}
            }
        }
        Ok(all)
    }

    fn at(entry: i32) -> io::Result<Self> {
        let stat: Stat = proc_files::read(entry, "stat")?;
        Ok(Self {
            pid: entry,
            parent: stat.ppid,
            session: stat.session,
            started: stat.starttime,
            threads: stat.num_threads as u64,
            // A process whose first thread has ended reads as a zombie while its other threads run on.
            is_zombie: matches!(stat.state, 'Z' | 'X') && stat.num_threads <= 1,
            entry,
        })
    }

    /// Gives the process the numbers that it has `depth` namespaces below that of `/proc`. Returns `None` if it is
    /// outside our namespace.
    fn translated(self, depth: usize) -> Option<Self> {
        let status: Status = proc_files::read(self.entry, "status").ok()?;
        let pid = *status.nspid?.get(depth)?;
        let session = *status.nssid?.get(depth)?;
        // A namespace beside this one has pids at the same depth. A pidfd tells which entry our pid stands for.
        let is_ours = match pidfd_open(Pid::from_raw(pid)?, PidfdFlags::empty()) {
            Ok(pidfd) => entry_of(&pidfd) == Some(self.entry),
            Err(_) => namespace_of(self.entry) == namespace_of("self"),
        };
        if is_ours { Some(Self { pid, session, ..self }) } else { None }
    }

    /// Returns `None` if the process is in this pid namespace itself, or has ended.
    pub fn nesting(&self) -> io::Result<Option<Nesting>> {
        let status: Status = match proc_files::read(self.entry, "status") {
            Ok(status) => status,
            Err(error) if is_shortage(&error) || error.kind() == io::ErrorKind::InvalidData => return Err(error),
            Err(_) => return Ok(None),
        };
        // Both lists run from the namespace of `/proc` inwards.
        let below_ours = depth().ok_or(io::ErrorKind::NotFound)? + 1;
        let own_pid = status.nspid.unwrap_or_default().into_iter().skip(below_ours).next_back();
        let Some(pid) = own_pid else { return Ok(None) };
        let sessions = status.nssid.unwrap_or_default().into_iter().skip(below_ours).collect();
        Ok(Some(Nesting { namespace: namespace_of(self.entry), pid, sessions }))
    }

    pub fn user(&self) -> Option<u32> {
        let folder = fs::metadata(format!("/proc/{}", self.entry)).ok()?;
        Some(folder.uid())
    }

    /// Whether it was started with every one of these `NAME=VALUE` variables. `None` if that cannot be read.
    pub fn carries(&self, variables: &[Vec<u8>]) -> Option<bool> {
        if variables.is_empty() {
            return Some(false);
        }
        for _ in 0..LONGEST_EXEC {
            // procfs does not say how many bytes it has read, which is the only sign of a reading that was cut short.
            let environ = fs::read(format!("/proc/{}/environ", self.entry)).ok()?;
            let has = |wanted: &Vec<u8>| environ.split(|byte| *byte == 0).any(|found| found == wanted);
            if variables.iter().all(has) {
                return Some(true);
            }
            if !self.was_cut_by_exec(environ.len()) {
                break;
            }
            thread::sleep(Duration::from_millis(1));
        }
        Some(false)
    }

    /// An `exec` cuts a reading of the environment short, and until the new program is loaded there is none.
    fn was_cut_by_exec(&self, bytes_read: usize) -> bool {
        let Ok(stat) = proc_files::read::<Stat>(self.entry, "stat") else { return false };
        let has_memory = stat.vsize > 0;
        if !has_memory {
            return false;
        }
        let is_loading = stat.startcode == 0 && shows_addresses();
        if is_loading {
            return true;
        }
        let (Some(start), Some(end)) = (stat.env_start, stat.env_end) else { return false };
        (bytes_read as u64) < end.saturating_sub(start)
    }

    /// Whether it has a descriptor through which this mark is held. procfs has no parser for `fdinfo`.
    pub fn holds(&self, MarkId { inode, number }: MarkId) -> bool {
        let Ok(descriptors) = fs::read_dir(format!("/proc/{}/fdinfo", self.entry)) else { return false };
        let lock = format!(":{inode} {number} {number}\n");
        descriptors
            .flatten()
            .any(|descriptor| fs::read_to_string(descriptor.path()).is_ok_and(|info| info.contains(&lock)))
    }
}

/// Some sandboxes show no addresses at all, not even those of the process that asks.
fn shows_addresses() -> bool {
    proc_files::read::<Stat>("self", "stat").is_ok_and(|own| own.startcode != 0)
}

/// The entry of `/proc` for the process that a pidfd stands for. procfs has no parser for `fdinfo`.
fn entry_of(pidfd: &OwnedFd) -> Option<i32> {
    let info = fs::read_to_string(format!("/proc/self/fdinfo/{}", pidfd.as_raw_fd())).ok()?;
    let number = info.lines().find_map(|line| line.strip_prefix("Pid:"))?;
    number.trim().parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_that_is_not_text_does_not_hide_a_process() {
        let read_own_thread = || {
            rustix::thread::set_name(c"a) Z \xe9:\n(").unwrap();
            let entry = fs::read_link("/proc/thread-self").unwrap();
            let entry = entry.file_name().unwrap().to_str().unwrap().parse().unwrap();
            let process = Process::at(entry).unwrap();
            assert!(!process.is_zombie);
            assert!(process.nesting().unwrap().is_none());
        };
        thread::spawn(read_own_thread).join().unwrap();
    }
}
