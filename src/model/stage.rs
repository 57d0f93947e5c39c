use serde::Serialize;
use strum::{Display, EnumString, FromRepr, VariantArray};

/// Where a job stands, as users see it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Display, EnumString, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum State {
    /// Not started, or between retries.
    Pending,
    /// An attempt is under way.
    Running,
    /// An attempt ended with exit code 0.
    Succeeded,
    /// Out of retries. It stays until it is replayed, cancelled or pruned.
    Failed,
    /// Withdrawn, expired, or dependent on a job that did not succeed.
    Cancelled,
}

impl State {
    /// Whether the job has succeeded, failed or been cancelled.
    pub fn is_finished(self) -> bool {
        self > Self::Running
    }

    pub(crate) fn stages(self) -> impl Iterator<Item = Stage> {
        Stage::VARIANTS.iter().copied().filter(move |stage| stage.state() == self)
    }
}

/// Where a job stands for the scheduler. The numbers are stored, and the schema's indexes rely on their order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, FromRepr, VariantArray)]
#[repr(u8)]
pub enum Stage {
    /// In its lines and perhaps startable: a claim will look at it.
    Ready = 0,
    /// In its lines, and on the wait list of one that it must wait for.
    Parked = 1,
    Previewing = 2,
    /// Stopped by a pause of the job or its source, or by a failure that holds the source.
    Held = 3,
    /// Behind a dependency or an earlier job of its source.
    #[default]
    Behind = 4,
    Delayed = 5,
    Retrying = 6,
    Cooling = 7,
    /// Waiting out an outage, which uses up no retry.
    Deferred = 8,
    Running = 9,
    Failed = 10,
    Succeeded = 11,
    Cancelled = 12,
}

impl Stage {
    /// The stages in which a job stands in its lines.
    pub const ELIGIBLE: [Self; 2] = [Self::Ready, Self::Parked];
    /// The stages that end when `not_before` comes.
    pub const TIMED: [Self; 4] = [Self::Delayed, Self::Retrying, Self::Cooling, Self::Deferred];

    pub fn state(self) -> State {
        match self {
            Self::Running => State::Running,
            Self::Failed => State::Failed,
            Self::Succeeded => State::Succeeded,
            Self::Cancelled => State::Cancelled,
            _ => State::Pending,
        }
    }

    pub fn is_eligible(self) -> bool {
        self <= Self::Parked
    }

    pub fn is_pending(self) -> bool {
        self < Self::Running
    }

    pub fn is_finished(self) -> bool {
        self > Self::Running
    }
}
