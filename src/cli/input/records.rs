//! Input files, cut into records of bounded size that know their line.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use crate::model::{Error, IoContext, Result, json, limits, text};

pub struct Input {
    reader: BufReader<Box<dyn Read>>,
    name: String,
}

impl Input {
    /// `-` is stdin. Text loses its byte-order mark and becomes UTF-8.
    pub fn open(path: &Path, is_text: bool) -> Result<Self> {
        let (raw, name): (Box<dyn Read>, _) = match path.to_str() {
            Some("-") => (Box::new(io::stdin()), "stdin".into()),
            _ => (Box::new(File::open(path).on_input(path)?), path.display().to_string()),
        };
        Ok(Self {
            reader: BufReader::with_capacity(64 << 10, if is_text { Box::new(text::decode(raw)) } else { raw }),
            name,
        })
    }

    fn at_line(&self, line: usize, result: Result<()>) -> Result<()> {
        result.map_err(|error| error.at(format_args!("{}, line {line}", self.name)))
    }

    /// All of it, as one entry.
    pub fn whole(self) -> Result<String> {
        let mut bytes = Vec::new();
        self.reader.take(limits::ENTRY as u64 + 1).read_to_end(&mut bytes).on_input(self.name.as_ref())?;
        let text = if bytes.len() > limits::ENTRY { Err(too_long()) } else { as_text(&bytes) };
        text.map(str::to_owned).map_err(|error| error.at(self.name))
    }

    /// Visits each item that `delimiter` ends. Blank lines are no items, and a line's CR is not part of it.
    pub fn each_item(mut self, delimiter: u8, mut visit: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let (mut bytes, has_lines) = (Vec::new(), delimiter == b'\n');
        for line in 1.. {
            bytes.clear();
            let mut longest = self.reader.by_ref().take(limits::ENTRY as u64 + b"\r\n".len() as u64);
            if longest.read_until(delimiter, &mut bytes).on_input(self.name.as_ref())? == 0 {
                break;
            }
            let item = bytes.strip_suffix(&[delimiter]).unwrap_or(&bytes);
            let item = item.strip_suffix(b"\r").filter(|_| has_lines).unwrap_or(item);
            let visited = match item {
                _ if item.len() > limits::ENTRY => Err(too_long()),
                [] => Ok(()),
                _ if !has_lines => visit(item),
                _ if item.trim_ascii().is_empty() => Ok(()),
                _ => check_line(item).and_then(|()| visit(item)),
            };
            self.at_line(line, visited)?;
        }
        Ok(())
    }

    /// Visits each value of JSON Lines, or each element of one JSON array. The values themselves are not checked.
    pub fn each_json(mut self, mut visit: impl FnMut(&str) -> Result<()>) -> Result<()> {
        let mut cutter = Cutter { line: 1, ..Cutter::default() };
        loop {
            let chunk = self.reader.fill_buf().on_input(self.name.as_ref())?;
            let length = chunk.len();
            let cut = if length == 0 {
                cutter.finish(&mut visit)
            } else {
                chunk.iter().try_for_each(|&byte| cutter.push(byte, &mut visit))
            };
            self.at_line(if cutter.value.is_empty() { cutter.line } else { cutter.first_line }, cut)?;
            if length == 0 {
                return Ok(());
            }
            self.reader.consume(length);
        }
    }
}

fn too_long() -> Error {
    Error::Invalid(format!("this entry is longer than {} bytes", limits::ENTRY))
}

/// Refuses a line that is several items which something else separates.
fn check_line(line: &[u8]) -> Result<()> {
    let problem = match line.iter().find(|byte| b"\0\r".contains(byte)) {
        None => return Ok(()),
        Some(0) => "a NUL character; pass -0 for a list that NULs separate, or save the list as UTF-8",
        Some(_) => "a carriage return inside it; end lines with LF or CRLF, or pass -0 and separate items with NULs",
    };
    Err(Error::Invalid(format!("this line has {problem}")))
}

