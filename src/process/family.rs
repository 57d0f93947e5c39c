//! The processes that one command started: whether any lives, and stopping them.

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::time::Duration;

use rustix::io::Errno;
use rustix::process::{
    Pid, Signal, WaitId, WaitIdOptions, geteuid, kill_process, kill_process_group, test_kill_process,
    test_kill_process_group, waitid,
};

use super::marks::MarkId;
use super::root::Root;
use super::table::Process;
use super::view;
use crate::model::{Doubt, Liveness};

/// The processes that belong to one command.
///
/// If the command leads a session, they are that session's members. If it runs in its caller's session, they are those
/// in it that descend from the command, or carry its variables or its mark. A process that has made a session of its
/// own has left the family, unless it is the command itself.
#[derive(Clone)]
pub struct Family {
    root: Root,
    variables: Vec<Vec<u8>>,
    mark: Option<MarkId>,
    /// Members seen before, so that one is not lost when its parent ends.
    known: Vec<(i32, u64)>,
}

impl Family {
    pub fn new(root: Root, variables: Vec<Vec<u8>>) -> Self {
        Self { root, variables, mark: None, known: Vec::new() }
    }

    /// Also counts the holders of this mark as members. An orphan's processes have no padq left to descend from.
    pub fn with_mark(self, mark: MarkId) -> Self {
        Self { mark: Some(mark), ..self }
    }

    /// Finds a family whose root is not known: the oldest process with its variables stands in.
    pub fn search(variables: Vec<Vec<u8>>) -> Option<Self> {
        let all = Process::all().ok()?;
        let carriers = all.iter().filter(|process| process.carries(&variables) == Some(true));
        let oldest = carriers.min_by_key(|process| (process.started, process.pid))?;
        Some(Self::new(Root::of(oldest), variables))
    }

    /// Returns `None` if `/proc` hides the root.
    pub fn root_is_alive(&self) -> Option<bool> {
        if let Some(process) = Process::read(self.root.pid) {
            return Some(self.root.is(&process) && !process.is_zombie);
        }
        let exists = Pid::from_raw(self.root.pid).is_some_and(|pid| test_kill_process(pid) != Err(Errno::SRCH));
        if exists { None } else { Some(false) }
    }

    /// Whether members may be left, without a scan of `/proc`. Only the root's parent may ask, after collecting the root.
    pub fn may_live_on(&self, any_file: BorrowedFd<'_>) -> bool {
        if self.root.leads_session() {
            return is_in_use(self.root.session, any_file);
        }
        // What a foreground command leaves behind has become this process's child: see `adopt_descendants`.
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        !matches!(waitid(WaitId::All, options), Err(Errno::CHILD))
    }

    pub fn liveness(&mut self, any_file: BorrowedFd<'_>) -> Liveness {
        if self.root.session != 0 && !is_in_use(self.root.session, any_file) {
            return Liveness::Dead;
        }
        if self.root_is_alive() == Some(true) {
            return Liveness::Alive;
        }
        // A process can fork and end between the listing of /proc and the reading of its entry, so look twice.
        match self.look() {
            Liveness::Dead => self.look(),
            liveness => liveness,
        }
    }

    /// Scans `/proc` for members. The caller has found that the number of the root's session is in use.
    fn look(&mut self) -> Liveness {
        let Ok(all) = Process::all() else { return Liveness::Unknown(Doubt::Hidden) };
        if self.has_lost_its_pid(&all) {
            return Liveness::Dead;
        }
        if !self.members_among(&all).is_empty() {
            return Liveness::Alive;
        }
        if self.may_have_hidden_members(&all) { Liveness::Unknown(Doubt::Hidden) } else { Liveness::Dead }
    }

    /// Whether the pid has been given out again, which cannot happen while the session that it names has a member.
    fn has_lost_its_pid(&self, all: &[Process]) -> bool {
        let root = self.root;
        if !root.leads_session() {
            return false;
        }
        // This also answers for a thread, and for a process that /proc hides.
        // SAFETY: `getsid` takes no pointers.
        let session = unsafe { libc::getsid(root.pid) };
        let is_in_another_session = session >= 0 && session != root.session;
        is_in_another_session || all.iter().any(|process| process.pid == root.pid && !root.is(process))
    }

