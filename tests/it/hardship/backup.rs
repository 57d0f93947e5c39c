use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::{Sandbox, until};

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
