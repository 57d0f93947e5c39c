//! Writes results to stdout.

use std::io::{self, Write};

use serde::Serialize;

use crate::model::text;

/// Once the reader has seen enough, as `head` does, the rest is dropped, so every command still reaches its own exit
/// code.
#[derive(Default)]
pub struct Stdout {
    pub is_closed: bool,
}

impl Stdout {
    /// Notes that a write has found stdout closed, and treats that as success.
    pub fn ignore_closed(&mut self, written: io::Result<()>) -> io::Result<()> {
        if written.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
            self.is_closed = true;
            return Ok(());
        }
        written
    }
}

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if !self.is_closed {
            self.ignore_closed(io::stdout().write_all(bytes))?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.ignore_closed(io::stdout().flush())
    }
}

/// Writes one JSON value on a line of its own.
pub fn write_json(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    value.serialize(&mut serde_json::Serializer::with_formatter(&mut *out, TerminalSafe))?;
    out.write_all(b"\n")
}

/// JSON escapes only the first 32 control characters. This escapes the others too.
struct TerminalSafe;

impl serde_json::ser::Formatter for TerminalSafe {
    fn write_string_fragment<W: ?Sized + Write>(&mut self, writer: &mut W, mut fragment: &str) -> io::Result<()> {
        while let Some((at, character)) = fragment.char_indices().find(|(_, character)| text::is_unsafe(*character)) {
            write!(writer, "{}\\u{:04x}", &fragment[..at], u32::from(character))?;
            fragment = &fragment[at + character.len_utf8()..];
        }
        writer.write_all(fragment.as_bytes())
    }
}
