//! The event loop that claims, starts and collects jobs, and the turn-taking of `run`. No SQL and no printing.

mod capture;
mod child;
mod dispatcher;
mod launcher;
mod log_copier;
mod options;
mod orphans;
mod preview;
mod record_pipes;
mod relay;
mod rounds;
mod run;
mod slots;
mod supervisor;
mod throttle;
mod upkeep;
mod wait;
mod workers;

pub use child::{DispatcherProcess, Notice, Request, Update, serve_if_child};
pub use dispatcher::Drain;
pub use options::{DrainControl, DrainOptions, DrainReport, Progress};
pub use run::{Ran, RunOptions};
pub use upkeep::{Fed, Feed};
