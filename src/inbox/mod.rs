//! What a drain takes in while it runs.

use crate::dispatch::{Drain, DrainReport, Fed, Feed, Progress};
use crate::model::{Event, Result};
use crate::queue::Queue;

struct Nothing;

impl Feed for Nothing {
    fn feed(&mut self, _: &Queue) -> Result<Fed> {
        Ok(Fed::Nothing)
    }
}

impl Drain<'_> {
    /// Runs jobs until none is due, running under a dispatcher, or to be retried within a minute.
    ///
    /// `observe` is called after each round with what has happened in it. The drain waits for it to return.
    pub fn run(self, observe: impl FnMut(&[Event], Progress<'_>)) -> Result<DrainReport> {
        self.run_with(Nothing, observe)
    }
}
