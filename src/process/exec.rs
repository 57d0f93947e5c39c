//! What a new process does between `clone` and `exec`.
//!
//! `fork` costs a third of a dispatcher's throughput. `posix_spawn` is as quick as this, but cannot set a umask, a nice
//! value or a limit, and cannot have the child note its pid before the command runs.
//!
//! The child borrows its parent's memory, so nothing that it calls may allocate, take a lock or panic.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::mem::{self, MaybeUninit};
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, IntoRawFd, OwnedFd, RawFd};
use std::{io, ptr};

use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use rustix::process::{Pid, Resource, Rlimit, Signal, WaitOptions, waitpid};

use super::root::Root;

/// Where one of a child's standard streams leads.
#[derive(Clone, Copy)]
pub enum Stdio<'a> {
    /// Where its parent's does.
    Inherited,
    File(BorrowedFd<'a>),
    /// A named pipe. The child opens it itself, so that no sibling ever has it. It keeps a reading end as a spare
    /// descriptor, so that the pipe always has a reader and never sends SIGPIPE.
    Fifo {
        path: &'a CStr,
        /// The `epoll` instance that watches it: see `Pipes`.
        arrivals: RawFd,
    },
}

/// A record that the child writes just before its `exec`, with its [`Root`] in it. If that fails, it does not run.
#[derive(Clone, Copy)]
pub struct Note<'a> {
    pub file: BorrowedFd<'a>,
    pub offset: u64,
    /// The child fills in the first [`Root::BYTES`].
    pub record: [u8; Note::BYTES],
}

impl Note<'_> {
    pub const BYTES: usize = 64;
}

/// All that the child needs, prepared by its parent.
pub struct Exec<'a> {
    pub program: &'a CStr,
    /// Both end in a null pointer.
    pub argv: &'a [*const c_char],
    pub envp: &'a [*const c_char],
    pub cwd: Option<&'a CStr>,
    pub umask: Option<u32>,
    pub nice: Option<i32>,
    pub file_limit: Option<Rlimit>,
    pub streams: [Stdio<'a>; 3],
    pub detached: bool,
    pub dies_with_parent: bool,
    pub mark: Option<BorrowedFd<'a>>,
    pub note: Option<Note<'a>>,
}

pub enum Failure {
    /// padq could not set the process up.
    Setup(Errno),
    Directory(Errno),
    Program(Errno),
}

pub struct Started {
    pub pid: Pid,
    pub pidfd: OwnedFd,
    pub root: Root,
}

/// The memory through which parent and child talk.
struct Shared<'a> {
    exec: &'a Exec<'a>,
    signal_mask: libc::sigset_t,
    root: Root,
    failure: Option<Failure>,
}

/// Where a child's spare descriptors start, unless that is taken: above the numbers that shell scripts use.
const FIRST_SPARE: RawFd = 63;
const STACK_BYTES: usize = 64 << 10;

impl Exec<'_> {
    /// Returns once the child has called `exec`, or has failed and been collected.
    pub fn start(&self) -> Result<Started, Failure> {
        let mut stack = MaybeUninit::<[u128; STACK_BYTES / 16]>::uninit();
        let mut pidfd: RawFd = -1;
        let root = Root::of_this_process();
        // SAFETY: zeroes are a valid `sigset_t`. The child runs on its own stack, and this thread sleeps until the
        // child has left our memory, so `shared` has one user at a time. With every signal blocked, none of our
        // handlers can run in the child.
        let (pid, shared) = unsafe {
            let mut shared = Shared { exec: self, signal_mask: mem::zeroed(), root, failure: None };
            let mut all = mem::zeroed();
            libc::sigfillset(&raw mut all);
            libc::pthread_sigmask(libc::SIG_SETMASK, &raw const all, &raw mut shared.signal_mask);
            let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::CLONE_PIDFD | libc::SIGCHLD;
            let top = stack.as_mut_ptr().add(1).cast();
            let pid = check(libc::clone(child_main, top, flags, (&raw mut shared).cast(), &raw mut pidfd));
            libc::pthread_sigmask(libc::SIG_SETMASK, &raw const shared.signal_mask, ptr::null_mut());
            (pid, shared)
        };
        let pid = Pid::from_raw(pid.map_err(Failure::Setup)?).ok_or(Failure::Setup(Errno::CHILD))?;
        assert!(pidfd >= 0, "padq needs Linux 5.3 or later");
        // SAFETY: the kernel has just made this descriptor for us.
        let pidfd = unsafe { OwnedFd::from_raw_fd(pidfd) };
        if let Some(failure) = shared.failure {
            let _ = rustix::io::retry_on_intr(|| waitpid(Some(pid), WaitOptions::empty()));
            return Err(failure);
        }
        Ok(Started { pid, pidfd, root: shared.root })
    }
}

