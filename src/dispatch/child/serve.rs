//! The dispatcher's side: it drains, tells its parent, and obeys signals.

use std::fs::File;
use std::io::{self, BufReader};
use std::os::fd::AsFd;
use std::path::Path;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use libc::{SIGCONT, SIGHUP, SIGINT, SIGTERM, SIGTSTP, SIGXFSZ};

use super::messages::{Notice, Request, Update};
use super::spool::Spool;
use crate::dispatch::dispatcher::Drain;
use crate::dispatch::options::{DrainControl, DrainReport};
use crate::model::{Event, IoContext, Result};
use crate::process::signals::{self, Received, Repeats, Reporting};
use crate::process::{raise_file_limit, wait_for_any};
use crate::queue::Queue;

pub fn serve(path: &Path) -> Result<()> {
    raise_file_limit();
    // A limit on file sizes is to fail a write, not to kill the dispatcher.
    signals::ignore(SIGXFSZ);
    let parent = io::stdout().as_fd().try_clone_to_owned().on_queue("dispatch for", path)?;
    let (parent, spool) = (Arc::new(File::from(parent)), Arc::new(Spool::default()));
    let send = {
        let (parent, spool) = (parent.clone(), spool.clone());
        move || spool.send_all(&*parent)
    };
    match thread::Builder::new().spawn(send).on_queue("start a thread for", path) {
        Ok(sender) => {
            let result = drain(path, parent, &spool);
            spool.add(&Update::End(result).to_bytes());
            spool.close();
            let _ = sender.join();
        }
        Err(error) => drop(io::Write::write_all(&mut &*parent, &Update::End(Err(error)).to_bytes())),
    }
    Ok(())
}

fn drain(path: &Path, parent: Arc<File>, spool: &Arc<Spool>) -> Result<DrainReport> {
    let request = serde_json::from_reader(BufReader::new(io::stdin())).on_input("stdin".as_ref())?;
    let Request { options, only_trouble } = request;
    let mut queue = Queue::open_existing(path)?;
    spool.overflow_into(queue.files().clone());
    let drain = Drain::new(&mut queue, options);
    let listener = Listener::new(drain.control(), spool.clone());
    listener.start(parent).on_queue("handle signals for", path)?;
    drain.run(|events, progress| {
        let mut events = events.to_vec();
        if only_trouble {
            events.retain(Event::is_trouble);
            if events.is_empty() {
                return;
            }
        }
        let update =
            Update::Round { events, report: progress.report.clone(), left: progress.left, at: progress.queue.now() };
        spool.add(&update.to_bytes());
    })
}

/// Turns signals, its own and its parent's, into orders for the drain.
struct Listener {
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
    fn new(control: DrainControl, spool: Arc<Spool>) -> Self {
        Self { control, spool, is_finishing: false }
    }

    fn start(mut self, parent: Arc<File>) -> io::Result<()> {
        let (own, reports) = io::pipe()?;
        let reporting = Reporting::to(reports.as_fd());
        [SIGHUP, SIGINT, SIGTERM].into_iter().for_each(signals::catch);
        thread::Builder::new().spawn(move || {
            let _open = (reporting, reports);
            let mut parent = Some(parent);
            let (mut own_history, mut parents_history) = (History::new(), History::new());
            loop {
                let [has_own, has_parents] = wait_for_any([Some(own.as_fd()), parent.as_ref().map(AsFd::as_fd)], None);
                if has_own && let Ok(received) = Received::read(&own) {
                    self.obey(received, &mut own_history);
                }
                if has_parents && let Some(socket) = &parent {
                    if let Ok(received) = Received::read(&**socket) {
                        self.obey(received, &mut parents_history);
                    } else {
                        parent = None;
                        self.control.finish();
                    }
                }
            }
        })?;
        Ok(())
    }

    fn obey(&mut self, received: Received, history: &mut History) {
        match received.signal {
            SIGTSTP => return self.control.suspend(true),
            SIGCONT => return self.control.suspend(false),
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
