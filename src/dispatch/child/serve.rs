//! The dispatcher's side: it drains, tells its parent, and obeys signals.

use std::fs::File;
use std::io::{self, BufReader, Write};
use std::os::fd::AsFd;
use std::path::Path;
use std::sync::Arc;
use std::thread;

use libc::SIGXFSZ;

use super::listener::Listener;
use super::messages::{Request, Update};
use super::spool::Spool;
use crate::dispatch::dispatcher::Dispatcher;
use crate::dispatch::options::DrainReport;
use crate::dispatch::upkeep::Feed;
use crate::model::{Event, IoContext, Result};
use crate::process::{raise_file_limit, signals};
use crate::queue::Queue;

pub fn serve(path: &Path, feed: impl Feed) -> Result<()> {
    raise_file_limit();
    // A limit on file sizes is to fail a write, not to kill the dispatcher.
    signals::ignore(SIGXFSZ);
    let parent = io::stdout().as_fd().try_clone_to_owned().on_queue("dispatch for", path)?;
    let parent = Arc::new(File::from(parent));
    let spool = Arc::new(Spool::default());
    let send = {
        let parent = parent.clone();
        let spool = spool.clone();
        move || spool.send_all(&*parent)
    };
    match thread::Builder::new().spawn(send).on_queue("start a thread for", path) {
        Ok(sender) => {
            let result = drain(path, feed, parent, &spool);
            spool.add(&Update::End(result).to_bytes());
            spool.close();
            let _ = sender.join();
        }
        Err(error) => {
            let _ = parent.as_ref().write_all(&Update::End(Err(error)).to_bytes());
        }
    }
    Ok(())
}

fn drain(path: &Path, feed: impl Feed, parent: Arc<File>, spool: &Arc<Spool>) -> Result<DrainReport> {
    let request = serde_json::from_reader(BufReader::new(io::stdin())).on_input("stdin".as_ref())?;
    let Request { options, only_trouble } = request;
    let mut queue = Queue::open_existing(path)?;
    spool.overflow_into(queue.files().clone());
    let dispatcher = Dispatcher::new(&mut queue, options);
    let listener = Listener::new(dispatcher.control(), spool.clone());
    listener.start(parent).on_queue("handle signals for", path)?;
    dispatcher.run(feed, |events, progress| {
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
