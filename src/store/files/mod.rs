pub mod input;
pub mod logs;
pub mod mark_file;
pub mod pipes;
pub mod reserve;
pub mod spool;
pub mod staging;

use std::fs::{self, File, Metadata, OpenOptions, Permissions};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{DirBuilderExt, FileTypeExt, MetadataExt, OpenOptionsExt, PermissionsExt, chown};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use rustix::fs::{Access, FallocateFlags, access, fallocate};
use rustix::io::Errno;
use walkdir::WalkDir;

use crate::model::{Error, IoContext, Result, Token};

/// The folder `PATH.d` beside a queue, and who may use what is in it.
///
/// No name in it comes from a user's text, so nothing can steer a file out of its folder.
#[derive(Clone)]
pub struct Files {
    root: PathBuf,
    /// The mode of a file. Whoever may write the queue may read and write all of it; nobody else may do either.
    mode: u32,
    /// The queue file's owner and group, where a new file would not get them by itself.
    owner: Option<u32>,
    group: Option<u32>,
    /// See [`Self::pinned`].
    _pin: Option<Arc<File>>,
}

impl Files {
    /// Bytes of the signals file that are set aside at once, so that a full disk does not silence it.
    const SIGNALS: u64 = 8192;

    pub(super) fn private(queue: &Path) -> Self {
        Self { root: beside(queue, ".d"), mode: 0o600, owner: None, group: None, _pin: None }
    }

    /// The files of the queue at this path, for a process that does not open its database.
    pub fn of(queue: &Path) -> Result<Self> {
        Self::adopt(queue, &fs::metadata(queue).on_queue("open", queue)?)
    }

    /// The files of an existing queue, brought in line with the queue file's permissions if those have changed.
    pub(super) fn adopt(queue: &Path, metadata: &Metadata) -> Result<Self> {
        let writers = metadata.mode() & 0o022;
        let mode = 0o600 | writers | writers << 1;
        // Root may look at anybody's queue, and must not leave files in it that its owner cannot use.
        let owner = (metadata.uid() != 0 && rustix::process::geteuid().is_root()).then_some(metadata.uid());
        let group = (writers != 0 || owner.is_some()).then_some(metadata.gid());
        let files = Self { mode, owner, group, ..Self::private(queue) };
        // Only the owner of a file can change it, so each change here is made where it can be.
        let exposed = metadata.mode() & 0o044 & !mode != 0;
        if exposed || group.is_some() {
            ["", "-wal", "-shm"].iter().for_each(|suffix| drop(files.conform(&beside(queue, suffix))));
        }
        match fs::metadata(&files.root) {
            Ok(root)
                if root.mode() & 0o777 == files.folder_mode() & 0o777
                    && group.is_none_or(|group| group == root.gid()) => {}
            Ok(_) => {
                let entries = WalkDir::new(&files.root).follow_root_links(false).contents_first(true);
                entries.into_iter().flatten().for_each(|entry| drop(files.conform(entry.path())));
            }
            Err(_) => files.create_folder(&files.root)?,
        }
        Ok(files)
    }

    fn folder_mode(&self) -> u32 {
        self.mode | (self.mode & 0o444) >> 2 | if self.mode == 0o600 { 0 } else { 0o2000 }
    }

