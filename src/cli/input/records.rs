//! Reads an input file as records of bounded size. An error names the file and the line.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use super::json_values::{JsonValues, Next};
use crate::model::{Error, IoContext, Result, json, json_limits, limits, text};

pub struct Input {
    reader: BufReader<Box<dyn Read>>,
    name: String,
}

/// What ends an item of a list.
#[derive(Clone, Copy, PartialEq)]
#[repr(u8)]
pub enum Separator {
    Newline = b'\n',
    Nul = 0,
}

impl Input {
    /// Opens a file, or stdin for `-`. The text loses its byte-order mark and becomes UTF-8.
    pub fn open_text(path: &Path) -> Result<Self> {
        Self::open(path, |file| Box::new(text::decode(file)))
    }

    /// Opens a file, or stdin for `-`, and leaves its bytes as they are.
    pub fn open_bytes(path: &Path) -> Result<Self> {
        Self::open(path, |file| file)
    }

    fn open(path: &Path, decode: fn(Box<dyn Read>) -> Box<dyn Read>) -> Result<Self> {
        let (file, name): (Box<dyn Read>, String) = if path.as_os_str() == "-" {
            (Box::new(io::stdin()), "stdin".into())
        } else {
            (Box::new(File::open(path).on_input(path)?), path.display().to_string())
        };
        Ok(Self { reader: BufReader::with_capacity(64 << 10, decode(file)), name })
    }

    /// Reads the whole input as one record.
    pub fn whole(self) -> Result<String> {
        let mut bytes = Vec::new();
        self.reader.take(limits::ENTRY as u64 + 1).read_to_end(&mut bytes).on_input(self.name.as_ref())?;
        match as_text(&bytes) {
            Ok(text) => Ok(text.to_owned()),
            Err(error) => Err(error.at(self.name)),
        }
    }

    /// Visits each item of a list. A blank line is not an item, and the CR of a CRLF is not part of one.
    pub fn each_item(mut self, separator: Separator, mut visit: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let mut record = Vec::new();
        for line in 1.. {
            record.clear();
            let mut longest = self.reader.by_ref().take(limits::ENTRY as u64 + b"\r\n".len() as u64);
            let read = longest.read_until(separator as u8, &mut record).on_input(self.name.as_ref())?;
            if read == 0 {
                break;
            }
            let place = |error| at_line(error, &self.name, line);
            if let Some(item) = item_in(&record, separator).map_err(place)? {
                visit(item).map_err(place)?;
            }
        }
        Ok(())
    }

    /// Visits each value of JSON Lines, or each element of one JSON array.
    ///
    /// A value whose syntax is wrong is visited too, since the visitor can best say what it expected.
    pub fn each_json(self, mut visit: impl FnMut(&str) -> Result<()>) -> Result<()> {
        let mut values = JsonValues::new(self.reader);
        loop {
            let (line, next) = values.next().on_input(self.name.as_ref())?;
            let place = |error| at_line(error, &self.name, line);
            match next {
                Next::Value { bytes, fault } => {
                    let value = as_json(bytes).map_err(place)?;
                    visit(value).map_err(place)?;
                    if let Some(fault) = fault {
                        return Err(place(json::invalid(&fault)));
                    }
                }
                Next::Misplaced(error) => return Err(place(error)),
                Next::End => return Ok(()),
            }
        }
    }
}

fn at_line(error: Error, name: &str, line: usize) -> Error {
    error.at(format_args!("{name}, line {line}"))
}

/// A record without its separator, or `None` if it is blank.
fn item_in(record: &[u8], separator: Separator) -> Result<Option<&[u8]>> {
    let mut item = record.strip_suffix(&[separator as u8]).unwrap_or(record);
    let is_line = separator == Separator::Newline;
    if is_line {
        item = item.strip_suffix(b"\r").unwrap_or(item);
    }
    check_length(item)?;
    let is_blank = if is_line { item.trim_ascii().is_empty() } else { item.is_empty() };
    if is_blank {
        return Ok(None);
    }
    if is_line {
        check_line(item)?;
    }
    Ok(Some(item))
}

fn check_length(record: &[u8]) -> Result<()> {
    if record.len() > limits::ENTRY {
        return Err(Error::Invalid(format!("this entry is longer than {} bytes", limits::ENTRY)));
    }
    Ok(())
}

/// Refuses a line that is really several items, with some other separator between them.
fn check_line(line: &[u8]) -> Result<()> {
    let problem = match line.iter().find(|byte| b"\0\r".contains(byte)) {
        None => return Ok(()),
        Some(0) => "a NUL character; pass -0 for a list that NULs separate, or save the list as UTF-8",
        Some(_) => "a carriage return inside it; end lines with LF or CRLF, or pass -0 and separate items with NULs",
    };
    Err(Error::Invalid(format!("this line has {problem}")))
}

fn as_text(record: &[u8]) -> Result<&str> {
    check_length(record)?;
    match str::from_utf8(record) {
        // UTF-16 without a byte-order mark is often valid UTF-8, with a NUL in every other byte.
        Ok(text) if !text.contains('\0') => Ok(text),
        _ => Err(Error::Invalid("this is neither UTF-8 nor UTF-16 with a byte-order mark; save it as UTF-8".into())),
    }
}

fn as_json(record: &[u8]) -> Result<&str> {
    let value = as_text(record)?;
    if json_limits::is_too_deep(value) {
        return Err(Error::Invalid(format!("this entry is nested more than {} deep", limits::NESTING)));
    }
    Ok(value)
}
