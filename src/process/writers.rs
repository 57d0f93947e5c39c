use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;

/// From `<fcntl.h>`; the `libc` crate does not have it for every target.
const F_SETSIG: i32 = 10;

/// Whether any process has this file open for writing. The kernel tells only the file's owner, and root.
///
/// It refuses a read lease on such a file. The lease is given back at once.
pub fn is_being_written(file: &File) -> Option<bool> {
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
    (io::Error::last_os_error().kind() == io::ErrorKind::WouldBlock).then_some(true)
}
