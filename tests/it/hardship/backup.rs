use std::fs::File;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::connect;
use crate::legacy::{event, write_at};
use crate::support::{Sandbox, Started, until};

#[test]
fn a_backup_under_load_is_consistent_private_and_drains_on_its_own() {
    let sandbox = Sandbox::new();
    sandbox.write("payload", "x".repeat(20_000));
    sandbox.write("three", "a\nb\nc\n");
    // A job that is running at the instant of the copy is lost there, and so needs a retry.
    let enqueue = "padq enqueue --each three --source {} --retries 1 --payload-file payload -c 'cmp - payload'";
    sandbox.shell(&format!("{enqueue} > acknowledged; chmod g+w q.db")).exits(0);
    sandbox.hold("load");
    let drain = sandbox.start("drain --follow -q");
    let load = sandbox.shell(&format!("while [ -e load.hold ]; do {enqueue} >> acknowledged; done")).start();
    let mut copies = Vec::new();
    for copy in ["one/q.db", "two/q.db", "three.d/q.db"] {
        let succeeded = sandbox.count("succeeded");
        until("more jobs have run", || sandbox.count("succeeded") > succeeded + 3);
        copies.push((copy, sandbox.read("acknowledged").lines().count()));
        sandbox.shell(&format!("umask 0; padq backup {copy}")).exits(0);
    }
    sandbox.release("load");
    load.exits(0);
    drain.terminate(0);
    sandbox.shell("padq drain -q; padq doctor").exits(0);
    assert!(sandbox.files("q.db.d/payloads").is_empty());
    sandbox.shell("rm -r q.db q.db.d").exits(0);

    for (copy, acknowledged) in copies {
        for entry in walkdir::WalkDir::new(sandbox.path(copy).parent().unwrap()).into_iter().map(Result::unwrap) {
            assert_eq!(entry.path().metadata().unwrap().permissions().mode() & 0o077, 0, "{entry:?}");
        }
        sandbox.ok(&format!("--queue {copy} doctor"));
        let drained = sandbox.padq(&format!("--queue {copy} drain -q")).finish();
        assert!(drained.code == 0 || drained.stderr.contains("lost"), "{}", drained.stderr);
        let states: Vec<Value> =
            sandbox.json_lines(&format!("--queue {copy} list")).iter().map(|job| job["state"].clone()).collect();
        assert!(states.len() >= acknowledged && states.len().is_multiple_of(3), "{} of {acknowledged}", states.len());
        assert_eq!(states, vec![json!("succeeded"); states.len()]);
    }
}

#[test]
fn a_backup_has_the_logs_and_the_configuration_and_overwrites_nothing() {
    let sandbox = Sandbox::configured("parallel = 7");
    sandbox.ok("enqueue --wait --drain -- echo hello");
    sandbox.ok("backup copy.db");
    sandbox.exits(2, "backup copy.db").says("exists already");
    sandbox.exits(2, "backup q.db").says("exists already");
    assert_eq!(sandbox.ok("--queue copy.db logs 1"), "hello\n");
    assert_eq!(sandbox.json("--queue copy.db config show")["parallel"], 7);
    assert_eq!(sandbox.ok("--queue copy.db enqueue -- true"), "2\n");
}

/// A queue with two events in its inbox, and a pipe in place of a payload file, at which a backup stops.
fn with_events_and_a_pipe() -> Sandbox {
    let sandbox = Sandbox::configured("inline_limit = 1\n[handler.nse]\ncommand = 'true'");
    sandbox.enqueue("--delay 1h --label pipe --payload x true");
    sandbox.shell("name=$(echo q.db.d/payloads/*); rm $name; mkfifo $name; ln $name pipe").exits(0);
    for name in ["a.nse", "b.nse"] {
        write_at(&sandbox, 1, &format!("q.db.d/inbox/{name}"), event("", name));
    }
    sandbox
}

/// Returns once the backup has copied the database. It goes on to the inbox when the pipe is dropped.
fn start_halting_backup(sandbox: &Sandbox) -> (Started, File) {
    let backup = sandbox.start("backup copy.db");
    (backup, File::options().write(true).open(sandbox.path("pipe")).unwrap())
}

#[track_caller]
fn both_have_each_event_once(sandbox: &Sandbox) {
    sandbox.ok("--queue copy.db drain");
    for queue in ["q.db", "copy.db"] {
        let jobs = sandbox.json_lines(&format!("--queue {queue} list"));
        assert_eq!(jobs.iter().map(|job| &job["label"]).collect::<Vec<_>>(), ["pipe", "a.nse", "b.nse"], "{queue}");
        assert!(sandbox.files(&format!("{queue}.d/inbox")).is_empty());
    }
}

#[test]
fn the_inbox_waits_for_a_backup() {
    let sandbox = with_events_and_a_pipe();
    let (backup, pipe) = start_halting_backup(&sandbox);
    let drain = sandbox.start("drain");
    drain.await_stderr("wait until a backup has ended");
    drop(pipe);
    backup.exits(0);
    drain.exits(0);
    both_have_each_event_once(&sandbox);
}

#[test]
fn files_that_were_being_taken_as_a_backup_began_stay_until_it_has_ended() {
    let sandbox = with_events_and_a_pipe();
    // With the write lock held, the drain stops between reading the files and storing their jobs.
    let writer = connect(&sandbox, "q.db");
    writer.execute_batch("BEGIN IMMEDIATE").unwrap();
    let drain = sandbox.start("drain");
    until("the drain has read both files", || sandbox.files("q.db.d/payloads").len() == 2);
    let (backup, pipe) = start_halting_backup(&sandbox);
    drop(writer);
    sandbox.await_job(3, "state", "succeeded");
    assert_eq!(sandbox.files("q.db.d/inbox").len(), 2);
    drop(pipe);
    backup.exits(0);
    assert!(!drain.exits(0).stderr.contains("already been taken"));
    both_have_each_event_once(&sandbox);
}

#[test]
fn a_backup_is_another_queue_and_has_none_of_the_originals_processes() {
    let sandbox = Sandbox::new();
    sandbox.hold("a");
    sandbox.enqueue("./job a");
    let drain = sandbox.start("drain");
    sandbox.await_trace("+a");
    connect(&sandbox, "q.db").execute("UPDATE running SET signals = coalesce(signals, 1)", []).unwrap();
    sandbox.ok("backup copy.db");
    let [original, copy] = ["q.db", "copy.db"].map(|name| -> (i64, Option<i64>) {
        let sql = "SELECT value, signals FROM tallies, running WHERE name = 10";
        connect(&sandbox, name).query_row(sql, [], |row| row.try_into()).unwrap()
    });
    assert!(original.0 != copy.0 && copy.1.is_none(), "{original:?} {copy:?}");
    sandbox.release("a");
    drain.exits(0);
}
