//! A scratch folder in which every side gets the same clean environment.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use rustix::fs::{CWD, Mode, mkfifoat};
use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use crate::measure::usage;

pub struct Place(PathBuf);

/// Is asked to end, and waited for, when dropped.
pub struct Background(pub Child);

/// Under the build folder, because `/tmp` is often in memory, where a sync costs nothing.
pub fn root() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("compare")
}

pub fn find(program: &str) -> Option<PathBuf> {
    if program == "padq" {
        return Some(env!("CARGO_BIN_EXE_padq").into());
    }
    std::env::split_paths(&std::env::var_os("PATH")?).map(|folder| folder.join(program)).find(|path| path.is_file())
}

pub fn until(mut condition: impl FnMut() -> bool) {
    while !condition() {
        std::thread::sleep(Duration::from_millis(2));
    }
}

impl Place {
    pub fn new() -> Self {
        std::fs::create_dir_all(root()).unwrap();
        Self(TempDir::new_in(root()).unwrap().keep())
    }

    /// One whose queue exists.
    pub fn with_queue() -> Self {
        let place = Self::new();
        place.time("padq config set max_queue_size 0");
        place
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.as_path().join(name)
    }

    /// `line` is split as a shell would.
    pub fn command(&self, line: &str) -> Command {
        let words = shlex::split(line).unwrap();
        let mut command = Command::new(find(&words[0]).unwrap());
        command.args(&words[1..]).current_dir(self.0.as_path()).env_clear().env("PATH", "/usr/bin:/bin");
        command.envs(["HOME", "TMPDIR", "XDG_RUNTIME_DIR"].map(|name| (name, self.0.as_path())));
        command.envs(
            [("PADQ_QUEUE", "q.db"), ("TS_SOCKET", "ts"), ("NQDIR", "nq")].map(|(name, file)| (name, self.path(file))),
        );
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        command
    }

    pub fn time(&self, line: &str) -> f64 {
        usage(&mut self.command(line)).seconds
    }

    pub fn output(&self, line: &str) -> String {
        String::from_utf8(self.command(line).stdout(Stdio::piped()).output().unwrap().stdout).unwrap()
    }

    pub fn background(&self, line: &str) -> Background {
        Background(self.command(line).spawn().unwrap())
    }

    pub fn status(&self) -> serde_json::Value {
        self.output("padq status --json").parse().unwrap()
    }

    pub fn write_lines(&self, name: &str, lines: impl IntoIterator<Item = impl std::fmt::Display>) {
        let mut file = BufWriter::new(File::create(self.path(name)).unwrap());
        lines.into_iter().for_each(|line| writeln!(file, "{line}").unwrap());
    }

    /// Enqueues so many `/bin/true` with these flags.
    pub fn fill(&self, count: usize, flags: &str) -> f64 {
        self.write_lines("list", 1..=count);
        self.time(&format!("padq enqueue --each list {flags} -- /bin/true {{}}"))
    }

    /// A job that runs `/bin/cat gate` stays there until the file that [`Self::meet`] returns is dropped.
    pub fn make_gate(&self) {
        mkfifoat(CWD, self.path("gate"), Mode::RUSR | Mode::WUSR).unwrap();
    }

    /// Returns once such a job has started.
    pub fn meet(&self) -> File {
        File::options().write(true).open(self.path("gate")).unwrap()
    }
}

/// Only the large files go at once. After thousands of small ones are deleted, ext4 can be slow to create any for
/// minutes, which would hit whichever side comes next.
impl Drop for Place {
    fn drop(&mut self) {
        for name in ["q.db", "copy.db", "batch", "payload"] {
            let _ = std::fs::remove_file(self.path(name));
        }
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        if self.0.try_wait().unwrap().is_none() {
            kill_process(Pid::from_child(&self.0), Signal::TERM).unwrap();
            self.0.wait().unwrap();
        }
    }
}
