//! A durable queue for shell commands and messages: one SQLite file, no daemon, named padlocks.
//!
//! Open a [`Queue`], enqueue [`JobSpec`]s, and run them with a [`Drain`]. The `padq` command works on the same
//! files, so a program can enqueue what cron drains and an operator inspects.
//!
//! ```
//! use padq::{Drain, DrainOptions, JobSpec, Queue, State};
//!
//! # let folder = tempfile::tempdir()?;
//! let mut queue = Queue::open(folder.path().join("queue.db"))?;
//! let mut job = JobSpec::command(["echo", "hello"]);
//! job.locks.push("db".into());
//! let id = queue.enqueue(job)?;
//!
//! Drain::new(&mut queue, DrainOptions::default()).run(|_events, _progress| {})?;
//! assert_eq!(queue.tracker(id)?.state, State::Succeeded);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`Tracker`], [`Summary`] and [`Event`] serialize to the JSON that the command prints with `--json`. An [`Error`]
//! knows the exit code that the command would give, and has variants for the causes on which a program may act.
#![warn(missing_docs)]

#[doc(hidden)]
pub mod cli;
mod dispatch;
mod drain;
mod import;
mod model;
mod presence;
mod process;
mod queue;
mod store;

pub use dispatch::{DrainControl, DrainOptions, DrainReport, Progress};
pub use drain::Drain;
pub use model::{
    Attempt, Backoff, Change, Environment, Error, Event, Filter, JobEvent, JobId, JobSpec, Lane, Outcome, Parent,
    Payload, Policy, Refusal, RefusalCause, Result, Scalar, Selection, Skip, Span, State, Stream, Time, Work,
};
pub use queue::{
    Batch, CancelOptions, Cancelled, LaneSummary, PauseTarget, PruneOptions, Pruned, Publication, Published, Queue,
    QueueState, ReplayOptions, Replayed, ReprioritizeOptions, Summary, Tracker, WaitingFor, Window,
};
pub use store::LogReader;
