//! The processes of the pid namespaces inside this one, looked up by the numbers that they have there.

use std::io;

use super::table::{Nesting, Process};

pub struct NestedProcesses(Vec<Nested>);

/// One process, as seen from our namespace and from its own.
struct Nested {
    outside: Process,
    inside: Nesting,
}

impl NestedProcesses {
    pub fn read() -> io::Result<Self> {
        let mut nested = Vec::new();
        for outside in Process::all()? {
            if let Some(inside) = outside.nesting()? {
                nested.push(Nested { outside, inside });
            }
        }
        Ok(Self(nested))
    }

    fn in_namespace(&self, namespace: u64) -> impl Iterator<Item = &Nested> {
        self.0.iter().filter(move |process| process.inside.namespace == Some(namespace))
    }

    pub fn has_any_in(&self, namespace: u64) -> bool {
        self.in_namespace(namespace).next().is_some()
    }

    pub fn with_pid(&self, namespace: u64, pid: i32) -> Option<&Process> {
        let found = self.in_namespace(namespace).find(|process| process.inside.pid == pid)?;
        Some(&found.outside)
    }

    pub fn member_of_session(&self, namespace: u64, session: i32) -> Option<&Process> {
        let found = self.in_namespace(namespace).find(|process| process.inside.sessions.last() == Some(&session))?;
        Some(&found.outside)
    }

    /// Whether a process could be in a session of this number although [`Self::member_of_session`] does not find it.
    pub fn may_hide_member_of(&self, session: i32) -> bool {
        self.0.iter().any(|Nested { inside, .. }| {
            // Another user's process does not show its namespace.
            let is_namespace_unknown = inside.namespace.is_none();
            // A member may have made a namespace of its own, further in.
            let is_nested_twice = inside.sessions.len() > 1;
            inside.sessions.contains(&session) && (is_namespace_unknown || is_nested_twice)
        })
    }
}
