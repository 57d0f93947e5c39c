//! The public API and every rule. No processes, printing or SQL.
//!
//! Each rule is a method of `Transaction`, which applies it at one instant, all of it or none. `schedule` is the place
//! to start reading.

mod control;
#[cfg(test)]
mod costs;
mod enqueue;
mod inspect;
mod schedule;
#[cfg(test)]
mod simulation;
mod transaction;
mod upkeep;

pub use crate::model::Refusal;
pub use control::cancel::{CancelOptions, Cancelled};
pub use control::configure::ConfigureOptions;
pub use control::pause::{LONGER_PAUSE_STANDS, PauseTarget, Window};
pub use control::replay::{ReplayOptions, Replayed};
pub use control::reprioritize::ReprioritizeOptions;
pub use enqueue::batch::Batch;
pub use enqueue::import::{Arrival, Import, Room};
pub use enqueue::publish::{Publication, Published};
pub use inspect::clocks::ClockStatus;
pub use inspect::padlocks::{Padlock, Place};
pub use inspect::stats::{Group, Grouping, Quantiles, Stats};
pub use inspect::summary::{LaneSummary, QueueState, Summary};
pub use inspect::tracker::Tracker;
pub use schedule::caller::Caller;
pub use schedule::claim::Claim;
pub use schedule::claimant::Claimant;
pub use schedule::finish::Report;
pub use schedule::outlook::Outlook;
pub use schedule::preview::PreviewResult;
pub use schedule::reason::{ADVICE_TO_DRAIN, WaitingFor};
pub use schedule::round::Round;
pub use schedule::task::Task;
pub use schedule::unreported::Receipts;
pub use schedule::wanted::Wanted;
pub use upkeep::prune::{PruneOptions, Pruned};

use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::model::{Environment, EnvironmentId, Error, Event, JobId, Result, Settings, Time, Token, limits};
use crate::presence::Presence;
use crate::process::Marks;
use crate::store::{Files, Store};

/// An open queue. Any number of processes may have the same one open; each thread opens its own.
pub struct Queue {
    store: Store,
    presence: Arc<Presence>,
    /// The configuration and its version, which every transaction checks.
    settings: RefCell<(i64, Arc<Settings>)>,
    /// The environments of the latest claims, which are mostly those of the next.
    environments: RefCell<Vec<(EnvironmentId, Arc<Environment>)>>,
    /// What committed transactions have to tell.
    events: RefCell<Vec<Event>>,
    /// See [`Queue::warn_once`].
    warned: RefCell<Vec<String>>,
    /// Other callers' jobs that this one wants too, each with the file that holds its mark.
    joined: RefCell<Vec<(JobId, Marks)>>,
    retention: RefCell<upkeep::retention::Retention>,
    /// Whether this process has a flag up because it writes or deletes payload files.
    has_flag: Cell<bool>,
    /// Whether the write-ahead log may still hold an environment that this process has erased.
    has_erased: Cell<bool>,
    /// The limit by which others know this process as a dispatcher.
    shown_limit: Cell<u32>,
    /// See [`Queue::set_reporter`].
    reporter: Cell<Option<Token>>,
    /// Stands in for the system clock.
    fixed_time: Cell<Option<Time>>,
    was_created: bool,
}

