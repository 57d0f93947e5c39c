//! Telling whether a file is still being written.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;

use super::mounts::is_on_plain_local_disk;

/// From `<fcntl.h>`; the `libc` crate does not have it for every target.
const F_SETSIG: i32 = 10;

/// Whether any process has this file open for writing, or `None` if the kernel cannot tell.
///
/// The kernel refuses a read lease on such a file. Only the file's owner and root may ask. The lease is given back at once.
pub fn is_being_written(file: &File) -> Option<bool> {
    // NFSv4 and SMB also refuse a lease that their server has not backed, and FUSE grants one beside writers that
    // it does not see.
    if !is_on_plain_local_disk(file) {
        return None;
    }
    let descriptor = file.as_raw_fd();
    // SAFETY: the descriptor is open, and these commands take plain numbers.
    unsafe {
        // A writer that opens it in between would send SIGIO, which kills. SIGURG is ignored.
        libc::fcntl(descriptor, F_SETSIG, libc::SIGURG);
        if libc::fcntl(descriptor, libc::F_SETLEASE, libc::F_RDLCK) == 0 {
            libc::fcntl(descriptor, libc::F_SETLEASE, libc::F_UNLCK);
            return Some(false);
        }
    }
    let has_writer = io::Error::last_os_error().kind() == io::ErrorKind::WouldBlock;
    if has_writer { Some(true) } else { None }
}
