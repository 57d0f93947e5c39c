use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::time::Duration;

use rustix::fs::{MemfdFlags, memfd_create};
use rustix::rand::{GetRandomFlags, getrandom};

use crate::model::{IoContext, JobId, Lane, Result, Running, Token};
use crate::process::{Bell, Heard, Marks, Root};

/// What the live processes of one queue know of each other, through its signals file and without the database.
///
/// The kernel drops a process's marks when it ends, however it ends, so there are no heartbeats and no leases:
/// a stopped or slow process is not a dead one.
pub struct Presence {
    marks: Marks,
    bell: Bell,
    token: Token,
    path: PathBuf,
}

/// Something that a live process does, and that others can see.
#[derive(Clone, Copy)]
pub enum Duty {
    Claiming(Lane),
    ClaimingAll,
    /// Only one dispatcher at a time runs previews.
    Previewing,
    /// Only one at a time empties the inbox.
    Collecting,
    /// While a backup is made, no payload file is deleted.
    BackingUp,
    /// Somebody sleeps on a job's channel.
    Watching,
    /// Starts jobs while fewer than so many run.
    Filling(u32),
    Living(Token),
    Dispatching(Token),
    /// The caller that waits for this job has a dispatcher of its own for it.
    Serving(JobId),
    /// Only one process at a time signals an orphan.
    Adopting(JobId),
    /// A further caller waits for this job, under its key.
    Joining(JobId),
    /// Somebody has yet to read this job's result, so it is not pruned.
    Awaiting(JobId),
    /// Something inside this running job waits for a job that needs a slot.
    Stalling(JobId),
    /// Held by the processes of this attempt, which inherit it.
    Attempt(JobId, u32),
}

pub(super) const TOKENS: i64 = 1 << 48;

impl Duty {
    fn mark(self) -> i64 {
        match self {
            Self::Claiming(lane) => lane as i64,
            Self::ClaimingAll => 8,
            Self::Previewing => 9,
            Self::Collecting => 10,
            Self::BackingUp => 11,
            Self::Watching => 12,
            Self::Filling(limit) => (1 << 32) + i64::from(limit),
            Self::Living(token) => TOKENS + token.0,
            Self::Dispatching(token) => 2 * TOKENS + token.0,
            Self::Serving(job) => 3 * TOKENS + job.0,
            Self::Adopting(job) => 4 * TOKENS + job.0,
            Self::Joining(job) => 5 * TOKENS + job.0,
            Self::Awaiting(job) => 6 * TOKENS + job.0,
            Self::Stalling(job) => 7 * TOKENS + job.0,
            Self::Attempt(job, attempt) => 8 * TOKENS + (job.0 << 16) + i64::from(attempt as u16),
        }
    }
}

/// What a sleeper wants to be woken for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Channel(usize);

impl Channel {
    /// Any change to the queue.
    pub const DISPATCHERS: Self = Self(0);

    /// An attempt of this job has ended, it was cancelled, or its caller may start it. Some other jobs share the channel.
    pub fn job(id: JobId) -> Self {
        Self(1 + id.0 as usize % (Bell::WORDS - 1))
    }
}

/// A seat holds a job's id, the attempt's number and its root process.
const SEAT_BYTES: usize = 64;

impl Presence {
    pub fn new(file: File, path: PathBuf) -> Result<Self> {
        let mut random = [0; 8];
        getrandom(&mut random, GetRandomFlags::empty()).on_queue("join", &path)?;
        let token = Token(i64::from_ne_bytes(random) & (TOKENS - 1));
        let bell = file.try_clone().and_then(Bell::new).on_queue("map", &path)?;
        let presence = Self { marks: Marks(file), bell, token, path };
        presence.share(Duty::Living(token))?;
        Ok(presence)
    }

    /// For a queue that no other process can see.
    pub fn alone() -> Result<Self> {
        let path = PathBuf::from("/dev/null");
        Self::new(memfd_create("signals", MemfdFlags::CLOEXEC).on_queue("create", &path)?.into(), path)
    }

    pub fn token(&self) -> Token {
        self.token
    }

    pub fn is_alive(&self, token: Token) -> bool {
        token == self.token || self.others_do(Duty::Living(token))
    }

    pub fn share(&self, duty: Duty) -> Result<()> {
        self.share_all(duty, duty)
    }

    /// One duty for a run of jobs, from the first to the last.
    pub fn share_all(&self, first: Duty, last: Duty) -> Result<()> {
        self.marks.share(first.mark()..last.mark() + 1).on_queue("lock", &self.path)
    }

    /// Takes a duty on, unless another process has it.
    pub fn take(&self, duty: Duty) -> bool {
        self.marks.take(duty.mark())
    }

    pub fn give_up(&self, duty: Duty) {
        self.marks.release(duty.mark()..duty.mark() + 1);
    }

    /// Gives up a duty for every job.
    pub fn give_up_all(&self, duty: fn(JobId) -> Duty) {
        self.marks.release(duty(JobId(0)).mark()..duty(JobId(TOKENS)).mark());
    }

    pub fn stop_claiming(&self) {
        let lanes = Lane::DISPATCHED.map(Duty::Claiming);
        lanes.into_iter().chain([Duty::ClaimingAll, Duty::Collecting]).for_each(|duty| self.give_up(duty));
        self.give_up_all(Duty::Serving);
    }

    pub fn end_dispatching(&self) {
        self.stop_claiming();
        self.marks.release(Duty::Filling(0).mark()..Duty::Filling(u32::MAX).mark() + 1);
        [Duty::Previewing, Duty::Dispatching(self.token)].into_iter().for_each(|duty| self.give_up(duty));
    }

    pub fn others_do(&self, duty: Duty) -> bool {
        self.marks.any_is_held(duty.mark()..duty.mark() + 1)
    }

    /// Whether another dispatcher's limit leaves room beside so many running jobs.
    pub fn others_have_room(&self, running: u32) -> bool {
        self.marks.any_is_held(Duty::Filling(running).mark() + 1..Duty::Filling(u32::MAX).mark() + 1)
    }

    pub fn other_dispatchers(&self) -> usize {
        self.marks.count(Duty::Dispatching(Token(0)).mark()..Duty::Dispatching(Token(TOKENS)).mark())
    }

    /// A descriptor that keeps a mark for as long as any process has it, visibly to this one too. It cannot be written through.
    pub fn apart(&self, duty: Duty) -> Result<File> {
        let marks = Marks(File::open(&self.path).on_queue("open", &self.path)?);
        marks.share(duty.mark()..duty.mark() + 1).on_queue("lock", &self.path)?;
        Ok(marks.0)
    }

    /// Notes an attempt's first process. This needs no commit, since a pid means nothing after a reboot.
    pub fn note_root(&self, running: &Running, root: Root) {
        let record = [seat_tag(running), root.to_bytes()].concat();
        // Without the note, the attempt's mark decides whether it lives.
        let _ = self.marks.0.write_all_at(&record, seat_offset(running));
    }

    pub fn root_of(&self, running: &Running) -> Option<Root> {
        let tag = seat_tag(running);
        let mut record = vec![0; tag.len() + Root::BYTES];
        self.marks.0.read_exact_at(&mut record, seat_offset(running)).ok()?;
        Root::from_bytes(record.strip_prefix(tag.as_slice())?)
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

fn seat_tag(running: &Running) -> Vec<u8> {
    [&running.job.0.to_le_bytes()[..], &running.attempt.to_le_bytes(), &running.owner.0.to_le_bytes()].concat()
}

fn seat_offset(running: &Running) -> u64 {
    (Bell::BYTES + running.seat as usize * SEAT_BYTES) as u64
}
