//! The dispatcher behind `--drain`, as its waiter sees it.

use std::time::{Duration, Instant};

use crate::cli::render::messages::{findings, say};
use crate::dispatch::{DispatcherProcess, DrainOptions, Request, Update};
use crate::model::{Error, JobId, Result, Time};
use crate::presence::Activity;
use crate::process::signals;
use crate::queue::Queue;

/// A dispatcher with nothing left to run ends within this time.
const USUAL_EXIT: Duration = Duration::from_millis(500);
/// It may come across thousands of failures and warnings. Only this many are shown.
const FINDINGS_SHOWN: usize = 20;

pub struct OwnDispatcher<'a> {
    queue: &'a Queue,
    dispatcher: DispatcherProcess<'a>,
    /// The waiter's jobs.
    own: Vec<JobId>,
    /// How many failures and warnings it has come across.
    findings: usize,
}

impl<'a> OwnDispatcher<'a> {
    /// Starts a dispatcher for these jobs, whose ids are sorted.
    pub fn start(queue: &'a Queue, ids: &[JobId]) -> Result<Self> {
        let options = DrainOptions { follow: true, wanted: Some(ids.into()), ..Default::default() };
        let dispatcher = DispatcherProcess::start_beside(queue, Request { options, only_trouble: true })?;
        let mut own_dispatcher = Self { queue, dispatcher, own: ids.into(), findings: 0 };
        // Inside a job the wait is checked for a deadlock at once, and that must count this dispatcher's slots.
        if queue.enclosing_job().is_some() {
            own_dispatcher.await_start()?;
        }
        Ok(own_dispatcher)
    }

    /// Returns once other processes can see it.
    pub fn await_start(&mut self) -> Result<()> {
        while !self.queue.presence().others_do(Activity::Serving(self.own[0])) {
            self.check()?;
            std::thread::sleep(Duration::from_millis(1));
        }
        Ok(())
    }

    /// Passes on what it has to say, and fails if it has ended before its time.
    pub fn check(&mut self) -> Result<()> {
        if self.listen(Duration::ZERO)? {
            return Ok(());
        }
        Err(Error::Busy("the dispatcher behind --drain was stopped".into()))
    }

    /// Shows its findings until it has been silent for this long. Returns whether it is still running.
    fn listen(&mut self, silence: Duration) -> Result<bool> {
        while let Some(update) = self.dispatcher.next(silence).map_err(|crash| Error::Busy(crash.message))? {
            match update {
                Update::Round { events, .. } => {
                    for line in findings(&events, &self.own) {
                        self.findings += 1;
                        if self.findings <= FINDINGS_SHOWN {
                            say(line);
                        }
                    }
                }
                Update::Notice(_) => {}
                Update::End(result) => {
                    result?;
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    /// Lets it finish what it has started, since a CI runner would kill it with the step and those jobs would be lost.
    /// After a signal or the deadline this returns at once, and the dispatcher finishes those jobs by itself.
    pub fn dismiss(mut self, deadline: Option<Time>) {
        self.dispatcher.finish();
        let began = Instant::now();
        let mut has_spoken = false;
        loop {
            match self.listen(USUAL_EXIT / 5) {
                Ok(true) => {}
                Ok(false) => break,
                Err(error) => {
                    // The waiter's own jobs have finished, so an error now does not change its result.
                    say(error);
                    break;
                }
            }
            let is_late = began.elapsed() >= USUAL_EXIT;
            let is_past_deadline = deadline.is_some_and(|deadline| deadline <= Time::now());
            if signals::ending().is_some() || (is_late && is_past_deadline) {
                break;
            }
            if is_late && !has_spoken {
                say("done; staying for the other jobs that --drain has started, which an interrupt does not harm");
                has_spoken = true;
            }
        }
        if self.findings > FINDINGS_SHOWN {
            say(format_args!("and {} more", self.findings - FINDINGS_SHOWN));
        }
    }
}
