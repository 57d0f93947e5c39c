//! padq as its own child: the dispatcher behind `padq drain` and `--drain`, and log copiers.
//!
//! The process that a user starts can be killed, suspended, or blocked by whoever reads its output. So it only shows
//! what happens and passes signals on. The dispatcher is its child, in a session of its own, and when the parent is
//! gone it claims no more, lets its jobs end and records their results.

mod entry;
mod handle;
mod listener;
mod messages;
mod serve;
mod spool;

pub use entry::serve_if_child;
pub use handle::DispatcherProcess;
pub use messages::{Notice, Request, Update};
