//! The named pipes through which jobs print.
//!
//! They have names so that any padq process can go on reading them when their dispatcher has died. A dispatcher has a
//! pair for each record, and uses it for one attempt after another. A pair that outlives its dispatcher's interest, with
//! an orphan or a daemon still writing to it, is renamed after its attempt.

use std::ffi::CString;
use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;

use rustix::fs::{CWD, Mode, mkfifoat};

use super::Files;
use crate::model::{IoContext, JobId, Result, Stream, Token};
use crate::process::Pipes;

/// A folder with the pipes `stdout` and `stderr`.
pub struct PipeFolder {
    files: Files,
    path: PathBuf,
}

/// Whose a folder of pipes is, by its name.
pub enum PipeUser {
    Record(Token, u32),
    Attempt(JobId, u32),
}

impl Files {
    fn pipe_folder(&self, name: String) -> PipeFolder {
        PipeFolder { files: self.clone(), path: self.root().join("pipes").join(name) }
    }

    pub fn pipes_of_record(&self, owner: Token, record: u32) -> PipeFolder {
        self.pipe_folder(format!("{:x}-{record}", owner.0))
    }

    pub fn pipes_of_attempt(&self, job: JobId, attempt: u32) -> PipeFolder {
        self.pipe_folder(format!("{job}.{attempt}"))
    }

    pub fn pipe_users(&self) -> Vec<PipeUser> {
        let entries = fs::read_dir(self.root().join("pipes")).into_iter().flatten().flatten();
        entries.filter_map(|entry| PipeUser::parse(entry.file_name().to_str()?)).collect()
    }
}

impl PipeUser {
    fn parse(name: &str) -> Option<Self> {
        if let Some((owner, record)) = name.split_once('-') {
            return Some(Self::Record(Token(i64::from_str_radix(owner, 16).ok()?), record.parse().ok()?));
        }
        let (job, attempt) = name.split_once('.')?;
        Some(Self::Attempt(job.parse().ok()?, attempt.parse().ok()?))
    }
}

impl PipeFolder {
    fn pipe(&self, stream: Stream) -> PathBuf {
        self.path.join(if stream == Stream::Stdout { "stdout" } else { "stderr" })
    }

    /// The paths of stdout and stderr, for a child to open.
    pub fn c_paths(&self) -> [CString; 2] {
        Stream::BOTH.map(|stream| CString::new(self.pipe(stream).into_os_string().into_vec()).unwrap_or_default())
    }

    pub fn exists(&self) -> bool {
        self.path.exists()
    }

    /// Makes the pipes unless they are there, and opens them.
    pub fn create(&self) -> Result<Pipes> {
        self.files.create_passing_folder(&self.path)?;
        for path in Stream::BOTH.map(|stream| self.pipe(stream)) {
            match mkfifoat(CWD, &path, Mode::RUSR | Mode::WUSR) {
                Ok(()) => drop(self.files.conform(&path)),
                Err(rustix::io::Errno::EXIST) => {}
                Err(errno) => return Err(errno).on_queue("create", &path),
            }
        }
        self.open()
    }

    pub fn open(&self) -> Result<Pipes> {
        let open = |stream| {
            let (path, flags) = (self.pipe(stream), libc::O_NONBLOCK | libc::O_NOFOLLOW);
            let end = File::options().read(true).custom_flags(flags).open(&path)?;
            // A named pipe tells its reader that no writer is left only if it has had one.
            File::options().write(true).custom_flags(flags).open(&path)?;
            io::Result::Ok(end.into())
        };
        let open_both = || Pipes::new([open(Stream::Stdout)?, open(Stream::Stderr)?]);
        open_both().on_queue("open the pipes in", &self.path)
    }

    /// Does nothing if this folder is not there.
    pub fn move_to(&self, target: &Self) {
        let _ = fs::rename(&self.path, &target.path);
    }

    /// Processes that have the pipes open keep them.
    pub fn remove(&self) {
        if self.exists() {
            for stream in Stream::BOTH {
                let _ = fs::remove_file(self.pipe(stream));
            }
            let _ = fs::remove_dir(&self.path);
        }
    }
}
