//! Spawning, stopping, liveness and wake-ups, on Linux. Nothing here knows of queues.
#![allow(unsafe_code)]

mod bell;
mod boot;
mod crash;
mod diagnosis;
mod enclosing;
mod exec;
mod family;
mod limits;
mod marks;
mod mounts;
mod nested;
mod own;
mod pipes;
mod proc_files;
mod root;
pub mod signals;
mod spawn;
mod table;
mod view;
mod witness;
mod writers;
mod zone;

pub use bell::{Bell, Heard};
pub use boot::{boot_time, current_boot};
pub use crash::crash_point;
pub use enclosing::enclosing_attempt;
pub use exec::{Note, Stdio};
pub use family::Family;
pub use limits::{raise_file_limit, spare_descriptors, spare_processes};
pub use marks::{MarkId, Marks, lock_holders};
pub use mounts::{Remote, remote_file_system};
pub use own::{
    adopt_descendants, close_inherited, current_environment, current_nice, daemonize, foreground_environment,
    reap_strays, reap_strays_beside, state_folder,
};
pub use pipes::{Pipes, wait_for_any};
pub use root::{Root, Whereabouts};
pub use spawn::{Child, Exit, Spawn, SpawnError};
pub use witness::Witness;
pub use writers::is_being_written;
pub use zone::local_zone_name;
