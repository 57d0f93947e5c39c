use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;

use super::{Log, Switch};
use crate::model::{Stream, text};

/// Reads an attempt's output, with a line in place of whatever `max_log_size` has cut.
///
/// At the end of what is there it returns nothing. If the attempt still runs, a later read may return more.
pub struct LogReader {
    log: Log,
    only: Option<Stream>,
    keeps_unread: bool,
    part: Option<Part>,
    /// The offset of the next byte, in the whole log.
    position: u64,
    /// What is left to return of the line that marks a gap.
    mark: VecDeque<u8>,
}

struct Part {
    start: u64,
    file: File,
    index: Option<BufReader<File>>,
    /// The stream at the reader's position, and the switch after that if it has been read.
    stream: Stream,
    next_switch: Option<Switch>,
}

impl Log {
    /// `only` leaves the other stream out.
    pub fn reader(&self, only: Option<Stream>) -> LogReader {
        LogReader { log: self.clone(), only, keeps_unread: false, part: None, position: 0, mark: VecDeque::new() }
    }
}

impl LogReader {
    /// Once it has begun, nothing that it has yet to read is cut.
    pub(crate) fn keeping_unread(self) -> Self {
        Self { keeps_unread: true, ..self }
    }

    pub(crate) fn has_begun(&self) -> bool {
        self.part.is_some()
    }

    /// Copies what is there now. A job that prints without pause does not keep the caller here.
    pub(crate) fn copy_available(&mut self, out: &mut impl Write) -> io::Result<()> {
        let length = self.log.length();
        let mut buffer = Vec::new();
        while self.position < length || !self.mark.is_empty() {
            buffer.resize(128 << 10, 0);
            let Some(count) = self.read_some(&mut buffer)? else { break };
            out.write_all(&buffer[..count])?;
        }
        Ok(())
    }

    pub(super) fn skip_to_last(&mut self, bytes: u64) -> io::Result<()> {
        let from = self.log.length().saturating_sub(bytes);
        let start = self.log.tail_starts().into_iter().rfind(|start| *start <= from).unwrap_or(0);
        self.open(start)?;
        self.position = from.min(self.log.end_of_part(start));
        Ok(())
    }

    /// `None` at the end. 0 only means that nothing in this stretch was wanted.
    fn read_some(&mut self, buffer: &mut [u8]) -> io::Result<Option<usize>> {
        if !self.mark.is_empty() {
            return self.mark.read(buffer).map(Some);
        }
        if let Some(part) = &mut self.part {
            let count = part.file.read_at(buffer, self.position - part.start)?;
            let offset = self.position;
            self.position += count as u64;
            if count > 0 {
                let Some(only) = self.only else { return Ok(Some(count)) };
                return part.keep_only(only, &mut buffer[..count], offset, &self.log).map(Some);
            }
        }
        Ok(if self.advance()? { Some(0) } else { None })
    }

    /// At the end of a part, goes on to the next. Says whether there may be more to read.
    fn advance(&mut self) -> io::Result<bool> {
        let current = self.part.as_ref().map(|part| part.start);
        if current != Some(self.position) && self.open(self.position)? {
            return Ok(true);
        }
        let Some(next) = self.log.tail_starts().into_iter().find(|start| *start > self.position) else {
            return Ok(false);
        };
        // The writer may have filled this part, or the next, since we looked. Then there is no gap.
        let has_grown =
            [current.unwrap_or(0), self.position].iter().any(|&at| self.log.end_of_part(at) > self.position);
        let has_grown = has_grown || self.part.as_ref().is_some_and(|part| part.has_bytes_after(self.position));
        let gap = next - self.position;
        if !has_grown && self.open(next)? {
            let cut = text::counted(gap, "byte");
            self.mark.extend(format!("\n[padq: {cut} cut here, to keep this log within max_log_size]\n").bytes());
        }
        Ok(true)
    }

    /// Says whether there is such a part.
    fn open(&mut self, start: u64) -> io::Result<bool> {
        let Some(file) = open_if_present(&self.log.part(start))? else { return Ok(false) };
        if self.keeps_unread {
            file.lock_shared()?;
        }
        // Opened at once, since a cut takes it away with its part.
        let index = open_if_present(&self.log.index(start))?.map(BufReader::new);
        self.part = Some(Part { start, file, index, stream: Stream::Stdout, next_switch: None });
        self.position = start;
        Ok(true)
    }
}

impl Part {
    fn has_bytes_after(&self, offset: u64) -> bool {
        self.file.metadata().is_ok_and(|file| self.start + file.len() > offset)
    }

    /// Moves the wanted bytes, of those that were read at `offset`, to the front. Returns how many they are.
    fn keep_only(&mut self, wanted: Stream, bytes: &mut [u8], offset: u64, log: &Log) -> io::Result<usize> {
        if self.index.is_none() {
            self.index = open_if_present(&log.index(self.start))?.map(BufReader::new);
        }
        let (mut at, mut kept) = (0, 0);
        while at < bytes.len() {
            let run_end = self.end_of_run(offset + at as u64) - offset;
            let run_end = run_end.min(bytes.len() as u64) as usize;
            if self.stream == wanted {
                bytes.copy_within(at..run_end, kept);
                kept += run_end - at;
            }
            at = run_end;
        }
        Ok(kept)
    }

    /// Brings `stream` up to this offset, and returns where it next changes.
    fn end_of_run(&mut self, offset: u64) -> u64 {
        while let Some(switch) = self.next_switch.take().or_else(|| self.read_switch()) {
            if switch.offset > offset {
                self.next_switch = Some(switch);
                return switch.offset;
            }
            self.stream = switch.stream;
        }
        u64::MAX
    }

    fn read_switch(&mut self) -> Option<Switch> {
        let mut bytes = [0; 8];
        self.index.as_mut()?.read_exact(&mut bytes).ok()?;
        Some(Switch::from_bytes(bytes))
    }
}

impl Read for LogReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !buffer.is_empty()
            && let Some(count) = self.read_some(buffer)?
        {
            if count > 0 {
                return Ok(count);
            }
        }
        Ok(0)
    }
}

fn open_if_present(path: &Path) -> io::Result<Option<File>> {
    match File::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        opened => opened.map(Some),
    }
}
