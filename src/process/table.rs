//! The kernel's process table, as `/proc` shows it.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::sync::OnceLock;

use rustix::time::{ClockId, clock_gettime};
use xxhash_rust::xxh3::xxh3_64;

#[derive(Clone, Copy)]
pub struct Process {
    pub pid: i32,
    pub parent: i32,
    pub session: i32,
    /// Clock ticks from boot to its start.
    pub started: u64,
    /// It has ended and only waits to be collected.
    pub is_zombie: bool,
}

impl Process {
    pub fn read(pid: i32) -> Option<Self> {
        let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
        // The name, in brackets, may hold anything. The fields after it are numbered from 3 in proc(5).
        let after_name = str::from_utf8(&stat[stat.iter().rposition(|byte| *byte == b')')? + 1..]).ok()?;
        let fields: Vec<&str> = after_name.split_ascii_whitespace().collect();
        let field = |number: usize| fields.get(number - 3).copied();
        Some(Self {
            pid,
            parent: field(4)?.parse().ok()?,
            session: field(6)?.parse().ok()?,
            started: field(22)?.parse().ok()?,
            // A process whose first thread has ended reads as a zombie while its other threads run on.
            is_zombie: matches!(field(3)?, "Z" | "X") && matches!(field(20)?, "0" | "1"),
        })
    }

    pub fn all() -> Vec<Self> {
        let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
        entries.filter_map(|entry| Self::read(entry.file_name().to_str()?.parse().ok()?)).collect()
    }

    /// Whether it was started with every one of these `NAME=VALUE` variables.
    pub fn carries(&self, variables: &[Vec<u8>]) -> bool {
        let environ = fs::read(format!("/proc/{}/environ", self.pid)).unwrap_or_default();
        !variables.is_empty()
            && variables.iter().all(|wanted| environ.split(|byte| *byte == 0).any(|found| found == wanted))
    }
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
        xxh3_64(&boot) ^ fs::metadata("/proc/self/ns/pid").map_or(0, |namespace| namespace.ino())
    })
}

/// Whether `/proc` counts pids as this process does. It does not after `unshare --pid` without a new mount.
pub fn is_ours() -> bool {
    fs::read_link("/proc/self").is_ok_and(|own| own.to_str() == Some(&std::process::id().to_string()))
}
