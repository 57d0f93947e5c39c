//! Running a handler's preview.

use std::io::{self, Read};
use std::os::fd::{AsFd, BorrowedFd};
use std::thread;
use std::time::Duration;

use super::launcher::{Site, unprepared};
use super::supervisor::{Attendant, NotStarted, Supervisor, Watch};
use crate::model::{Backoff, Ending, Preview, Result, Stream, limits, text};
use crate::process::{Child, Pipes, Spawn, Stdio};
use crate::queue::Task;

const LONGEST_OUTPUT: usize = limits::PADLOCKS * (limits::NAME + 2);
const ERROR_QUOTED: usize = 500;

/// Keeps the start of each of a preview's streams.
struct Collector {
    pipes: Pipes,
    chunk: Vec<u8>,
    stdout: Vec<u8>,
    stderr: Vec<u8>,
}

impl Site {
    /// The padlock names that it printed, or why it failed.
    pub fn preview(&self, task: &Task, supervisor: &Supervisor) -> Result<Result<Vec<String>, String>, NotStarted> {
        let settings = &task.settings;
        if let Some(Preview::Wanted { failures: failures @ 1.. }) = task.job.preview {
            let wait = Backoff::Linear.wait(settings.retry_delay, failures).min(settings.preview_timeout);
            thread::sleep(wait.duration());
        }
        let (mut collector, writers) =
            Collector::new().map_err(|error| NotStarted(format!("cannot make a pipe: {error}")))?;
        let ending = self.run_preview(task, supervisor, &writers, &mut collector)?;
        if let Some(error) = self.unless_moved(ending)?.error {
            let said = collector.into_text(Stream::Stderr);
            return Ok(Err(if said.trim().is_empty() { error } else { format!("{error}: {}", said.trim()) }));
        }
        if collector.stdout.len() > LONGEST_OUTPUT {
            return Ok(Err(format!("it printed more than {LONGEST_OUTPUT} bytes")));
        }
        let names = collector.into_text(Stream::Stdout);
        Ok(Ok(names.lines().map(str::trim).filter(|name| !name.is_empty()).map(String::from).collect()))
    }

    fn run_preview(
        &self,
        task: &Task,
        supervisor: &Supervisor,
        [stdout, stderr]: &[io::PipeWriter; 2],
        collector: &mut Collector,
    ) -> Result<Ending, NotStarted> {
        let (argv, stdin) = match task.preview_command().and_then(|argv| Ok((argv, task.stdin()?))) {
            Ok(prepared) => prepared,
            Err(error) => return unprepared(error),
        };
        let (inherited, additions) = (self.inherited(task), task.additions(&self.queue));
        let environment = [&*inherited, &additions];
        let streams = [stdin.as_fd(), stdout.as_fd(), stderr.as_fd()].map(Stdio::File);
        // Nobody would take its answer, nor stop it at its timeout.
        let spawn = Spawn { dies_with_parent: true, ..Spawn::detached(&argv, &environment, streams) };
        let settings = &task.settings;
        let own_timeout = settings.policy_for(&task.job).timeout.unwrap_or(settings.preview_timeout);
        let timeout = Some(own_timeout.min(settings.preview_timeout));
        let ending =
            supervisor.run(&spawn, &Watch { timeout, grace: settings.kill_grace, identity: &additions }, collector)?;
        collector.collect_rest();
        Ok(ending)
    }
}

impl Collector {
    fn new() -> io::Result<(Self, [io::PipeWriter; 2])> {
        let ((stdout, stdout_writer), (stderr, stderr_writer)) = (io::pipe()?, io::pipe()?);
        let pipes = Pipes::new([stdout.into(), stderr.into()])?;
        let chunk = Vec::with_capacity(Pipes::CAPACITY);
        Ok((Self { pipes, chunk, stdout: Vec::new(), stderr: Vec::new() }, [stdout_writer, stderr_writer]))
    }

    /// Returns how many bytes it has read.
    fn collect_some(&mut self) -> usize {
        self.chunk.clear();
        let (kept, most) = match self.pipes.read(&mut self.chunk) {
            Some(Stream::Stdout) => (&mut self.stdout, LONGEST_OUTPUT + 1),
            Some(Stream::Stderr) => (&mut self.stderr, ERROR_QUOTED),
            None => return 0,
        };
        kept.extend(self.chunk.iter().take(most - kept.len()));
        self.chunk.len()
    }

    fn collect_rest(&mut self) {
        let mut left = self.pipes.waiting();
        while left > 0
            && let read @ 1.. = self.collect_some()
        {
            left = left.saturating_sub(read as u64);
        }
    }

    fn into_text(self, stream: Stream) -> String {
        let bytes = if stream == Stream::Stdout { self.stdout } else { self.stderr };
        let mut decoded = Vec::new();
        // Reading from memory does not fail.
        let _ = text::decode(bytes.as_slice()).read_to_end(&mut decoded);
        String::from_utf8_lossy(&decoded).into_owned()
    }
}

impl Attendant for Collector {
    fn descriptor(&self) -> Option<BorrowedFd<'_>> {
        Some(self.pipes.arrivals())
    }

    fn attend(&mut self, _: Option<&Child>) -> Option<Duration> {
        self.collect_some();
        if self.pipes.has_more() { Some(Duration::ZERO) } else { None }
    }
}
