use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

/// A result whose error knows its exit code.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a request was not carried out. Each message names the cause and, where there is one, the next step.
#[derive(Debug, thiserror::Error, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Error {
    /// The request is well formed, but the queue's rules forbid it.
    #[error("{0}")]
    Refused(String),
    /// Bad usage, input or configuration. Nothing was stored.
    #[error("{0}")]
    Invalid(String),
    /// The queue cannot be read or written.
    #[error("{0}")]
    Unusable(String),
    /// The queue or the disk is full, or another writer is in the way. Trying later may work.
    #[error("{0}")]
    Busy(String),
    /// The caller's patience ran out.
    #[error("{0}")]
    TimedOut(String),
}

impl Error {
    /// The exit code with which the command line reports this error.
    pub fn exit_code(&self) -> u8 {
        match self {
            Self::Refused(_) => 1,
            Self::Invalid(_) => 2,
            Self::Unusable(_) => 74,
            Self::Busy(_) => 75,
            Self::TimedOut(_) => 124,
        }
    }

    /// Puts where the error was met, such as a file and line, before its message.
    pub(crate) fn at(mut self, place: impl std::fmt::Display) -> Self {
        let (Self::Refused(text)
        | Self::Invalid(text)
        | Self::Unusable(text)
        | Self::Busy(text)
        | Self::TimedOut(text)) = &mut self;
        *text = format!("{place}: {text}");
        self
    }
}

/// Whether the machine has run out of something: space, quota, memory, descriptors or processes.
pub fn is_shortage(error: &io::Error) -> bool {
    use io::ErrorKind::{OutOfMemory, QuotaExceeded, ResourceBusy, StorageFull, WouldBlock};
    matches!(error.kind(), StorageFull | QuotaExceeded | OutOfMemory | WouldBlock | ResourceBusy)
        || matches!(error.raw_os_error(), Some(libc::EMFILE | libc::ENFILE | libc::ENOLCK | libc::ENOBUFS))
}

/// Sorts I/O errors by whose file it was.
pub trait IoContext<T> {
    /// The file is the queue's own.
    fn on_queue(self, verb: &str, path: &Path) -> Result<T>;
    /// The file is one that the user gave us to read.
    fn on_input(self, path: &Path) -> Result<T>;
}

impl<T, E: Into<io::Error>> IoContext<T> for Result<T, E> {
    fn on_queue(self, verb: &str, path: &Path) -> Result<T> {
        self.map_err(|error| {
            let error = error.into();
            let text = format!("cannot {verb} {}: {error}", path.display());
            match error.kind() {
                io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
                    Error::Busy(format!("{text}; free some space and try again"))
                }
                _ if is_shortage(&error) => Error::Busy(text),
                _ => Error::Unusable(text),
            }
        })
    }

    fn on_input(self, path: &Path) -> Result<T> {
        self.map_err(|error| Error::Invalid(format!("cannot read {}: {}", path.display(), error.into())))
    }
}