fn as_text(bytes: &[u8]) -> Result<&str> {
    let not_text =
        || Error::Invalid("this is neither UTF-8 nor UTF-16 with a byte-order mark; save it as UTF-8".into());
    str::from_utf8(bytes).ok().filter(|text| !text.contains('\0')).ok_or_else(not_text)
}

/// The parser counts lines within one value, which would mislead next to the file's own line number.
pub fn json_error(error: &serde_json::Error) -> Error {
    Error::Invalid(format!("this is not valid JSON: {}", json::describe(error)))
}

/// What may come next between values.
#[derive(Clone, Copy, Default, PartialEq)]
enum Expect {
    #[default]
    Anything,
    Line,
    FirstElement,
    Element,
    Comma,
    Nothing,
}

/// Finds where JSON values end, so that each can be parsed from memory by itself.
#[derive(Default)]
struct Cutter {
    expect: Expect,
    value: Vec<u8>,
    depth: usize,
    in_string: bool,
    is_escaped: bool,
    line: usize,
    first_line: usize,
}

impl Cutter {
    #[inline]
    fn push(&mut self, byte: u8, visit: &mut impl FnMut(&str) -> Result<()>) -> Result<()> {
        let ends_value = if self.in_string {
            byte == b'\n'
        } else {
            self.depth == 0 && (byte.is_ascii_whitespace() || b",]".contains(&byte))
        };
        if ends_value && !self.value.is_empty() {
            self.emit(visit)?;
        }
        self.line += usize::from(byte == b'\n');
        if self.value.is_empty() && !self.begins_value(byte)? {
            return Ok(());
        }
        self.value.push(byte);
        match byte {
            _ if self.value.len() > limits::ENTRY => return Err(too_long()),
            _ if self.is_escaped => self.is_escaped = false,
            b'\\' => self.is_escaped = self.in_string,
            b'"' => self.in_string = !self.in_string,
            _ if self.in_string => {}
            b'{' | b'[' if self.depth == limits::NESTING => {
                return Err(Error::Invalid(format!("this entry is nested more than {} deep", limits::NESTING)));
            }
            b'{' | b'[' => self.depth += 1,
            b'}' | b']' => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
        Ok(())
    }

    fn begins_value(&mut self, byte: u8) -> Result<bool> {
        let invalid = |text: &str| Err(Error::Invalid(text.into()));
        let (expect, begins) = match (self.expect, byte) {
            (expect, _) if byte.is_ascii_whitespace() => (expect, false),
            (Expect::Anything, b'[') => (Expect::FirstElement, false),
            (Expect::Anything | Expect::Line, b',' | b']') => {
                return invalid("JSON Lines have no commas or brackets between entries");
            }
            (Expect::Anything | Expect::Line, _) => (Expect::Line, true),
            (Expect::FirstElement | Expect::Comma, b']') => (Expect::Nothing, false),
            (Expect::Comma, b',') => (Expect::Element, false),
            (Expect::Comma, _) => return invalid("a comma is missing between two elements of the array"),
            (Expect::Nothing, _) => {
                return invalid("more follows the array; give one JSON array, or one object a line");
            }
            (_, b',' | b']') => return invalid("an element of the array is missing next to a comma"),
            (Expect::FirstElement | Expect::Element, _) => (Expect::Comma, true),
        };
        (self.expect, self.first_line) = (expect, self.line);
        Ok(begins)
    }

    fn emit(&mut self, visit: &mut impl FnMut(&str) -> Result<()>) -> Result<()> {
        visit(as_text(&self.value)?)?;
        self.value.clear();
        Ok(())
    }

    fn finish(&mut self, visit: &mut impl FnMut(&str) -> Result<()>) -> Result<()> {
        if !self.value.is_empty() {
            self.emit(visit)?;
        }
        match self.expect {
            Expect::Anything | Expect::Line | Expect::Nothing => Ok(()),
            _ => Err(Error::Invalid("the array is not closed; is the file cut short?".into())),
        }
    }
}
