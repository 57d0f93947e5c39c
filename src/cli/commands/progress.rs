use clap::Args;

use crate::cli::context::Context;
use crate::cli::render::output::Status;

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
    let number = text.trim_end_matches('%').parse::<f64>().ok().filter(|number| (0.0..=100.0).contains(number));
    number.map(|number| number as u8).ok_or("a percentage is a number from 0 to 100")
}

impl Progress {
    pub fn run(self, context: &mut Context) -> Status {
        context.find()?.progress(self.percent, self.message.as_deref())?;
        Ok(0)
    }
}
