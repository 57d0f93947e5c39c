//! The promises on full disks, damaged files and hostile input.

mod backup;
mod damage;
mod disk;
mod doctor;
mod full_disk;
mod huge_log;
mod input;
mod limits;
mod permissions;
mod write_lock;

use rusqlite::Connection;

use crate::support::Sandbox;

/// Another program's connection to a database in the sandbox.
fn connect(sandbox: &Sandbox, name: &str) -> Connection {
    Connection::open(sandbox.path(name)).unwrap()
}

/// Whether the machine allows what this script does. If not, says that the test is skipped.
fn is_allowed(sandbox: &Sandbox, what: &str, script: &str) -> bool {
    use std::io::Write;
    let tried = sandbox.shell(script).finish();
    if tried.code != 0 {
        // Straight to stderr, since the harness hides what a passing test prints.
        let _ = writeln!(std::io::stderr(), "skipped: this machine does not allow {what}: {}", tried.stderr.trim());
    }
    tried.code == 0
}
