use std::collections::BTreeMap;
use std::ffi::{CString, OsStr, c_char};
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Once, RwLock};
use std::{env, io, ptr};

use rustix::fs::{Access, Mode, access};
use rustix::io::Errno;
use rustix::process::{Pid, WaitId, WaitIdOptions, umask, waitid};

use super::own::{current_umask, is_ignored, restore_default};
use crate::model::{Argv, Environment};

/// `posix_spawn` cannot set a umask, so a child that needs another one borrows the process's, alone.
pub(super) static UMASK: RwLock<()> = RwLock::new(());

/// Where a child finds its keepsake: above the numbers that shell scripts use for themselves.
const KEEPSAKE: i32 = 63;

/// A process to start. This goes through `posix_spawn`, which does not copy the parent's page tables as `fork` does.
pub struct Spawn<'a> {
    pub argv: &'a Argv,
    /// Layers, of which later ones win.
    pub environment: &'a [&'a Environment],
    pub streams: Streams<'a>,
    /// A session of its own with default signals; otherwise it stays in the caller's process group.
    pub detached: bool,
    /// A descriptor for this child alone to inherit. Clearing close-on-exec instead would leak it to its siblings.
    pub keepsake: Option<BorrowedFd<'a>>,
}

/// Standard input, output and error. `None` is the parent's.
pub type Streams<'a> = [Option<BorrowedFd<'a>>; 3];

pub struct SpawnError {
    pub message: String,
    /// As in a shell: 127 if the program is missing, else 126.
    pub exit_code: u8,
    /// The machine is out of processes, memory or descriptors, which is not the command's fault.
    pub is_transient: bool,
}

pub struct Child(pub Pid);

#[derive(Clone, Copy)]
pub enum Exit {
    Code(u8),
    Signal(u8),
}

