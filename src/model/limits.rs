//! Bounds on input, set well above real use. `docs/limits.md` states them for users.

use std::path::Path;

use super::{Argv, Error, Lane, Result};

/// Priorities run from minus this to plus this.
pub const PRIORITY: i32 = super::id::HIGHEST_PRIORITY;
/// Bytes in a source, padlock, subject, key or clock name.
pub const NAME: usize = 1024;
/// Bytes in a label, reason or progress message.
pub const TEXT: usize = 8192;
pub const PADLOCKS: usize = 256;
/// Bytes in one entry of a batch, one item of a list or one event.
pub const ENTRY: usize = 8 << 20;
/// Values in one list of an entry: arguments, variables, padlocks or dependencies. More would not fit in `exec`.
pub const LIST: usize = 250_000;
pub const BATCH: usize = 10_000_000;
pub const NESTING: usize = 128;
/// Bytes in a payload field that a handler uses.
pub const FIELD: usize = 64 << 10;
pub const CONFIGURATION: usize = 1 << 20;
/// Bytes to which a gzipped event may unpack.
pub const UNPACKED: u64 = 1 << 30;
pub const PUEUE_STATE: u64 = 32 << 20;
pub const PUEUE_TASKS: usize = 200_000;
/// Linux's `MAX_ARG_STRLEN`, less the closing NUL.
pub const ARGUMENT: usize = (128 << 10) - 1;
/// What `exec` takes under the usual 8 MiB stack limit, less room for padq's own variables.
pub const EXEC: usize = (2 << 20) - (16 << 10);

pub fn check_name(what: &str, name: &str) -> Result<()> {
    if name.is_empty() {
        return Err(Error::Invalid(format!("the {what} is empty; is a shell variable unset?")));
    }
    check_length(what, name, NAME)
}

/// Refuses a URL. Only its scheme is quoted, since the rest of a URL may hold a password.
pub fn check_file_name(path: &Path) -> Result<()> {
    let path = path.to_string_lossy();
    let Some((scheme, _)) = path.split_once("://") else { return Ok(()) };
    let is_scheme = scheme.starts_with(|c: char| c.is_ascii_alphabetic())
        && scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+-.:".contains(c));
    if is_scheme {
        return Err(Error::Invalid(format!("padq does not support {scheme}:// URLs; give a path on this machine")));
    }
    Ok(())
}

pub fn check_text(what: &str, text: &str) -> Result<()> {
    check_length(what, text, TEXT)
}

fn check_length(what: &str, text: &str, most: usize) -> Result<()> {
    if text.len() > most {
        return Err(Error::Invalid(format!("the {what} has {} bytes; the limit is {most}", text.len())));
    }
    if text.contains('\0') {
        return Err(Error::Invalid(format!("the {what} contains a NUL character")));
    }
    Ok(())
}

/// Checks the values that decide a job's place, whether it comes from flags or from the configuration.
pub fn check_order(locks: &[String], shared_locks: &[String], lane: Option<Lane>, priority: Option<i32>) -> Result<()> {
    locks.iter().chain(shared_locks).try_for_each(|name| check_name("padlock name", name))?;
    if locks.len() + shared_locks.len() > PADLOCKS {
        return Err(Error::Invalid(format!("a job may have {PADLOCKS} padlocks at most")));
    }
    if lane == Some(Lane::Caller) {
        return Err(Error::Invalid("the lane 'caller' is only for `padq run`".into()));
    }
    if let Some(priority) = priority {
        check_priority(priority)?;
    }
    Ok(())
}

pub fn check_priority(priority: i32) -> Result<()> {
    if (-PRIORITY..=PRIORITY).contains(&priority) {
        return Ok(());
    }
    Err(Error::Invalid(format!("priority {priority} is out of range; use -{PRIORITY} to {PRIORITY}")))
}

/// Checks the size of a command whose environment is not known until it starts.
pub fn check_command(argv: &Argv) -> Result<()> {
    match exec_size("an argument", argv.words())? {
        ..=EXEC => Ok(()),
        size => Err(Error::Invalid(format!("the command takes {size} bytes, too long for exec (the limit is {EXEC})"))),
    }
}

/// The room that these arguments or variables take in an `exec` call, each with its NUL and its pointer.
pub fn exec_size<'a>(what: &str, words: impl Iterator<Item = &'a [u8]>) -> Result<usize> {
    let mut size = 0;
    for word in words {
        if word.len() > ARGUMENT {
            return Err(Error::Invalid(format!(
                "{what} has {} bytes, too long for exec (the limit is {ARGUMENT}); pass it as a payload",
                word.len()
            )));
        }
        size += word.len() + 1 + size_of::<usize>();
    }
    Ok(size)
}
