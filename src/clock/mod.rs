//! Clocks: time cut into quanta, and rules that fire for each quantum that has ended.
//!
//! The transaction that moves a clock past a quantum also stores that quantum's firings, so each is enqueued exactly
//! once whoever is killed. Firings are the jobs of one source, which runs them one after another, and a clock moves
//! on only when that source is empty.

mod advance;
mod fire;
mod publish;
mod schedule;
mod status;
#[cfg(test)]
mod tests;
mod track;
mod upkeep;

pub use publish::{Publication, Published};
pub use status::ClockStatus;
