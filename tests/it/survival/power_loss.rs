//! A power cut keeps only what was synced. These tests replay padq's system calls against that rule.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::json;

use crate::legacy::{event, write_at};
use crate::support::Sandbox;

const CALLS: &str =
    "/^(open|openat|mkdir|mkdirat|rename.*|unlink.*|p?write.*|copy_file_range|sendfile|f(data)?sync|syncfs|execve)$";

/// The calls that succeeded, in the order in which they returned, with descriptors shown as paths.
fn trace(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    sandbox.shell(&format!("strace -f -y -z -s 0 -o calls -e 'trace={CALLS}' padq {arguments}")).exits(0);
    let root = sandbox.path("").display().to_string();
    let call = |line: &str| line.split_once(' ').unwrap().1.trim().replace(root.trim_end_matches('/'), "/box");
    sandbox.read("calls").lines().map(call).collect()
}

/// What a power cut would take: the content of files, and entries of folders.
#[derive(Default, Debug)]
struct Unsynced<'a> {
    contents: BTreeSet<&'a str>,
    entries: BTreeSet<&'a str>,
}

/// The rest is of no use after a reboot, or is no part of the promise.
fn matters(path: &str) -> bool {
    path.starts_with("/box/")
        && !["-shm", "/signals", "/last-commit", "/pipes", "/flags", "/logs", "#"]
            .iter()
            .any(|part| path.contains(part))
}

/// Checks that payloads are on disk before a commit begins, and everything at each call for which `is_promise`
/// holds. There must be a commit before the first such call. Returns how many there were, and how many commits led up
/// to one.
fn replay(calls: &[String], is_promise: impl Fn(&str) -> bool) -> Result<(usize, usize), String> {
    let mut unsynced = Unsynced::default();
    let (mut promises, mut commits, mut has_committed) = (0, 0, false);
    for call in calls {
        if is_promise(call) {
            commits += usize::from(std::mem::take(&mut has_committed));
            if commits == 0 || !unsynced.contents.is_empty() || !unsynced.entries.is_empty() {
                return Err(format!("{call} after {commits} commits, with {unsynced:?}"));
            }
            promises += 1;
        }
        let Some((name, rest)) = call.split_once('(') else { continue };
        let descriptor = rest.split(['<', '>']).nth(1).unwrap_or_default();
        let named = |index: usize| rest.split('"').nth(2 * index + 1).filter(|path| matters(path));
        match name {
            "syncfs" => unsynced = Unsynced::default(),
            "fsync" | "fdatasync" => {
                unsynced.contents.remove(descriptor);
                unsynced.entries.retain(|entry| Path::new(entry).parent() != Some(Path::new(descriptor)));
            }
            // SQLite passes O_CREAT only for its log, which does not outlive the last process.
            "open" | "openat" if rest.contains("O_CREAT") => unsynced.entries.extend(named(0)),
            "mkdir" | "mkdirat" => unsynced.entries.extend(named(0)),
            _ if name.starts_with("rename") => {
                if named(0).is_some_and(|from| unsynced.contents.contains(from)) {
                    return Err(format!("{call} before its content was synced"));
                }
                unsynced.entries.extend(named(1));
            }
            _ if name.contains("write") && matters(descriptor) => {
                if descriptor.ends_with("-wal") {
                    if unsynced.contents.iter().chain(&unsynced.entries).any(|path| path.contains("/payloads")) {
                        return Err(format!("a commit begins with {unsynced:?}"));
                    }
                    has_committed = true;
                }
                unsynced.contents.insert(descriptor);
            }
            _ => {}
        }
    }
    Ok((promises, commits))
}

fn prints(call: &str) -> bool {
    call.starts_with("write(1<")
}

fn payloads_written(calls: &[String]) -> usize {
    calls.iter().filter(|call| call.starts_with("write(") && call.contains("/payloads/")).count()
}

#[test]
#[ignore = "needs strace"]
fn the_first_enqueue_syncs_the_queue_its_folders_and_its_payload_before_it_prints_the_id() {
    let sandbox = Sandbox::new();
    sandbox.write("payload", "x".repeat(5000));
    let calls = trace(&sandbox, "enqueue --queue $PWD/new/folder/q.db --payload-file payload true");
    assert_eq!((replay(&calls, prints), payloads_written(&calls)), (Ok((1, 1)), 1));

    for synced in ["/box>", "/new>", "/folder>", "/q.db-padq-new>", "/q.db.d>", "/payloads>", "/payloads/", "-wal>"] {
        let mut careless = calls.clone();
        careless.retain(|call| !(call.contains("sync(") && call.contains(synced)));
        assert!(replay(&careless, prints).is_err(), "a missing sync of {synced} goes unnoticed");
    }
}

/// Beside a live dispatcher no checkpoint at closing can stand in for the commit's own sync.
#[test]
#[ignore = "needs strace"]
fn an_enqueue_syncs_its_commit_while_others_have_the_queue_open() {
    let sandbox = Sandbox::configured("inline_limit = 10");
    let drain = sandbox.start("drain --follow");
    sandbox.await_dispatchers(1);
    for (payload, files) in [("inline", 0), ("in-a-file-of-its-own", 1)] {
        let calls = trace(&sandbox, &format!("enqueue --delay 1h --payload {payload} true"));
        assert_eq!((replay(&calls, prints), payloads_written(&calls)), (Ok((1, 1)), files));
    }
    drain.terminate(0);
}

/// Up to 16 files are synced one by one, and more with the whole file system.
#[test]
#[ignore = "needs strace"]
fn a_batch_syncs_every_payload_file_before_its_commit() {
    for files in [16, 17, 300] {
        let sandbox = Sandbox::configured("inline_limit = 10");
        sandbox.write("batch", json!(vec![json!({"command": "true", "payload": "a file each"}); files]).to_string());
        let calls = trace(&sandbox, "enqueue --batch batch");
        assert_eq!((replay(&calls, prints).map(|counts| counts.1), payloads_written(&calls)), (Ok(1), files));
    }
}

#[test]
#[ignore = "needs strace"]
fn each_claim_is_synced_before_its_job_starts() {
    let sandbox = Sandbox::new();
    for _ in 0..3 {
        sandbox.enqueue("/bin/true");
    }
    let starts = |call: &str| call.starts_with("execve(\"/bin/true\"");
    assert_eq!(replay(&trace(&sandbox, "drain -q -j 1"), starts), Ok((3, 3)));
    assert_eq!(replay(&trace(&sandbox, "run /bin/true"), starts), Ok((1, 1)));
}

#[test]
#[ignore = "needs strace"]
fn an_original_is_removed_only_after_its_job_is_synced() {
    for (folder, arguments) in [("q.db.d/inbox", "drain -q"), ("old", "migrate-legacy old --remove")] {
        let sandbox = Sandbox::configured("inline_limit = 10\n[handler.nse]\ncommand = 'true'");
        write_at(&sandbox, 1, &format!("{folder}/a.nse"), event("", ""));
        let calls = trace(&sandbox, arguments);
        let removes = |call: &str| call.starts_with("unlink") && call.contains("a.nse");
        assert_eq!((replay(&calls, removes), payloads_written(&calls)), (Ok((1, 1)), 1));
    }
}

#[test]
#[ignore = "needs strace"]
fn a_published_event_is_synced_before_it_is_acknowledged() {
    let sandbox = Sandbox::configured("[[clock.c.chronicle]]\ncommand = 'true'");
    assert_eq!(replay(&trace(&sandbox, "publish c --payload 1"), prints), Ok((1, 1)));
}
