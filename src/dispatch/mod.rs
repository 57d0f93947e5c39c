//! Running jobs, and waiting for them. There are no rules here, no SQL and no printing.
//!
//! A dispatcher (`dispatcher`) has a thread for each slot (`workers`). One thread at a time leads a round (`rounds`),
//! which records the results at hand and claims jobs for the free slots. A slot's thread gives its task to the
//! executor (`executor`), which starts a process (`launcher`) and watches it to its end (`supervisor`). The result
//! goes into the next round.
//!
//! `run` has no dispatcher. It waits for its turn, and then uses the launcher itself.

mod capture;
mod child;
mod claiming;
mod command;
mod dispatcher;
mod executor;
mod launcher;
mod log_copier;
mod mailbox;
mod options;
mod orphans;
mod preview;
mod record_pipes;
mod reexec;
mod relay;
mod reporter;
mod rounds;
mod run;
mod slots;
mod supervisor;
mod throttle;
mod unrecorded;
mod upkeep;
mod wait;
mod waiter;
mod wake;
mod workers;

pub use child::{DispatcherProcess, Notice, Request, Update, serve_if_child};
pub use dispatcher::Dispatcher;
pub use options::{DrainControl, DrainOptions, DrainReport, Progress};
pub use run::{Ran, RunOptions};
pub use upkeep::{Fed, Feed};
