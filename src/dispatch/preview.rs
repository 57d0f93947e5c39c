//! Running a handler's preview.

use std::io::{self, Read};
use std::os::fd::{AsFd, BorrowedFd};
use std::thread;
use std::time::Duration;

use super::command::{open_stdin, preview_command};
use super::launcher::{Launcher, ending_of_unprepared};
use super::supervisor::{EventSource, NotStarted, StopPolicy, Supervisor};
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

/// Returns the padlock names that the preview printed, or why it failed.
pub fn run_preview(
    launcher: &Launcher,
    task: &Task,
    supervisor: &Supervisor,
) -> Result<Result<Vec<String>, String>, NotStarted> {
    wait_after_failures(task);
    let (mut collector, writers) =
        Collector::new().map_err(|error| NotStarted(format!("cannot make a pipe: {error}")))?;
    let ending = run_command(launcher, task, supervisor, &writers, &mut collector)?;
    let ending = launcher.unless_moved(ending)?;
    Ok(match ending.error {
        Some(error) => Err(collector.add_stderr_to(error)),
        None => collector.padlock_names(),
    })
}

fn wait_after_failures(task: &Task) {
    if let Some(Preview::Wanted { failures }) = task.job.preview
        && failures > 0
    {
        let wait = Backoff::Linear.wait(task.settings.retry_delay, failures);
        thread::sleep(wait.min(task.settings.preview_timeout).duration());
    }
}

fn run_command(
    launcher: &Launcher,
    task: &Task,
    supervisor: &Supervisor,
    [stdout, stderr]: &[io::PipeWriter; 2],
    collector: &mut Collector,
) -> Result<Ending, NotStarted> {
    let argv = match preview_command(task) {
        Ok(argv) => argv,
        Err(error) => return ending_of_unprepared(error),
    };
    let stdin = match open_stdin(task) {
        Ok(stdin) => stdin,
        Err(error) => return ending_of_unprepared(error),
    };
    let inherited = launcher.inherited_environment(task);
    let additions = task.additions(&launcher.queue_path);
    let environment = [&*inherited, &additions];
    let streams = [stdin.as_fd(), stdout.as_fd(), stderr.as_fd()].map(Stdio::File);
    // If the dispatcher died, nobody would take the preview's answer, nor stop it at its timeout.
    let spawn = Spawn { dies_with_parent: true, ..Spawn::detached(&argv, &environment, streams) };

    let settings = &task.settings;
    let timeout = match settings.policy_for(&task.job).timeout {
        Some(own_timeout) => own_timeout.min(settings.preview_timeout),
        None => settings.preview_timeout,
    };
    let policy = StopPolicy { timeout: Some(timeout), grace: settings.kill_grace, identity: &additions };
    let ending = supervisor.run(&spawn, &policy, collector)?;
    collector.collect_rest();
    Ok(ending)
}

impl Collector {
    fn new() -> io::Result<(Self, [io::PipeWriter; 2])> {
        let (stdout, stdout_writer) = io::pipe()?;
        let (stderr, stderr_writer) = io::pipe()?;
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
        while left > 0 {
            let read = self.collect_some();
            if read == 0 {
                break;
            }
            left = left.saturating_sub(read as u64);
        }
    }

    fn padlock_names(&self) -> Result<Vec<String>, String> {
        if self.stdout.len() > LONGEST_OUTPUT {
            return Err(format!("it printed more than {LONGEST_OUTPUT} bytes"));
        }
        let names = decode(&self.stdout);
        Ok(names.lines().map(str::trim).filter(|name| !name.is_empty()).map(String::from).collect())
    }

    fn add_stderr_to(&self, error: String) -> String {
        match decode(&self.stderr).trim() {
            "" => error,
            stderr => format!("{error}: {stderr}"),
        }
    }
}

fn decode(bytes: &[u8]) -> String {
    let mut decoded = Vec::new();
    // Reading from memory does not fail.
    let _ = text::decode(bytes).read_to_end(&mut decoded);
    String::from_utf8_lossy(&decoded).into_owned()
}

impl EventSource for Collector {
    fn descriptor(&self) -> Option<BorrowedFd<'_>> {
        Some(self.pipes.arrivals())
    }

    fn handle(&mut self, _: Option<&Child>) -> Option<Duration> {
        self.collect_some();
        if self.pipes.has_more() { Some(Duration::ZERO) } else { None }
    }
}
