use std::fmt;

use super::Token;

/// What is known of the processes of an attempt. Only [`Liveness::Dead`] frees a padlock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Liveness {
    Alive,
    Dead,
    Unknown(Doubt),
}

/// Why padq cannot tell whether an attempt lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doubt {
    Hidden,
    OtherNamespace,
    NoteLost,
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Hidden => "/proc hides its processes from this user",
            Self::OtherNamespace => "it ran in a pid namespace that cannot be seen from here",
            Self::NoteLost => "the signals file that had its pid was removed",
        })
    }
}

/// One run of the machine's kernel. No process outlives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BootId(pub(crate) i64);

/// Tells a queue's signals file from one that has taken its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SignalsId(pub(crate) i64);

/// The padq process that is responsible for a running attempt, and where it runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Owner {
    pub node: Node,
    pub process: Token,
}

/// One machine, as one queue knows it. Only that machine can tell whether an attempt's processes live.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Node {
    pub boot: Option<BootId>,
    /// The signals file that has the attempt's record. `None` in a backup, and for an attempt that format 1 stored.
    pub signals: Option<SignalsId>,
}
