//! The kernel's process table, as `/proc` shows it, with pids as this process counts them.
//!
//! After `unshare --pid` without a new mount, `/proc` is that of an enclosing namespace and its pids are translated.

use std::collections::HashMap;
use std::fmt::Display;
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;
use std::str::FromStr;
use std::sync::OnceLock;
use std::time::Duration;
use std::{fs, thread};

use rustix::process::{Pid, PidfdFlags, pidfd_open};
use rustix::time::{ClockId, clock_gettime};
use xxhash_rust::xxh3::xxh3_64_with_seed;

#[derive(Clone, Copy)]
pub struct Process {
    pub pid: i32,
    /// This and `session` are 0 if they are outside this pid namespace.
    pub parent: i32,
    pub session: i32,
    /// Clock ticks from boot to its start.
    pub started: u64,
    /// It has ended and only waits to be collected.
    pub is_zombie: bool,
    /// Its name in `/proc`.
    entry: i32,
}

/// How many milliseconds a process is given to get through an `exec`.
const LONGEST_EXEC: usize = 1000;

impl Process {
    pub fn read(pid: i32) -> Option<Self> {
        if depth()? == 0 { Self::at(pid) } else { Self::all().into_iter().find(|process| process.pid == pid) }
    }

    /// Those of this pid namespace and of the ones inside it.
    pub fn all() -> Vec<Self> {
        let Some(depth) = depth() else { return Vec::new() };
        let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
        let all = entries.filter_map(|entry| Self::at(entry.file_name().to_str()?.parse().ok()?));
        if depth == 0 {
            return all.collect();
        }
        let mut all: Vec<Self> = all.filter_map(|process| process.translated(depth)).collect();
        let pids: HashMap<i32, i32> = all.iter().map(|process| (process.entry, process.pid)).collect();
        all.iter_mut().for_each(|process| process.parent = pids.get(&process.parent).copied().unwrap_or(0));
        all
    }

    fn at(entry: i32) -> Option<Self> {
        let stat = Stat::read(entry)?;
        Some(Self {
            pid: entry,
            parent: stat.field(4)?,
            session: stat.field(6)?,
            started: stat.field(22)?,
            // A process whose first thread has ended reads as a zombie while its other threads run on.
            is_zombie: matches!(stat.field(3)?, 'Z' | 'X') && stat.field::<u32>(20)? <= 1,
            entry,
        })
    }

    fn translated(self, depth: usize) -> Option<Self> {
        let status = format!("/proc/{}/status", self.entry);
        let (pid, session) = (*numbers(&status, "NSpid:").get(depth)?, *numbers(&status, "NSsid:").get(depth)?);
        // A namespace beside this one has pids at the same depth. A pidfd tells which entry our pid stands for.
        let is_ours = match pidfd_open(Pid::from_raw(pid)?, PidfdFlags::empty()) {
            Ok(pidfd) => numbers(&format!("/proc/self/fdinfo/{}", pidfd.as_raw_fd()), "Pid:") == [self.entry],
            Err(_) => namespace(self.entry) == namespace("self"),
        };
        is_ours.then_some(Self { pid, session, ..self })
    }

    /// Whether it was started with every one of these `NAME=VALUE` variables.
    pub fn carries(&self, variables: &[Vec<u8>]) -> bool {
        for _ in 0..if variables.is_empty() { 0 } else { LONGEST_EXEC } {
            let Ok(environ) = fs::read(format!("/proc/{}/environ", self.entry)) else { break };
            if variables.iter().all(|wanted| environ.split(|byte| *byte == 0).any(|found| found == wanted)) {
                return true;
            }
            if self.was_cut_by_exec(environ.len()) != Some(true) {
                break;
            }
            thread::sleep(Duration::from_millis(1));
        }
        false
    }

    /// An `exec` cuts a reading of the environment short, and until the new program is loaded there is none.
    fn was_cut_by_exec(&self, bytes_read: usize) -> Option<bool> {
        let stat = Stat::read(self.entry)?;
        let [memory, code, start, end] = [23, 26, 50, 51].map(|number| stat.field::<usize>(number));
        // Some sandboxes show no addresses at all, not even of the process that asks.
        let is_loading = code? == 0 && Stat::read("self")?.field::<usize>(26)? != 0;
        Some(memory? > 0 && (is_loading || bytes_read < end?.saturating_sub(start?)))
    }
}

/// What follows the name in `/proc/PID/stat`. The name, in brackets, may hold anything.
struct Stat(String);

impl Stat {
    fn read(entry: impl Display) -> Option<Self> {
        let mut stat = fs::read(format!("/proc/{entry}/stat")).ok()?;
        stat.drain(..=stat.iter().rposition(|byte| *byte == b')')?);
        String::from_utf8(stat).ok().map(Self)
    }

    /// By its number in proc(5).
    fn field<T: FromStr>(&self, number: usize) -> Option<T> {
        self.0.split_ascii_whitespace().nth(number - 3)?.parse().ok()
    }
}

/// The numbers on the line of a file that starts with `key`.
fn numbers(path: &str, key: &str) -> Vec<i32> {
    let text = fs::read(path).unwrap_or_default();
    let text = String::from_utf8_lossy(&text);
    let line = text.lines().find_map(|line| line.strip_prefix(key)).unwrap_or_default();
    line.split_ascii_whitespace().filter_map(|number| number.parse().ok()).collect()
}

fn namespace(entry: impl Display) -> Option<u64> {
    fs::metadata(format!("/proc/{entry}/ns/pid")).ok().map(|namespace| namespace.ino())
}

/// How many pid namespaces this process is below that of `/proc`. `None` if `/proc` does not show it.
fn depth() -> Option<usize> {
    static DEPTH: OnceLock<usize> = OnceLock::new();
    if let Some(depth) = DEPTH.get() {
        return Some(*depth);
    }
    // A failure is not remembered: the process may only have been out of descriptors.
    let is_same = || fs::read_link("/proc/self").is_ok_and(|own| own.to_str() == Some(&std::process::id().to_string()));
    let depth = numbers("/proc/self/status", "NSpid:").len().checked_sub(1).or_else(|| is_same().then_some(0))?;
    Some(*DEPTH.get_or_init(|| depth))
}

pub fn is_readable() -> bool {
    depth().is_some()
}

pub fn ticks_since_boot() -> u64 {
    let (now, rate) = (clock_gettime(ClockId::Boottime), rustix::param::clock_ticks_per_second());
    now.tv_sec as u64 * rate + now.tv_nsec as u64 * rate / 1_000_000_000
}

/// Names the boot and the pid namespace in which this process's pids mean something.
pub fn pid_space() -> u64 {
    static SPACE: OnceLock<u64> = OnceLock::new();
    *SPACE.get_or_init(|| {
        let boot = fs::read("/proc/sys/kernel/random/boot_id").unwrap_or_default();
        // A namespace's number is given out again once it has ended, but then with a younger pid 1.
        let born = Process::read(1).map_or(0, |init| init.started);
        xxh3_64_with_seed(&boot, born) ^ namespace("self").unwrap_or(0)
    })
}
