use std::fs::File;
use std::io::Write;

use super::{Log, Switch};
use crate::model::{IoContext, Result, Size, Stream};

/// Appends to a log. It touches no file until the first write.
pub struct LogWriter {
    log: Log,
    /// `max_log_size`.
    limit: Size,
    part: Option<Part>,
    has_tail: bool,
}

struct Part {
    start: u64,
    file: File,
    index: Option<File>,
    /// The offset of the next byte, in the whole log.
    end: u64,
    /// The stream of its last bytes. `None` if another process wrote those.
    stream: Option<Stream>,
}

/// While an attempt runs, its log can exceed the limit by one part.
const PARTS_IN_TAIL: u64 = 8;
const SMALLEST_PART: u64 = 256 << 10;

impl Log {
    pub fn writer(&self, limit: Size) -> LogWriter {
        LogWriter { log: self.clone(), limit, part: None, has_tail: false }
    }
}

impl LogWriter {
    /// Writes some of the bytes, and returns how many. `may_cut` says whether older output may go to make room.
    pub fn write(&mut self, stream: Stream, bytes: &[u8], may_cut: impl Fn() -> bool) -> Result<usize> {
        let mut part = match self.part.take() {
            Some(part) => part,
            None => self.open(self.log.last_start())?,
        };
        if part.end >= self.end_of(&part) {
            part = self.open(part.end)?;
            if may_cut() {
                self.log.cut_whole_parts(self.limit);
            }
        }
        let room = usize::try_from(self.end_of(&part) - part.end).unwrap_or(usize::MAX);
        let written = self.append(&mut part, stream, &bytes[..bytes.len().min(room)]);
        self.part = Some(part);
        written
    }

    /// Whether more is kept than cutting would leave.
    pub fn is_over_limit(&self) -> bool {
        self.has_tail && self.log.bytes_kept() > self.limit.0 + 2 * self.part_size()
    }

    /// For a full disk. Only a reader who is in the middle of the log can prevent this.
    pub fn cut_to_make_room(&self) {
        self.log.cut_whole_parts(self.limit);
    }

    /// Ends the writing, and leaves no more than the limit.
    pub fn finish(&mut self, may_cut: impl Fn() -> bool) {
        self.part = None;
        if self.has_tail && may_cut() {
            self.log.cut(self.limit);
        }
    }

    /// Where this part is full.
    fn end_of(&self, part: &Part) -> u64 {
        let half = self.limit.0.div_ceil(2);
        match (half, part.start) {
            (0, _) => u64::MAX,
            (_, 0) => half,
            (_, start) => start + self.part_size(),
        }
    }

    fn part_size(&self) -> u64 {
        SMALLEST_PART.max(self.limit.0.div_ceil(2) / PARTS_IN_TAIL)
    }

    fn open(&mut self, start: u64) -> Result<Part> {
        let path = self.log.part(start);
        let file = self.log.files.append_to(&path)?;
        if start > 0 {
            self.has_tail = true;
            // This keeps other processes from cutting it.
            file.lock_shared().on_queue("lock", &path)?;
        }
        let length = file.metadata().on_queue("examine", &path)?.len();
        let stream = if length == 0 { Some(Stream::Stdout) } else { None };
        Ok(Part { start, file, index: None, end: start + length, stream })
    }

    fn append(&self, part: &mut Part, stream: Stream, bytes: &[u8]) -> Result<usize> {
        if part.stream != Some(stream) {
            // Before the bytes, so that a reader who sees them also sees whose they are.
            self.note_switch(part, stream)?;
        }
        let written = part.file.write(bytes).on_queue("write", &self.log.head)?;
        part.end += written as u64;
        Ok(written)
    }

    fn note_switch(&self, part: &mut Part, stream: Stream) -> Result<()> {
        let index = match &mut part.index {
            Some(index) => index,
            None => part.index.insert(self.log.files.append_to(&self.log.index(part.start))?),
        };
        index.write_all(&Switch { offset: part.end, stream }.to_bytes()).on_queue("write", &self.log.head)?;
        part.stream = Some(stream);
        Ok(())
    }
}
