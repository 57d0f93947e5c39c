//! Copying a job's output from its pipes to its log.

use std::os::fd::BorrowedFd;
use std::thread;
use std::time::{Duration, Instant};

use super::supervisor::EventSource;
use crate::model::{Error, Stream};
use crate::process::{Child, Pipes};
use crate::store::LogWriter;

/// How often to try a full disk again.
const RETRY: Duration = Duration::from_millis(100);

pub struct Capture<'a> {
    pub pipes: Pipes,
    /// `None` once the output can only be thrown away.
    log: Option<LogWriter>,
    /// Whether the log may be cut to `max_log_size` now.
    may_cut: &'a dyn Fn() -> bool,
    warn: &'a dyn Fn(String),
    /// Output that has been read and is not in the log yet.
    chunk: Vec<u8>,
    stream: Stream,
    /// When the disk last had no room for the chunk. Nothing more is read meanwhile, so the job waits and loses nothing.
    stalled_at: Option<Instant>,
    /// How long the job has waited for room through no fault of its own.
    delay: Duration,
    has_stalled: bool,
    /// What has kept the log from being written, other than a full disk.
    pub failure: Option<Error>,
}

impl<'a> Capture<'a> {
    pub fn new(pipes: Pipes, log: LogWriter, may_cut: &'a dyn Fn() -> bool, warn: &'a dyn Fn(String)) -> Self {
        Self {
            pipes,
            log: Some(log),
            may_cut,
            warn,
            chunk: Vec::with_capacity(Pipes::CAPACITY),
            stream: Stream::Stdout,
            stalled_at: None,
            delay: Duration::ZERO,
            has_stalled: false,
            failure: None,
        }
    }

    /// Adds a line of padq's own, for a job that has printed nothing.
    pub fn say(&mut self, line: &str) {
        self.chunk.extend(format!("padq: {line}\n").bytes());
        self.stream = Stream::Stderr;
        self.write_chunk();
        self.chunk.clear();
    }

    pub fn discard_from_now_on(&mut self) {
        self.log = None;
    }

    /// Whether all is written and nothing more can come.
    pub fn is_complete(&self) -> bool {
        self.chunk.is_empty() && self.pipes.are_closed()
    }

    /// Copies what the pipes hold now, but not what a daemon goes on to write. On a full disk it waits for room,
    /// until `is_killed`.
    pub fn finish(&mut self, is_killed: impl Fn() -> bool) {
        let mut left = self.pipes.waiting();
        while left > 0 || !self.chunk.is_empty() {
            left = left.saturating_sub(self.copy_some() as u64);
            if !self.chunk.is_empty() && is_killed() {
                self.give_up("it was stopped while there was no room for it");
            } else if !self.chunk.is_empty() {
                thread::sleep(RETRY);
            } else if self.pipes.waiting() == 0 {
                break;
            }
        }
        if let Some(log) = &mut self.log {
            log.finish(self.may_cut);
        }
    }

    /// Returns how many bytes it has read.
    fn copy_some(&mut self) -> usize {
        let mut read = 0;
        if self.chunk.is_empty()
            && let Some(stream) = self.pipes.read(&mut self.chunk)
        {
            self.stream = stream;
            read = self.chunk.len();
        }
        self.write_chunk();
        read
    }

    fn write_chunk(&mut self) {
        while !self.chunk.is_empty()
            && let Some(log) = &mut self.log
        {
            match log.write(self.stream, &self.chunk, self.may_cut) {
                Ok(written) => {
                    self.chunk.drain(..written);
                }
                Err(Error::Busy(reason)) => return self.stall(&reason),
                Err(error) => {
                    self.give_up(&error.to_string());
                    self.failure = Some(error);
                }
            }
        }
        self.chunk.clear();
        if let Some(stalled_at) = self.stalled_at.take() {
            self.delay += stalled_at.elapsed();
        }
    }

    fn stall(&mut self, reason: &str) {
        if !self.has_stalled {
            (self.warn)(format!("waits until its output can be written: {reason}"));
            self.has_stalled = true;
        }
        let waited = match self.stalled_at {
            Some(stalled_at) => stalled_at.elapsed(),
            None => Duration::ZERO,
        };
        self.stalled_at = Some(Instant::now());
        match &self.log {
            // The job has filled the disk itself, so its timeout goes on running.
            Some(log) if log.is_over_limit() => log.cut_to_make_room(),
            _ => self.delay += waited,
        }
    }

    fn give_up(&mut self, reason: &str) {
        (self.warn)(format!("loses the rest of its output: {reason}"));
        self.discard_from_now_on();
    }
}

impl EventSource for Capture<'_> {
    fn descriptor(&self) -> Option<BorrowedFd<'_>> {
        if self.stalled_at.is_some() { None } else { Some(self.pipes.arrivals()) }
    }

    fn handle(&mut self, _: Option<&Child>) -> Option<Duration> {
        self.copy_some();
        if self.stalled_at.is_some() {
            return Some(RETRY);
        }
        if self.pipes.has_more() { Some(Duration::ZERO) } else { None }
    }

    fn delay_caused(&self) -> Duration {
        self.delay
    }
}
