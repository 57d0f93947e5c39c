//! Creating, recognising and closing a queue file.

use std::fs::{self, File, Metadata, TryLockError};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{io, thread};

use rusqlite::Connection;
use rusqlite::config::DbConfig;

use super::busy_wait::BusyWait;
use super::last_commit::{LastCommit, LastCommitFile, note_home, set_left_log_aside};
use super::transaction::Intent;
use super::{OPEN_FLAGS, Store, failure, is_disk_full, names, schema, upgrade};
use crate::model::{Error, IoContext, Result, Settings, is_shortage};
use crate::process::{Remote, crash_point, remote_file_system};
use crate::store::files::beside;
use crate::store::files::mark_file::MarkFile;
use crate::store::files::{Files, sync_folder};

/// How long to wait for another process that is opening the queue.
const OPENING: Duration = Duration::from_secs(2);

impl Store {
    /// Opens an existing queue. `None` if there is no such file.
    pub fn open(path: &Path) -> Result<Option<Self>> {
        let path = match fs::canonicalize(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            found => found.on_queue("open", path)?,
        };
        let metadata = fs::metadata(&path).on_queue("open", &path)?;
        refuse_if_no_database(&path, &metadata)?;
        refuse_if_remote(&path)?;
        let last_commit = LastCommit::read(&Files::private(&path));
        names::refuse_if_second_link(&path, &metadata, last_commit.as_ref())?;
        let mark_file = MarkFile::open(&path, &metadata).map_err(|error| cannot_open(&path, error))?;
        names::claim_name(&path, &mark_file)?;

        let busy_wait = BusyWait::new(Settings::default().busy_timeout);
        // SQLite gives a new log the group of whoever opens the file, and other users cannot open it before `adopt`.
        let is_shared = metadata.mode() & 0o022 != 0;
        let mut folder_lock = if is_shared { lock_folder(&Files::private(&path), OPENING) } else { None };
        let (mut connection, format) = connect(&path, &busy_wait)?;
        if format < schema::VERSION {
            drop(connection);
            // Newer processes that start together would take each other for older ones.
            folder_lock = folder_lock.or_else(|| lock_folder(&Files::private(&path), OPENING));
            upgrade::upgrade(&path, mark_file.id, || Ok(connect(&path, &busy_wait)?.1 == schema::VERSION))?;
            connection = connect(&path, &busy_wait)?.0;
        }
        let files = Files::adopt(&path, &metadata)?;
        drop(folder_lock);

        let mut store = Self::new(connection, mark_file, path, files, busy_wait);
        let count = store.begin(Intent::Read)?.commit_count();
        if let Some(last_commit) = &last_commit {
            last_commit.refuse_if_missing(count, &store.path)?;
        } else if let Some(left_behind) = LastCommit::left_behind_by(&store.connection) {
            left_behind.refuse_if_missing(count, &store.path)?;
        }
        if last_commit.as_ref().is_none_or(|last| last.path != store.path) {
            // This is a safeguard only, so a full disk goes without.
            let _ = note_home(&store.connection, &store.path);
        }
        store.queue_id = Some(count.queue);
        store.last_commit = LastCommitFile::open(&store.files, &store.path, count, last_commit.as_ref());
        Ok(Some(store))
    }

    fn new(connection: Connection, mark_file: MarkFile, path: PathBuf, files: Files, busy_wait: BusyWait) -> Self {
        let (closing, last_commit) = Default::default();
        Self { connection, closing, mark_file: mark_file.into(), last_commit, queue_id: None, path, files, busy_wait }
    }

    /// Creates a queue, unless another process just has. Says whether it did.
    ///
    /// Racing creators of a WAL database fail whatever their busy timeout, so it is built under another name.
    pub fn create(path: &Path) -> Result<bool> {
        let path = std::path::absolute(path).on_queue("create", path)?;
        let folder = path.parent().unwrap_or(&path);
        let files = Files::private(&path);
        files.create_folder(folder)?;
        refuse_if_remote(folder)?;
        [files.inbox(), files.payloads()].iter().try_for_each(|folder| files.create_folder(folder))?;
        let folder_lock = File::open(files.root()).on_queue("open", files.root())?;
        folder_lock.lock().on_queue("lock", files.root())?;
        if path.symlink_metadata().is_ok() {
            return Ok(false);
        }
        let draft = beside(&path, "-padq-new");
        set_left_log_aside(&path)?;
        // What a deleted queue has left would be taken for this one's.
        let logs = ["-wal", "-shm", "-journal"].map(|suffix| beside(&path, suffix));
        for stale in logs.iter().chain([&draft, &files.signals_path(), &files.last_commit_path()]) {
            crate::store::files::remove(stale)?;
        }
        let home = folder.canonicalize().on_queue("open", folder)?.join(path.file_name().unwrap_or_default());
        let file = files.create_file(&draft)?;
        let build = || {
            let mut connection = Connection::open_with_flags(&draft, OPEN_FLAGS)?;
            connection.execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")?;
            schema::create(&mut connection)?;
            note_home(&connection, &home)?;
            connection.pragma_update(None, "journal_mode", "WAL")?;
            connection.close().map_err(|(_, error)| error)
        };
        let built =
            build().map_err(|error| failure(&path, &error)).and_then(|()| file.sync_all().on_queue("write", &path));
        drop(file);
        crash_point("create: built");
        built.and_then(|()| fs::rename(&draft, &path).on_queue("create", &path)).inspect_err(|_| {
            let _ = fs::remove_file(&draft);
        })?;
        sync_folder(folder)?;
        Ok(true)
    }