    /// Gives a file or folder the queue's owner, group and mode, as far as this user can.
    ///
    /// The queue's owner can plant links, so root changes only what is that owner's or lies in a folder of theirs.
    /// The path is pinned first, in a way whose closing does not drop SQLite's locks on the file.
    pub(super) fn conform(&self, path: &Path) -> io::Result<()> {
        let pin = File::options().read(true).custom_flags(libc::O_PATH | libc::O_NOFOLLOW).open(path)?;
        let (found, pinned) = (pin.metadata()?, PathBuf::from(format!("/proc/self/fd/{}", pin.as_raw_fd())));
        let is_file = found.is_file() || found.file_type().is_fifo();
        let is_plain = found.is_dir() || is_file && (found.nlink() == 1 || self.group.is_none());
        let folder_owner = || Some(pinned.read_link().ok()?.parent()?.metadata().ok()?.uid());
        if !is_plain || self.owner.is_some_and(|owner| found.uid() != owner && folder_owner() != Some(owner)) {
            return Ok(());
        }
        let owned = chown(&pinned, self.owner, self.group);
        let mode = if found.is_dir() { self.folder_mode() } else { self.mode };
        fs::set_permissions(&pinned, Permissions::from_mode(mode)).and(owned)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn inbox(&self) -> PathBuf {
        self.root.join("inbox")
    }

    pub fn payloads(&self) -> PathBuf {
        self.root.join("payloads")
    }

    /// The same files, reached through their open folder, so that they are found even if that is moved.
    pub fn pinned(&self) -> Result<Self> {
        let pin = File::open(&self.root).on_queue("open", &self.root)?;
        let root = format!("/proc/self/fd/{}", pin.as_raw_fd()).into();
        Ok(Self { root, _pin: Some(Arc::new(pin)), ..self.clone() })
    }

    /// Puts the real paths into a message about pinned files.
    pub fn unpin(&self, message: &str, real: &Self) -> String {
        message.replace(&format!("{}/", self.root.display()), &format!("{}/", real.root.display()))
    }

    /// Creates a folder and its missing parents, and makes each one's entry durable.
    pub fn create_folder(&self, path: &Path) -> Result<()> {
        self.create_folder_then(path, &sync_folder)
    }

    /// Creates a folder that need not survive a power cut, and its missing parents.
    pub(super) fn create_passing_folder(&self, path: &Path) -> Result<()> {
        self.create_folder_then(path, &|_| Ok(()))
    }

    /// `changed` is called with each folder that gains an entry.
    fn create_folder_then(&self, path: &Path, changed: &dyn Fn(&Path) -> Result<()>) -> Result<()> {
        let parent = path.parent().unwrap_or(path);
        let make = || patiently(|| fs::DirBuilder::new().mode(0o700).create(path));
        let made = match make() {
            Err(error) if error.kind() == io::ErrorKind::NotFound && parent != path => {
                self.create_folder_then(parent, changed)?;
                make()
            }
            made => made,
        };
        match made {
            Ok(()) => {
                let _ = self.conform(path);
                changed(parent)
            }
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
            Err(error) => Err(error).on_queue("create", path),
        }
    }

    /// Creates an empty file, and its folder if need be. Writes go to its end.
    pub fn create_file(&self, path: &Path) -> Result<File> {
        self.create_with(path, OpenOptions::new().append(true).custom_flags(libc::O_TRUNC | libc::O_NOFOLLOW))
    }

    /// Like [`Self::create_file`], but keeps what the file holds.
    pub(super) fn append_to(&self, path: &Path) -> Result<File> {
        self.create_with(path, OpenOptions::new().append(true).custom_flags(libc::O_NOFOLLOW))
    }

    /// Opens a file that every user of the queue reads and writes, and creates it if need be.
    pub(super) fn open_shared(&self, path: &Path) -> Result<File> {
        let mut options = OpenOptions::new();
        options.read(true).write(true).custom_flags(libc::O_NOFOLLOW);
        options.open(path).or_else(|error| match error.kind() {
            io::ErrorKind::PermissionDenied if self.mode != 0o600 => Err(Error::Unusable(format!(
                "{} is not shared yet; it will be once its owner, as a member of the group, has run any padq command on the queue",
                self.root.display()
            ))),
            _ => self.create_with(path, &mut options),
        })
    }

    fn create_with(&self, path: &Path, options: &mut OpenOptions) -> Result<File> {
        let options = options.create(true).mode(self.mode);
        let file = match patiently(|| options.open(path)) {
            // If the queue's folder has been moved, nothing is to be made in its old place.
            Err(error) if error.kind() == io::ErrorKind::NotFound && self.root.exists() => {
                self.create_folder(path.parent().unwrap_or(path))?;
                patiently(|| options.open(path))
            }
            opened => opened,
        };
        let file = file.on_queue("create", path)?;
        // The umask may have taken bits away. Only the file's owner can put them back.
        let _ = if self.group.is_some() {
            self.conform(path)
        } else {
            file.set_permissions(Permissions::from_mode(self.mode))
        };
        Ok(file)
    }

    /// Writes a file durably. It appears whole or not at all.
    pub fn write_whole(&self, path: &Path, writer: Token, content: &mut File) -> Result<()> {
        let folder = path.parent().unwrap_or(path);
        let draft = Self::draft(folder, writer);
        let mut file = self.create_file(&draft)?;
        let written =
            io::copy(content, &mut file).and_then(|_| file.sync_all()).and_then(|()| fs::rename(&draft, path));
        written.on_queue("write", path).inspect_err(|_| drop(fs::remove_file(&draft)))?;
        sync_folder(folder)
    }

    /// Where [`Self::write_whole`] writes until the file is complete.
    fn draft(folder: &Path, writer: Token) -> PathBuf {
        folder.join(format!(".padq-{:x}", writer.0))
    }

    /// Removes what a writer that has died has left in this folder, if anything.
    pub fn discard_draft(folder: &Path, writer: Token) {
        let _ = fs::remove_file(Self::draft(folder, writer));
    }

    /// Nothing if the folder cannot be read.
    pub fn entries_of(folder: &Path) -> Vec<PathBuf> {
        fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
    }

    /// A file without a name, on the queue's disk and not in memory.
    pub fn scratch(&self) -> Result<File> {
        tempfile::tempfile_in(&self.root).on_queue("create a file in", &self.root)
    }

    pub fn signals_path(&self) -> PathBuf {
        self.root.join("signals")
    }

    /// The file through which processes wake each other, and in which running attempts are noted.
    pub fn signals(&self) -> Result<File> {
        let path = self.signals_path();
        let file = self.open_shared(&path)?;
        if file.metadata().on_queue("examine", &path)?.len() < Self::SIGNALS {
            // Not every file system can set space aside; any can make the file long enough to map.
            let _ = fallocate(&file, FallocateFlags::empty(), 0, Self::SIGNALS);
            file.set_len(Self::SIGNALS).on_queue("write", &path)?;
        }
        Ok(file)
    }

    /// The folders in which padq must be able to make files, but cannot. One that is missing is made when needed.
    pub fn unwritable_folders(&self) -> Vec<(PathBuf, io::Error)> {
        let mut folders = vec![self.root.parent().unwrap_or(&self.root).into(), self.root.clone()];
        folders.extend(["payloads", "logs", "pipes", "flags", "inbox"].map(|name| self.root.join(name)));
        folders.extend(fs::read_dir(self.root.join("logs")).into_iter().flatten().flatten().map(|entry| entry.path()));
        let mut unwritable = Vec::new();
        for folder in folders {
            match access(folder.join("."), Access::WRITE_OK | Access::EXEC_OK) {
                Ok(()) | Err(Errno::NOENT) => {}
                Err(errno) => unwritable.push((folder, errno.into())),
            }
        }
        unwritable
    }
}

/// A folder that somebody else has just made gets its permissions a moment later.
fn patiently<T>(attempt: impl Fn() -> io::Result<T>) -> io::Result<T> {
    for _ in 0..50 {
        match attempt() {
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => thread::sleep(Duration::from_millis(2)),
            done => return done,
        }
    }
    attempt()
}

/// Removes a file, if it is there.
pub(super) fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed.on_queue("remove", path),
    }
}

pub(super) fn sync_folder(path: &Path) -> Result<()> {
    File::open(path).and_then(|folder| folder.sync_all()).on_queue("sync", path)
}

/// `path` with `suffix` added to its last part.
pub fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}
