use clap::Args;

use super::Context;
use super::job_flags::JobFlags;
use super::output::{Status, say, say_findings};
use crate::dispatch::{Ran, RunOptions};
use crate::model::{Outcome, Span};

#[derive(Args)]
#[command(
    mut_arg("subject", |flag| flag.hide(true)),
    mut_arg("lane", |flag| flag.hide(true)),
    mut_arg("key", |flag| flag.hide(true)),
    mut_arg("replace", |flag| flag.hide(true)),
    after_help = "\
It needs no dispatcher and takes no slot. The command gets this terminal and these streams, and its exit code is \
this one's.

Examples:
  padq run --lock db -- ./migrate.sh
  padq run --lock deploy --max-wait 10m -c 'make deploy'
  padq run --exclusive --while-paused -- ./install-by-hand.sh"
)]
pub struct Run {
    #[command(flatten)]
    job: JobFlags,
    /// Give up waiting for a turn after this long, with exit code 124
    #[arg(long, value_name = "DURATION", help_heading = "Waiting")]
    max_wait: Option<Span>,
    /// Run although the queue is paused: wait only for running jobs and earlier callers like this one
    #[arg(long, help_heading = "Waiting")]
    while_paused: bool,
}

impl Run {
    pub fn run(self, context: &mut Context) -> Status {
        let spec = self.job.into_single_spec()?;
        let options = RunOptions::new(self.max_wait, self.while_paused)?;
        let queue = context.open()?;
        let (id, ran) =
            queue.run(spec, &options, |tracker| say(format_args!("job {}: {}", tracker.id, tracker.message)))?;
        say_findings(&queue, &[id]);
        match &ran {
            // How the command itself ended is for its own output and its exit code to say.
            Ran::Ended(ending) if !matches!(ending.outcome, Outcome::Exit | Outcome::Signal) => {
                ending.error.iter().for_each(say)
            }
            Ran::Cancelled(message) => say(message),
            _ => {}
        }
        Ok(ran.exit_code())
    }
}
