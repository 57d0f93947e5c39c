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
use std::{fs, io, thread};

use rustix::process::{Pid, PidfdFlags, pidfd_open};
use rustix::thread::{CapabilitySet, capabilities};
use rustix::time::{ClockId, clock_gettime};
use xxhash_rust::xxh3::xxh3_64;

use crate::model::{BootId, Span, Time, is_shortage};

use super::marks::MarkId;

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

/// The kernel gives the first pid namespace of every boot this number.
const OUTERMOST_NAMESPACE: u64 = 0xefff_fffc;

/// How many milliseconds a process is given to get through an `exec`.
const LONGEST_EXEC: usize = 1000;

impl Process {
    pub fn read(pid: i32) -> Option<Self> {
        if depth()? == 0 {
            return Self::at(pid).ok();
        }
        Self::all().ok()?.into_iter().find(|process| process.pid == pid)
    }

    /// Those of this pid namespace and of the ones inside it. A list that a shortage cut short is an error.
    pub fn all() -> io::Result<Vec<Self>> {
        let depth = depth().ok_or(io::ErrorKind::NotFound)?;
        let mut all = Vec::new();
        for entry in fs::read_dir("/proc")? {
            let Some(entry) = entry?.file_name().to_str().and_then(|name| name.parse().ok()) else { continue };
            match Self::at(entry) {
                Ok(process) => all.push(process),
                Err(error) if is_shortage(&error) => return Err(error),
                // It has ended meanwhile, or is hidden.
                Err(_) => {}
            }
        }
        if depth == 0 {
            return Ok(all);
        }
        let mut all: Vec<Self> = all.into_iter().filter_map(|process| process.translated(depth)).collect();
        let pids: HashMap<i32, i32> = all.iter().map(|process| (process.entry, process.pid)).collect();
        all.iter_mut().for_each(|process| process.parent = pids.get(&process.parent).copied().unwrap_or(0));
        Ok(all)
    }

    fn at(entry: i32) -> io::Result<Self> {
        Self::parse(entry, &Stat::read(entry)?).ok_or(io::ErrorKind::InvalidData.into())
    }

    fn parse(entry: i32, stat: &Stat) -> Option<Self> {
        let threads = stat.field(20)?;
        Some(Self {
            pid: entry,
            parent: stat.field(4)?,
            session: stat.field(6)?,
            started: stat.field(22)?,
            threads,
            // A process whose first thread has ended reads as a zombie while its other threads run on.
            is_zombie: matches!(stat.field(3)?, 'Z' | 'X') && threads <= 1,
            entry,
        })
    }

    /// `None` if it is in this pid namespace itself.
    pub fn nesting(&self) -> Option<Nesting> {
        let status = format!("/proc/{}/status", self.entry);
        let below = depth()? + 1;
        let pid = *numbers(&status, "NSpid:").get(below..)?.last()?;
        let sessions = numbers(&status, "NSsid:").get(below..)?.into();
        Some(Nesting { namespace: namespace(self.entry), pid, sessions })
    }

    pub fn user(&self) -> Option<u32> {
        fs::metadata(format!("/proc/{}", self.entry)).ok().map(|entry| entry.uid())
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

    /// Whether it was started with every one of these `NAME=VALUE` variables. `None` if that cannot be read.
    pub fn carries(&self, variables: &[Vec<u8>]) -> Option<bool> {
        if variables.is_empty() {
            return Some(false);
        }
        for _ in 0..LONGEST_EXEC {
            let environ = fs::read(format!("/proc/{}/environ", self.entry)).ok()?;
            if variables.iter().all(|wanted| environ.split(|byte| *byte == 0).any(|found| found == wanted)) {
                return Some(true);
            }
            if self.was_cut_by_exec(environ.len()) != Some(true) {
                break;
            }
            thread::sleep(Duration::from_millis(1));
        }
        Some(false)
    }

    /// Whether it has a descriptor through which this mark is held.
    pub fn holds(&self, MarkId { inode, number }: MarkId) -> bool {
        let lock = format!(":{inode} {number} {number}\n");
        let mut descriptors = fs::read_dir(format!("/proc/{}/fdinfo", self.entry)).into_iter().flatten().flatten();
        descriptors.any(|descriptor| fs::read_to_string(descriptor.path()).is_ok_and(|info| info.contains(&lock)))
    }

    /// An `exec` cuts a reading of the environment short, and until the new program is loaded there is none.
    fn was_cut_by_exec(&self, bytes_read: usize) -> Option<bool> {
        let stat = Stat::read(self.entry).ok()?;
        let [memory, code, start, end] = [23, 26, 50, 51].map(|number| stat.field::<usize>(number));
        // Some sandboxes show no addresses at all, not even of the process that asks.
        let is_loading = code? == 0 && Stat::read("self").ok()?.field::<usize>(26)? != 0;
        Some(memory? > 0 && (is_loading || bytes_read < end?.saturating_sub(start?)))
    }
}

/// What follows the name in `/proc/PID/stat`. The name, in brackets, may hold anything.
struct Stat(String);

impl Stat {
    fn read(entry: impl Display) -> io::Result<Self> {
        let stat = fs::read(format!("/proc/{entry}/stat"))?;
        let fields = stat.rsplit(|byte| *byte == b')').next().unwrap_or_default();
        Ok(Self(String::from_utf8_lossy(fields).into()))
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

/// Whether `/proc` shows this process all the others. With `hidepid` it shows only those that one may trace.
pub fn is_complete() -> bool {
    let Ok(mounts) = fs::read("/proc/self/mounts") else { return false };
    let mounts = String::from_utf8_lossy(&mounts);
    // Of several mounts in one place, the last is on top.
    let mount = mounts.lines().rfind(|line| line.split(' ').nth(1) == Some("/proc"));
    let may_trace_all = capabilities(None).is_ok_and(|own| own.effective.contains(CapabilitySet::SYS_PTRACE));
    mount.is_some_and(|mount| !mount.contains("hidepid=")) || may_trace_all && namespace(1).is_some()
}

pub fn own_namespace() -> u64 {
    static NAMESPACE: OnceLock<u64> = OnceLock::new();
    *NAMESPACE.get_or_init(|| namespace("self").unwrap_or(0))
}

/// Whether this pid namespace encloses every other.
pub fn is_outermost_namespace() -> bool {
    own_namespace() == OUTERMOST_NAMESPACE
}

/// `None` where `/proc/sys` is hidden.
pub fn current_boot() -> Option<BootId> {
    static BOOT: OnceLock<Option<BootId>> = OnceLock::new();
    *BOOT.get_or_init(|| Some(BootId(xxh3_64(&fs::read("/proc/sys/kernel/random/boot_id").ok()?).cast_signed())))
}

/// When the machine started, by the system clock as it is set now.
pub fn boot_time() -> Time {
    Time::now() - Span::seconds(clock_gettime(ClockId::Boottime).tv_sec + 1)
}
