//! Files and folders that a user names, as opposed to the queue's own.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::model::{Error, IoContext, Payload, Result, limits, text};

/// The content of a configuration file.
pub struct ConfigFile {
    pub text: String,
    /// The folder against which its relative paths are resolved.
    pub folder: PathBuf,
}

/// A chain of more symbolic links than this is taken for a loop.
const MOST_LINKS: u8 = 16;

pub fn read_config_file(path: &Path) -> Result<ConfigFile> {
    let mut content = Vec::new();
    let reader = text::decode(File::open(path).on_input(path)?);
    reader.take(limits::CONFIGURATION as u64 + 1).read_to_end(&mut content).on_input(path)?;
    if content.len() > limits::CONFIGURATION {
        return Err(Error::Invalid(format!("{} is longer than {} bytes", path.display(), limits::CONFIGURATION)));
    }
    let text = str::from_utf8(&content).map_err(|error| {
        let line = content[..error.valid_up_to()].split(|byte| *byte == b'\n').count();
        Error::Invalid(format!("{}: line {line}: this is not UTF-8; save the file as UTF-8", path.display()))
    })?;
    // A pipe has no folder of its own.
    let folder = if path.is_file() { path.parent().unwrap_or(path).join(".") } else { ".".into() };
    Ok(ConfigFile { text: text.into(), folder: folder.canonicalize().on_input(&folder)? })
}

/// Opens a payload that is yet to be stored.
pub fn open_payload(payload: Payload) -> Result<Box<dyn Read>> {
    Ok(match payload {
        Payload::Bytes(bytes) => Box::new(io::Cursor::new(bytes)),
        Payload::File(path) => Box::new(File::open(&path).on_input(&path)?),
        Payload::Stream(stream) => stream,
    })
}

pub fn working_folder() -> Result<PathBuf> {
    std::env::current_dir().on_input(Path::new("."))
}

/// Resolves a path against the working folder, without following links.
pub fn absolute_path(path: &Path) -> Result<PathBuf> {
    std::path::absolute(path).on_input(path)
}

/// Where a path leads, or will lead once its missing folders exist.
pub fn real_path(path: &Path) -> PathBuf {
    follow_links(path, MOST_LINKS)
}

fn follow_links(path: &Path, links_left: u8) -> PathBuf {
    if let Ok(real) = path.canonicalize() {
        return real;
    }
    let Some(parent) = path.parent() else { return path.into() };
    let parent = follow_links(parent, links_left);
    let Some(name) = path.file_name() else {
        // The path ends in `..`.
        return parent.parent().unwrap_or(&parent).into();
    };
    match parent.join(name).read_link() {
        Ok(target) if links_left > 0 => follow_links(&parent.join(target), links_left - 1),
        _ => parent.join(name),
    }
}
