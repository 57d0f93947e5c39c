//! Who is alive, and waking them. This finds out facts, and the rules in `queue/` decide what follows from them.

mod activity;
mod channel;
mod handle;
mod orphan;
mod peers;
mod records;
mod signals_id;

pub use activity::Activity;
pub(crate) use activity::TOKENS;
pub use channel::Channel;
pub use handle::Presence;
pub use orphan::{Orphan, attempt_identity, describe_doubt};
pub use peers::Peers;
