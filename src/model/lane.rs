use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, FromRepr, VariantArray};

/// A class of jobs that may have a cap of its own, so that heavy work does not fill every slot.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    Display,
    EnumString,
    FromRepr,
    VariantArray,
)]
#[serde(rename_all = "lowercase", try_from = "String", into = "String")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[repr(u8)]
pub enum Lane {
    /// Priority above 0.
    Priority = 0,
    /// A payload under 15 KiB.
    Fast = 1,
    /// A payload under 1 MiB, or none.
    #[default]
    Normal = 2,
    /// A payload under 20 MiB.
    Slow = 3,
    /// Any larger payload.
    Large = 4,
    /// Jobs of `padq run`: their callers run them, and they take no slot.
    Caller = 5,
}

impl Lane {
    /// Those that sort after this one.
    pub(crate) fn later_lanes(self) -> &'static [Self] {
        &<Self as strum::VariantArray>::VARIANTS[self as usize + 1..]
    }

    /// The lanes from which dispatchers claim.
    pub const DISPATCHED: [Self; 5] = [Self::Priority, Self::Fast, Self::Normal, Self::Slow, Self::Large];

    pub(crate) fn choose(priority: i32, payload_size: Option<u64>) -> Self {
        match payload_size {
            _ if priority > 0 => Self::Priority,
            Some(size) if size < 15 << 10 => Self::Fast,
            Some(size) if size >= 20 << 20 => Self::Large,
            Some(size) if size >= 1 << 20 => Self::Slow,
            _ => Self::Normal,
        }
    }
}

impl TryFrom<String> for Lane {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse().map_err(|_| format!("'{text}' is not a lane; use priority, fast, normal, slow or large"))
    }
}

impl From<Lane> for String {
    fn from(lane: Lane) -> Self {
        lane.to_string()
    }
}
