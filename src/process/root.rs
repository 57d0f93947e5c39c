//! The first process of a command, and how to find it again from another process or another pid namespace.

use super::table::{self, Nesting, Process};

/// The first process of a family, told apart from any later one with its pid.
#[derive(Clone, Copy, Debug)]
pub struct Root {
    pub(super) pid: i32,
    /// 0 if the session is from outside the pid namespace.
    pub(super) session: i32,
    /// It had started by this tick.
    pub(super) started_by: u64,
    /// The pid namespace in which `pid` and `session` count.
    namespace: u64,
    pub(super) user: u32,
}

/// Where a root that another process noted is now.
pub enum Whereabouts {
    /// In this pid namespace, it has these numbers.
    Here(Root),
    /// Nothing of its session is left.
    Gone,
    /// It is in a pid namespace that this process cannot look into.
    OutOfSight,
}

impl Root {
    pub const BYTES: usize = 28;

    pub(super) fn of_this_process() -> Self {
        let user = rustix::process::geteuid().as_raw();
        let mut root = Self { pid: 0, session: 0, started_by: 0, namespace: table::own_namespace(), user };
        root.move_to_this_process();
        root
    }

    /// For a new child, which has its parent's namespace and user. This allocates nothing.
    pub(super) fn move_to_this_process(&mut self) {
        self.pid = rustix::process::getpid().as_raw_pid();
        // SAFETY: `getsid` takes no pointers.
        self.session = unsafe { libc::getsid(0) };
        self.started_by = table::ticks_since_boot();
    }

    pub(super) fn of(process: &Process) -> Self {
        Self { pid: process.pid, session: process.session, started_by: process.started, ..Self::of_this_process() }
    }

    pub(super) fn to_bytes(self) -> [u8; Self::BYTES] {
        let mut bytes = [0; Self::BYTES];
        bytes[0..4].copy_from_slice(&self.pid.to_le_bytes());
        bytes[4..8].copy_from_slice(&self.session.to_le_bytes());
        bytes[8..16].copy_from_slice(&self.started_by.to_le_bytes());
        bytes[16..24].copy_from_slice(&self.namespace.to_le_bytes());
        bytes[24..28].copy_from_slice(&self.user.to_le_bytes());
        bytes
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        Some(Self {
            pid: i32::from_le_bytes(bytes.get(0..4)?.try_into().ok()?),
            session: i32::from_le_bytes(bytes.get(4..8)?.try_into().ok()?),
            started_by: u64::from_le_bytes(bytes.get(8..16)?.try_into().ok()?),
            namespace: u64::from_le_bytes(bytes.get(16..24)?.try_into().ok()?),
            user: u32::from_le_bytes(bytes.get(24..28)?.try_into().ok()?),
        })
    }

    pub(super) fn leads_session(self) -> bool {
        self.pid == self.session
    }

    pub(super) fn is(self, process: &Process) -> bool {
        process.pid == self.pid && process.started <= self.started_by
    }

    /// For a root from this boot.
    pub fn locate(self) -> Whereabouts {
        if !table::is_readable() {
            return Whereabouts::OutOfSight;
        }
        if self.namespace != table::own_namespace() {
            return self.locate_in_another_namespace();
        }
        if Process::read(1).is_some_and(|init| self.is_older_than(&init)) {
            return Whereabouts::Gone;
        }
        Whereabouts::Here(self)
    }

    /// A namespace's number is given out again once it has ended, but then with a younger pid 1.
    fn is_older_than(self, init: &Process) -> bool {
        self.started_by < init.started
    }

    fn locate_in_another_namespace(self) -> Whereabouts {
        let Ok(all) = Process::all() else { return Whereabouts::OutOfSight };
        let nested: Vec<(Process, Nesting)> =
            all.into_iter().filter_map(|process| Some((process, process.nesting()?))).collect();
        let inside: Vec<_> = nested.iter().filter(|(_, nesting)| nesting.namespace == Some(self.namespace)).collect();
        let with_pid = |pid| inside.iter().find(|(_, nesting)| nesting.pid == pid).map(|(process, _)| process);
        if with_pid(1).is_some_and(|init| self.is_older_than(init)) {
            return Whereabouts::Gone;
        }
        if let Some((member, _)) = inside.iter().find(|(_, nesting)| nesting.sessions.last() == Some(&self.session)) {
            // No process has pid 0, so that stands for a root that has ended.
            let pid = if self.leads_session() { member.session } else { with_pid(self.pid).map_or(0, |root| root.pid) };
            return Whereabouts::Here(Self { pid, session: member.session, namespace: table::own_namespace(), ..self });
        }

        // Another user's process does not show its namespace, and a member may have made a namespace of its own.
        let may_be_member = |nesting: &Nesting| {
            nesting.sessions.contains(&self.session) && (nesting.namespace.is_none() || nesting.sessions.len() > 1)
        };
        let encloses_it = table::is_outermost_namespace() || !inside.is_empty();
        if encloses_it && table::is_complete() && !nested.iter().any(|(_, nesting)| may_be_member(nesting)) {
            return Whereabouts::Gone;
        }
        Whereabouts::OutOfSight
    }
}
