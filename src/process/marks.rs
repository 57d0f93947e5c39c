use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::AsRawFd;

/// Numbered marks that last as long as some process has this open file: locks on single bytes of it.
///
/// They are open-file-description locks. Like `flock` they are inherited, and the kernel drops them with the last
/// descriptor; unlike it, one file carries any number of them. A mark is not visible through the file that holds it.
pub struct Marks(pub File);

impl Marks {
    /// Holds marks that others may hold too.
    pub fn share(&self, marks: Range<i64>) -> io::Result<()> {
        self.control(libc::F_OFD_SETLK, libc::F_RDLCK, marks).map(drop)
    }

    /// Holds a mark if nobody else does.
    pub fn take(&self, mark: i64) -> bool {
        self.control(libc::F_OFD_SETLK, libc::F_WRLCK, mark..mark + 1).is_ok()
    }

    pub fn release(&self, marks: Range<i64>) {
        // Unlocking a whole lock needs no memory and does not fail.
        let _ = self.control(libc::F_OFD_SETLK, libc::F_UNLCK, marks);
    }

    /// If the kernel cannot say, the answer is yes: a holder that is taken for dead is the costly mistake.
    pub fn any_is_held(&self, marks: Range<i64>) -> bool {
        !matches!(self.any(marks), Ok(None))
    }

    /// How many separate marks in the range are held by others.
    pub fn count(&self, range: Range<i64>) -> usize {
        match (!range.is_empty()).then(|| self.any(range.clone())) {
            Some(Ok(Some(held))) => 1 + self.count(range.start..held.start) + self.count(held.end..range.end),
            _ => 0,
        }
    }

    fn any(&self, range: Range<i64>) -> io::Result<Option<Range<i64>>> {
        let lock = self.control(libc::F_OFD_GETLK, libc::F_WRLCK, range)?;
        let end = if lock.l_len == 0 { i64::MAX } else { lock.l_start + lock.l_len };
        Ok((i32::from(lock.l_type) != libc::F_UNLCK).then_some(lock.l_start..end))
    }

    fn control(&self, command: i32, kind: i32, range: Range<i64>) -> io::Result<libc::flock> {
        let mut lock = libc::flock {
            l_type: kind as _,
            l_whence: libc::SEEK_SET as _,
            l_start: range.start,
            l_len: range.end - range.start,
            l_pid: 0,
        };
        // SAFETY: the descriptor is open, and these commands take a pointer to a `flock`.
        match unsafe { libc::fcntl(self.0.as_raw_fd(), command, &raw mut lock) } {
            -1 => Err(io::Error::last_os_error()),
            _ => Ok(lock),
        }
    }
}
