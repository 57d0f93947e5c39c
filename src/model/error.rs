use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::JobId;

/// A result whose error knows its exit code.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a request was not carried out. Each message names the cause and, where there is one, the next step.
///
/// The first five variants are general, one for each exit code. The others name a cause on which a caller may act.
#[derive(Debug, thiserror::Error, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Error {
    /// The request is well formed, but the queue's rules forbid it.
    #[error("{0}")]
    Refused(String),
    /// The usage, input or configuration is bad. Nothing was stored.
    #[error("{0}")]
    Invalid(String),
    /// The queue cannot be read or written.
    #[error("{0}")]
    Unusable(String),
    /// The disk is full, the machine is short of something, or another writer is in the way. Trying later may work.
    #[error("{0}")]
    Busy(String),
    /// The time that the caller allowed has run out.
    #[error("{0}")]
    TimedOut(String),

    /// The queue has no job with this id. It may have been pruned.
    #[error("{message}")]
    UnknownJob {
        /// The id that was asked for.
        id: JobId,
        /// The text for people.
        message: String,
    },
    /// There is no queue at the path that was given.
    #[error("{message}")]
    NoQueue {
        /// The text for people.
        message: String,
    },
    /// The payloads would take more than `max_queue_size`. Nothing was stored.
    #[error("{message}")]
    QueueFull {
        /// The text for people.
        message: String,
    },
    /// A job that does different work has the key, and no replacement was asked for.
    #[error("{message}")]
    KeyTaken {
        /// The job that has the key.
        holder: JobId,
        /// The text for people.
        message: String,
    },
    /// No handler is configured for a message's subject.
    #[error("{message}")]
    NoHandler {
        /// The message's subject.
        subject: String,
        /// The text for people.
        message: String,
    },
    /// Jobs would wait for each other, or sources would be merged into each other. Nothing was changed.
    #[error("{message}")]
    Cycle {
        /// The text for people.
        message: String,
    },
    /// Two jobs of one source would change places. Nothing was changed.
    #[error("{message}")]
    OutOfOrder {
        /// The job that was to be moved.
        job: JobId,
        /// The job with which it would change places.
        other: JobId,
        /// The text for people.
        message: String,
    },
}

impl Error {
    /// The exit code with which the command line reports this error.
    pub fn exit_code(&self) -> u8 {
        match self {
            Self::Refused(_)
            | Self::UnknownJob { .. }
            | Self::KeyTaken { .. }
            | Self::Cycle { .. }
            | Self::OutOfOrder { .. } => 1,
            Self::Invalid(_) | Self::NoHandler { .. } => 2,
            Self::Unusable(_) | Self::NoQueue { .. } => 74,
            Self::Busy(_) | Self::QueueFull { .. } => 75,
            Self::TimedOut(_) => 124,
        }
    }

    /// Puts the place where the error was met, such as a file and line, before its message.
    pub(crate) fn at(mut self, place: impl std::fmt::Display) -> Self {
        let (Self::Refused(message)
        | Self::Invalid(message)
        | Self::Unusable(message)
        | Self::Busy(message)
        | Self::TimedOut(message)
        | Self::UnknownJob { message, .. }
        | Self::NoQueue { message }
        | Self::QueueFull { message }
        | Self::KeyTaken { message, .. }
        | Self::NoHandler { message, .. }
        | Self::Cycle { message }
        | Self::OutOfOrder { message, .. }) = &mut self;
        *message = format!("{place}: {message}");
        self
    }
}

impl JobId {
    /// The error for an id that no job has.
    pub(crate) fn unknown(self) -> Error {
        let message = format!("there is no job {self} in this queue; `padq list` shows its jobs");
        Error::UnknownJob { id: self, message }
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
