use clap::Args;

use super::own_dispatcher::OwnDispatcher;
use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::cli::input::job_flags::JobFlags;
use crate::cli::input::{late_flags, slips};
use crate::cli::render::messages::{say, say_findings};
use crate::dispatch::{Ran, RunOptions};
use crate::model::{Error, JobId, Result, Span};
use crate::queue::Queue;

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
    #[arg(long, conflicts_with = "priority", help_heading = "Waiting")]
    while_paused: bool,
    /// Start the queued jobs that stand in its way, so that no other dispatcher is needed
    #[arg(long, help_heading = "Waiting")]
    drain: bool,
}

impl Run {
    pub fn run(self, context: &mut Context) -> Exit {
        late_flags::check::<Self>(&self.job)?;
        slips::warn_of_odd_flags(&self.job);
        slips::warn_of_unused_retry_flags(&self.job);
        let spec = self.job.into_single_spec()?;
        let options = RunOptions::new(self.max_wait, self.while_paused)?;
        let queue = context.open()?;
        let mut waiter = Waiter { queue: &queue, drain: self.drain, own_dispatcher: None, said: Said::Nothing };
        let (id, ran) = match queue.run(spec, &options, &mut |id| waiter.while_waiting(id)) {
            Ok(result) => result,
            Err(Error::TimedOut(message)) if self.drain => return Err(Error::TimedOut(without_advice(message)).into()),
            Err(error) => return Err(error.into()),
        };
        say_findings(&queue, &[id]);
        match &ran {
            Ran::Ended(ending) if !ending.speaks_for_itself() => {
                if let Some(error) = &ending.error {
                    say(error);
                }
            }
            Ran::Cancelled(message) => say(message),
            _ => {}
        }
        if let Some(own_dispatcher) = waiter.own_dispatcher {
            own_dispatcher.dismiss(None);
        }
        Ok(ran.exit_code())
    }
}

/// A short `--max-wait` runs out before `--drain` has started its dispatcher, and the queue then advises that flag.
fn without_advice(mut message: String) -> String {
    if let Some(advice) = message.rfind(crate::queue::ADVICE_TO_DRAIN) {
        message.truncate(advice);
    }
    message
}

/// What a `run` does while it waits for its turn.
struct Waiter<'a> {
    queue: &'a Queue,
    drain: bool,
    own_dispatcher: Option<OwnDispatcher<'a>>,
    said: Said,
}

/// What has been said about the wait. Each is said at most once, and never after one that is below it.
#[derive(PartialEq, PartialOrd)]
enum Said {
    Nothing,
    WhyItWaits,
    NoDispatcher,
}

impl Waiter<'_> {
    fn while_waiting(&mut self, id: JobId) -> Result<()> {
        if self.drain && self.own_dispatcher.is_none() {
            let own_dispatcher = self.own_dispatcher.insert(OwnDispatcher::start(self.queue, &[id])?);
            own_dispatcher.await_start()?;
        }
        if let Some(own_dispatcher) = &mut self.own_dispatcher {
            own_dispatcher.check()?;
        }
        if self.said == Said::NoDispatcher {
            return Ok(());
        }
        // The last dispatcher may leave long after the wait has begun.
        let news = if self.queue.waits_for_dispatcher(id)? { Said::NoDispatcher } else { Said::WhyItWaits };
        if news > self.said {
            say(format_args!("job {id}: {}", self.queue.tracker(id)?.message));
            self.said = news;
        }
        Ok(())
    }
}
