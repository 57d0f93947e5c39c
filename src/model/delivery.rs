use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::time::UNIX_EPOCH;

use xxhash_rust::xxh3::xxh3_64;

/// Tells an inbox file from a later one of the same origin: with the same name, time and bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Delivery(pub(crate) i64);

impl Delivery {
    /// `None` on a file system without birth times. The inode alone says too little, since it is soon used again.
    pub fn of(file: &Metadata) -> Option<Self> {
        let born = file.created().ok()?.duration_since(UNIX_EPOCH).ok()?;
        let numbers = [file.ino(), born.as_secs(), born.subsec_nanos().into()].map(u64::to_le_bytes);
        Some(Self(xxh3_64(numbers.as_flattened()).cast_signed()))
    }
}
