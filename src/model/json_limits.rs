//! The limits on JSON that serde_json cannot enforce. This is padq's only hand-written JSON scanner.
//!
//! serde_json holds each key and each raw value in memory whole, even when it reads from a stream, and it sets no limit
//! on the depth of a value that it skips. A payload may be of any size, so that would leave memory unbounded: enqueueing
//! one with a string of 30 MB peaks at 76 MiB without the scanner, and at 19 MiB with it (a debug build). The scanner
//! checks no syntax; that stays with the parser.

use std::io::{self, Read};

use super::limits;

/// An escape takes up to six bytes for one, so whatever is longer than this is over the limit for fields.
const LONGEST_SCALAR: usize = 6 * (limits::FIELD + 2);

/// Whether arrays and objects are nested more deeply than [`limits::NESTING`].
pub fn is_too_deep(json: &str) -> bool {
    // Most values are too short for that, and need no second pass.
    if json.len() <= 2 * limits::NESTING {
        return false;
    }
    let mut scanner = Scanner::default();
    for byte in json.bytes() {
        scanner.advance(byte);
        if scanner.is_too_deep() {
            return true;
        }
    }
    false
}

/// Knows where in a JSON text the next byte stands.
#[derive(Default)]
struct Scanner {
    depth: usize,
    place: Place,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Place {
    #[default]
    OutsideString,
    InString,
    AfterBackslash,
    /// This many hex digits of a `\u` escape are still to come.
    InEscape(u8),
}

impl Scanner {
    fn advance(&mut self, byte: u8) {
        match (self.place, byte) {
            (Place::OutsideString, b'[' | b'{') => self.depth += 1,
            (Place::OutsideString, b']' | b'}') => self.depth = self.depth.saturating_sub(1),
            (Place::OutsideString, b'"') => self.place = Place::InString,
            (Place::InString, b'"') => self.place = Place::OutsideString,
            (Place::InString, b'\\') => self.place = Place::AfterBackslash,
            (Place::OutsideString | Place::InString, _) => {}
            (Place::AfterBackslash, b'u') => self.place = Place::InEscape(4),
            (Place::InEscape(left @ 2..), _) => self.place = Place::InEscape(left - 1),
            (Place::AfterBackslash | Place::InEscape(_), _) => self.place = Place::InString,
        }
    }

    fn is_too_deep(&self) -> bool {
        self.depth > limits::NESTING
    }
}

/// A reader of JSON that cuts very long strings and numbers short, and fails if the nesting is too deep.
pub struct Clipped<R> {
    inner: R,
    scanner: Scanner,
    /// The bytes so far of the current string or run of digits.
    length: usize,
    /// Whether the rest of the current string is being dropped.
    is_cut: bool,
}

impl<R> Clipped<R> {
    pub fn new(inner: R) -> Self {
        Self { inner, scanner: Scanner::default(), length: 0, is_cut: false }
    }

    /// Moves past one byte, and says whether the parser gets it.
    fn keeps(&mut self, byte: u8) -> bool {
        let before = self.scanner.place;
        self.scanner.advance(byte);
        let is_string_content = before != Place::OutsideString && self.scanner.place != Place::OutsideString;
        if is_string_content {
            // A cut falls between characters, and not before an escape, which may be the second half of a pair.
            let starts_character = before == Place::InString && byte != b'\\' && !is_utf8_continuation(byte);
            if starts_character && self.length > LONGEST_SCALAR {
                self.is_cut = true;
            }
            self.length += 1;
            return !self.is_cut;
        }
        if byte.is_ascii_digit() {
            self.length += 1;
            return self.length <= LONGEST_SCALAR;
        }
        self.length = 0;
        self.is_cut = false;
        true
    }
}

fn is_utf8_continuation(byte: u8) -> bool {
    byte & 0xc0 == 0x80
}

impl<R: Read> Read for Clipped<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let read = self.inner.read(buffer)?;
            let mut kept = 0;
            for at in 0..read {
                if self.keeps(buffer[at]) {
                    buffer[kept] = buffer[at];
                    kept += 1;
                }
                if self.scanner.is_too_deep() {
                    return Err(io::Error::other(format!("it is nested more than {} deep", limits::NESTING)));
                }
            }
            // Returning 0 would mean the end, so a buffer that was dropped whole is read again.
            if kept > 0 || read == 0 {
                return Ok(kept);
            }
        }
    }
}
