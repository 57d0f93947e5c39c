//! Where a batch waits while it is collected, so that slow input holds no lock and memory stays flat.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, Write};
use std::path::Path;

use super::Files;
use crate::model::{IoContext, Result};

/// Records that are written once and then read back in order. What outgrows the buffer goes to a nameless file.
pub struct Spool<'a> {
    files: &'a Files,
    /// The latest records, each after its length.
    buffer: Vec<u8>,
    file: Option<File>,
    length: usize,
}

/// Reads the records of a [`Spool`] back.
pub struct Records<'a> {
    root: &'a Path,
    content: Box<dyn Read>,
    left: usize,
}

const BUFFERED: usize = 1 << 20;

impl<'a> Spool<'a> {
    pub fn new(files: &'a Files) -> Self {
        Self { files, buffer: Vec::new(), file: None, length: 0 }
    }

    /// How many records it has.
    pub fn len(&self) -> usize {
        self.length
    }

    /// Whether it has outgrown its buffer.
    pub fn is_large(&self) -> bool {
        self.file.is_some()
    }

    pub fn push(&mut self, record: &[u8]) -> Result<()> {
        self.buffer.extend((record.len() as u32).to_ne_bytes());
        self.buffer.extend_from_slice(record);
        if self.buffer.len() >= BUFFERED {
            self.write_out()?;
        }
        self.length += 1;
        Ok(())
    }

    fn write_out(&mut self) -> Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            None => self.file.insert(self.files.scratch()?),
        };
        file.write_all(&self.buffer).on_queue("write in", self.files.root())?;
        self.buffer.clear();
        Ok(())
    }

    pub fn into_records(self) -> Result<Records<'a>> {
        let root = self.files.root();
        let latest = io::Cursor::new(self.buffer);
        let content: Box<dyn Read> = match self.file {
            Some(mut file) => {
                file.rewind().on_queue("read in", root)?;
                Box::new(BufReader::with_capacity(BUFFERED, file).chain(latest))
            }
            None => Box::new(latest),
        };
        Ok(Records { root, content, left: self.length })
    }
}

impl Records<'_> {
    fn read_record(&mut self) -> io::Result<Vec<u8>> {
        let mut length = [0; 4];
        self.content.read_exact(&mut length)?;
        let mut record = vec![0; u32::from_ne_bytes(length) as usize];
        self.content.read_exact(&mut record)?;
        Ok(record)
    }
}

impl Iterator for Records<'_> {
    type Item = Result<Vec<u8>>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.left == 0 {
            return None;
        }
        self.left -= 1;
        Some(self.read_record().on_queue("read in", self.root))
    }
}
