//! Files that may be gzipped.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::Path;

use flate2::read::MultiGzDecoder;

/// Opens a regular file, without following a link or hanging on a pipe that has taken its place.
pub fn open(path: &Path) -> io::Result<File> {
    let file = File::options().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path)?;
    if file.metadata()?.is_file() { Ok(file) } else { Err(io::Error::other("it is not a regular file")) }
}

pub fn is_gzip(file: &File) -> bool {
    let mut magic = [0; 2];
    file.read_exact_at(&mut magic, 0).is_ok() && magic == [0x1f, 0x8b]
}

/// The file's content from its start, unpacked.
pub fn content(mut file: File) -> io::Result<Box<dyn Read + Send>> {
    file.rewind()?;
    Ok(if is_gzip(&file) { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) })
}

/// At most the last `most` bytes of a file of this size.
pub fn tail(file: &File, size: u64, most: u64) -> io::Result<Vec<u8>> {
    let mut tail = vec![0; size.min(most) as usize];
    file.read_exact_at(&mut tail, size.saturating_sub(most))?;
    Ok(tail)
}
