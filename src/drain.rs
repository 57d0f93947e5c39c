//! The library's drain, which is a dispatcher that the inbox feeds.

use crate::dispatch::{Dispatcher, DrainControl, DrainOptions, DrainReport, Progress};
use crate::import::Inbox;
use crate::model::{Event, Result};
use crate::queue::Queue;

/// A dispatcher that is about to run. See [`Drain::run`].
pub struct Drain<'a>(Dispatcher<'a>);

impl<'a> Drain<'a> {
    /// Nothing happens until [`Drain::run`].
    pub fn new(queue: &'a mut Queue, options: DrainOptions) -> Self {
        Self(Dispatcher::new(queue, options))
    }

    /// A handle with which another thread can end the drain.
    pub fn control(&self) -> DrainControl {
        self.0.control()
    }

    /// Runs jobs until none is due, running under a dispatcher, or to be retried within a minute.
    ///
    /// `observe` is called after each round with what has happened in it, in whichever of the drain's threads led
    /// that round. The drain waits for it to return.
    pub fn run(self, observe: impl FnMut(&[Event], Progress<'_>) + Send) -> Result<DrainReport> {
        self.0.run(Inbox::default(), observe)
    }
}
