//! The event loop that claims, starts and collects jobs, and the turn-taking of `run`. No SQL and no printing.

mod attempt;
mod chores;
mod crew;
mod drain;
mod keeper;
mod options;
mod preview;
mod rounds;
mod run;
mod slots;
mod supervisor;
mod wait;

pub use chores::{Fed, Feed};
pub use drain::Drain;
pub use options::{DrainControl, DrainOptions, DrainReport, Progress};
pub use run::{Ran, RunOptions};
