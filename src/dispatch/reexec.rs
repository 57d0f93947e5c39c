//! Starting the `padq` program again, as a child with a role. See `child/entry.rs` for the other side.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use serde::{Deserialize, Serialize};

use crate::model::{Argv, Environment, JobId, Size};
use crate::process::{Child, Spawn, Stdio};

/// The first argument of such a child. The others are its role, as JSON, and its queue.
pub const INTERNAL: &str = "--internal";

static IS_PADQ: AtomicBool = AtomicBool::new(false);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    Dispatcher,
    LogCopier(AttemptLog),
}

/// The log that a log copier writes.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct AttemptLog {
    pub job: JobId,
    pub attempt: u32,
    pub max_log_size: Size,
}

/// Whether this program is the `padq` command, and not another that uses the library.
pub fn is_padq() -> bool {
    IS_PADQ.load(Ordering::Relaxed)
}

pub fn note_is_padq() {
    IS_PADQ.store(true, Ordering::Relaxed);
}

/// Starts this very program, even if its file has been replaced since.
pub fn start_padq(role: &Role, queue: &Path, environment: &Environment, streams: [Stdio<'_>; 3]) -> io::Result<Child> {
    let words: [OsString; 4] = ["padq".into(), INTERNAL.into(), serde_json::to_string(role)?.into(), queue.into()];
    let argv = Argv::new(words).map_err(io::Error::other)?;
    let environment = [environment];
    let program = Some(Path::new("/proc/self/exe"));
    Ok(Spawn { program, ..Spawn::detached(&argv, &environment, streams) }.start()?)
}
