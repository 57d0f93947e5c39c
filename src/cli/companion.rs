//! The dispatcher behind `--drain`.
//!
//! It is a process of its own, in a session of its own. If the waiter is interrupted, gives up or is killed, the jobs
//! that it has started, which may be other pipelines', still run to their end and are recorded.

use std::fs::File;
use std::io::{self, BufRead, PipeReader, PipeWriter, Read, Write};
use std::os::fd::AsFd;
use std::path::Path;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{WaitOptions, waitpid};

use super::output::say;
use crate::model::{Argv, Error, IoContext, JobId, Result, Time};
use crate::process::{Child, Spawn, close_inherited_on_exec, current_environment, relay};
use crate::queue::{Duty, Queue};

/// With nothing left to run it ends within this.
const PROMPT: Duration = Duration::from_millis(500);

pub struct Companion {
    child: Child,
    /// It claims for as long as this is open.
    leash: PipeWriter,
    complaints: PipeReader,
}

impl Companion {
    pub fn start(queue: &Queue, ids: &[JobId]) -> Result<Self> {
        let start = || {
            let program = std::env::current_exe()?;
            let words = [
                program.as_os_str(),
                "drain".as_ref(),
                "--companion".as_ref(),
                "--queue".as_ref(),
                queue.path().as_ref(),
            ];
            let ((orders, mut leash), (complaints, stderr)) = (io::pipe()?, io::pipe()?);
            let nowhere = File::options().write(true).open("/dev/null")?;
            close_inherited_on_exec()?;
            let mut environment = current_environment();
            environment.cwd = None;
            let spawn = Spawn {
                argv: &Argv::new(words).map_err(io::Error::other)?,
                environment: &[&environment],
                streams: [Some(orders.as_fd()), Some(nowhere.as_fd()), Some(stderr.as_fd())],
                detached: true,
                keepsake: None,
            };
            let child = spawn.start().map_err(|error| io::Error::other(error.message))?;
            drop(orders);
            leash.write_all(format!("{}\n", serde_json::to_string(ids)?).as_bytes())?;
            io::Result::Ok(Self { child, leash, complaints })
        };
        let mut companion = start().on_queue("start a dispatcher for", queue.path())?;
        // Inside a job the wait is checked for a deadlock at once, and that must count this dispatcher's slots.
        while queue.host().is_some() && !queue.presence().others_do(Duty::Serving(ids[0])) {
            companion.check()?;
            std::thread::sleep(Duration::from_millis(1));
        }
        Ok(companion)
    }

    /// The other end: the jobs for which this dispatcher was started.
    pub fn orders() -> Result<Vec<JobId>> {
        let mut line = String::new();
        io::stdin()
            .lock()
            .read_line(&mut line)
            .and_then(|_| Ok(serde_json::from_str(&line)?))
            .on_input(Path::new("stdin"))
    }

    /// The other end: returns when the waiter has let go.
    pub fn until_dismissed() {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
    }

    /// Fails if the dispatcher has ended before its time.
    pub fn check(&mut self) -> Result<()> {
        if let Ok(None) = waitpid(Some(self.child.0), WaitOptions::NOHANG) {
            return Ok(());
        }
        let mut said = String::new();
        let _ = self.complaints.read_to_string(&mut said);
        let why = said.lines().last().map_or("it was stopped", |line| line.trim_start_matches("padq: "));
        Err(Error::Busy(format!("the dispatcher behind --drain has ended: {why}")))
    }

    /// Lets it finish what it has started, since a CI runner would kill it with the step and those jobs would be lost.
    /// A signal or the deadline ends the stay, and it finishes them by itself.
    pub fn dismiss(mut self, deadline: Option<Time>) {
        drop(self.leash);
        let (began, mut has_spoken, mut said) = (Instant::now(), false, [0; 4096]);
        while relay::ending().is_none()
            && (began.elapsed() < PROMPT || deadline.is_none_or(|deadline| Time::now() < deadline))
        {
            // Its stderr closes when it ends.
            let mut stderr = [PollFd::new(&self.complaints, PollFlags::IN)];
            if poll(&mut stderr, Some(&Timespec { tv_sec: 0, tv_nsec: 100_000_000 })) == Ok(1) {
                match self.complaints.read(&mut said) {
                    Ok(length @ 1..) => drop(io::stderr().write_all(&said[..length])),
                    _ => return drop(self.child.wait()),
                }
            } else if began.elapsed() >= PROMPT && !std::mem::replace(&mut has_spoken, true) {
                say("done; staying for the other jobs that --drain has started, which an interrupt does not harm");
            }
        }
    }
}
