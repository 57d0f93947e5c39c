//! The event loop that claims, starts and collects jobs, and the turn-taking of `run`. No SQL and no printing.

mod attempt;
mod capture;
mod child;
mod chores;
mod crew;
mod drain;
mod keeper;
mod log_keeper;
mod options;
mod preview;
mod relay;
mod room;
mod rounds;
mod run;
mod seat_pipes;
mod slots;
mod supervisor;
mod wait;

pub use child::{DispatcherProcess, Notice, Request, Update, serve_if_child};
pub use chores::{Fed, Feed};
pub use drain::Drain;
pub use options::{DrainControl, DrainOptions, DrainReport, Progress};
pub use run::{Ran, RunOptions};
