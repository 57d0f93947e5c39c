//! One process's handle on the marks and the bell of a queue.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use rustix::fs::{MemfdFlags, memfd_create};
use rustix::rand::{GetRandomFlags, getrandom};

use super::activity::{Activity, TOKENS};
use super::channel::Channel;
use super::signals_id;
use crate::model::{Error, IoContext, JobId, Lane, Result, SignalsId, Token};
use crate::process::{Bell, Heard, MarkId, Marks};
use crate::store::{FileId, MarkFile, Store};

/// What the live processes of one queue know of each other, without the database.
///
/// They hold marks on the queue file. The kernel drops a process's marks when it ends, however it ends, so there are no
/// heartbeats and no leases: a stopped or slow process is not a dead one.
pub struct Presence {
    queue_path: PathBuf,
    queue_file: Arc<MarkFile>,
    /// The signals file, which has the bell, the records, and the marks that need a descriptor of their own.
    signals: Marks,
    signals_path: PathBuf,
    signals_file: FileId,
    signals_id: SignalsId,
    bell: Bell,
    token: Token,
    /// The padq process that is pid 1 of this namespace, if one is.
    init: OnceLock<Token>,
}

impl Presence {
    pub fn new(store: &Store) -> Result<Self> {
        Self::with_signals(store, store.files().signals()?)
    }

    /// For a queue that no other process can see.
    pub fn alone(store: &Store) -> Result<Self> {
        let signals = memfd_create("signals", MemfdFlags::CLOEXEC).on_queue("open", store.path())?;
        Self::with_signals(store, signals.into())
    }

    fn with_signals(store: &Store, signals: File) -> Result<Self> {
        let signals = Arc::new(signals);
        let signals_path = store.files().signals_path();
        let mut random = [0; 8];
        getrandom(&mut random, GetRandomFlags::empty()).on_queue("join", store.path())?;
        let token = Token(i64::from_ne_bytes(random) & (TOKENS - 1));
        let presence = Self {
            queue_path: store.path().into(),
            queue_file: store.mark_file().clone(),
            signals_file: FileId::of(&signals.metadata().on_queue("examine", &signals_path)?),
            signals_id: signals_id::read_or_assign(&signals, SignalsId(token.0)),
            bell: Bell::new(signals.clone()).on_queue("map", &signals_path)?,
            signals: Marks(signals),
            signals_path,
            token,
            init: OnceLock::new(),
        };
        if rustix::process::getpid().is_init() {
            presence.set_init(token);
        }
        presence.share(Activity::Living(token))?;
        Ok(presence)
    }

    fn marks(&self) -> &Marks {
        &self.queue_file.marks
    }

    pub(super) fn queue_path(&self) -> &Path {
        &self.queue_path
    }

    pub(crate) fn signals(&self) -> &File {
        &self.signals.0
    }

    pub(crate) fn signals_id(&self) -> SignalsId {
        self.signals_id
    }

    /// Fails if other processes would no longer find this one's notes, nor wake it.
    pub fn check_in_place(&self) -> Result<()> {
        if self.signals_file.is_at(&self.signals_path) {
            return Ok(());
        }
        Err(Error::Busy(format!(
            "{} or its folder was moved or removed while padq had it open; start the drain again",
            self.signals_path.display()
        )))
    }

    /// The padq process that is pid 1 of this namespace, if one is.
    pub fn init(&self) -> Option<Token> {
        self.init.get().copied()
    }

    pub fn set_init(&self, init: Token) {
        self.init.get_or_init(|| init);
    }

    pub fn token(&self) -> Token {
        self.token
    }

    pub fn is_alive(&self, token: Token) -> bool {
        token == self.token || self.others_do(Activity::Living(token))
    }

    /// Takes on an activity that other processes may have too.
    pub fn share(&self, activity: Activity) -> Result<()> {
        self.share_all(activity, activity)
    }

    /// Takes on one activity for a range of jobs, from the first to the last.
    pub fn share_all(&self, first: Activity, last: Activity) -> Result<()> {
        self.marks().share(first.mark()..last.mark() + 1).on_queue("take a lock beside", &self.signals_path)
    }

