use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::{Duration, Instant};
use std::{fs, thread};

use crate::model::Span;

/// How a connection waits for the write lock.
///
/// SQLite's own handler sleeps up to 100 ms at a time, which loses every race against a busy dispatcher.
#[derive(Clone)]
pub struct BusyWait(Arc<AtomicI64>);

impl BusyWait {
    pub fn new(timeout: Span) -> Self {
        Self(Arc::new(AtomicI64::new(timeout.0)))
    }

    pub fn set(&self, timeout: Span) {
        self.0.store(timeout.0, Ordering::Relaxed);
    }

    pub fn get(&self) -> Span {
        Span(self.0.load(Ordering::Relaxed))
    }

    /// The timeout is for a writer that is stuck. While the write-ahead log keeps changing, as it does under a
    /// batch of a million jobs, the clock starts again: a bulk command delays an enqueue but never fails it.
    pub fn handler(self, log: PathBuf) -> impl FnMut(i32) -> bool + Send + 'static {
        let mut since = Instant::now();
        let mut written = None;
        move |tries| {
            let last_write = || fs::metadata(&log).and_then(|log| log.modified()).ok();
            if tries == 0 {
                (since, written) = (Instant::now(), last_write());
            }
            if since.elapsed() >= self.get().duration() {
                let now_written = last_write();
                if now_written == written {
                    return false;
                }
                (since, written) = (Instant::now(), now_written);
            }
            thread::sleep(Duration::from_micros(40 * (1 + u64::from(tries.unsigned_abs().min(49)))));
            true
        }
    }
}
