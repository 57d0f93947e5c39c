//! Telling a signal to this process from one to its whole process group.
//!
//! The two look alike to their receiver. So a second process waits in the group with every signal blocked, and is asked
//! whether it got that signal too.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::io::{self, Read, Write};
use std::mem::{self, MaybeUninit};
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::time::Duration;
use std::{env, ptr};

use rustix::process::{Pid, Signal, WaitOptions, kill_process, waitpid};

/// The witness's name and command line. If it looked like padq, `pkill padq` would seem to be meant for the group.
const NAME: &CStr = c"signal-witness";
/// How long after this process the group may get a signal. `timeout` sends one to each, in that order.
const LATEST_ECHO: libc::timespec = libc::timespec { tv_sec: 0, tv_nsec: 100_000_000 };
/// A witness that has been stopped does not answer.
const LATEST_ANSWER: Duration = Duration::from_secs(2);

unsafe extern "C" {
    /// The start of the command line that `/proc` shows.
    static program_invocation_name: *mut c_char;
}

pub struct Witness {
    pid: Pid,
    socket: UnixStream,
}

struct Setup {
    socket: RawFd,
    parents_socket: RawFd,
    command_line_bytes: usize,
}

impl Witness {
    /// The witness keeps a copy of every open descriptor, so start it before any lock is taken.
    pub fn start() -> io::Result<Self> {
        let (socket, theirs) = UnixStream::pair()?;
        let command_line_bytes = env::args_os().map(|word| word.len() + 1).sum();
        let mut setup = Setup { socket: theirs.as_raw_fd(), parents_socket: socket.as_raw_fd(), command_line_bytes };
        let mut stack = MaybeUninit::<[u128; 2048]>::uninit();
        // SAFETY: zeroes are a valid `sigset_t`. The child has its own copy of our memory, and only makes system calls.
        let pid = unsafe {
            let mut all = mem::zeroed();
            let mut before = mem::zeroed();
            libc::sigfillset(&raw mut all);
            libc::pthread_sigmask(libc::SIG_SETMASK, &raw const all, &raw mut before);
            // This is a fork without SIGCHLD, which keeps the child out of every wait for "any child".
            let pid = libc::clone(answer_questions, stack.as_mut_ptr().add(1).cast(), 0, (&raw mut setup).cast());
            libc::pthread_sigmask(libc::SIG_SETMASK, &raw const before, ptr::null_mut());
            pid
        };
        let pid = Pid::from_raw(pid.max(0)).ok_or_else(io::Error::last_os_error)?;
        Ok(Self { pid, socket })
    }

    /// Whether the group has had this signal since the last question about it. A "no" takes a moment.
    pub fn has_seen(&self, signal: i32) -> bool {
        match self.ask(signal) {
            Ok(has_seen) => has_seen,
            Err(_) => {
                // A late answer would be taken for that to the next question.
                let _ = self.socket.shutdown(std::net::Shutdown::Both);
                false
            }
        }
    }

    fn ask(&self, signal: i32) -> io::Result<bool> {
        let mut socket = &self.socket;
        socket.set_read_timeout(Some(LATEST_ANSWER))?;
        socket.write_all(&[signal as u8])?;
        let mut answer = [0];
        socket.read_exact(&mut answer)?;
        Ok(answer == [1])
    }
}

impl Drop for Witness {
    fn drop(&mut self) {
        let _ = kill_process(self.pid, Signal::KILL);
        let _ = waitpid(Some(self.pid), WaitOptions::from_bits_retain(libc::__WCLONE.cast_unsigned()));
    }
}

/// The loop of the witness. It ends when its parent does, which closes the socket.
extern "C" fn answer_questions(setup: *mut c_void) -> c_int {
    // SAFETY: `setup` and the command line are this process's own copies, and the lengths are theirs.
    unsafe {
        let Setup { socket, parents_socket, command_line_bytes } = *setup.cast();
        libc::close(parents_socket);
        libc::prctl(libc::PR_SET_NAME, NAME.as_ptr());
        program_invocation_name.write_bytes(0, command_line_bytes);
        program_invocation_name.copy_from(NAME.as_ptr(), NAME.count_bytes().min(command_line_bytes.saturating_sub(1)));

        let mut signal = 0u8;
        while libc::read(socket, (&raw mut signal).cast(), 1) == 1 {
            let mut asked = mem::zeroed();
            libc::sigaddset(&raw mut asked, signal.into());
            let answer = u8::from(libc::sigtimedwait(&raw const asked, ptr::null_mut(), &LATEST_ECHO) > 0);
            libc::write(socket, (&raw const answer).cast(), 1);
        }
    }
    0
}
