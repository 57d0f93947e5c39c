//! The command line. Each subcommand has a file that parses, calls the library and renders.

mod commands;
mod context;
mod exit;
mod input;
mod render;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use context::Context;
use exit::{Exit, Failure};
use render::messages::say;

use crate::dispatch::serve_if_child;
use crate::import::Inbox;

/// A durable queue for shell commands and messages: one SQLite file, no daemon, named padlocks
#[derive(Parser)]
#[command(name = "padq", version, max_term_width = 110, after_help = AFTER_HELP)]
struct Cli {
    /// The queue file [default: $PADQ_QUEUE, else $XDG_STATE_HOME/padq/queue.db]
    #[arg(long, global = true, value_name = "PATH", help_heading = "Global options")]
    queue: Option<PathBuf>,
    /// Print results as JSON
    #[arg(long, global = true, help_heading = "Global options")]
    json: bool,
    #[command(subcommand)]
    command: Command,
}

const AFTER_HELP: &str = "\
Examples:
  padq enqueue --lock db -- ./migrate.sh
  padq drain -j 4
  padq status

Exit codes:
  0    done
  1    a job failed or was cancelled, or a request was refused
  2    bad usage, input or configuration; nothing was stored
  74   the queue cannot be read or written
  75   busy, try later; nothing was lost
  124  --max-wait ran out";

// Only the subcommand that is used has its flags built, which every call would otherwise pay for.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Add a command or a message to the queue, and print its id
    Enqueue(commands::enqueue::Enqueue),
    /// Run queued jobs until none is due
    Drain(commands::drain::Drain),
    /// Wait for a turn, then run a command in the foreground: a fair, visible flock
    Run(commands::run::Run),
    /// Show the queue, or why some jobs are waiting
    Status(commands::status::Status),
    /// List jobs by id
    List(commands::list::List),
    /// Wait for jobs to finish, and exit by their results
    Wait(commands::wait::Wait),
    /// Print a job's output
    Logs(commands::logs::Logs),
    /// Report progress from inside a job
    Progress(commands::progress::Progress),
    /// Show who holds and who waits for each padlock
    Locks(commands::locks::Locks),
    /// Stop claiming jobs: all, or those of one source or clock, or single ones
    Pause(commands::pause::Pause),
    /// End a pause
    Resume(commands::pause::Resume),
    /// Give pending jobs another priority
    Reprioritize(commands::reprioritize::Reprioritize),
    /// Plan, list and end upgrade windows
    Window(commands::window::Window),
    /// Cancel jobs, and those that depend on them
    Cancel(commands::cancel::Cancel),
    /// Make failed jobs pending again
    ReplayFailed(commands::replay_failed::ReplayFailed),
    /// Import the backlog of an Altiris event queue, of pueue or of nq
    MigrateLegacy(commands::migrate_legacy::MigrateLegacy),
    /// Merge two sources into one
    Source(commands::source::Source),
    /// Store events for a clock's rules
    Publish(commands::publish::Publish),
    /// Show each clock's lag, next firings and skipped quanta
    Clock(commands::clock::Clock),
    /// Show or change the queue's configuration
    Config(commands::config::Config),
    /// Show depth, throughput, failures and latency
    Stats(commands::stats::Stats),
    /// Remove finished jobs with their logs, and give the space back
    Prune(commands::prune::Prune),
    /// Write a consistent copy of a live queue
    Backup(commands::backup::Backup),
    /// Check the queue file and every invariant
    Doctor(commands::doctor::Doctor),
    /// Print a shell's completion script
    Completions(commands::completions::Completions),
}

/// The definitions from which the man pages and completions are made.
pub fn command() -> clap::Command {
    Cli::command()
}

/// Runs the command that this process was started with.
pub fn main() -> ExitCode {
    let status = match serve_if_child(Inbox::default()) {
        Some(served) => served.and(Ok(0)).map_err(Failure::from),
        None => run(Cli::parse()),
    };
    let code = match status {
        Ok(code) => code,
        Err(Failure(error)) => {
            say(&error);
            error.exit_code()
        }
    };
    crate::process::signals::pass_on_interrupt(code);
    code.into()
}

fn run(cli: Cli) -> Exit {
    let mut context = Context::new(cli.queue, cli.json)?;
    let exit = cli.command.run(&mut context);
    let flushed = context.flush();
    // The command's own error comes first, since it says more than that its output is lost too.
    let code = exit?;
    flushed?;
    Ok(code)
}

impl Command {
    fn run(self, context: &mut Context) -> Exit {
        match self {
            Self::Enqueue(command) => command.run(context),
            Self::Drain(command) => command.run(context),
            Self::Run(command) => command.run(context),
            Self::Status(command) => command.run(context),
            Self::List(command) => command.run(context),
            Self::Wait(command) => command.run(context),
            Self::Logs(command) => command.run(context),
            Self::Progress(command) => command.run(context),
            Self::Locks(command) => command.run(context),
            Self::Pause(command) => command.run(context),
            Self::Resume(command) => command.run(context),
            Self::Reprioritize(command) => command.run(context),
            Self::Window(command) => command.run(context),
            Self::Cancel(command) => command.run(context),
            Self::ReplayFailed(command) => command.run(context),
            Self::MigrateLegacy(command) => command.run(context),
            Self::Source(command) => command.run(context),
            Self::Publish(command) => command.run(context),
            Self::Clock(command) => command.run(context),
            Self::Config(command) => command.run(context),
            Self::Stats(command) => command.run(context),
            Self::Prune(command) => command.run(context),
            Self::Backup(command) => command.run(context),
            Self::Doctor(command) => command.run(context),
            Self::Completions(command) => command.run(context, Cli::command()),
        }
    }
}