    /// An empty queue that exists only in memory, standing in for one that was never created.
    pub fn empty(path: &Path) -> Result<Self> {
        let build = || {
            let mut connection = Connection::open_in_memory()?;
            schema::create(&mut connection)?;
            Ok(connection)
        };
        let connection = build().map_err(|error| failure(path, &error))?;
        let busy_wait = BusyWait::new(Settings::default().busy_timeout);
        let mark_file = MarkFile::private().on_queue("open", path)?;
        Ok(Self::new(connection, mark_file, path.into(), Files::private(path), busy_wait))
    }
}

fn cannot_open(path: &Path, error: io::Error) -> Error {
    let problem = format!("cannot use {}: {error}", path.display());
    if is_shortage(&error) {
        return Error::Busy(problem);
    }
    Error::Unusable(format!("{problem}; check that you may write to it and to its folder"))
}

/// Also returns the file's format.
fn connect(path: &Path, busy_wait: &BusyWait) -> Result<(Connection, u32)> {
    let try_connect = || {
        let mut connection = Connection::open_with_flags(path, OPEN_FLAGS).map_err(|error| failure(path, &error))?;
        let format = prepare(&mut connection, path, busy_wait).inspect_err(|_| leave_untouched(&connection, path))?;
        Ok((connection, format))
    };
    match try_connect() {
        Err(Error::Busy(_)) if is_disk_full(path) && Files::private(path).spend_reserve() => try_connect(),
        connected => connected,
    }
}

fn prepare(connection: &mut Connection, path: &Path, busy_wait: &BusyWait) -> Result<u32> {
    let mut identify = || {
        connection.busy_handler(Some(busy_wait.clone().handler(beside(path, "-wal"))))?;
        connection.set_prepared_statement_cache_capacity(128);
        // Otherwise a query on a partial index is compiled again for every value bound to it.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
        let read = |name| connection.pragma_query_value(None, name, |row| row.get::<_, i64>(0));
        Ok((read("application_id")?, read("user_version")?))
    };
    let (application, version) = identify().map_err(|error| failure(path, &error))?;
    let name = path.display();
    if application != i64::from(schema::APPLICATION_ID) || version < 1 {
        return Err(Error::Unusable(format!("{name} is a database, but not a padq queue; it was left untouched")));
    }
    if version > schema::VERSION.into() {
        return Err(Error::Unusable(format!(
            "{name} is from a newer padq (format {version}; this one reads up to {}); upgrade padq",
            schema::VERSION
        )));
    }
    connection
        .execute_batch("PRAGMA synchronous = FULL; PRAGMA secure_delete = ON")
        .map_err(|error| failure(path, &error))?;
    Ok(version as u32)
}

/// SQLite would take an empty file for a new database, pad a torn last page with zeroes, and roll another program's
/// journal back into the file before we could see whose it is.
fn refuse_if_no_database(path: &Path, metadata: &Metadata) -> Result<()> {
    let problem = match metadata.len() {
        _ if !metadata.is_file() => "is not a file, so it is not a padq queue",
        0 => "is empty, so it is not a padq queue; to start a new queue, name a file that does not exist",
        // A checkpoint that ran out of space may end within a page, which the log then still has.
        length if length % schema::PAGE != 0 && (length % 512 != 0 || !has_content(path, "-wal")) => {
            "is not a padq queue, or is damaged; it was left untouched"
        }
        _ if has_content(path, "-journal") => {
            "has a -journal file beside it, which a padq queue never has; both were left untouched"
        }
        _ => return Ok(()),
    };
    Err(Error::Unusable(format!("{} {problem}", path.display())))
}

fn has_content(path: &Path, suffix: &str) -> bool {
    fs::metadata(beside(path, suffix)).is_ok_and(|file| file.len() > 0)
}

fn refuse_if_remote(path: &Path) -> Result<()> {
    let place = match remote_file_system(path).on_queue("examine", path)? {
        None => return Ok(()),
        Some(Remote::Network(name)) => format!("is on a network file system ({name})"),
        Some(Remote::Fuse(name)) => format!("is on a FUSE mount ({name}) that may be a network file system"),
    };
    Err(Error::Unusable(format!(
        "{} {place}, where SQLite's write-ahead log is unsafe because machines do not share its memory and locks; \
         put the queue on a local disk",
        path.display()
    )))
}

/// Keeps the closing connection from folding somebody's write-ahead log into a file that we refuse.
pub(super) fn leave_untouched(connection: &Connection, path: &Path) {
    if has_content(path, "-wal") {
        let _ = connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true);
    }
}

/// Held while the connection closes.
///
/// The last connection to close folds the write-ahead log into the file and deletes it. Two that close at the same
/// moment would each leave that to the other, and the log would stay, with erased secrets in it.
#[derive(Default)]
pub(super) struct Closing(Option<(File, Files)>);

impl Drop for Closing {
    fn drop(&mut self) {
        // If the reserve went into the log's index, that has only now given the space back.
        if let Some((_, files)) = &self.0 {
            files.keep_reserve();
        }
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        // One that exists only in memory has no files.
        if self.connection.path() == Some("") {
            return;
        }
        self.closing.0 =
            lock_folder(&self.files, Duration::from_millis(50)).map(|folder_lock| (folder_lock, self.files.clone()));
    }
}

/// Locks the queue's folder, or goes on without the lock: a holder that was stopped must not stop everybody.
fn lock_folder(files: &Files, busy_wait: Duration) -> Option<File> {
    let (folder, since) = (File::open(files.root()).ok()?, Instant::now());
    while matches!(folder.try_lock(), Err(TryLockError::WouldBlock)) && since.elapsed() < busy_wait {
        thread::sleep(Duration::from_micros(200));
    }
    Some(folder)
}
