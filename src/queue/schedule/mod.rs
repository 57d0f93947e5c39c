//! The rules for when a job may start, and for what follows its end.
//!
//! A pending job must pass three tests, in this order:
//!
//! 1. It is *eligible* (`eligibility`). Any delay, retry wait or cooldown is over, its dependencies have succeeded, it
//!    is the first of its source, neither it nor its source is paused or held, and its preview is done.
//! 2. Nothing is in its way (`obstacle`). No holder or earlier waiter has its padlocks or its source (`lines`), no
//!    exclusive job is ahead of it, and the queue is not paused.
//! 3. A dispatcher has a slot for it, and its lane is under its cap (`claim`). The dispatcher behind `--drain` takes
//!    only some jobs (`wanted`). The job of a `run` needs no slot, because its caller starts it (`caller`).
//!
//! A job that expires (`timers`) or loses its caller (`caller`) before it has passed them is cancelled.
//!
//! `reason` puts the test that a job fails into words. `round` is the transaction in which a dispatcher records the
//! jobs that have ended (`finish`), lets time pass (`timers`, `clocks`) and claims more.

pub mod caller;
pub mod claim;
pub mod claimant;
pub mod clocks;
mod counted;
mod deadlock;
mod eligibility;
pub mod finish;
mod groups;
mod lines;
mod load;
pub mod nesting;
mod obstacle;
pub mod outlook;
pub mod preview;
pub mod reason;
pub mod round;
pub mod task;
mod timers;
pub mod unreported;
pub mod wanted;
