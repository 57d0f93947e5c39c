//! A small disk that only one test's processes can see.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use serde_json::Value;

use crate::support::{Call, Sandbox, Started};

/// A tmpfs at `disk`, in a mount namespace that ends with its holder.
pub struct Disk<'a> {
    sandbox: &'a Sandbox,
    holder: Started,
}

impl<'a> Disk<'a> {
    pub fn mount(sandbox: &'a Sandbox) -> Self {
        fs::create_dir(sandbox.path("disk")).unwrap();
        let mount = "mount -t tmpfs -o size=4m,nr_inodes=200 none disk";
        sandbox.shell(&format!("unshare -Urm {mount}")).exits(0);
        let holder = sandbox.shell(&format!("exec unshare -Urm sh -ec '{mount}; echo ready; exec sleep 600'")).start();
        holder.await_stdout("ready");
        Self { sandbox, holder }
    }

    /// Calls padq on the queue `disk/q.db`. A shell reads `arguments`.
    pub fn padq(&self, arguments: &str) -> Call {
        let enter = format!("nsenter -t {} -U -m -w --preserve-credentials", self.holder.pid());
        self.sandbox.shell(&format!("exec {enter} padq {arguments}")).env("PADQ_QUEUE", self.sandbox.path("disk/q.db"))
    }

    #[track_caller]
    pub fn ok(&self, arguments: &str) -> String {
        self.padq(arguments).exits(0).stdout
    }

    /// The state of every job, by id.
    #[track_caller]
    pub fn states(&self) -> String {
        let state = |line| serde_json::from_str::<Value>(line).unwrap()["state"].as_str().unwrap().to_owned();
        self.ok("list --json").lines().map(state).collect::<Vec<_>>().join(" ")
    }

    /// The way to a file on the disk from outside its namespace.
    pub fn path(&self, name: &str) -> PathBuf {
        format!("/proc/{}/cwd/disk/{name}", self.holder.pid()).into()
    }

    pub fn fill(&self) {
        self.fill_with("filler/bytes");
    }

    /// Takes all free space by making this file longer.
    pub fn fill_with(&self, name: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        let mut file = File::options().create(true).append(true).open(self.path(name)).unwrap();
        assert_eq!(file.write_all(&vec![0; 8 << 20]).unwrap_err().kind(), ErrorKind::StorageFull);
    }

    pub fn use_up_inodes(&self) {
        fs::create_dir_all(self.path("filler")).unwrap();
        let error = (0..).find_map(|number| File::create(self.path(&format!("filler/{number}"))).err());
        assert_eq!(error.unwrap().kind(), ErrorKind::StorageFull);
    }

    /// Leaves this much free, and no more.
    pub fn leave(&self, bytes: usize) {
        fs::write(self.path("gap"), vec![0; bytes]).unwrap();
        self.fill();
        fs::remove_file(self.path("gap")).unwrap();
    }

    pub fn clear(&self) {
        fs::remove_dir_all(self.path("filler")).unwrap();
    }

    pub fn count_files(&self, folder: &str) -> usize {
        fs::read_dir(self.path(folder)).map_or(0, Iterator::count)
    }
}
