//! Starting a command, and collecting it.

use std::collections::BTreeMap;
use std::ffi::{CString, OsStr, c_char};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::{env, io, ptr};

use rustix::fs::{Access, access};
use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process, waitid};

use super::diagnosis::{has_crlf, why_not_runnable};
use super::exec::{Exec, Failure, Note, Started, Stdio};
use super::limits::original_file_limit;
use super::root::Root;
use super::signals::keep_exit_statuses;
use crate::model::{Argv, Environment, is_shortage};

/// A process to start.
pub struct Spawn<'a> {
    pub argv: &'a Argv,
    /// The file to run, if that is not the first word of `argv`.
    pub program: Option<&'a Path>,
    /// The environment in layers, of which later ones win.
    pub environment: &'a [&'a Environment],
    /// Standard input, output and error.
    pub streams: [Stdio<'a>; 3],
    /// Whether it gets a session of its own, with default signals. Otherwise it stays in the caller's process group.
    pub detached: bool,
    /// Whether the kernel kills it when the thread that has started it ends.
    pub dies_with_parent: bool,
    /// Its nice value, if that is higher than this process's.
    pub nice: Option<i32>,
    /// A descriptor for this child alone to inherit, which shows that it lives.
    pub mark: Option<BorrowedFd<'a>>,
    pub note: Option<Note<'a>>,
}

pub enum SpawnError {
    /// The exit code is that of a shell: 127 if the program is missing, else 126.
    Command { message: String, exit_code: u8 },
    /// The command is not at fault: the machine is out of processes, memory or descriptors, for example.
    Machine(String),
}

pub struct Child(Started);

#[derive(Clone, Copy)]
pub enum Exit {
    Code(u8),
    Signal(u8),
}

impl<'a> Spawn<'a> {
    /// A process in a session of its own.
    pub fn detached(argv: &'a Argv, environment: &'a [&'a Environment], streams: [Stdio<'a>; 3]) -> Self {
        Self {
            argv,
            program: None,
            environment,
            streams,
            detached: true,
            dies_with_parent: false,
            nice: None,
            mark: None,
            note: None,
        }
    }

    pub fn start(&self) -> Result<Child, SpawnError> {
        static FIRST: Once = Once::new();
        FIRST.call_once(keep_exit_statuses);

        let program = self.find().map_err(|errno| self.explain(Failure::Program(errno), None))?;
        let started = match self.exec(&[], &program) {
            // A script without `#!` goes to the shell, as it does from execvp.
            Err(Failure::Program(Errno::NOEXEC)) => self.exec(&[Path::new("sh"), &program], Path::new("/bin/sh")),
            started => started,
        };
        started.map(Child).map_err(|failure| self.explain(failure, Some(&program)))
    }

    /// Explains an exit code of 127, if it comes from `env` failing to find the interpreter of a script with CRLF.
    pub fn explain_not_found(&self) -> Option<String> {
        let program = self.find().ok()?;
        let cause = has_crlf(&self.directory().join(program))?;
        Some(format!("cannot run {}: {cause}", self.name().display()))
    }

    fn name(&self) -> &OsStr {
        OsStr::from_bytes(self.argv.words().next().unwrap_or_default())
    }

    fn cwd(&self) -> Option<&Path> {
        self.environment.iter().rev().find_map(|layer| layer.cwd.as_deref())
    }

    /// The directory from which the child's relative paths count.
    fn directory(&self) -> &Path {
        self.cwd().unwrap_or(Path::new("."))
    }

    /// Sorts a failure into the command's or the machine's, and puts it into words.
    fn explain(&self, failure: Failure, program: Option<&Path>) -> SpawnError {
        let errno = match failure {
            Failure::Setup(errno) => return SpawnError::Machine(format!("cannot start a process: {errno}")),
            Failure::Directory(errno) | Failure::Program(errno) => errno,
        };
        if is_shortage(&errno.into()) {
            return SpawnError::Machine(format!("cannot start a process: {errno}"));
        }
        // A directory that is gone also hides a program that is looked up in it.
        if let Some(cwd) = self.cwd()
            && let Err(errno) = access(cwd.join("."), Access::EXEC_OK)
        {
            let message = format!("cannot enter the working directory {}: {errno}", cwd.display());
            return SpawnError::Command { message, exit_code: 126 };
        }
        let cause = program.and_then(|program| why_not_runnable(program, self.directory(), errno));
        let message = format!("cannot run {}: {}", self.name().display(), cause.unwrap_or_else(|| errno.to_string()));
        SpawnError::Command { message, exit_code: if errno == Errno::NOENT { 127 } else { 126 } }
    }

