use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::ptr;
use std::sync::Arc;
use std::time::Duration;

use rustix::mm::{MapFlags, ProtFlags, mmap, munmap};
use rustix::time::{ClockId, clock_gettime};

/// Wake-ups between processes: a page of futex words in a shared file.
///
/// Unlike a socket or inotify it has no listeners to register or clean up, no per-user limit, and it works across
/// namespaces. A listener reads the word, looks for work, and then sleeps only if the word is still the same.
///
/// The page is mapped just to give the kernel an address. Words are read and written with system calls, so a full
/// disk or a truncated file is an error and never SIGBUS.
pub struct Bell {
    file: Arc<File>,
    page: usize,
}

/// What a word read before its listener looked for work.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Heard(u32);

impl Bell {
    pub const WORDS: usize = 1000;
    pub const BYTES: usize = Self::WORDS * size_of::<u32>();

    /// Uses the first [`Self::BYTES`] of the file.
    pub fn new(file: Arc<File>) -> io::Result<Self> {
        // SAFETY: a fresh mapping at an address of the kernel's choice, which is never dereferenced.
        let page = unsafe { mmap(ptr::null_mut(), Self::BYTES, ProtFlags::READ, MapFlags::SHARED, &file, 0)? };
        Ok(Self { file, page: page.expose_provenance() })
    }

    pub fn listen(&self, word: usize) -> Heard {
        let mut bytes = [0; 4];
        // A word that cannot be read or written only costs a listener its next timeout.
        let _ = self.file.read_exact_at(&mut bytes, offset(word) as u64);
        Heard(u32::from_ne_bytes(bytes))
    }

    pub fn ring(&self, word: usize) {
        let fresh = clock_gettime(ClockId::Monotonic).tv_nsec as u32;
        let _ = self.file.write_all_at(&fresh.to_ne_bytes(), offset(word) as u64);
        self.futex(word, libc::FUTEX_WAKE, i32::MAX as u32, ptr::null());
    }

    /// Sleeps until the word is rung, unless it was rung since `heard`. May return early.
    pub fn wait(&self, word: usize, heard: Heard, timeout: Duration) {
        let timeout = libc::timespec { tv_sec: timeout.as_secs() as _, tv_nsec: timeout.subsec_nanos() as _ };
        if !self.futex(word, libc::FUTEX_WAIT, heard.0, &timeout)
            && io::Error::last_os_error().raw_os_error() == Some(libc::EFAULT)
        {
            // The file was cut short. Poll, rather than spin.
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    fn futex(&self, word: usize, operation: i32, value: u32, timeout: *const libc::timespec) -> bool {
        // SAFETY: the address is aligned and inside the mapping, and the timeout is null or outlives the call.
        unsafe { libc::syscall(libc::SYS_futex, self.page + offset(word), operation, value, timeout) >= 0 }
    }
}

fn offset(word: usize) -> usize {
    word % Bell::WORDS * size_of::<u32>()
}

impl Drop for Bell {
    fn drop(&mut self) {
        // SAFETY: this is the mapping made in `new`, and nothing refers to it any more.
        let _ = unsafe { munmap(ptr::with_exposed_provenance_mut(self.page), Self::BYTES) };
    }
}
