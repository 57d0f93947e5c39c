use std::os::fd::{AsRawFd, BorrowedFd};
use std::time::{Duration, Instant};
use std::{io, thread};

use rustix::io::Errno;
use rustix::process::{
    Pid, Signal, WaitId, WaitIdOptions, kill_process, kill_process_group, test_kill_process, test_kill_process_group,
    waitid,
};

use super::Child;
use super::table::{self, Process};

/// The first process of a family, told apart from any later one with its pid.
#[derive(Clone, Copy, Debug)]
pub struct Root {
    pid: i32,
    session: i32,
    /// It had started by this tick.
    started_by: u64,
    space: u64,
}

impl Root {
    pub const BYTES: usize = 24;

    pub fn of(child: &Child, detached: bool) -> Self {
        let pid = child.0.as_raw_pid();
        // A session from outside this pid namespace has no number here, and /proc shows it as 0.
        // SAFETY: `getsid` takes no pointers.
        let session = if detached { pid } else { unsafe { libc::getsid(0) } };
        Self { pid, session, started_by: table::ticks_since_boot(), space: table::pid_space() }
    }

    pub fn to_bytes(self) -> Vec<u8> {
        let ids = [self.pid.to_le_bytes(), self.session.to_le_bytes()].concat();
        [&ids[..], &self.started_by.to_le_bytes(), &self.space.to_le_bytes()].concat()
    }

    /// `None` unless it is from this boot and this pid namespace, where its pid means something.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let root = Self {
            pid: i32::from_le_bytes(bytes.get(0..4)?.try_into().ok()?),
            session: i32::from_le_bytes(bytes.get(4..8)?.try_into().ok()?),
            started_by: u64::from_le_bytes(bytes.get(8..16)?.try_into().ok()?),
            space: u64::from_le_bytes(bytes.get(16..24)?.try_into().ok()?),
        };
        (root.pid > 0 && root.space == table::pid_space() && table::is_readable()).then_some(root)
    }

    fn leads_session(self) -> bool {
        self.pid == self.session
    }

    fn is(self, process: &Process) -> bool {
        process.pid == self.pid && process.started <= self.started_by
    }
}

/// The processes that one command started.
///
/// If the command leads a session, they are that session's members. If it runs in its caller's session, they are
/// those in it that descend from the command or carry its variables. One that made a session of its own has left.
#[derive(Clone)]
pub struct Family {
    root: Root,
    variables: Vec<Vec<u8>>,
    /// Members seen before, so that one is not lost when its parent ends.
    known: Vec<(i32, u64)>,
}

impl Family {
    pub fn new(root: Root, variables: Vec<Vec<u8>>) -> Self {
        Self { root, variables, known: Vec::new() }
    }

    /// Finds a family whose root was never noted: the oldest process with its variables stands in.
    pub fn search(variables: Vec<Vec<u8>>) -> Option<Self> {
        let all = Process::all();
        let oldest = all
            .iter()
            .filter(|process| process.carries(&variables))
            .min_by_key(|process| (process.started, process.pid))?;
        let root =
            Root { pid: oldest.pid, session: oldest.session, started_by: oldest.started, space: table::pid_space() };
        Some(Self::new(root, variables))
    }

    pub fn root_is_alive(&self) -> bool {
        Process::read(self.root.pid).is_some_and(|process| self.root.is(&process) && !process.is_zombie)
    }

    /// After the root was collected: whether it may have left members behind. This spares a scan of `/proc`.
    pub fn may_live_on(&self, any_file: BorrowedFd<'_>) -> bool {
        if !self.root.leads_session() {
            // What a foreground command leaves behind has become this process's child: see `adopt_descendants`.
            let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
            return !matches!(waitid(WaitId::All, options), Err(Errno::CHILD));
        }
        // The kernel keeps a number in use while any process has it as its session, and `F_SETOWN` refuses one that
        // is not in use. That also finds a member that has left the leader's group and closed its descriptors.
        // SAFETY: the descriptor is open, and `F_SETOWN` takes a number. Without `O_ASYNC` it has no effect.
        let is_in_use = unsafe { libc::fcntl(any_file.as_raw_fd(), libc::F_SETOWN, self.root.pid) } == 0
            || Errno::from_io_error(&io::Error::last_os_error()) != Some(Errno::SRCH);
        is_in_use
            || Pid::from_raw(self.root.pid).is_some_and(|group| test_kill_process_group(group) != Err(Errno::SRCH))
    }

    pub fn is_alive(&mut self) -> bool {
        // A process can fork and end between the listing of /proc and the reading of its entry, so look twice.
        !self.members().is_empty() || !self.members().is_empty()
    }

    fn members(&mut self) -> Vec<Pid> {
        let root = self.root;
        if !table::is_readable() {
            return Pid::from_raw(root.pid).into_iter().filter(|pid| test_kill_process(*pid).is_ok()).collect();
        }
        let mut all = Process::all();
        if root.leads_session() && all.iter().any(|process| process.pid == root.pid && !root.is(process)) {
            // The pid has been given out again, which cannot happen while its session has a member.
            return Vec::new();
        }
        all.retain(|process| process.session == root.session && !process.is_zombie);
        if !root.leads_session() {
            all.sort_by_key(|process| (process.started, process.pid));
            let mut members: Vec<Process> = Vec::new();
            for process in all {
                if root.is(&process)
                    || self.known.contains(&(process.pid, process.started))
                    || members.iter().any(|member| member.pid == process.parent)
                    || process.carries(&self.variables)
                {
                    members.push(process);
                }
            }
            self.known = members.iter().map(|process| (process.pid, process.started)).collect();
            all = members;
        }
        all.iter().filter_map(|process| Pid::from_raw(process.pid)).collect()
    }

    /// Asks every member to end, also those that are stopped.
    pub fn terminate(&mut self) {
        for pid in self.members() {
            // One that has ended needs no signal, and one that we may not signal is waited for.
            let _ = kill_process(pid, Signal::TERM).and_then(|()| kill_process(pid, Signal::CONT));
        }
    }

    pub fn kill(&mut self) {
        let members = self.members();
        if let Some(group) = Pid::from_raw(self.root.pid).filter(|_| self.root.leads_session() && !members.is_empty()) {
            // One call for the whole group leaves no time to fork in between.
            let _ = kill_process_group(group, Signal::KILL);
        }
        for pid in members {
            let _ = kill_process(pid, Signal::KILL);
        }
    }

    /// TERM, `grace`, then KILL. Returns when no member is left.
    pub fn stop(&mut self, grace: Duration) {
        let began = Instant::now();
        self.terminate();
        while self.is_alive() {
            if began.elapsed() >= grace {
                self.kill();
            }
            thread::sleep((began.elapsed() / 8).clamp(Duration::from_millis(1), Duration::from_millis(50)));
        }
    }
}
