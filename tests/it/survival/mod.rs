//! The promises under crashes and signals.

#[cfg(feature = "crash-points")]
mod crashes;
mod hidden;
mod namespaces;
mod power_loss;
mod torture;

use crate::support::{Sandbox, is_allowed};

/// The tests must pass with only Rust and a C compiler. `.ci/run` installs strace, so under CI nothing is skipped.
fn has_strace() -> bool {
    std::env::var_os("CI").is_some() || is_allowed(&Sandbox::new(), "tracing", "strace -o /dev/null true")
}
