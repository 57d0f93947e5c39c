//! One file for each subcommand, and two for the waiting that several of them share.

pub mod backup;
pub mod cancel;
pub mod clock;
pub mod completions;
pub mod config;
pub mod doctor;
pub mod drain;
pub mod enqueue;
pub mod list;
pub mod locks;
pub mod logs;
pub mod migrate_legacy;
mod own_dispatcher;
pub mod pause;
pub mod progress;
pub mod prune;
pub mod publish;
pub mod replay_failed;
pub mod reprioritize;
pub mod run;
pub mod source;
pub mod stats;
pub mod status;
pub mod wait;
mod waiting;
pub mod window;
