//! Passing signals on to the command of a `run`, as if padq were not standing in between.

use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::{AsFd, BorrowedFd};
use std::time::Duration;

use super::orphans::POLL;
use super::supervisor::{EventSource, Supervisor};
use crate::model::JobId;
use crate::presence::Channel;
use crate::process::signals::{self, Received, Repeats, Reporting};
use crate::process::{Child, Heard, Witness, reap_strays_beside};
use crate::queue::Queue;

/// `timeout` signals this process and then its group, which this process is in. That takes no longer than this.
const ECHO: Duration = Duration::from_millis(100);

/// Passes signals on to the command, and stops it after a `cancel --kill`.
pub struct Relay<'a> {
    queue: &'a Queue,
    job: JobId,
    supervisor: &'a Supervisor,
    heard: Option<Heard>,
    witness: &'a Witness,
    sent_to_group: Repeats,
    /// This is set when the command starts. It comes before the pipe so that it is dropped first.
    reporting: Option<Reporting>,
    reports: (PipeReader, PipeWriter),
}

impl<'a> Relay<'a> {
    pub fn new(queue: &'a Queue, job: JobId, supervisor: &'a Supervisor, witness: &'a Witness) -> io::Result<Self> {
        let reports = io::pipe()?;
        rustix::io::ioctl_fionbio(&reports.0, true)?;
        rustix::io::ioctl_fionbio(&reports.1, true)?;
        let sent_to_group = Repeats::within(ECHO);
        Ok(Self { queue, job, supervisor, heard: None, witness, sent_to_group, reporting: None, reports })
    }

    fn begin(&mut self, child: &Child) {
        self.reporting = Some(Reporting::to(self.reports.1.as_fd()));
        // A signal that came just before the command's start has not reached it.
        if let Some(signal) = signals::ending() {
            child.signal(signal);
        }
    }

    /// Whether the command has had this signal already.
    fn has_reached(&mut self, child: &Child, received: Received) -> bool {
        // This is asked first, since the witness may take a while to answer.
        let is_echo = self.sent_to_group.is_repeat(received);
        if !self.witness.has_seen(received.signal) {
            return is_echo;
        }
        self.sent_to_group.note(received);
        child.is_in_our_process_group()
    }

    fn kill_if_cancelled(&mut self) {
        let heard = Some(self.queue.presence().listen(Channel::job(self.job)));
        // A signals file that was replaced no longer rings for this process.
        let may_have_news = heard != self.heard || self.queue.presence().check_in_place().is_err();
        self.heard = heard;
        // Trouble with the queue is no reason to disturb the command, and shows when its end is recorded.
        if may_have_news && self.queue.is_stop_requested(self.job).unwrap_or(false) {
            self.supervisor.kill();
        }
    }
}

impl EventSource for Relay<'_> {
    fn descriptor(&self) -> Option<BorrowedFd<'_>> {
        Some(self.reports.0.as_fd())
    }

    fn handle(&mut self, child: Option<&Child>) -> Option<Duration> {
        // Signals of one kind that are waiting together count as one, as they do in the kernel.
        let mut waiting: Vec<Received> = Vec::new();
        while let Ok(received) = Received::read(&self.reports.0) {
            if waiting.iter().all(|other| other.signal != received.signal) {
                waiting.push(received);
            }
        }
        let child = child?;
        for received in waiting {
            if !self.has_reached(child, received) {
                child.signal(received.signal);
            }
        }
        if self.reporting.is_none() {
            self.begin(child);
        } else {
            reap_strays_beside(child.pid());
            self.kill_if_cancelled();
        }
        Some(POLL)
    }
}