    /// Looks the program up in the child's `PATH`. `execvp` would search the parent's.
    fn find(&self) -> Result<PathBuf, Errno> {
        if let Some(program) = self.program {
            return Ok(program.into());
        }
        let name = self.name();
        if name.as_bytes().contains(&b'/') {
            return Ok(name.into());
        }
        let path = self.environment.iter().rev().find_map(|layer| layer.get("PATH"));
        let mut failure = Errno::NOENT;
        for folder in env::split_paths(path.unwrap_or(OsStr::new("/usr/local/bin:/usr/bin:/bin"))) {
            let candidate = self.directory().join(folder).join(name);
            match access(&candidate, Access::EXEC_OK) {
                Ok(()) if candidate.is_file() => return Ok(candidate),
                Err(Errno::ACCESS) => failure = Errno::ACCESS,
                Err(errno) if is_shortage(&errno.into()) => return Err(errno),
                _ => {}
            }
        }
        Err(failure)
    }

    /// Runs `program`. If `lead` is not empty, it takes the place of the command's first word.
    fn exec(&self, lead: &[&Path], program: &Path) -> Result<Started, Failure> {
        let mut argv = Strings::default();
        for word in lead {
            argv.push(&[word.as_os_str().as_bytes()]);
        }
        let words_replaced = if lead.is_empty() { 0 } else { 1 };
        for word in self.argv.words().skip(words_replaced) {
            argv.push(&[word]);
        }
        let pairs = self.environment.iter().flat_map(|layer| &layer.variables);
        let variables: BTreeMap<_, _> = pairs.map(|(name, value)| (name.as_bytes(), value.as_bytes())).collect();
        let mut envp = Strings::default();
        for (name, value) in variables {
            envp.push(&[name, b"=", value]);
        }
        let c_path = |path: &Path| CString::new(path.as_os_str().as_bytes()).or(Err(Failure::Program(Errno::INVAL)));
        let cwd = self.cwd().map(c_path).transpose()?;
        let exec = Exec {
            program: &c_path(program)?,
            argv: &argv.pointers(),
            envp: &envp.pointers(),
            cwd: cwd.as_deref(),
            umask: self.environment.iter().rev().find_map(|layer| layer.umask),
            nice: self.nice,
            file_limit: original_file_limit(),
            streams: self.streams,
            detached: self.detached,
            dies_with_parent: self.dies_with_parent,
            mark: self.mark,
            note: self.note,
        };
        exec.start()
    }
}

impl From<SpawnError> for io::Error {
    fn from(error: SpawnError) -> Self {
        match error {
            SpawnError::Command { message, .. } => Self::other(message),
            SpawnError::Machine(message) => Self::new(io::ErrorKind::ResourceBusy, message),
        }
    }
}

impl Child {
    pub fn pid(&self) -> Pid {
        self.0.pid
    }

    pub fn root(&self) -> Root {
        self.0.root
    }

    /// Becomes readable when the child has ended.
    pub fn pidfd(&self) -> BorrowedFd<'_> {
        self.0.pidfd.as_fd()
    }

    pub fn is_in_our_process_group(&self) -> bool {
        // SAFETY: `getpgid` takes no pointers. A group from outside this pid namespace reads as 0.
        unsafe { libc::getpgid(self.pid().as_raw_pid()) == libc::getpgid(0) }
    }

    pub fn signal(&self, signal: i32) {
        if let Some(signal) = Signal::from_named_raw(signal) {
            // A child that we may not signal is waited for.
            let _ = kill_process(self.pid(), signal);
        }
    }

    /// Waits for the child's end and collects it.
    pub fn wait(&self) -> io::Result<Exit> {
        let status = rustix::io::retry_on_intr(|| waitid(WaitId::Pid(self.pid()), WaitIdOptions::EXITED))?;
        if let Some(status) = status {
            if let Some(code) = status.exit_status() {
                return Ok(Exit::Code(code as u8));
            }
            if let Some(signal) = status.terminating_signal() {
                return Ok(Exit::Signal(signal as u8));
            }
        }
        Err(io::Error::other("the kernel gave no exit status"))
    }
}

/// C strings in one buffer.
#[derive(Default)]
struct Strings {
    bytes: Vec<u8>,
    starts: Vec<usize>,
}

impl Strings {
    fn push(&mut self, parts: &[&[u8]]) {
        self.starts.push(self.bytes.len());
        for part in parts {
            self.bytes.extend_from_slice(part);
        }
        self.bytes.push(0);
    }

    fn pointers(&self) -> Vec<*const c_char> {
        self.starts.iter().map(|&start| self.bytes[start..].as_ptr().cast()).chain([ptr::null()]).collect()
    }
}
