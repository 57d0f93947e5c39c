//! The queue folder of nq: a file for each job, which starts with its command and goes on with its output.

use std::ffi::{OsStr, OsString};
use std::fs::{self, TryLockError};
use std::io::{self, Read};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use super::importer::{Importer, Item};
use super::unpack;
use crate::model::{IoContext, JobSpec, Origin, Result, limits, text};
use crate::queue::Arrival;

/// The milliseconds and the pid in a name like `,1a2d6e8d5fa.14769`.
fn place(name: &OsStr) -> Option<(u64, u64)> {
    let (millis, pid) = name.to_str()?.strip_prefix(',')?.split_once('.')?;
    Some((u64::from_str_radix(millis, 16).ok()?, pid.parse().ok()?))
}

pub fn is_job_name(name: &OsStr) -> bool {
    place(name).is_some()
}

pub fn import(path: &Path, importer: &mut Importer<'_>) -> Result<()> {
    let (folder, files): (_, Vec<PathBuf>) = match path.parent().filter(|_| !path.is_dir()) {
        Some(folder) => (folder, vec![path.into()]),
        None => (
            path,
            fs::read_dir(path).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect()).on_input(path)?,
        ),
    };
    let mut jobs = Vec::new();
    for file in files {
        match file.file_name().and_then(place) {
            Some(place) => jobs.push((place, file)),
            None => importer.skip("not named like an nq job"),
        }
    }
    jobs.sort_unstable();
    let source = format!("nq:{}", folder.display());
    for (done, (_, file)) in jobs.iter().enumerate() {
        importer.make_way()?;
        match read(file, &source) {
            Ok(Ok(item)) => drop(importer.add(item)?),
            Ok(Err(reason)) => importer.skip(reason),
            Err(error) => importer.problem(file.display(), error),
        }
        importer.advance(done + 1, jobs.len());
    }
    Ok(())
}

/// The job, or why it is rightly left out.
fn read(path: &Path, source: &str) -> io::Result<Result<Item, &'static str>> {
    let file = unpack::open(path)?;
    match file.try_lock_shared() {
        Err(TryLockError::WouldBlock) => return Ok(Err("still locked, so nq will run it")),
        locked => locked?,
    }
    let mut head = Vec::new();
    text::decode(&file).take(limits::EXEC as u64).read_to_end(&mut head)?;
    let not_nq = || io::Error::other("it does not start with a whole `exec nq …` command");
    let (words, length) = split(&head).ok_or_else(not_nq)?;
    let command = words.get(2..).filter(|_| words[0] == "exec").ok_or_else(not_nq)?;
    let flags = command.iter().take_while(|word| word.as_bytes().starts_with(b"-")).count();

    // Starting appends a blank line, and ending a last one of its own.
    let has_started = head.len() > length + 1;
    let mut tail = unpack::tail(&file, file.metadata()?.len(), 128)?;
    // Without its zero bytes, ASCII in UTF-16 reads as itself.
    tail.retain(|byte| *byte != 0);
    let last = String::from_utf8_lossy(tail.trim_ascii_end().rsplit(|byte| *byte == b'\n').next().unwrap_or_default());
    let ending = last.strip_prefix('[').and_then(|last| last.strip_suffix(".]"));
    let arrival = match ending
        .filter(|ending| ending.starts_with("exited with status ") || ending.starts_with("killed by signal "))
    {
        _ if !has_started => Arrival::Pending,
        Some("exited with status 0") => return Ok(Err("succeeded already")),
        Some(ending) => Arrival::Failed(format!("in nq: {ending}")),
        None => Arrival::Failed("in nq: it started, and its end was never recorded".into()),
    };
    let mut spec = JobSpec::command(&command[flags..]);
    spec.source = Some(source.into());
    let origin = Origin::of(&[b"nq", path.file_name().unwrap_or_default().as_bytes(), &head[..length]]);
    Ok(Ok(Item { name: path.display().to_string(), origin, spec, payload_size: 0, arrival, files: vec![path.into()] }))
}

/// The words of the first line, and its length. A shell would misread it: one space ends each word, so an empty
/// one shows only as a doubled space, and `~` is not quoted.
fn split(text: &[u8]) -> Option<(Vec<OsString>, usize)> {
    let (mut words, mut word, mut is_quoted) = (Vec::new(), Vec::new(), false);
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
