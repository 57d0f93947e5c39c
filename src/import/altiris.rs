//! The event queue folders of an Altiris or Symantec Notification Server.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::{fs, thread};

use walkdir::WalkDir;

use super::event::{self, Folder};
use super::header::Flaw;
use super::importer::{Importer, Item};
use crate::model::{IoContext, Result, Size, text};
use crate::queue::Arrival;

/// How much of a `.log` becomes the reason of a failed job.
const REASON: u64 = 2000;
const READ_AHEAD: usize = 128;

pub fn is_queue(root: &Path) -> bool {
    let is_telling = |name: &OsStr| Folder::of(name).is_evt() || event::is_event_name(name);
    WalkDir::new(root).into_iter().flatten().any(|entry| is_telling(entry.file_name()))
}

pub fn import(root: &Path, importer: &mut Importer<'_>) -> Result<()> {
    let mut events = Vec::new();
    let mut logs = HashMap::new();
    let own_files = importer.queue.files().root().to_owned();
    for entry in WalkDir::new(root).into_iter().filter_entry(|entry| entry.path() != own_files) {
        match entry {
            Err(error) => importer.problem(error.path().unwrap_or(root).display(), &error),
            Ok(entry) if entry.file_type().is_dir() => {}
            Ok(entry) if !entry.file_type().is_file() && event::is_event_name(entry.file_name()) => {
                importer.problem(entry.path().display(), "it is a link or a special file; put the event itself there");
            }
            Ok(entry) if !entry.file_type().is_file() => importer.skip("a link or a special file"),
            Ok(entry) if event::is_event_name(entry.file_name()) => {
                let modified = entry.metadata().ok().and_then(|metadata| metadata.modified().ok());
                events.push((modified, entry.into_path()));
            }
            Ok(entry)
                if entry.path().extension().is_some_and(|ending| ending.eq_ignore_ascii_case("log"))
                    && exception(root, entry.path()).is_some() =>
            {
                logs.insert(entry.path().with_extension("").into_os_string().to_ascii_lowercase(), entry.into_path());
            }
            Ok(_) => importer.skip("not named like an event"),
        }
    }
    events.sort_unstable_by(|(a_time, a), (b_time, b)| {
        a_time.cmp(b_time).then_with(|| (a.file_name(), a).cmp(&(b.file_name(), b)))
    });

    // One core reads events while the other stores them.
    let (subject, cap) = (importer.options.subject.as_str(), importer.queue.settings().max_queue_size);
    thread::scope(|scope| {
        let (sender, items) = mpsc::sync_channel(READ_AHEAD);
        let (events, logs) = (&events, &mut logs);
        let reader = move || {
            events.iter().try_for_each(|(_, path)| {
                // `a.nse` is explained by `a.nse.log` or `a.log`.
                let keys =
                    || [path.clone(), path.with_extension("")].map(|key| key.into_os_string().to_ascii_lowercase());
                let failure = exception(root, path).map(|why| (why, keys().iter().find_map(|key| logs.remove(key))));
                sender.send(read(path, failure, subject, cap)).ok()
            })
        };
        thread::Builder::new().spawn_scoped(scope, reader).on_queue("start a thread for", importer.queue.path())?;
        for (done, (item, (_, path))) in items.into_iter().zip(events).enumerate() {
            importer.make_way()?;
            match item {
                Ok(Found::Whole(item)) => drop(importer.add(item)?),
                Ok(Found::CutInBody(item)) => importer.leave(item, "it is cut short, before its </message>"),
                Err(Flaw::CutShort) => importer.problem(path.display(), "it is empty or cut short"),
                Err(Flaw::Bad(reason)) => importer.problem(path.display(), reason),
            }
            importer.advance(done + 1, events.len());
        }
        Result::<()>::Ok(())
    })?;
    logs.keys().for_each(|_| importer.skip("a .log without its event"));
    Ok(())
}

/// For a file under `Bad`, the folders in between, which name the exception.
///
/// A `Bad` above the imported folder counts only inside an Evt folder, or all of `/home/bad` would have failed.
fn exception(root: &Path, path: &Path) -> Option<String> {
    let is = |folder: &Path, test: fn(Folder) -> bool| folder.file_name().is_some_and(|name| test(Folder::of(name)));
    let bad = path
        .ancestors()
        .skip(1)
        .take_while(|folder| !is(folder, Folder::is_evt))
        .find(|folder| is(folder, |kind| kind == Folder::Bad))?;
    let counts = bad.starts_with(root) || bad.ancestors().any(|folder| is(folder, Folder::is_evt));
    let between = path.parent()?.strip_prefix(bad).ok().filter(|_| counts)?.to_string_lossy();
    Some(if between.is_empty() { "it was in a Bad folder".into() } else { between.into() })
}

/// An event whose header is good.
enum Found {
    Whole(Item),
    CutInBody(Item),
}

fn read(path: &Path, failure: Option<(String, Option<PathBuf>)>, subject: &str, cap: Size) -> Result<Found, Flaw> {
    let unreadable = |error: std::io::Error| Flaw::Bad(error.to_string());
    let file = event::open(path).map_err(unreadable)?;
    let metadata = file.metadata().map_err(unreadable)?;
    let event = event::read(path, file, &metadata, subject, cap)?;
    let mut files = vec![path.to_owned()];
    let arrival = failure.map_or(Arrival::Pending, |(exception, log)| {
        let mut said = Vec::new();
        if let Some(log) = log.filter(|log| {
            fs::File::open(log).and_then(|file| text::decode(file).take(REASON).read_to_end(&mut said)).is_ok()
        }) {
            // First, since a log without its event would never be removed.
            files.insert(0, log);
        }
        let said = String::from_utf8_lossy(&said).split_whitespace().collect::<Vec<_>>().join(" ");
        Arrival::Failed(if said.is_empty() { exception } else { format!("{exception}: {said}") })
    });
    let item = Item {
        name: path.display().to_string(),
        origin: event.origin,
        spec: event.spec,
        payload_size: event.size,
        arrival,
        files,
    };
    Ok(if event.is_complete { Found::Whole(item) } else { Found::CutInBody(item) })
}
