//! Tests of the real binary, on real files and processes. They wait on conditions, never for a length of time.

mod batches;
mod cancelling;
mod clocks;
mod configuration;
mod conventions;
mod draining;
mod environment;
mod examples;
mod formats;
mod generated;
mod hardship;
mod inbox;
mod legacy;
mod logs;
mod messages;
mod operating;
mod order;
mod padlocks;
mod pausing;
mod pruning;
mod recovery;
mod running;
mod support;
mod survival;
mod waiting;
