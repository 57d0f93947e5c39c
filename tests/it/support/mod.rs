//! A scratch queue, and short ways to call padq on it.

mod call;
pub mod users;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

pub use call::{Call, Finished, Started};
use serde_json::Value;
use tempfile::TempDir;

pub const PADQ: &str = env!("CARGO_BIN_EXE_padq");

/// `./job NAME` notes its start and end in `trace`. In between it waits for as long as `NAME.hold` exists, and it
/// fails for as long as `NAME.fail` does.
const JOB: &str = r#"#!/bin/sh
here=$(dirname "$0")
echo "+$1" >> "$here/trace"
while [ -e "$here/$1.hold" ]; do sleep 0.01; done
echo "-$1" >> "$here/trace"
[ ! -e "$here/$1.fail" ]
"#;

pub struct Sandbox {
    _folder: TempDir,
    root: PathBuf,
}

impl Sandbox {
    pub fn new() -> Self {
        let folder = TempDir::new().unwrap();
        let sandbox = Self { root: folder.path().canonicalize().unwrap(), _folder: folder };
        sandbox.script("job", JOB);
        sandbox
    }

    pub fn configured(toml: &str) -> Self {
        let sandbox = Self::new();
        sandbox.configure(toml);
        sandbox
    }

    pub fn configure(&self, toml: &str) {
        self.write("padq.toml", toml);
        self.ok(if toml.trim().is_empty() { "config reset" } else { "config apply padq.toml" });
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.root.join(name)
    }

    fn command(&self, program: &str) -> Command {
        let path = format!("{}:/usr/local/bin:/usr/bin:/bin:/usr/sbin", Path::new(PADQ).parent().unwrap().display());
        let mut command = Command::new(program);
        command.current_dir(&self.root).env_clear().env("PATH", path).env("HOME", &self.root).env("TZ", "UTC");
        command.env("PADQ_QUEUE", self.path("q.db"));
        command
    }

    /// `arguments` is split as a shell would, and nothing in it is expanded.
    pub fn padq(&self, arguments: &str) -> Call {
        let mut command = self.command(PADQ);
        command.args(shlex::split(arguments).unwrap());
        Call::new(command)
    }

    /// A shell script that finds `padq` on its path.
    pub fn shell(&self, script: &str) -> Call {
        let mut command = self.command("sh");
        command.args(["-ec", script]);
        Call::new(command)
    }

    /// Expects success, and returns stdout.
    #[track_caller]
    pub fn ok(&self, arguments: &str) -> String {
        self.padq(arguments).exits(0).stdout
    }

    #[track_caller]
    pub fn exits(&self, code: i32, arguments: &str) -> Finished {
        self.padq(arguments).exits(code)
    }

    /// Starts padq in the background.
    pub fn start(&self, arguments: &str) -> Started {
        self.padq(arguments).start()
    }

    #[track_caller]
    pub fn enqueue(&self, arguments: &str) -> u64 {
        self.ok(&format!("enqueue {arguments}")).trim().parse().unwrap()
    }

    /// The lines that a command prints with `--json`.
    #[track_caller]
    pub fn json_lines(&self, arguments: &str) -> Vec<Value> {
        self.ok(&format!("--json {arguments}")).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    #[track_caller]
    pub fn json(&self, arguments: &str) -> Value {
        let [value] = self.json_lines(arguments).try_into().unwrap();
        value
    }

    #[track_caller]
    pub fn job(&self, id: u64) -> Value {
        self.json(&format!("status {id}"))
    }

    /// One field of every job, by id.
    #[track_caller]
    pub fn column(&self, field: &str) -> Value {
        self.json_lines("list").iter().map(|job| job[field].clone()).collect()
    }

    #[track_caller]
    pub fn count(&self, state: &str) -> u64 {
        self.json("status")["counts"][state].as_u64().unwrap()
    }

    /// Waits until the job exists and a field of it has this value.
    #[track_caller]
    pub fn await_job(&self, id: u64, field: &str, value: impl Into<Value>) {
        let value = value.into();
        until(&format!("job {id} has {field} {value}"), || {
            serde_json::from_str::<Value>(&self.padq(&format!("status {id} --json")).finish().stdout)
                .is_ok_and(|job| job[field] == value)
        });
    }

    #[track_caller]
    pub fn await_dispatchers(&self, count: u64) {
        until("the dispatchers are live", || self.path("q.db").exists() && self.json("status")["dispatchers"] == count);
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    /// Written by another process: a descriptor that a sibling test's child has inherited would make it "busy" to `exec`.
    pub fn script(&self, name: &str, content: &str) {
        self.shell("cat > \"$NAME\"").env("NAME", name).stdin(content).exits(0);
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// Empty if there is no such file.
    pub fn read(&self, name: impl AsRef<Path>) -> String {
        String::from_utf8_lossy(&fs::read(self.path(name)).unwrap_or_default()).into()
    }

    pub fn remove(&self, name: &str) {
        fs::remove_file(self.path(name)).unwrap();
    }

    /// Every file under a folder, in order.
    pub fn files(&self, folder: &str) -> Vec<PathBuf> {
        let entries = walkdir::WalkDir::new(self.path(folder)).sort_by_file_name().into_iter().flatten();
        entries.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path()).collect()
    }

    /// Keeps `./job NAME` from ending.
    pub fn hold(&self, name: &str) {
        self.write(&format!("{name}.hold"), "");
    }

    pub fn release(&self, name: &str) {
        self.remove(&format!("{name}.hold"));
    }

    /// The starts (`+a`) and ends (`-a`) of `./job`, separated by spaces.
    pub fn trace(&self) -> String {
        self.read("trace").split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// The names that have started, in order.
    pub fn starts(&self) -> String {
        self.read("trace").lines().filter_map(|line| line.strip_prefix('+')).collect::<Vec<_>>().join(" ")
    }

    #[track_caller]
    pub fn await_trace(&self, mark: &str) {
        until(&format!("the trace has {mark}"), || self.read("trace").lines().any(|line| line == mark));
    }

    /// The pid that a job has written to this file.
    #[track_caller]
    pub fn await_pid(&self, name: &str) -> i32 {
        until(&format!("{name} has a pid"), || self.read(name).ends_with('\n'));
        self.read(name).trim().parse().unwrap()
    }
}

#[track_caller]
pub fn until(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !condition() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// A zombie has ended, once all its threads have.
pub fn is_alive(pid: i32) -> bool {
    let has_ended = |status: &str| status.contains("\nState:\tZ") && status.contains("\nThreads:\t1\n");
    fs::read_to_string(format!("/proc/{pid}/status")).is_ok_and(|status| !has_ended(&status))
}

pub fn children(parent: i32) -> Vec<i32> {
    let is_child = |pid: &i32| {
        fs::read_to_string(format!("/proc/{pid}/status")).is_ok_and(|it| it.contains(&format!("\nPPid:\t{parent}\n")))
    };
    let pids = fs::read_dir("/proc").unwrap().flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    pids.filter(is_child).collect()
}

pub fn signal(pid: i32, signal: rustix::process::Signal) {
    rustix::process::kill_process(rustix::process::Pid::from_raw(pid).unwrap(), signal).unwrap();
}
