use std::path::PathBuf;

use clap::Args;
use serde_json::json;

use crate::cli::context::Context;
use crate::cli::exit::Exit;

#[derive(Args)]
#[command(after_help = "\
The copy is PATH and PATH.d, readable by you alone. To restore it, use it as the queue.

Examples:
  padq backup /var/backups/padq/queue-monday.db")]
pub struct Backup {
    /// Where the copy goes; it must not exist
    path: PathBuf,
}

impl Backup {
    pub fn run(self, context: &mut Context) -> Exit {
        context.find_existing()?.backup(&self.path)?;
        let path = self.path.to_string_lossy();
        context.confirm(&json!({ "backup": path }), format_args!("wrote {path} and {path}.d"))?;
        Ok(0)
    }
}
