use std::fmt;

use serde::{Deserialize, Serialize};

use super::{JobId, Turn};

/// Something that jobs stand in line for: a padlock, a source or the instance mutex.
///
/// The first character tells which, so that no user's name can collide with another kind.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Line(pub(crate) String);

impl Line {
    pub fn padlock(name: &str) -> Self {
        Self(["p", name].concat())
    }

    pub fn source(name: &str) -> Self {
        Self(["s", name].concat())
    }

    /// Only exclusive jobs stand in this line. Every other job shares it without a row of its own.
    pub fn instance() -> Self {
        Self("i".into())
    }

    pub fn padlock_name(&self) -> Option<&str> {
        self.0.strip_prefix('p')
    }

    pub fn is_instance(&self) -> bool {
        self.0 == "i"
    }
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.split_at_checked(1) {
            Some(("p", name)) => write!(f, "padlock {name}"),
            Some(("s", name)) => write!(f, "source {name}"),
            _ => f.write_str("the instance mutex"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::FromRepr)]
#[serde(rename_all = "lowercase")]
#[repr(u8)]
pub enum Mode {
    /// Takes one unit of the line's capacity, which is 1 unless the padlock is counted.
    Exclusive = 0,
    /// Goes with any number of other sharers, and with nobody else.
    Shared = 1,
}

/// One line in which a job must stand.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Need {
    pub line: Line,
    pub mode: Mode,
    /// It came from the job's handler, and is worked out again when the handler changes.
    pub derived: bool,
}

impl Need {
    pub fn new(line: Line, mode: Mode) -> Self {
        Self { line, mode, derived: false }
    }

    /// What a job's `--lock`, `--shared-lock` and `--exclusive` ask for.
    pub fn list(locks: &[String], shared_locks: &[String], exclusive: bool) -> Vec<Self> {
        let alone = locks.iter().map(|name| Self::new(Line::padlock(name), Mode::Exclusive));
        let shared = shared_locks.iter().map(|name| Self::new(Line::padlock(name), Mode::Shared));
        let mut needs: Vec<Self> = alone.chain(shared).collect();
        if exclusive {
            needs.push(Self::new(Line::instance(), Mode::Exclusive));
        }
        needs
    }
}

/// How far down its line the units of a counted padlock reach.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cutoff {
    /// The units that are held, or set aside for the earliest waiters.
    pub units: u32,
    /// The turn of the job that has the last of them.
    pub last: Turn,
}

impl Cutoff {
    /// Nobody has a unit.
    pub const EMPTY: Self = Self { units: 0, last: Turn::FIRST };
}

/// The last job to succeed in one source and priority.
#[derive(Clone)]
pub struct Success {
    pub source: String,
    pub priority: i32,
    pub job: JobId,
}
