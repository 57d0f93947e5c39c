use std::path::PathBuf;

use clap::{Args, Subcommand};
use serde_json::json;

use super::Context;
use super::output::{Status, safe, say_findings};
use crate::queue::Queue;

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
    /// Check a TOML file and make it the whole configuration
    #[command(after_help = "Examples:\n  padq config apply padq.toml")]
    Apply {
        /// The file; relative paths in it count from its folder
        file: PathBuf,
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
}

impl Config {
    pub fn run(self, context: &mut Context) -> Status {
        match self.action {
            Action::Apply { file } => {
                let settings = Queue::read_config(&file)?;
                let queue = context.open()?;
                queue.configure(settings)?;
                say_findings(&queue, &[]);
                context.confirm(
                    &json!({ "applied": file.to_string_lossy() }),
                    format_args!("applied {}", file.display()),
                )?;
            }
            Action::Show if context.json => context.print_json(&*context.find()?.settings())?,
            Action::Show => {
                let toml = context.find()?.config()?;
                context.print(&toml.lines().map(|line| safe(&line) + "\n").collect::<String>())?;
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
