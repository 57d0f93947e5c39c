//! The queue folder of nq: a file for each job, which starts with its command and goes on with its output.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File, TryLockError};
use std::io::{self, Read};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use super::importer::{Importer, Item};
use super::unpack;
use crate::model::{IoContext, JobSpec, Origin, Result, limits, text};
use crate::queue::Arrival;

/// A job's position in its queue: the milliseconds and the pid in a name like `,1a2d6e8d5fa.14769`.
fn position(name: &OsStr) -> Option<(u64, u64)> {
    let (millis, pid) = name.to_str()?.strip_prefix(',')?.split_once('.')?;
    Some((u64::from_str_radix(millis, 16).ok()?, pid.parse().ok()?))
}

pub fn is_job_name(name: &OsStr) -> bool {
    position(name).is_some()
}

/// `path` is nq's folder, or one job in it.
pub fn import(path: &Path, importer: &mut Importer<'_>) -> Result<()> {
    let (folder, files) = match path.parent() {
        Some(folder) if !path.is_dir() => (folder, vec![path.into()]),
        _ => (path, list(path).on_input(path)?),
    };
    let mut jobs = Vec::new();
    for file in files {
        match file.file_name().and_then(position) {
            Some(position) => jobs.push((position, file)),
            None => importer.skip("not named like an nq job"),
        }
    }
    jobs.sort_unstable();
    let source = format!("nq:{}", folder.display());
    for (done, (_, file)) in jobs.iter().enumerate() {
        importer.commit_if_full()?;
        match read(file, &source) {
            Ok(Found::Job(item)) => {
                importer.add(*item)?;
            }
            Ok(Found::Locked) => importer.skip("still locked, so nq will run it"),
            Ok(Found::Succeeded) => importer.skip("succeeded already"),
            Err(error) => importer.problem(file.display(), error),
        }
        importer.advance(done + 1, jobs.len());
    }
    Ok(())
}

fn list(folder: &Path) -> io::Result<Vec<PathBuf>> {
    fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect()
}

/// What a job's file turns out to hold.
enum Found {
    Job(Box<Item>),
    /// A live nq has it.
    Locked,
    Succeeded,
}

fn read(path: &Path, source: &str) -> io::Result<Found> {
    let file = unpack::open(path)?;
    match file.try_lock_shared() {
        Ok(()) => {}
        Err(TryLockError::WouldBlock) => return Ok(Found::Locked),
        Err(TryLockError::Error(error)) => return Err(error),
    }
    let mut head = Vec::new();
    text::decode(&file).take(limits::EXEC as u64).read_to_end(&mut head)?;
    let not_nq = || io::Error::other("it does not start with a whole `exec nq …` command");
    let (words, length) = split(&head).ok_or_else(not_nq)?;
    let command = command_in(&words).ok_or_else(not_nq)?;

    // nq appends a blank line as it starts a job.
    let has_started = head.len() > length + 1;
    let arrival = if has_started {
        match recorded_ending(&file)?.as_deref() {
            Some("exited with status 0") => return Ok(Found::Succeeded),
            Some(ending) => Arrival::Failed(format!("in nq: {ending}")),
            None => Arrival::Failed("in nq: it started, and its end was never recorded".into()),
        }
    } else {
        Arrival::Pending
    };
    let mut spec = JobSpec::command(command);
    spec.source = Some(source.into());
    let origin = Origin::of(&[b"nq", path.file_name().unwrap_or_default().as_bytes(), &head[..length]]);
    let item =
        Item { name: path.display().to_string(), origin, spec, payload_size: 0, arrival, files: vec![path.into()] };
    Ok(Found::Job(Box::new(item)))
}

/// The job's command in `exec nq FLAGS COMMAND`.
fn command_in(words: &[OsString]) -> Option<&[OsString]> {
    let [exec, _nq, arguments @ ..] = words else { return None };
    if exec != "exec" {
        return None;
    }
    let flags = arguments.iter().take_while(|word| word.as_bytes().starts_with(b"-")).count();
    Some(&arguments[flags..])
}

/// The text of the last line that nq writes when a job ends, such as `[exited with status 1.]`.
fn recorded_ending(file: &File) -> io::Result<Option<String>> {
    let mut tail = unpack::tail(file, file.metadata()?.len(), 128)?;
    // Without its zero bytes, ASCII in UTF-16 reads as itself.
    tail.retain(|byte| *byte != 0);
    let tail = String::from_utf8_lossy(tail.trim_ascii_end());
    let last_line = tail.rsplit('\n').next().unwrap_or_default();
    if let Some(rest) = last_line.strip_prefix('[')
        && let Some(ending) = rest.strip_suffix(".]")
        && (ending.starts_with("exited with status ") || ending.starts_with("killed by signal "))
    {
        return Ok(Some(ending.into()));
    }
    Ok(None)
}

/// The words of the first line, and its length. A shell would misread it: one space ends each word, so an empty
/// one shows only as a doubled space, and `~` is not quoted.
fn split(text: &[u8]) -> Option<(Vec<OsString>, usize)> {
    let mut words = Vec::new();
    let mut word = Vec::new();
    let mut is_quoted = false;
    let mut bytes = text.iter().copied().enumerate();
    let length = loop {
        match bytes.next() {
            None if is_quoted || text.len() >= limits::EXEC => return None,
            None => break text.len(),
            Some((_, b'\'')) => is_quoted = !is_quoted,
            Some((_, byte)) if is_quoted => word.push(byte),
            Some((at, b'\n')) => break at,
            // nq quotes a carriage return of its own, so this one came with a line's end.
            Some((_, b'\r')) => {}
            Some((_, b' ')) => words.push(OsString::from_vec(std::mem::take(&mut word))),
            Some((_, b'\\')) => word.push(bytes.next()?.1),
            Some((_, byte)) => word.push(byte),
        }
    };
    words.push(OsString::from_vec(word));
    Some((words, length))
}
