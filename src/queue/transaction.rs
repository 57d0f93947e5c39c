use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::Queue;
use crate::model::{Doubt, Error, Event, JobId, Lane, Result, Settings, Stage, Time};
use crate::presence::{Activity, Channel, Peers};
use crate::process::crash_point;
use crate::store::{Intent, Tally, Tx};

/// One transaction at one instant, and what must follow once it is committed.
pub struct Transaction<'a> {
    pub queue: &'a Queue,
    pub store: Tx<'a>,
    pub settings: Arc<Settings>,
    pub now: Time,
    pub peers: &'a dyn Peers,
    pub events: Vec<Event>,
    /// Payload files that no job refers to any more.
    pub(super) garbage: Vec<String>,
    watchers: BTreeSet<Channel>,
    /// See [`Transaction::doubt_about`].
    pub(super) doubts: RefCell<BTreeMap<JobId, Option<Doubt>>>,
    /// Whether no other dispatcher could do anything with what this transaction changes.
    pub(super) is_routine: bool,
}

/// How many `run` callers one commit wakes. Each that starts commits too, and so wakes the next.
const CALLERS_WOKEN: usize = 16;

impl Queue {
    pub(super) fn begin(&self, intent: Intent) -> Result<Transaction<'_>> {
        let store = self.store.begin(intent)?;
        let version = store.tally(Tally::SettingsVersion);
        if self.settings.borrow().0 != version {
            let settings = store.settings()?;
            self.store.set_busy_timeout(settings.busy_timeout);
            self.settings.replace((version, Arc::new(settings)));
        }
        Ok(Transaction {
            queue: self,
            store,
            settings: self.settings(),
            now: self.now(),
            peers: self.presence.as_ref(),
            events: Vec::new(),
            garbage: Vec::new(),
            watchers: BTreeSet::new(),
            doubts: RefCell::default(),
            is_routine: false,
        })
    }

    /// Looks at one consistent state of the queue, without getting in anybody's way.
    pub(crate) fn read<T>(&self, look: impl FnOnce(&Transaction<'_>) -> Result<T>) -> Result<T> {
        look(&self.begin(Intent::Read)?)
    }

    /// Applies a rule, all of it or none. Returns once it is on disk.
    pub(crate) fn write<T>(&self, rule: impl FnOnce(&mut Transaction<'_>) -> Result<T>) -> Result<T> {
        self.begin(Intent::Write)?.apply(rule)
    }

    /// Like [`Self::write`], for a rule that often finds nothing to do: then it needs no write lock.
    pub(crate) fn write_if_needed<T>(&self, mut rule: impl FnMut(&mut Transaction<'_>) -> Result<T>) -> Result<T> {
        match self.begin(Intent::Read)?.apply(&mut rule) {
            Err(Error::Busy(_)) => self.write(rule),
            done => done,
        }
    }

    /// Applies a rule or, for a dry run, works out its result and keeps nothing.
    pub(crate) fn write_unless<T>(
        &self,
        dry_run: bool,
        rule: impl FnOnce(&mut Transaction<'_>) -> Result<T>,
    ) -> Result<T> {
        if dry_run { rule(&mut self.begin(Intent::Write)?) } else { self.write(rule) }
    }

    pub(super) fn raise_flag(&self) {
        if !self.has_flag.replace(true) {
            // On a full disk this fails, which must not keep a finish from freeing space.
            let _ = self.files().raise_flag(self.presence.token());
        }
    }
}

impl Transaction<'_> {
    /// Wakes whoever waits on this job, after the commit.
    pub(super) fn notify(&mut self, job: JobId) {
        self.watchers.insert(Channel::job(job));
    }

    fn apply<T>(mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let result = rule(&mut self)?;
        if !self.store.has_written() {
            self.queue.events.borrow_mut().append(&mut self.events);
            return Ok(result);
        }
        self.release_previewed()?;
        for turn in self.store.first_pending([Stage::Ready], &[Lane::Caller], CALLERS_WOKEN)? {
            self.notify(turn.job());
        }
        let Self { queue, store, mut events, garbage, watchers, is_routine, .. } = self;
        if !garbage.is_empty() {
            queue.raise_flag();
        }
        crash_point("transaction: before commit");
        if store.commit()? {
            queue.has_erased.set(true);
            queue.environments.take();
        }
        crash_point("transaction: committed");
        queue.events.borrow_mut().append(&mut events);

        let presence = &queue.presence;
        if !is_routine && presence.other_dispatchers() > 0 {
            presence.ring(Channel::DISPATCHERS);
        }
        if !watchers.is_empty() && presence.others_do(Activity::Watching) {
            watchers.into_iter().for_each(|channel| presence.ring(channel));
        }
        for name in garbage {
            queue.discard_payload(&name);
        }
        Ok(result)
    }
}
