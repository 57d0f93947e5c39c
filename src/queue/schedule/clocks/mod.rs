//! Clocks: time cut into quanta, and rules that fire for each quantum that has ended.
//!
//! A scheduled time ends its quantum early, and the next starts there. So a scheduled rule starts on time, and still
//! comes after the event rules for all that was published before it.
//!
//! The transaction that moves a clock past a quantum also stores that quantum's firings, so each is enqueued exactly
//! once whoever is killed. Firings are the jobs of one source, which runs them one after another, and a clock moves
//! on only when that source is empty.

mod advance;
mod fire;
mod schedule;
mod stall;
#[cfg(test)]
mod tests;
pub mod track;
mod upkeep;
mod zone;