impl Queue {
    /// Opens the queue at `path`, and creates it if there is none.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        if let Some(queue) = Self::find(&path)? {
            return Ok(queue);
        }
        let was_created = Store::create(path.as_ref())?;
        let mut queue = Self::open_existing(path)?;
        queue.was_created = was_created;
        Ok(queue)
    }

    /// Opens the queue at `path`, which must exist.
    pub fn open_existing(path: impl AsRef<Path>) -> Result<Self> {
        Self::find(&path)?.ok_or_else(|| {
            let path = path.as_ref().display();
            let message = format!("there is no queue at {path}; check the path, or create one with `padq enqueue`");
            Error::NoQueue { message }
        })
    }

    pub(crate) fn find(path: impl AsRef<Path>) -> Result<Option<Self>> {
        limits::check_file_name(path.as_ref())?;
        let Some(store) = Store::open(path.as_ref())? else { return Ok(None) };
        let presence = Presence::new(&store)?;
        Self::new(store, presence).map(Some)
    }

    /// What a queue that was never created reads as. Nothing reaches the disk.
    pub(crate) fn empty(path: &Path) -> Result<Self> {
        let store = Store::empty(path)?;
        let presence = Presence::alone(&store)?;
        Self::new(store, presence)
    }

    fn new(store: Store, presence: Presence) -> Result<Self> {
        let queue = Self {
            store,
            presence: Arc::new(presence),
            settings: RefCell::default(),
            environments: RefCell::default(),
            events: RefCell::default(),
            warned: RefCell::default(),
            joined: RefCell::default(),
            retention: RefCell::default(),
            has_flag: Cell::new(false),
            has_erased: Cell::new(false),
            shown_limit: Cell::new(0),
            reporter: Cell::new(None),
            fixed_time: Cell::new(None),
            was_created: false,
        };
        // This loads the configuration, which says how long the first write may wait.
        queue.read(|_| Ok(()))?;
        Ok(queue)
    }

    /// Where the command line keeps its queue unless told otherwise: `$XDG_STATE_HOME/padq/queue.db`.
    pub fn default_path() -> Result<PathBuf> {
        let Some(folder) = crate::process::state_folder() else {
            return Err(Error::Invalid(
                "there is no home folder for the default queue; pass --queue, or set PADQ_QUEUE or HOME".into(),
            ));
        };
        Ok(folder.join("padq/queue.db"))
    }

    /// The queue file, as an absolute path.
    pub fn path(&self) -> &Path {
        self.store.path()
    }

    /// Whether [`Queue::open`] had to create it.
    pub fn was_created(&self) -> bool {
        self.was_created
    }

    /// What has happened through this handle since the last call, such as a copy that could not be written.
    pub fn take_events(&self) -> Vec<Event> {
        self.events.take()
    }

    /// Fails if the queue's path no longer leads to this queue.
    pub(crate) fn check_in_place(&self) -> Result<()> {
        self.store.check_in_place()
    }

    /// Like [`Self::check_in_place`], for a process that is about to start jobs, and so needs `PATH.d` too.
    pub(crate) fn check_all_in_place(&self) -> Result<()> {
        self.store.check_in_place()?;
        self.presence.check_in_place()
    }

    /// Keeps this handle from folding the write-ahead log into the file as it closes.
    pub(crate) fn leave_untouched(&self) {
        self.store.leave_untouched();
    }

    pub(crate) fn has_failure_to_tell(&self) -> bool {
        self.events.borrow().iter().any(Event::is_failure)
    }

    pub(crate) fn warn(&self, message: String) {
        self.events.borrow_mut().push(Event::Warning { message });
    }

    /// Warns of something that lasts, and that every round would find again.
    pub(crate) fn warn_once(&self, message: String) {
        if !self.warned.borrow().contains(&message) {
            self.warned.borrow_mut().push(message.clone());
            self.warn(message);
        }
    }

    /// The configuration as of the latest transaction.
    pub(crate) fn settings(&self) -> Arc<Settings> {
        self.settings.borrow().1.clone()
    }

    pub(crate) fn files(&self) -> &Files {
        self.store.files()
    }

    pub(crate) fn presence(&self) -> &Arc<Presence> {
        &self.presence
    }

    pub(crate) fn now(&self) -> Time {
        self.fixed_time.get().unwrap_or_else(Time::now)
    }

    #[cfg(test)]
    pub(crate) fn set_time(&self, now: Time) {
        self.fixed_time.set(Some(now));
    }

    /// Removes erased secrets from the write-ahead log. The last process to close the queue does so anyway.
    pub(crate) fn scrub(&self) {
        if self.has_erased.get() && self.store.scrub() {
            self.has_erased.set(false);
        }
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        if self.has_flag.get() {
            // A flag that stays up only costs the next drain a sweep.
            let _ = self.files().lower_flag(self.presence.token());
        }
    }
}
