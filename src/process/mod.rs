//! Spawning, stopping, liveness and wake-ups, on Linux. Nothing here knows of queues.
#![allow(unsafe_code)]

mod bell;
mod crash;
mod family;
mod marks;
mod mounts;
mod own;
pub mod relay;
mod spawn;
mod table;
mod writers;

pub use bell::{Bell, Heard};
pub use crash::crash_point;
pub use family::{Family, Root};
pub use marks::Marks;
pub use mounts::{Remote, remote_file_system};
pub use own::{adopt_descendants, close_inherited_on_exec, current_environment, is_ignored, reap_strays};
pub use spawn::{Child, Exit, Spawn};
pub use writers::is_being_written;