    fn may_have_hidden_members(&self, all: &[Process]) -> bool {
        let root = self.root;
        if root.leads_session() {
            return !view::is_complete();
        }
        if geteuid().as_raw() == root.user {
            return false;
        }
        // In the caller's session only its variables show a member, and those of another user cannot be read.
        let may_be_member = |process: &Process| {
            let is_younger = process.started + 1 >= root.started_by;
            let is_candidate = process.session == root.session && is_younger && !process.is_zombie;
            is_candidate && process.carries(&self.variables).is_none()
        };
        !view::is_complete() || all.iter().any(may_be_member)
    }

    fn members_among(&mut self, all: &[Process]) -> Vec<Pid> {
        let root = self.root;
        // As `setsid` does, the command may have made a session of its own.
        let roots_session = all.iter().find(|process| root.is(process)).map(|process| process.session);
        let is_in_session =
            |process: &Process| process.session == root.session || Some(process.session) == roots_session;
        let mut members: Vec<&Process> =
            all.iter().filter(|process| is_in_session(process) && !process.is_zombie).collect();
        if !root.leads_session() {
            members = self.members_in_shared_session(members);
            self.known = members.iter().map(|process| (process.pid, process.started)).collect();
        }
        members.iter().filter_map(|process| Pid::from_raw(process.pid)).collect()
    }

    /// Picks the members out of a session that also has the caller's other processes.
    fn members_in_shared_session<'a>(&self, mut session: Vec<&'a Process>) -> Vec<&'a Process> {
        // This puts each parent before its children.
        session.sort_by_key(|process| (process.started, process.pid));
        let mut members: Vec<&Process> = Vec::new();
        for process in session {
            let is_child_of_member = members.iter().any(|member| member.pid == process.parent);
            if is_child_of_member || self.recognises(process) {
                members.push(process);
            }
        }
        members
    }

    fn recognises(&self, process: &Process) -> bool {
        self.root.is(process)
            || self.known.contains(&(process.pid, process.started))
            || process.carries(&self.variables) == Some(true)
            || self.mark.is_some_and(|mark| process.holds(mark))
    }

    /// The members that this process can see.
    fn members(&mut self) -> Vec<Pid> {
        let all = Process::all().unwrap_or_default();
        if self.has_lost_its_pid(&all) { Vec::new() } else { self.members_among(&all) }
    }

    /// Whether there is a member that this process may send signals to.
    pub fn can_be_stopped(&mut self) -> bool {
        self.members().into_iter().any(|pid| test_kill_process(pid).is_ok())
    }

    /// Takes the next step in stopping the family: TERM first, and KILL once the grace is over. Call it until the
    /// family is dead. `since_term` is how long ago TERM was sent, or `None` if it has not been.
    pub fn stop(&mut self, since_term: Option<Duration>, grace: Duration) {
        match since_term {
            None => self.terminate(),
            Some(elapsed) if elapsed >= grace => self.kill(),
            Some(_) => {}
        }
    }

    /// Asks every member to end, also those that are stopped.
    fn terminate(&mut self) {
        for pid in self.members() {
            // One that has ended needs no signal, and one that we may not signal is waited for.
            if kill_process(pid, Signal::TERM).is_ok() {
                let _ = kill_process(pid, Signal::CONT);
            }
        }
    }

    fn kill(&mut self) {
        let members = self.members();
        if self.root.leads_session()
            && !members.is_empty()
            && let Some(group) = Pid::from_raw(self.root.pid)
        {
            // One call for the whole group leaves no time to fork in between.
            let _ = kill_process_group(group, Signal::KILL);
        }
        for pid in members {
            let _ = kill_process(pid, Signal::KILL);
        }
    }
}

/// Whether any process has this number as its pid, its group or its session. `F_SETOWN` refuses a number that is not
/// in use, and answers for processes that `/proc` hides too.
fn is_in_use(number: i32, any_file: BorrowedFd<'_>) -> bool {
    // SAFETY: the descriptor is open, and `F_SETOWN` takes a number. Without `O_ASYNC` it has no effect.
    let is_accepted = unsafe { libc::fcntl(any_file.as_raw_fd(), libc::F_SETOWN, number) } == 0;
    is_accepted
        || Errno::from_io_error(&io::Error::last_os_error()) != Some(Errno::SRCH)
        || Pid::from_raw(number).is_some_and(|group| test_kill_process_group(group) != Err(Errno::SRCH))
}
