//! Cuts JSON Lines, or one JSON array, into its values without holding the whole input in memory.
//!
//! serde_json finds where each value ends. It is given slices of a buffer, which grows until the value fits, so that an
//! input without an end is refused at the limit for one entry.

use std::io::{self, Read};

use serde::de::IgnoredAny;

use crate::model::{Error, Result, limits};

/// The least that is read at a time.
const CHUNK: usize = 64 << 10;

pub struct JsonValues<R> {
    reader: R,
    buffer: Vec<u8>,
    /// Where the unread part of the buffer starts.
    start: usize,
    is_at_end: bool,
    /// The line of the input that `start` is on.
    line: usize,
    expected: Expected,
}

/// What may come next between values.
#[derive(Clone, Copy)]
enum Expected {
    /// Nothing has been read, so the input may be in either form.
    Anything,
    /// The next value of JSON Lines.
    Line,
    FirstElement,
    Element,
    Comma,
    /// The array has been closed.
    Nothing,
}

/// What the input has next.
pub enum Next<'a> {
    /// A value. If its syntax is wrong, it reaches to the first comma or line end after the fault.
    Value {
        bytes: &'a [u8],
        fault: Option<serde_json::Error>,
    },
    /// Something is wrong between the values.
    Misplaced(Error),
    End,
}

impl<R: Read> JsonValues<R> {
    pub fn new(reader: R) -> Self {
        Self { reader, buffer: Vec::new(), start: 0, is_at_end: false, line: 1, expected: Expected::Anything }
    }

    /// Returns what comes next, and the line on which it starts.
    pub fn next(&mut self) -> io::Result<(usize, Next<'_>)> {
        while let Some(byte) = self.skip_whitespace()? {
            match self.starts_value(byte) {
                Ok(true) => return Ok((self.line, self.take_value()?)),
                Ok(false) => self.start += 1,
                Err(error) => return Ok((self.line, Next::Misplaced(error))),
            }
        }
        if matches!(self.expected, Expected::FirstElement | Expected::Element | Expected::Comma) {
            let error = Error::Invalid("the array is not closed; is the file cut short?".into());
            return Ok((self.line, Next::Misplaced(error)));
        }
        Ok((self.line, Next::End))
    }

    /// Returns the next byte that is not whitespace, and leaves it unread.
    fn skip_whitespace(&mut self) -> io::Result<Option<u8>> {
        loop {
            match self.buffer.get(self.start) {
                Some(&byte) if !byte.is_ascii_whitespace() => return Ok(Some(byte)),
                Some(_) => self.consume(1),
                None if self.is_at_end => return Ok(None),
                None => self.read_more()?,
            }
        }
    }

    /// Says whether this byte starts a value or is punctuation of the array, and notes what may follow.
    fn starts_value(&mut self, byte: u8) -> Result<bool> {
        let invalid = |text: &str| Err(Error::Invalid(text.into()));
        self.expected = match (self.expected, byte) {
            (Expected::Anything, b'[') => Expected::FirstElement,
            (Expected::Anything | Expected::Line, b',' | b']') => {
                return invalid("JSON Lines have no commas or brackets between entries");
            }
            (Expected::Anything | Expected::Line, _) => Expected::Line,
            (Expected::FirstElement | Expected::Comma, b']') => Expected::Nothing,
            (Expected::Comma, b',') => Expected::Element,
            (Expected::Comma, _) => return invalid("a comma is missing between two elements of the array"),
            (Expected::Nothing, _) => {
                return invalid("more follows the array; give one JSON array, or one object a line");
            }
            (_, b',' | b']') => return invalid("an element of the array is missing next to a comma"),
            (Expected::FirstElement | Expected::Element, _) => Expected::Comma,
        };
        Ok(matches!(self.expected, Expected::Line | Expected::Comma))
    }

    fn take_value(&mut self) -> io::Result<Next<'_>> {
        let (length, fault) = loop {
            let unread = &self.buffer[self.start..];
            let (length, fault) = measure_value(unread);
            // What reaches the end of the buffer may go on behind it, like a number or a value that is cut short.
            let may_go_on = length == unread.len() && !self.is_at_end;
            if !may_go_on || length > limits::ENTRY {
                break (length, fault);
            }
            self.read_more()?;
        };
        let start = self.start;
        self.consume(length);
        Ok(Next::Value { bytes: &self.buffer[start..self.start], fault })
    }

    fn consume(&mut self, length: usize) {
        let consumed = &self.buffer[self.start..][..length];
        self.line += consumed.iter().filter(|byte| **byte == b'\n').count();
        self.start += length;
    }

    /// Doubles the unread part, so that a long value is parsed only a few times before it fits.
    fn read_more(&mut self) -> io::Result<()> {
        self.buffer.drain(..self.start);
        self.start = 0;
        let room = limits::ENTRY + 1 - self.buffer.len();
        let wanted = self.buffer.len().max(CHUNK).min(room);
        let read = self.reader.by_ref().take(wanted as u64).read_to_end(&mut self.buffer)?;
        self.is_at_end = read < wanted;
        Ok(())
    }
}

/// The length of the value that `json` starts with. One with a fault is taken to reach to the next comma or line end.
fn measure_value(json: &[u8]) -> (usize, Option<serde_json::Error>) {
    let mut values = serde_json::Deserializer::from_slice(json).into_iter::<IgnoredAny>();
    let Some(Err(fault)) = values.next() else {
        return (values.byte_offset(), None);
    };
    let lines_before = json.split_inclusive(|byte| *byte == b'\n').take(fault.line().saturating_sub(1));
    let offset = lines_before.map(<[u8]>::len).sum::<usize>() + fault.column();
    let length = match json.iter().skip(offset).position(|byte| b",\n".contains(byte)) {
        Some(distance) => offset + distance + 1,
        None => json.len(),
    };
    (length, Some(fault))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(input: &str) -> Vec<(usize, String)> {
        let mut values = JsonValues::new(input.as_bytes());
        let mut found = Vec::new();
        loop {
            match values.next().unwrap() {
                (line, Next::Value { bytes, fault: None }) => found.push((line, String::from_utf8_lossy(bytes).into())),
                (_, Next::End) => return found,
                (line, _) => panic!("a fault on line {line}"),
            }
        }
    }

    #[test]
    fn a_fault_in_a_long_array_on_one_line_stays_with_its_element() {
        let input = format!("[{{a}},{}1]", "1,".repeat(limits::ENTRY));
        let mut values = JsonValues::new(input.as_bytes());
        assert!(matches!(values.next().unwrap(), (1, Next::Value { bytes: b"{a},", fault: Some(_) })));
    }

    #[test]
    fn a_value_arrives_whole_wherever_the_buffer_ends() {
        for value in ["-12.50e+3", "true", r#""é\"\ud83d\ude00""#, "{\"a\":\n[1, null]}"] {
            for inside in 0..=value.len() {
                let padding = " ".repeat(CHUNK - 2 - inside);
                let expected = [(2, value.to_owned()), (3 + value.matches('\n').count(), "7".to_owned())];
                assert_eq!(values(&format!(" \n{padding}{value}\n7")), expected);
                assert_eq!(values(&format!("[\n{padding}{value},\n7]")), expected);
            }
        }
    }
}
