use clap::Args;
use serde_json::json;

use crate::cli::context::Context;
use crate::cli::render::output::{Status, safe};

#[derive(Args)]
#[command(after_help = "\
It changes nothing. It exits with 0 if the queue is sound, 1 if it finds a problem, and 74 if the file is damaged.

Examples:
  padq doctor")]
pub struct Doctor {}

impl Doctor {
    pub fn run(self, context: &mut Context) -> Status {
        let queue = context.find()?;
        let findings = queue.doctor()?;
        if context.json || findings.is_empty() {
            let result = json!({ "sound": findings.is_empty(), "findings": findings });
            context.report(&result, format_args!("{} is sound", queue.path().display()))?;
        } else {
            context.print(&findings.iter().map(|finding| safe(finding) + "\n").collect::<String>())?;
        }
        Ok(u8::from(!findings.is_empty()))
    }
}
