//! The rules for when a job may start, and for what follows its end.

pub mod caller;
pub mod claim;
pub mod clocks;
pub mod counted;
pub mod eligibility;
pub mod finish;
pub mod groups;
pub mod lines;
mod load;
pub mod nesting;
pub mod outlook;
pub mod preview;
pub mod reason;
pub mod round;
pub mod task;
pub mod timers;
pub mod unreported;
pub mod wanted;
