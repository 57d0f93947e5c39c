use clap::Args;

use crate::cli::context::Context;
use crate::cli::exit::Exit;

#[derive(Args)]
#[command(after_help = "\
Examples:
  padq progress 40 'copying tables'")]
pub struct Progress {
    /// How far the job is, from 0 to 100
    #[arg(value_parser = percent)]
    percent: u8,
    /// What it is doing
    #[arg(allow_hyphen_values = true)]
    message: Option<String>,
}

fn percent(text: &str) -> Result<u8, &'static str> {
    match text.trim_end_matches('%').parse::<f64>() {
        Ok(number @ 0.0..=100.0) => Ok(number as u8),
        _ => Err("a percentage is a number from 0 to 100"),
    }
}

impl Progress {
    pub fn run(self, context: &mut Context) -> Exit {
        context.find()?.progress(self.percent, self.message.as_deref())?;
        Ok(0)
    }
}
