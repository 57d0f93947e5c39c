//! Reading files of `/proc`, for the procfs crate to parse.

use std::fmt::Display;
use std::{fs, io};

use procfs::FromRead;

/// Parses `/proc/ENTRY/NAME`. Content that procfs cannot parse is [`io::ErrorKind::InvalidData`].
///
/// The file is read here because procfs refuses text that is not UTF-8, which the name of a process or of a mount
/// point need not be. This also keeps the error number, by which a shortage is told from a process that has ended.
pub fn read<T: FromRead>(entry: impl Display, name: &str) -> io::Result<T> {
    let bytes = fs::read(format!("/proc/{entry}/{name}"))?;
    let text = String::from_utf8_lossy(&bytes);
    T::from_read(text.as_bytes()).map_err(|error| io::Error::new(io::ErrorKind::InvalidData, error))
}
