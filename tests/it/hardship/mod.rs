//! The promises on full disks, damaged files and hostile input.

mod backup;
mod damage;
mod disk;
mod doctor;
mod full_disk;
mod huge_log;
mod input;
mod limits;
mod machine;
mod mounts;
mod moves;
mod payloads;
mod permissions;
mod write_lock;

use rusqlite::Connection;

use crate::support::Sandbox;

/// Another program's connection to a database in the sandbox.
fn connect(sandbox: &Sandbox, name: &str) -> Connection {
    Connection::open(sandbox.path(name)).unwrap()
}
