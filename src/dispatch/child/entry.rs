//! Where a process that padq has started as its own child begins.

use super::serve::serve;
use crate::dispatch::log_copier::serve_as_copier;
use crate::dispatch::reexec::{INTERNAL, Role, note_is_padq};
use crate::dispatch::upkeep::Feed;
use crate::model::{Error, Result};
use crate::process::close_inherited;

/// The `padq` command calls this first. If padq has started this process as its child, this does the child's work
/// and returns the result. A dispatcher takes jobs in from `feed`.
pub fn serve_if_child(feed: impl Feed) -> Option<Result<()>> {
    note_is_padq();
    let mut arguments = std::env::args_os().skip(1);
    if arguments.next()? != INTERNAL {
        return None;
    }
    // The kernel has named this process after the link through which it was started.
    let _ = rustix::thread::set_name(c"padq");
    close_inherited();
    let role = arguments.next().and_then(|role| serde_json::from_slice(role.as_encoded_bytes()).ok());
    let queue = arguments.next();
    Some(match (role, queue) {
        (Some(Role::Dispatcher), Some(queue)) => serve(queue.as_ref(), feed),
        (Some(Role::LogCopier(log)), Some(queue)) => serve_as_copier(log, queue.as_ref()),
        _ => Err(Error::Invalid(format!("{INTERNAL} is for padq's own use"))),
    })
}