impl Spawn<'_> {
    pub fn start(&self) -> Result<Child, SpawnError> {
        // If SIGCHLD was inherited as ignored, the kernel would throw exit statuses away.
        static KEEP_STATUSES: Once = Once::new();
        KEEP_STATUSES.call_once(|| {
            if is_ignored(libc::SIGCHLD) {
                restore_default(libc::SIGCHLD);
            }
        });

        let name = OsStr::from_bytes(self.argv.words().next().unwrap_or_default());
        let cwd = self.environment.iter().rev().find_map(|layer| layer.cwd.as_deref());
        let started = self.find(name, cwd).and_then(|program| match self.call(&[], &program, cwd) {
            // A script without `#!` goes to the shell, as it does from execvp.
            Err(Errno::NOEXEC) => self.call(&[Path::new("sh"), &program], Path::new("/bin/sh"), cwd),
            started => started,
        });
        started.map_err(|errno| {
            let unenterable = cwd.and_then(|cwd| Some((cwd, access(cwd.join("."), Access::EXEC_OK).err()?)));
            let message = match unenterable {
                Some((cwd, errno)) => format!("cannot enter the working directory {}: {errno}", cwd.display()),
                None => format!("cannot run {}: {errno}", name.display()),
            };
            SpawnError {
                message,
                exit_code: if errno == Errno::NOENT && unenterable.is_none() { 127 } else { 126 },
                is_transient: matches!(errno, Errno::AGAIN | Errno::NOMEM | Errno::MFILE | Errno::NFILE),
            }
        })
    }

    /// Looks the program up in the child's `PATH`. `posix_spawnp` would search the parent's.
    fn find(&self, name: &OsStr, cwd: Option<&Path>) -> Result<PathBuf, Errno> {
        if name.as_bytes().contains(&b'/') {
            return Ok(name.into());
        }
        let path = self.environment.iter().rev().find_map(|layer| layer.get("PATH"));
        let mut failure = Errno::NOENT;
        for folder in env::split_paths(path.unwrap_or(OsStr::new("/usr/local/bin:/usr/bin:/bin"))) {
            let candidate = cwd.unwrap_or(Path::new(".")).join(folder).join(name);
            match access(&candidate, Access::EXEC_OK) {
                Ok(()) if candidate.is_file() => return Ok(candidate),
                Err(Errno::ACCESS) => failure = Errno::ACCESS,
                _ => {}
            }
        }
        Err(failure)
    }

    /// Runs `program`. If `lead` is not empty, it takes the place of the command's first word.
    fn call(&self, lead: &[&Path], program: &Path, cwd: Option<&Path>) -> Result<Child, Errno> {
        let mut argv = Strings::default();
        lead.iter().for_each(|word| argv.push(&[word.as_os_str().as_bytes()]));
        self.argv.words().skip(usize::from(!lead.is_empty())).for_each(|word| argv.push(&[word]));
        let pairs = self.environment.iter().flat_map(|layer| &layer.variables);
        let variables: BTreeMap<_, _> = pairs.map(|(name, value)| (name.as_bytes(), value.as_bytes())).collect();
        let mut envp = Strings::default();
        variables.into_iter().for_each(|(name, value)| envp.push(&[name, b"=", value]));
        let c_path = |path: &Path| CString::new(path.as_os_str().as_bytes()).map_err(|_| Errno::INVAL);
        let (program, cwd) = (c_path(program)?, cwd.map(c_path).transpose()?);

        let own_mask = current_umask();
        match self.environment.iter().rev().find_map(|layer| layer.umask).filter(|mask| *mask != own_mask) {
            None => {
                let _shared = UMASK.read();
                self.posix_spawn(&program, cwd.as_ref(), &argv, &envp)
            }
            Some(mask) => {
                let _alone = UMASK.write();
                let before = umask(Mode::from_raw_mode(mask));
                let child = self.posix_spawn(&program, cwd.as_ref(), &argv, &envp);
                umask(before);
                child
            }
        }
    }

    fn posix_spawn(
        &self,
        program: &CString,
        cwd: Option<&CString>,
        argv: &Strings,
        envp: &Strings,
    ) -> Result<Child, Errno> {
        let check = |code| if code == 0 { Ok(()) } else { Err(Errno::from_raw_os_error(code)) };
        let (argv, envp) = (argv.pointers(), envp.pointers());
        let (mut actions, mut attributes, mut signals) =
            (MaybeUninit::uninit(), MaybeUninit::uninit(), MaybeUninit::uninit());
        let (actions, attributes, signals) = (actions.as_mut_ptr(), attributes.as_mut_ptr(), signals.as_mut_ptr());
        let mut pid = 0;
        // SAFETY: each of the three objects is initialised before use, and the two that own memory are destroyed
        // once, after it. The strings and the null-terminated pointer arrays outlive the call.
        unsafe {
            libc::posix_spawn_file_actions_init(actions);
            libc::posix_spawnattr_init(attributes);
            let mut spawn = || {
                for (number, from) in (0..).zip(self.streams).chain([(KEEPSAKE, self.keepsake)]) {
                    if let Some(from) = from {
                        check(libc::posix_spawn_file_actions_adddup2(actions, from.as_raw_fd(), number))?;
                    }
                }
                if let Some(cwd) = cwd {
                    check(libc::posix_spawn_file_actions_addchdir_np(actions, cwd.as_ptr()))?;
                }
                libc::sigemptyset(signals);
                let mut flags = libc::POSIX_SPAWN_SETSIGDEF;
                if self.detached {
                    check(libc::posix_spawnattr_setsigmask(attributes, signals))?;
                    libc::sigfillset(signals);
                    flags |= libc::POSIX_SPAWN_SETSIGMASK | i32::from(libc::POSIX_SPAWN_SETSID);
                }
                // Rust ignores SIGPIPE, which no child should inherit.
                libc::sigaddset(signals, libc::SIGPIPE);
                check(libc::posix_spawnattr_setsigdefault(attributes, signals))?;
                check(libc::posix_spawnattr_setflags(attributes, flags as _))?;
                check(libc::posix_spawn(
                    &raw mut pid,
                    program.as_ptr(),
                    actions,
                    attributes,
                    argv.as_ptr(),
                    envp.as_ptr(),
                ))
            };
            let spawned = spawn();
            libc::posix_spawn_file_actions_destroy(actions);
            libc::posix_spawnattr_destroy(attributes);
            spawned?;
        }
        Pid::from_raw(pid).map(Child).ok_or(Errno::CHILD)
    }
}

impl Child {
    /// Waits for the child's end and collects it.
    pub fn wait(&self) -> io::Result<Exit> {
        let status = rustix::io::retry_on_intr(|| waitid(WaitId::Pid(self.0), WaitIdOptions::EXITED))?;
        let exit = status.and_then(|status| {
            let code = status.exit_status().map(|code| Exit::Code(code as u8));
            code.or(status.terminating_signal().map(|signal| Exit::Signal(signal as u8)))
        });
        exit.ok_or_else(|| io::Error::other("the kernel gave no exit status"))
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
        parts.iter().for_each(|part| self.bytes.extend_from_slice(part));
        self.bytes.push(0);
    }

    fn pointers(&self) -> Vec<*mut c_char> {
        self.starts
            .iter()
            .map(|&start| self.bytes[start..].as_ptr().cast_mut().cast())
            .chain([ptr::null_mut()])
            .collect()
    }
}
