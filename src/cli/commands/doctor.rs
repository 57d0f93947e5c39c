use clap::Args;
use serde_json::json;

use crate::cli::context::Context;
use crate::cli::exit::Exit;

#[derive(Args)]
#[command(after_help = "\
It changes nothing. It exits with 0 if the queue is sound, 1 if it finds a problem, and 74 if the file is damaged.

Examples:
  padq doctor")]
pub struct Doctor {}

impl Doctor {
    pub fn run(self, context: &mut Context) -> Exit {
        let queue = context.find()?;
        let findings = queue.doctor()?;
        let is_sound = findings.is_empty();
        if context.json {
            context.print_json(&json!({ "sound": is_sound, "findings": findings }))?;
        } else if is_sound {
            context.print_lines([format!("{} is sound", queue.path().display())])?;
        } else {
            context.print_lines(&findings)?;
        }
        Ok(u8::from(!is_sound))
    }
}