    /// Like [`Self::share_all`], and gives the activity up for all other jobs.
    pub fn share_only(&self, first: Activity, last: Activity, activity: fn(JobId) -> Activity) -> Result<()> {
        self.share_all(first, last)?;
        self.give_up_between(activity(JobId(0)), first);
        self.marks().release(last.mark() + 1..activity(JobId::BEYOND).mark() + 1);
        Ok(())
    }

    /// Gives an activity up from the first on, up to but not including `end`.
    pub fn give_up_between(&self, first: Activity, end: Activity) {
        self.marks().release(first.mark()..end.mark());
    }

    /// Takes an activity on, unless another process has it.
    pub fn take(&self, activity: Activity) -> bool {
        self.marks().take(activity.mark())
    }

    pub fn give_up(&self, activity: Activity) {
        self.marks().release(activity.mark()..activity.mark() + 1);
    }

    /// Gives up an activity for every job.
    pub fn give_up_all(&self, activity: fn(JobId) -> Activity) {
        self.marks().release(activity(JobId(0)).mark()..activity(JobId::BEYOND).mark() + 1);
    }

    pub fn stop_claiming(&self) {
        for lane in Lane::DISPATCHED {
            self.give_up(Activity::Claiming(lane));
        }
        self.give_up(Activity::ClaimingAll);
        self.give_up(Activity::Collecting);
        self.give_up_all(Activity::Serving);
        // Without this mark the dispatcher is merely counted as claiming.
        let _ = self.share(Activity::Resting(self.token));
    }

    pub fn end_dispatching(&self) {
        self.stop_claiming();
        self.marks().release(Activity::Filling(0).mark()..Activity::Filling(u32::MAX).mark() + 1);
        for activity in [Activity::Previewing, Activity::Dispatching(self.token), Activity::Resting(self.token)] {
            self.give_up(activity);
        }
    }

    pub fn others_do(&self, activity: Activity) -> bool {
        let marks = if activity.is_apart() { &self.signals } else { self.marks() };
        marks.any_is_held(activity.mark()..activity.mark() + 1)
    }

    /// The jobs for which others have this activity.
    pub fn jobs_with(&self, activity: fn(JobId) -> Activity) -> Vec<JobId> {
        let first = activity(JobId(0)).mark();
        let marks = self.marks().held(first..activity(JobId::BEYOND).mark());
        marks.into_iter().flatten().map(|mark| JobId(mark - first)).collect()
    }

    /// Whether another dispatcher's limit leaves room beside so many running jobs.
    pub fn others_have_room(&self, running: u32) -> bool {
        self.marks().any_is_held(Activity::Filling(running).mark() + 1..Activity::Filling(u32::MAX).mark() + 1)
    }

    pub fn other_dispatchers(&self) -> usize {
        self.count_others(Activity::Dispatching)
    }

    pub fn other_claiming_dispatchers(&self) -> usize {
        self.other_dispatchers().saturating_sub(self.count_others(Activity::Resting))
    }

    fn count_others(&self, activity: fn(Token) -> Activity) -> usize {
        self.marks().held(activity(Token(0)).mark()..activity(Token(TOKENS)).mark()).len()
    }

    /// Holds a mark through a new, read-only descriptor. The mark lasts for as long as any process has that descriptor,
    /// and this process can see it as others do.
    pub fn apart(&self, activity: Activity) -> Result<Marks> {
        debug_assert!(activity.is_apart());
        let marks = Marks(File::open(&self.signals_path).on_queue("open", &self.signals_path)?.into());
        marks.share(activity.mark()..activity.mark() + 1).on_queue("lock", &self.signals_path)?;
        Ok(marks)
    }

    pub fn id_of_apart(&self, activity: Activity) -> MarkId {
        MarkId { inode: self.signals_file.inode, number: activity.mark() }
    }

    pub fn ring(&self, channel: Channel) {
        self.bell.ring(channel.0);
    }

    /// Call this before looking at the queue, and pass the result to [`Self::sleep`].
    pub fn listen(&self, channel: Channel) -> Heard {
        self.bell.listen(channel.0)
    }

    pub fn sleep(&self, channel: Channel, heard: Heard, timeout: Duration) {
        self.bell.wait(channel.0, heard, timeout);
    }
}
