//! The event queue folders of an Altiris or Symantec Notification Server.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::thread;
use std::time::SystemTime;

use walkdir::{DirEntry, WalkDir};

use super::event_names::{Folder, is_event_name};
use super::header::Flaw;
use super::importer::{Importer, Item};
use super::{event, unpack};
use crate::model::{IoContext, Result, Size, text};
use crate::queue::Arrival;

/// How many bytes of a `.log` become the reason of a failed job.
const REASON_LENGTH: u64 = 2000;
/// How many events may have been read and not yet stored.
const READ_AHEAD: usize = 128;

pub fn is_queue(root: &Path) -> bool {
    let mut entries = WalkDir::new(root).into_iter().flatten();
    entries.any(|entry| Folder::of(entry.file_name()).is_evt() || is_event_name(entry.file_name()))
}

pub fn import(root: &Path, importer: &mut Importer<'_>) -> Result<()> {
    let (events, logs) = list(root, importer);
    let options = importer.options;
    let mut reader = Reader { root, logs, subject: &options.subject, cap: importer.queue.settings().max_queue_size };

    // One thread reads events while this one stores them.
    thread::scope(|scope| -> Result<()> {
        let (sender, receiver) = mpsc::sync_channel(READ_AHEAD);
        let events = &events;
        let reader = &mut reader;
        let read_all = move || {
            for file in events {
                if sender.send(reader.read(&file.path)).is_err() {
                    break;
                }
            }
        };
        thread::Builder::new().spawn_scoped(scope, read_all).on_queue("start a thread for", importer.queue.path())?;
        for (index, found) in receiver.into_iter().enumerate() {
            store(&events[index].path, found, importer)?;
            importer.advance(index + 1, events.len());
        }
        Ok(())
    })?;
    for _ in reader.logs {
        importer.skip("a .log without its event");
    }
    Ok(())
}

struct EventFile {
    modified: Option<SystemTime>,
    path: PathBuf,
}

/// The `.log` files under `Bad` folders, by their path in lower case and without that ending.
type Logs = HashMap<OsString, PathBuf>;

/// Finds the events, oldest first, and their logs. Every other file is reported.
fn list(root: &Path, importer: &mut Importer<'_>) -> (Vec<EventFile>, Logs) {
    let mut events = Vec::new();
    let mut logs = Logs::new();
    let own_files = importer.queue.files().root().to_owned();
    for entry in WalkDir::new(root).into_iter().filter_entry(|entry| entry.path() != own_files) {
        let entry = match entry {
            Ok(entry) if entry.file_type().is_dir() => continue,
            Ok(entry) => entry,
            Err(error) => {
                importer.problem(error.path().unwrap_or(root).display(), &error);
                continue;
            }
        };
        let is_regular = entry.file_type().is_file();
        let is_event = is_event_name(entry.file_name());
        if is_event && is_regular {
            let modified = entry.metadata().ok().and_then(|metadata| metadata.modified().ok());
            events.push(EventFile { modified, path: entry.into_path() });
        } else if is_event {
            importer.problem(entry.path().display(), "it is a link or a special file; put the event itself there");
        } else if !is_regular {
            importer.skip("a link or a special file");
        } else if is_failure_log(root, &entry) {
            logs.insert(entry.path().with_extension("").into_os_string().to_ascii_lowercase(), entry.into_path());
        } else {
            importer.skip("not named like an event");
        }
    }
    events.sort_unstable_by(|a, b| {
        let by_name = || a.path.file_name().cmp(&b.path.file_name());
        a.modified.cmp(&b.modified).then_with(by_name).then_with(|| a.path.cmp(&b.path))
    });
    (events, logs)
}

fn is_failure_log(root: &Path, entry: &DirEntry) -> bool {
    let is_log = entry.path().extension().is_some_and(|ending| ending.eq_ignore_ascii_case("log"));
    is_log && exception(root, entry.path()).is_some()
}

/// For a file under `Bad`, the folders in between, which name the exception that the old server met.
///
/// A `Bad` above the imported folder counts only inside an Evt folder, or all of `/home/bad` would have failed.
fn exception(root: &Path, path: &Path) -> Option<String> {
    let is_evt = |folder: &Path| Folder::at(folder).is_evt();
    let mut folders = path.ancestors().skip(1).take_while(|folder| !is_evt(folder));
    let bad = folders.find(|folder| Folder::at(folder) == Folder::Bad)?;
    if !bad.starts_with(root) && !bad.ancestors().any(is_evt) {
        return None;
    }
    let between = path.parent()?.strip_prefix(bad).ok()?.to_string_lossy();
    if between.is_empty() { Some("it was in a Bad folder".into()) } else { Some(between.into()) }
}

/// An event whose header is good.
enum Found {
    Whole(Item),
    CutInBody(Item),
}

fn store(path: &Path, found: Result<Found, Flaw>, importer: &mut Importer<'_>) -> Result<()> {
    importer.commit_if_full()?;
    match found {
        Ok(Found::Whole(item)) => {
            importer.add(item)?;
        }
        Ok(Found::CutInBody(item)) => importer.leave(item, "it is cut short, before its </message>"),
        Err(Flaw::CutShort) => importer.problem(path.display(), "it is empty or cut short"),
        Err(Flaw::Bad(reason)) => importer.problem(path.display(), reason),
    }
    Ok(())
}

struct Reader<'a> {
    root: &'a Path,
    /// The logs whose events have not been read yet.
    logs: Logs,
    subject: &'a str,
    cap: Size,
}

impl Reader<'_> {
    fn read(&mut self, path: &Path) -> Result<Found, Flaw> {
        let mut files = Vec::new();
        let mut arrival = Arrival::Pending;
        if let Some(mut reason) = exception(self.root, path) {
            if let Some(log) = self.take_log_of(path)
                && let Ok(text) = read_log(&log)
            {
                // The log is removed first, since one without its event would never be removed.
                files.push(log);
                if !text.is_empty() {
                    reason = format!("{reason}: {text}");
                }
            }
            arrival = Arrival::Failed(reason);
        }
        files.push(path.to_owned());

        let unreadable = |error: io::Error| Flaw::Bad(error.to_string());
        let file = unpack::open(path).map_err(unreadable)?;
        let metadata = file.metadata().map_err(unreadable)?;
        let event = event::read(path, file, &metadata, self.subject, self.cap)?;
        let item = Item {
            name: path.display().to_string(),
            origin: event.origin,
            spec: event.spec,
            payload_size: event.size,
            arrival,
            files,
        };
        if event.is_complete { Ok(Found::Whole(item)) } else { Ok(Found::CutInBody(item)) }
    }

    /// `a.nse` is explained by `a.nse.log` or `a.log`.
    fn take_log_of(&mut self, event: &Path) -> Option<PathBuf> {
        if let Some(log) = self.logs.remove(&event.as_os_str().to_ascii_lowercase()) {
            return Some(log);
        }
        self.logs.remove(&event.with_extension("").as_os_str().to_ascii_lowercase())
    }
}

/// The start of a log, on one line.
fn read_log(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    text::decode(File::open(path)?).take(REASON_LENGTH).read_to_end(&mut bytes)?;
    let text = String::from_utf8_lossy(&bytes);
    Ok(text.split_whitespace().collect::<Vec<_>>().join(" "))
}