extern "C" fn child_main(shared: *mut c_void) -> c_int {
    // SAFETY: this is the pointer that `start` passed, and its thread sleeps until we have gone.
    let shared = unsafe { &mut *shared.cast::<Shared<'_>>() };
    shared.failure = Some(shared.become_command());
    127
}

impl Shared<'_> {
    /// Returns only if it fails.
    fn become_command(&mut self) -> Failure {
        let exec = self.exec;
        if let Err(errno) = self.set_up() {
            return Failure::Setup(errno);
        }
        if let Some(cwd) = exec.cwd
            && let Err(errno) = rustix::process::chdir(cwd)
        {
            return Failure::Directory(errno);
        }
        self.reset_signals();
        // SAFETY: the strings and the two arrays, which end in null pointers, are alive in the parent.
        unsafe { libc::execve(exec.program.as_ptr(), exec.argv.as_ptr(), exec.envp.as_ptr()) };
        Failure::Program(last_errno())
    }

    fn set_up(&mut self) -> Result<(), Errno> {
        let exec = self.exec;
        if exec.detached {
            rustix::process::setsid()?;
        }
        if exec.dies_with_parent {
            rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
        }
        self.root.move_to_this_process();
        if let Some(mut note) = exec.note {
            note.record[..Root::BYTES].copy_from_slice(&self.root.to_bytes());
            if rustix::io::pwrite(note.file, &note.record, note.offset)? < Note::BYTES {
                return Err(Errno::NOSPC);
            }
        }
        // The spare descriptors are the child's mark, and the reading ends of its stdout and stderr.
        let mut spares = [exec.mark.map(|mark| mark.as_raw_fd()), None, None];
        for (number, stream) in (0..).zip(exec.streams) {
            match stream {
                Stdio::Inherited => {}
                Stdio::File(file) => pass_on(file.as_raw_fd(), number)?,
                Stdio::Fifo { path, arrivals } => {
                    let open =
                        |flags| rustix::fs::open(path, flags | OFlags::CLOEXEC | OFlags::NOFOLLOW, Mode::empty());
                    spares[number as usize] = Some(open(OFlags::RDONLY | OFlags::NONBLOCK)?.into_raw_fd());
                    pass_on(open(OFlags::WRONLY)?.into_raw_fd(), number)?;
                    forget_arrivals(arrivals);
                }
            }
        }
        if let Some(limit) = exec.file_limit {
            rustix::process::setrlimit(Resource::Nofile, limit)?;
        }
        for spare in spares.into_iter().flatten() {
            pass_spare_on(spare, &spares)?;
        }
        if let Some(mask) = exec.umask {
            rustix::process::umask(Mode::from_raw_mode(mask));
        }
        if let Some(nice) = exec.nice
            && nice > rustix::process::getpriority_process(None)?
        {
            rustix::process::setpriority_process(None, nice)?;
        }
        Ok(())
    }

    /// A detached child starts with every signal at its default. Any other ignores and blocks what its parent does,
    /// except SIGPIPE, which Rust ignores of its own accord.
    fn reset_signals(&mut self) {
        // SAFETY: zeroes are a valid `sigaction`, and stand for the default action.
        unsafe {
            let default: libc::sigaction = mem::zeroed();
            for signal in 1..=libc::SIGRTMAX() {
                let mut before: libc::sigaction = mem::zeroed();
                libc::sigaction(signal, &raw const default, &raw mut before);
                if !self.exec.detached && before.sa_sigaction == libc::SIG_IGN && signal != libc::SIGPIPE {
                    libc::sigaction(signal, &raw const before, ptr::null_mut());
                }
            }
            let mask = if self.exec.detached { mem::zeroed() } else { self.signal_mask };
            libc::sigprocmask(libc::SIG_SETMASK, &raw const mask, ptr::null_mut());
        }
    }
}

/// Opening a pipe for writing counts as an arrival. stdout would then always seem to have been written to first.
fn forget_arrivals(arrivals: RawFd) {
    let mut events = [libc::epoll_event { events: 0, u64: 0 }; 2];
    // SAFETY: the buffer has room for two events, and the call does not wait.
    unsafe { libc::epoll_wait(arrivals, events.as_mut_ptr(), 2, 0) };
}

/// Gives a descriptor a number that the limit allows, and that neither an inherited one nor another spare has.
fn pass_spare_on(spare: RawFd, spares: &[Option<RawFd>]) -> Result<(), Errno> {
    for number in (FIRST_SPARE..2 * FIRST_SPARE).chain((3..FIRST_SPARE).rev()) {
        // SAFETY: reading a descriptor's flags touches no memory.
        let flags = unsafe { libc::fcntl(number, libc::F_GETFD) };
        let is_inherited = flags >= 0 && flags & libc::FD_CLOEXEC == 0;
        let is_another_spare = number != spare && spares.contains(&Some(number));
        if !is_inherited && !is_another_spare && pass_on(spare, number).is_ok() {
            return Ok(());
        }
    }
    Err(Errno::MFILE)
}

/// Makes a descriptor outlast `exec`, under this number.
fn pass_on(descriptor: RawFd, number: RawFd) -> Result<(), Errno> {
    // SAFETY: this changes the child's own table of descriptors, and touches no memory.
    let result = unsafe {
        if descriptor == number { libc::fcntl(number, libc::F_SETFD, 0) } else { libc::dup2(descriptor, number) }
    };
    check(result)?;
    Ok(())
}

fn check(result: c_int) -> Result<c_int, Errno> {
    if result < 0 { Err(last_errno()) } else { Ok(result) }
}

fn last_errno() -> Errno {
    Errno::from_io_error(&io::Error::last_os_error()).unwrap_or(Errno::IO)
}
