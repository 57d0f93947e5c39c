use std::path::PathBuf;

use clap::{Args, Subcommand};
use serde::Serialize;
use serde_json::json;

use crate::cli::context::Context;
use crate::cli::exit::{Exit, Printed};
use crate::cli::render::messages::{say, say_findings};
use crate::model::text::counted;
use crate::model::{Changes, Settings};
use crate::queue::{ConfigureOptions, Queue};

#[derive(Args)]
#[command(after_help = "\
The configuration is stored in the queue, and live dispatchers follow it at once.

Examples:
  padq config apply padq.toml
  padq config set parallel 8
  padq config show")]
pub struct Config {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Check a TOML file, make it the whole configuration, and print what that changes
    #[command(after_help = "Examples:\n  padq config apply padq.toml\n  padq config apply padq.toml --dry-run")]
    Apply {
        /// The file; relative paths in it count from its folder
        file: PathBuf,
        /// Only print what would change
        #[arg(long)]
        dry_run: bool,
    },
    /// Print the configuration, defaults included
    #[command(after_help = "Examples:\n  padq config show > padq.toml")]
    Show,
    /// Change one key
    #[command(after_help = "Examples:\n  padq config set locks.gpu 4\n  padq config set keep_finished 30d")]
    Set {
        /// The key, with dots for tables
        key: String,
        /// TOML or plain text; an empty value restores the default
        #[arg(allow_hyphen_values = true)]
        value: String,
    },
    /// Restore every default, remove all handlers and clocks, and print what that changes
    #[command(after_help = "Examples:\n  padq config reset --dry-run")]
    Reset {
        /// Only print what would change
        #[arg(long)]
        dry_run: bool,
    },
}

#[derive(Serialize)]
struct Replaced<'a> {
    /// `None` for a reset.
    applied: Option<&'a str>,
    dry_run: bool,
    #[serde(flatten)]
    changes: Changes,
}

impl Config {
    pub fn run(self, context: &mut Context) -> Exit {
        match self.action {
            Action::Apply { file, dry_run } => {
                replace(context, Queue::read_config(&file)?, Some(&file.to_string_lossy()), dry_run)?;
            }
            Action::Reset { dry_run } => replace(context, Settings::default(), None, dry_run)?,
            Action::Show if context.json => context.print_json(&*context.find()?.settings())?,
            Action::Show => {
                let toml = context.find()?.config()?;
                context.print_lines(toml.lines())?;
            }
            Action::Set { key, value } => {
                let queue = context.open()?;
                queue.set_config(&key, &value)?;
                say_findings(&queue, &[]);
                context.confirm(&json!({ "set": key }), format_args!("set {key}"))?;
            }
        }
        Ok(0)
    }
}

/// Makes `settings` the whole configuration. They come from `file`, or without one are the defaults.
fn replace(context: &mut Context, settings: Settings, file: Option<&str>, dry_run: bool) -> Printed {
    let queue = if dry_run { context.find_or_empty()? } else { context.open()? };
    let changes = queue.configure(settings, ConfigureOptions { dry_run })?;
    say_findings(&queue, &[]);
    if context.json {
        return context.print_json(&Replaced { applied: file, dry_run, changes });
    }
    let lines = changes.lines();
    context.print_lines(&lines)?;
    context.flush()?;
    let count = counted(lines.len() as u64, "change");
    if dry_run {
        say(format_args!("this was a dry run; it would make {count}"));
    } else if let Some(file) = file {
        say(format_args!("applied {file}: {count}"));
    } else {
        say(format_args!("reset the configuration: {count}"));
    }
    Ok(())
}
