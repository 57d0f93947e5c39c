//! Telling a drain's observer what each round has done, and keeping the totals.

use super::options::{DrainOptions, DrainReport, Progress};
use crate::model::{Change, Event, JobEvent};
use crate::queue::{Queue, Receipts};

pub struct Reporter {
    pub report: DrainReport,
    /// See [`Progress::left`].
    pub left: u64,
    has_reported_own_failure: bool,
    /// Notes in the queue which failures have been shown. `None` if the dispatcher's parent process shows them.
    receipts: Option<Receipts>,
}

impl Reporter {
    pub fn new(options: &DrainOptions) -> Self {
        Self {
            report: DrainReport::default(),
            left: 0,
            has_reported_own_failure: false,
            receipts: if options.starter.is_none() { Some(Receipts::default()) } else { None },
        }
    }

    /// Whether a job has failed under this drain. Its report also counts the failures that others left unreported.
    pub fn has_seen_failure(&self, queue: &Queue) -> bool {
        self.has_reported_own_failure || queue.has_failure_to_tell()
    }

    /// Passes on the failures that others left `unreported`, and then the events of this round.
    pub fn report_round(
        &mut self,
        queue: &Queue,
        unreported: Vec<JobEvent>,
        observe: &mut impl FnMut(&[Event], Progress<'_>),
    ) {
        self.has_reported_own_failure = self.has_seen_failure(queue);
        let mut events: Vec<Event> = unreported.into_iter().map(Event::Job).collect();
        events.extend(queue.take_events());
        for event in &events {
            self.count(event);
        }
        observe(&events, Progress { queue, report: &self.report, left: self.left });
        if let Some(receipts) = &mut self.receipts {
            receipts.note(&events, queue.now());
            receipts.send_if_due(queue);
        }
    }

    fn count(&mut self, event: &Event) {
        if event.is_failure() {
            self.report.failed += 1;
        }
        if matches!(event, Event::Job(job) if job.change == Change::Succeeded) {
            self.report.succeeded += 1;
        }
    }

    pub fn finish(mut self, queue: &Queue) -> DrainReport {
        if let Some(receipts) = &mut self.receipts {
            receipts.send(queue);
        }
        self.report
    }
}
