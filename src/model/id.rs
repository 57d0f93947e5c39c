use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

/// Priorities run from minus this to plus this.
pub const HIGHEST_PRIORITY: i32 = 1_000_000;

/// A job's number. Ids rise and are never reused.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct JobId(pub(crate) i64);

impl JobId {
    /// Higher than any job's.
    pub(crate) const BEYOND: Self = Self(1 << Turn::ID_BITS);
    pub(crate) const ALL: RangeInclusive<Self> = Self(0)..=Self::BEYOND;

    /// The number itself.
    pub fn get(self) -> i64 {
        self.0
    }
}

impl fmt::Display for JobId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl FromStr for JobId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let number = text.parse().ok().filter(|number| *number >= 0);
        number.map(Self).ok_or_else(|| "a job id is a number, as printed by `padq enqueue`".into())
    }
}

/// A place in the one order that the whole queue shares: by priority, highest first, then by id.
///
/// Both are packed into one integer, so that "earlier than" is a plain range in every index.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Turn(pub(crate) i64);

impl Turn {
    const ID_BITS: u32 = 41;
    const ID_MASK: i64 = (1 << Self::ID_BITS) - 1;

    /// Above every priority that a user can give: `run --while-paused`.
    pub const WHILE_PAUSED: i32 = HIGHEST_PRIORITY + 1;
    /// Above that: a `run` inside a job.
    pub const NESTED: i32 = HIGHEST_PRIORITY + 2;
    /// To hold a padlock is to stand at the very front of its line.
    const HOLDING: i32 = HIGHEST_PRIORITY + 3;

    pub const FIRST: Self = Self(i64::MIN);
    pub const LAST: Self = Self(i64::MAX);
    pub const ALL: RangeInclusive<Self> = Self::FIRST..=Self::LAST;
    /// Holders stand before this turn, waiters from it on.
    pub const FIRST_WAITER: Self = Self::new(Self::NESTED, JobId(0));

    pub const fn new(priority: i32, id: JobId) -> Self {
        Self((-(priority as i64) << Self::ID_BITS) | id.0)
    }

    pub fn holding(id: JobId) -> Self {
        Self::new(Self::HOLDING, id)
    }

    pub fn job(self) -> JobId {
        JobId(self.0 & Self::ID_MASK)
    }

    pub fn priority(self) -> i32 {
        -(self.0 >> Self::ID_BITS) as i32
    }

    pub fn next(self) -> Self {
        Self(self.0.saturating_add(1))
    }

    pub fn previous(self) -> Self {
        Self(self.0.saturating_sub(1))
    }

    pub fn is_holding(self) -> bool {
        self < Self::FIRST_WAITER
    }

    /// Before every job of this priority.
    pub fn priority_start(self) -> Self {
        Self(self.0 & !Self::ID_MASK)
    }

    /// After every job of this priority.
    pub fn priority_end(self) -> Self {
        Self(self.0 | Self::ID_MASK)
    }
}

/// Names one live padq process. Unlike a pid it is never reused and means the same in every namespace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Token(pub(crate) i64);

/// The attempt inside which a padq process was started.
#[derive(Clone, Copy)]
pub struct EnclosingAttempt {
    pub job: JobId,
    pub attempt: u32,
}

/// Tells one imported file or task from every other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Origin(pub(crate) [u8; 16]);

impl Origin {
    pub fn of(parts: &[&[u8]]) -> Self {
        let mut hasher = Xxh3::new();
        for part in parts {
            hasher.update(&(part.len() as u64).to_le_bytes());
            hasher.update(part);
        }
        Self(hasher.digest128().to_le_bytes())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn turns_sort_by_priority_then_id_and_give_both_back() {
        let most = JobId(Turn::ID_MASK - 1);
        let order = [(Turn::NESTED, most), (5, JobId(9)), (0, JobId(1)), (0, most), (-HIGHEST_PRIORITY, JobId(1))];
        let turns = order.map(|(priority, id)| Turn::new(priority, id));
        assert!(turns.is_sorted());
        assert_eq!(turns.map(|turn| (turn.priority(), turn.job())), order);
        assert!(Turn::holding(most).is_holding() && !turns[0].is_holding());
    }
}
