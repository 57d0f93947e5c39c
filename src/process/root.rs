//! The first process of a command, and how to find it again from another process or another pid namespace.

use super::boot::ticks_since_boot;
use super::nested::NestedProcesses;
use super::table::Process;
use super::view;

/// The first process of a family, told apart from any later one with its pid.
#[derive(Clone, Copy, Debug)]
pub struct Root {
    pub(super) pid: i32,
    /// This is 0 if the session is from outside the pid namespace.
    pub(super) session: i32,
    /// The process had started by this clock tick. A later one with its pid has started after it.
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
        let mut root = Self { pid: 0, session: 0, started_by: 0, namespace: view::own_namespace(), user };
        root.move_to_this_process();
        root
    }

    /// For a new child, which has its parent's namespace and user. This allocates nothing.
    pub(super) fn move_to_this_process(&mut self) {
        self.pid = rustix::process::getpid().as_raw_pid();
        // SAFETY: `getsid` takes no pointers.
        self.session = unsafe { libc::getsid(0) };
        self.started_by = ticks_since_boot();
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

    /// Finds a root that was noted during this boot.
    pub fn locate(self) -> Whereabouts {
        if !view::is_readable() {
            return Whereabouts::OutOfSight;
        }
        if self.namespace != view::own_namespace() {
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

    /// The root's numbers mean nothing here, but `/proc` shows the processes of a namespace inside ours with both
    /// their numbers and ours. So any member of the root's session gives the translation.
    fn locate_in_another_namespace(self) -> Whereabouts {
        let Ok(nested) = NestedProcesses::read() else { return Whereabouts::OutOfSight };
        if nested.with_pid(self.namespace, 1).is_some_and(|init| self.is_older_than(init)) {
            return Whereabouts::Gone;
        }
        if let Some(member) = nested.member_of_session(self.namespace, self.session) {
            return Whereabouts::Here(self.translated(member, &nested));
        }

        // No member was found. That shows the session to be gone only if none could have been missed.
        let can_see_into_it = view::is_outermost_namespace() || nested.has_any_in(self.namespace);
        if can_see_into_it && view::is_complete() && !nested.may_hide_member_of(self.session) {
            return Whereabouts::Gone;
        }
        Whereabouts::OutOfSight
    }

    /// The same root with the numbers that it has in our namespace. `member` is any process of its session.
    fn translated(self, member: &Process, nested: &NestedProcesses) -> Self {
        let pid = if self.leads_session() {
            member.session
        } else if let Some(root) = nested.with_pid(self.namespace, self.pid) {
            root.pid
        } else {
            // No process has pid 0, so that stands for a root that has ended.
            0
        };
        Self { pid, session: member.session, namespace: view::own_namespace(), ..self }
    }
}
