//! What signals mean to a dispatcher process. The first asks it to finish, and a second to stop its jobs.

use std::fs::File;
use std::io::{self, PipeReader};
use std::os::fd::AsFd;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use libc::{SIGCONT, SIGHUP, SIGINT, SIGTERM, SIGTSTP};

use super::messages::{Notice, Update};
use super::spool::Spool;
use crate::dispatch::options::DrainControl;
use crate::process::signals::{self, Received, Repeats, Reporting};
use crate::process::wait_for_any;

/// Controls the drain by the signals that this process and its parent get.
pub struct Listener {
    control: DrainControl,
    spool: Arc<Spool>,
    is_finishing: bool,
}

/// The signals that one of the two processes has had. A service manager, or `kill $(pidof padq)`, sends one to each,
/// and means one.
struct History {
    repeats: Repeats,
    was_interrupted: bool,
}

impl History {
    fn new() -> Self {
        Self { repeats: Repeats::within(Duration::from_secs(1)), was_interrupted: false }
    }
}

impl Listener {
    pub fn new(control: DrainControl, spool: Arc<Spool>) -> Self {
        Self { control, spool, is_finishing: false }
    }

    pub fn start(self, parent: Arc<File>) -> io::Result<()> {
        let (own, reports) = io::pipe()?;
        let reporting = Reporting::to(reports.as_fd());
        for signal in [SIGHUP, SIGINT, SIGTERM] {
            signals::catch(signal);
        }
        thread::Builder::new().spawn(move || {
            let _kept_open = (reporting, reports);
            self.listen(&own, &parent);
        })?;
        Ok(())
    }

    /// Runs until the process ends.
    fn listen(mut self, own: &PipeReader, parent: &File) {
        let mut own_history = History::new();
        let mut parents_history = History::new();
        let mut open_socket = Some(parent.as_fd());
        loop {
            let [has_own, has_parents] = wait_for_any([Some(own.as_fd()), open_socket], None);
            if has_own && let Ok(received) = Received::read(own) {
                self.obey(received, &mut own_history);
            }
            if has_parents {
                if let Ok(received) = Received::read(parent) {
                    self.obey(received, &mut parents_history);
                } else {
                    // The parent has closed its side, or has died.
                    open_socket = None;
                    self.control.finish();
                }
            }
        }
    }

    fn obey(&mut self, received: Received, history: &mut History) {
        match received.signal {
            SIGTSTP => return self.control.suspend(),
            SIGCONT => return self.control.resume(),
            _ if history.repeats.is_repeat(received) => return,
            _ => history.repeats.note(received),
        }
        // A terminal that goes away may send several HUPs, and none of them means "stop my jobs".
        let is_interrupt = received.signal != SIGHUP;
        if is_interrupt && history.was_interrupted {
            self.spool.add(&Update::Notice(Notice::Stopping).to_bytes());
            self.control.stop();
        } else if !self.is_finishing {
            self.spool.add(&Update::Notice(Notice::Finishing).to_bytes());
            self.control.finish();
            self.is_finishing = true;
        }
        history.was_interrupted |= is_interrupt;
    }
}
