//! The id of a signals file, which tells it from a file that has taken its place.

use std::fs::File;
use std::os::unix::fs::FileExt;

use crate::model::SignalsId;
use crate::process::Bell;

/// The file has the bell, then its id, then the records.
const OFFSET: u64 = 4088;
const _: () = assert!(Bell::BYTES as u64 <= OFFSET);

/// Reads the id of a signals file. A new file gets the `fresh` one.
pub fn read_or_assign(file: &File, fresh: SignalsId) -> SignalsId {
    let mut bytes = [0; 8];
    if file.read_exact_at(&mut bytes, OFFSET).is_ok() && bytes != [0; 8] {
        return SignalsId(i64::from_le_bytes(bytes));
    }
    // If two processes race or the write fails, one of them has an id that the file does not. That only makes others
    // doubt an attempt of that process which never started.
    let _ = file.write_all_at(&fresh.0.to_le_bytes(), OFFSET);
    fresh
}
