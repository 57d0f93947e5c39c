//! One process that a test starts.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{Seek, Write};
use std::os::unix::fs::FileExt;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};

use rustix::process::Signal;

use super::{children, is_alive, until};

pub struct Call(Command);

/// It is killed when dropped, so that a failed test leaves nothing behind.
pub struct Started {
    child: Child,
    name: String,
    // Files, not pipes: a job's daemon may keep them open, and nothing has to read while the process runs.
    stdout: File,
    stderr: File,
}

pub struct Finished {
    /// As in a shell: 128+N for a signal.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Call {
    pub fn new(mut command: Command) -> Self {
        command.stdin(Stdio::null());
        Self(command)
    }

    pub fn arg(mut self, argument: impl AsRef<OsStr>) -> Self {
        self.0.arg(argument);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.0.env(name, value);
        self
    }

    pub fn stdin(mut self, content: impl AsRef<[u8]>) -> Self {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(content.as_ref()).and_then(|()| file.rewind()).unwrap();
        self.0.stdin(file);
        self
    }

    pub fn start(mut self) -> Started {
        let [stdout, stderr] = [(); 2].map(|()| tempfile::tempfile().unwrap());
        let child = self.0.stdout(stdout.try_clone().unwrap()).stderr(stderr.try_clone().unwrap()).spawn().unwrap();
        Started { child, name: format!("{:?}", self.0.get_args().collect::<Vec<_>>()), stdout, stderr }
    }

    #[track_caller]
    pub fn finish(self) -> Finished {
        self.start().finish()
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Finished {
        self.start().exits(code)
    }
}

impl Started {
    pub fn pid(&self) -> i32 {
        self.child.id().cast_signed()
    }

    pub fn signal(&self, signal: Signal) {
        super::signal(self.pid(), signal);
    }

    /// `kill -9`, and waits until it is gone.
    pub fn kill(self) {}

    /// The pid of the dispatcher behind a drain, once it has one.
    #[track_caller]
    pub fn dispatcher(&self) -> i32 {
        until(&format!("{} has a dispatcher", self.name), || !children(self.pid()).is_empty());
        children(self.pid())[0]
    }

    /// Kills a drain and its dispatcher, and waits until both are gone.
    #[track_caller]
    pub fn kill_with_dispatcher(self) {
        let dispatcher = self.dispatcher();
        super::signal(dispatcher, Signal::KILL);
        until("the dispatcher is gone", || !is_alive(dispatcher));
    }

    pub fn is_running(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    #[track_caller]
    pub fn await_stderr(&self, text: &str) {
        until(&format!("{} says '{text}'", self.name), || read(&self.stderr).contains(text));
    }

    #[track_caller]
    pub fn await_stdout(&self, text: &str) {
        until(&format!("{} prints '{text}'", self.name), || read(&self.stdout).contains(text));
    }

    #[track_caller]
    pub fn finish(mut self) -> Finished {
        until(&format!("{} has ended", self.name.clone()), || !self.is_running());
        let status = self.child.wait().unwrap();
        let code = status.code().or(status.signal().map(|signal| 128 + signal)).unwrap();
        Finished { code, stdout: read(&self.stdout), stderr: read(&self.stderr) }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Finished {
        let name = self.name.clone();
        let finished = self.finish();
        assert_eq!(finished.code, code, "{name}\nstdout: {}\nstderr: {}", finished.stdout, finished.stderr);
        finished
    }

    /// Asks a following drain to finish, and expects this of it.
    #[track_caller]
    pub fn terminate(self, code: i32) -> Finished {
        self.signal(Signal::TERM);
        self.exits(code)
    }
}

impl Drop for Started {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

impl Finished {
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "expected '{text}' on stderr, which has: {}", self.stderr);
        self
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "expected '{text}' on stdout, which has: {}", self.stdout);
        self
    }
}

fn read(file: &File) -> String {
    let mut bytes = vec![0; file.metadata().unwrap().len() as usize];
    file.read_exact_at(&mut bytes, 0).unwrap();
    String::from_utf8_lossy(&bytes).into()
}
