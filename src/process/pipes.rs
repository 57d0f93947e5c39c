//! Reading a command's stdout and stderr in the order in which they were written to.

use std::collections::VecDeque;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::time::Duration;

use rustix::event::epoll::{self, CreateFlags, Event, EventData, EventFlags};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

use crate::model::Stream;

/// The reading ends of both pipes, which do not block.
///
/// `poll` would only say that both have something. An edge-triggered `epoll` also says which had it first.
pub struct Pipes {
    ends: [OwnedFd; 2],
    arrivals: OwnedFd,
    /// The pipes that may have something, earliest first.
    unread: VecDeque<Stream>,
}

impl Pipes {
    /// What a pipe holds, unless its writer has enlarged it.
    pub const CAPACITY: usize = 64 << 10;

    /// `ends` are those of stdout and of stderr.
    pub fn new(ends: [OwnedFd; 2]) -> io::Result<Self> {
        let arrivals = epoll::create(CreateFlags::CLOEXEC)?;
        for (index, end) in (0..).zip(&ends) {
            rustix::io::ioctl_fionbio(end, true)?;
            epoll::add(&arrivals, end, EventData::new_u64(index), EventFlags::IN | EventFlags::ET)?;
        }
        Ok(Self { ends, arrivals, unread: VecDeque::new() })
    }

    pub fn end(&self, stream: Stream) -> BorrowedFd<'_> {
        self.ends[stream as usize].as_fd()
    }

    /// Becomes readable when something arrives. What is left after a full read does not: see [`Self::has_more`].
    pub fn arrivals(&self) -> BorrowedFd<'_> {
        self.arrivals.as_fd()
    }

    pub fn has_more(&self) -> bool {
        !self.unread.is_empty()
    }

    /// Appends the earliest output to an empty `chunk`, as far as its capacity goes. `None` if there is none now.
    pub fn read(&mut self, chunk: &mut Vec<u8>) -> Option<Stream> {
        self.note_arrivals();
        while let Some(stream) = self.unread.pop_front() {
            let _ = rustix::io::read(self.end(stream), rustix::buffer::spare_capacity(chunk));
            if chunk.len() == chunk.capacity() {
                self.unread.push_back(stream);
            }
            if !chunk.is_empty() {
                return Some(stream);
            }
        }
        None
    }

    fn note_arrivals(&mut self) {
        let mut events = [Event { flags: EventFlags::empty(), data: EventData::new_u64(0) }; 2];
        let count = epoll::wait(&self.arrivals, &mut events, Some(&Timespec::default())).unwrap_or(0);
        for event in &events[..count] {
            let stream = Stream::BOTH[event.data.u64() as usize];
            // The field is copied because the struct is packed.
            let flags = event.flags;
            if flags.contains(EventFlags::IN) && !self.unread.contains(&stream) {
                self.unread.push_back(stream);
            }
        }
    }

    /// How many bytes the pipes hold now.
    pub fn waiting(&self) -> u64 {
        self.ends.iter().map(|end| rustix::io::ioctl_fionread(end).unwrap_or(0)).sum()
    }

    /// Whether both are empty and no process can write to them.
    pub fn are_closed(&self) -> bool {
        let mut ends = self.ends.each_ref().map(|end| PollFd::new(end, PollFlags::IN));
        let _ = rustix::io::retry_on_intr(|| poll(&mut ends, Some(&Timespec::default())));
        ends.iter().all(|end| end.revents() == PollFlags::HUP)
    }
}

/// Sleeps until one of these is readable, a signal comes or the time is up. Says which are readable.
pub fn wait_for_any<const N: usize>(files: [Option<BorrowedFd<'_>>; N], timeout: Option<Duration>) -> [bool; N] {
    let mut polled: Vec<_> = files.iter().flatten().map(|file| PollFd::new(file, PollFlags::IN)).collect();
    let timeout = timeout.and_then(|timeout| Timespec::try_from(timeout).ok());
    if poll(&mut polled, timeout.as_ref()) == Err(Errno::NOMEM) {
        // Wait for memory, rather than spin.
        std::thread::sleep(Duration::from_millis(10));
    }
    // `polled` has an entry only for each file that is there, in the same order.
    let mut answers = polled.iter().map(|file| !file.revents().is_empty());
    files.map(|file| file.is_some() && answers.next() == Some(true))
}
