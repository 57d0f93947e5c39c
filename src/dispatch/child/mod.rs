//! padq as its own child: the dispatcher behind `padq drain` and `--drain`, and log keepers.
//!
//! The process that a user starts can be killed, suspended, or blocked by whoever reads its output. So it only shows
//! what happens and passes signals on. The dispatcher is its child, in a session of its own, and when the parent is
//! gone it claims no more, lets its jobs end and records their results.

mod handle;
mod messages;
mod serve;
mod spool;

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

pub use handle::DispatcherProcess;
pub use messages::{Notice, Request, Update};
use serde::{Deserialize, Serialize};

use super::log_copier::Assignment;
use crate::model::{Argv, Environment, Error, Result};
use crate::process::{Child, Spawn, Stdio, close_inherited};

/// The first argument of such a child. The others are its role, as JSON, and its queue.
const INTERNAL: &str = "--internal";

static IS_PADQ: AtomicBool = AtomicBool::new(false);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    Dispatcher,
    LogKeeper(Assignment),
}

/// The `padq` command calls this first. If it was started as a child of padq, this does that work.
pub fn serve_if_child() -> Option<Result<()>> {
    IS_PADQ.store(true, Ordering::Relaxed);
    let mut arguments = std::env::args_os().skip(1);
    if arguments.next()? != INTERNAL {
        return None;
    }
    // The kernel has named it after the link through which it was started.
    let _ = rustix::thread::set_name(c"padq");
    close_inherited();
    let role = arguments.next().and_then(|role| serde_json::from_slice(role.as_encoded_bytes()).ok());
    Some(match (role, arguments.next()) {
        (Some(Role::Dispatcher), Some(queue)) => serve::serve(queue.as_ref()),
        (Some(Role::LogKeeper(assignment)), Some(queue)) => assignment.serve(queue.as_ref()),
        _ => Err(Error::Invalid(format!("{INTERNAL} is for padq's own use"))),
    })
}

/// Whether this program is the `padq` command, and not another that uses the library.
pub(super) fn is_padq() -> bool {
    IS_PADQ.load(Ordering::Relaxed)
}

/// Starts this very program, even if its file has been replaced since.
pub(super) fn start_padq(
    role: &Role,
    queue: &Path,
    environment: &Environment,
    streams: [Stdio<'_>; 3],
) -> io::Result<Child> {
    let words: [OsString; 4] = ["padq".into(), INTERNAL.into(), serde_json::to_string(role)?.into(), queue.into()];
    let argv = Argv::new(words).map_err(io::Error::other)?;
    let environment = [environment];
    let program = Some(Path::new("/proc/self/exe"));
    Ok(Spawn { program, ..Spawn::detached(&argv, &environment, streams) }.start()?)
}
