use serde_json::json;

use super::connect;
use crate::support::Sandbox;

#[test]
fn behind_a_stuck_writer_others_exit_75_while_readers_work() {
    let sandbox = Sandbox::configured("busy_timeout = '50ms'");
    sandbox.write("payload", "x".repeat(100_000));
    sandbox.enqueue("-- ./job a");
    let writer = connect(&sandbox, "q.db");
    writer.execute_batch("BEGIN IMMEDIATE").unwrap();
    for command in
        ["enqueue --payload-file payload -- ./job b", "run -- ./job b", "cancel 1", "prune --older-than 0s", "drain"]
    {
        assert_eq!(sandbox.exits(75, command).says("busy_timeout").stdout, "", "{command}");
    }
    for command in ["status", "list", "doctor", "backup copy.db"] {
        sandbox.ok(command);
    }
    assert!(sandbox.trace().is_empty() && sandbox.files("q.db.d/payloads").is_empty());
    drop(writer);
    assert_eq!(sandbox.enqueue("-- ./job b"), 2);
}

#[test]
fn behind_a_stuck_writer_a_drain_keeps_its_result_and_starts_nothing() {
    let sandbox = Sandbox::configured("busy_timeout = '50ms'");
    sandbox.hold("a");
    sandbox.shell("padq enqueue -- ./job a; padq enqueue -- ./job b").exits(0);
    let mut drain = sandbox.start("drain -j 1");
    sandbox.await_trace("+a");
    let writer = connect(&sandbox, "q.db");
    writer.execute_batch("PRAGMA busy_timeout = 60000; BEGIN IMMEDIATE").unwrap();
    sandbox.release("a");
    sandbox.await_trace("-a");
    drain.await_stderr("results are kept");
    sandbox.exits(75, "enqueue -- ./job c");
    assert_eq!((sandbox.column("state"), sandbox.starts().as_str()), (json!(["running", "pending"]), "a"));
    assert!(drain.is_running());

    writer.execute_batch("ROLLBACK").unwrap();
    drain.exits(0);
    assert_eq!((sandbox.column("attempts"), sandbox.count("succeeded")), (json!([1, 1]), 2));
}
