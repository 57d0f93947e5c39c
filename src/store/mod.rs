//! Storage, behind operations that are named for the domain. No policy.

mod files;
mod sqlite;
mod working_set;

pub use files::Files;
pub use files::input::{absolute_path, open_payload, read_config_file, real_path, working_folder};
pub use files::logs::{LogReader, LogWriter};
pub use files::mark_file::{FileId, MarkFile};
pub use files::pipes::PipeUser;
pub use files::spool::Spool;
pub use files::staging::Staging;
pub use sqlite::Store;
pub use sqlite::finished::{Bookmark, Finish};
pub use sqlite::listing::Measure;
pub use sqlite::payloads::PayloadSource;
pub use sqlite::sets::LineDepth;
pub use sqlite::tally::Tally;
#[cfg(test)]
pub use sqlite::transaction::{CALLS, STEPS};
pub use sqlite::transaction::{Intent, Tx};
