//! A log as one JSON string, however large it is.

use std::cell::RefCell;
use std::fmt;
use std::io::{BufRead, BufReader, Read};

use serde::{Serialize, Serializer};

use crate::store::LogReader;

/// Bytes that are not UTF-8 become U+FFFD. Writing it reads the log, so that works only once.
pub struct LogText(RefCell<BufReader<LogReader>>);

impl LogText {
    pub fn new(log: LogReader) -> Self {
        Self(BufReader::new(log).into())
    }
}

impl Serialize for LogText {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl fmt::Display for LogText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut log = self.0.borrow_mut();
        let mut line = Vec::new();
        while log.by_ref().take(1 << 20).read_until(b'\n', &mut line).is_ok_and(|read| read > 0) {
            f.write_str(&String::from_utf8_lossy(&line))?;
            line.clear();
        }
        Ok(())
    }
}
