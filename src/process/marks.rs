//! Byte locks on a file, by which processes show each other that they live and what they do.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::sync::Arc;

use procfs::LockType;

/// Numbered marks that last as long as some process has this open file: locks on single bytes of it.
///
/// They are open-file-description locks. Like `flock` they are inherited, and the kernel drops them with the last
/// descriptor; unlike it, one file carries any number of them. A mark is not visible through the file that holds it.
#[derive(Clone)]
pub struct Marks(pub Arc<File>);

/// One mark of one file, as `/proc` shows it.
#[derive(Clone, Copy)]
pub struct MarkId {
    pub inode: u64,
    pub number: i64,
}

impl Marks {
    pub const ALL: Range<i64> = 0..i64::MAX;

    /// Holds marks that others may hold too.
    pub fn share(&self, marks: Range<i64>) -> io::Result<()> {
        self.control(libc::F_OFD_SETLK, libc::F_RDLCK, marks)?;
        Ok(())
    }

    /// Holds a mark if nobody else does.
    pub fn take(&self, mark: i64) -> bool {
        self.control(libc::F_OFD_SETLK, libc::F_WRLCK, mark..mark + 1).is_ok()
    }

    pub fn release(&self, marks: Range<i64>) {
        // To the kernel, a length of 0 means all that follows.
        if !marks.is_empty() {
            // Unlocking a whole lock needs no memory and does not fail.
            let _ = self.control(libc::F_OFD_SETLK, libc::F_UNLCK, marks);
        }
    }

    /// If the kernel cannot say, the answer is yes: a holder that is taken for dead is the costly mistake.
    pub fn any_is_held(&self, marks: Range<i64>) -> bool {
        !matches!(self.any(marks), Ok(None))
    }

    /// The runs of marks in the range that others hold, in order.
    pub fn held(&self, range: Range<i64>) -> Vec<Range<i64>> {
        if range.is_empty() {
            return Vec::new();
        }
        let Ok(Some(run)) = self.any(range.clone()) else { return Vec::new() };
        [self.held(range.start..run.start), vec![run.clone()], self.held(run.end..range.end)].concat()
    }

    fn any(&self, range: Range<i64>) -> io::Result<Option<Range<i64>>> {
        let lock = self.control(libc::F_OFD_GETLK, libc::F_WRLCK, range)?;
        if i32::from(lock.l_type) == libc::F_UNLCK {
            return Ok(None);
        }
        let end = if lock.l_len == 0 { i64::MAX } else { lock.l_start + lock.l_len };
        Ok(Some(lock.l_start..end))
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

/// The processes in sight that have a POSIX lock which starts at this byte of the file with this inode.
pub fn lock_holders(inode: u64, start: u64) -> Vec<u32> {
    let mut pids = Vec::new();
    for lock in procfs::locks().unwrap_or_default() {
        // The device is not compared, since some file systems show another here than `stat` does.
        let is_the_lock = lock.lock_type == LockType::Posix && lock.inode == inode && lock.offset_first == start;
        if is_the_lock && let Some(pid) = lock.pid {
            pids.push(pid.cast_unsigned());
        }
    }
    pids.sort_unstable();
    pids
}
