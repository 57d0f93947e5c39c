//! Who is alive, and waking them.

mod handle;
mod records;

pub(crate) use handle::TOKENS;
pub use handle::{Activity, Channel, Presence};
