//! Finding out whether this process was started by a job.

use std::path::Path;
use std::{env, fs};

use crate::model::{EnclosingAttempt, Environment};

/// The attempt that this process's variables name, if they are about the file at this canonical path.
pub fn enclosing_attempt(path: &Path) -> Option<EnclosingAttempt> {
    let [its_path, job, attempt] = Environment::IDENTITY;
    let job = env::var(job).ok()?.parse().ok()?;
    let attempt = env::var(attempt).ok()?.parse().ok()?;
    if fs::canonicalize(env::var_os(its_path)?).ok()? != path {
        return None;
    }
    Some(EnclosingAttempt { job, attempt })
}
