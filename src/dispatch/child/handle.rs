//! The parent's side of a dispatcher process.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, Write};
use std::net::Shutdown;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::time::Duration;

use libc::{SIGCONT, SIGHUP, SIGINT, SIGTERM, SIGTSTP};
use rustix::fs::{MemfdFlags, memfd_create};

use super::messages::{Request, Update};
use crate::dispatch::log_copier::adopt_pipes;
use crate::dispatch::options::Starter;
use crate::dispatch::reexec::{Role, start_padq};
use crate::model::{Error, IoContext, Result};
use crate::process::signals::{self, Reporting};
use crate::process::{Child, Exit, Stdio, current_environment, reap_strays_beside, wait_for_any};
use crate::queue::Queue;

pub struct DispatcherProcess<'a> {
    queue: &'a Queue,
    child: Child,
    /// This field comes first so that it is dropped before the socket that it writes to.
    _reporting: Option<Reporting>,
    socket: BufReader<UnixStream>,
    /// The dispatcher writes here only if it crashes.
    stderr: File,
}

/// How a dispatcher process has ended without a result.
pub struct Crash {
    /// As a shell gives it.
    pub exit_code: u8,
    pub message: String,
}

impl<'a> DispatcherProcess<'a> {
    /// From now on INT, TERM and HUP go to the dispatcher, and it claims nothing while this process is suspended.
    pub fn start_in_front_of(queue: &'a Queue, request: Request, prints_logs: bool) -> Result<Self> {
        Self::start(queue, request, prints_logs, |socket| {
            let reporting = Reporting::to(socket.as_fd());
            for signal in [SIGINT, SIGTERM, SIGCONT] {
                signals::catch(signal);
            }
            for signal in [SIGHUP, SIGTSTP] {
                signals::catch_unless_ignored(signal);
            }
            Some(reporting)
        })
    }

    /// This process keeps its signals for itself.
    pub fn start_beside(queue: &'a Queue, request: Request) -> Result<Self> {
        Self::start(queue, request, false, |_| None)
    }

    fn start(
        queue: &'a Queue,
        mut request: Request,
        prints_logs: bool,
        report_signals: impl FnOnce(&UnixStream) -> Option<Reporting>,
    ) -> Result<Self> {
        let presence = queue.presence();
        let printer = if prints_logs { Some(presence.token()) } else { None };
        let reporter = if request.options.wanted.is_none() { Some(presence.token()) } else { None };
        request.options.starter =
            Some(Starter { enclosing_jobs: queue.enclosing_job_ids()?, init: presence.init(), printer, reporter });
        let start = || {
            let (socket, theirs) = UnixStream::pair()?;
            let reporting = report_signals(&socket);
            let mut stdin = file_in_memory()?;
            let stderr = file_in_memory()?;
            stdin.write_all(&serde_json::to_vec(&request)?)?;
            stdin.rewind()?;
            let mut environment = current_environment();
            // The dispatcher inherits this process's directory. A `chdir` to it might be refused.
            environment.cwd = None;
            let streams = [stdin.as_fd(), theirs.as_fd(), stderr.as_fd()].map(Stdio::File);
            let child = start_padq(&Role::Dispatcher, queue.path(), &environment, streams)?;
            io::Result::Ok(Self {
                queue,
                child,
                _reporting: reporting,
                socket: BufReader::with_capacity(64 << 10, socket),
                stderr,
            })
        };
        start().on_queue("start a dispatcher for", queue.path())
    }

    /// The next update, unless none comes within this time. After [`Update::End`] the process is gone.
    pub fn next(&mut self, longest: Duration) -> Result<Option<Update>, Crash> {
        if rustix::process::getpid().is_init() {
            reap_strays_beside(self.child.pid());
        }
        if self.socket.buffer().is_empty() {
            let [has_update] = wait_for_any([Some(self.socket.get_ref().as_fd())], Some(longest));
            if !has_update {
                return Ok(None);
            }
        }
        let update = Update::read(&mut self.socket).map_err(|_| self.crash())?;
        if let Update::End(Err(Error::Unusable(_) | Error::NoQueue { .. })) = update {
            // The dispatcher may have met damage, and this process is the last to close the file.
            self.queue.leave_untouched();
        }
        if let Update::End(_) = update {
            let _ = self.child.wait();
        }
        Ok(Some(update))
    }

    /// Tells the dispatcher to claim no more, and to end when its jobs have.
    pub fn finish(&self) {
        let _ = self.socket.get_ref().shutdown(Shutdown::Write);
    }

    fn crash(&mut self) -> Crash {
        self.finish();
        let (exit_code, how) = match self.child.wait() {
            Ok(Exit::Signal(signal)) => (128 + signal, format!("was ended by signal {signal}")),
            Ok(Exit::Code(code)) => (code.max(1), format!("has ended with exit code {code}")),
            Err(_) => (1, "has ended".into()),
        };
        // A pipe keeps its content only while somebody has it open, and the jobs may end before the next padq starts.
        if let Ok((orphans, _)) = self.queue.survey() {
            for orphan in &orphans {
                adopt_pipes(self.queue, orphan);
            }
        }
        let mut message = format!("the dispatcher {how}, and the next drain takes over what it ran");
        let stderr = self.read_stderr().unwrap_or_default();
        if !stderr.trim().is_empty() {
            message = format!("{message}: {}", stderr.trim());
        }
        Crash { exit_code, message }
    }

    fn read_stderr(&mut self) -> io::Result<String> {
        let mut text = String::new();
        self.stderr.rewind()?;
        self.stderr.read_to_string(&mut text)?;
        Ok(text)
    }
}

fn file_in_memory() -> io::Result<File> {
    Ok(memfd_create("padq", MemfdFlags::CLOEXEC)?.into())
}
