//! The commands that change what is stored, and run nothing.

use serde_json::json;

use super::{FILED, at_every_point, contents, recover};
use crate::support::{Finished, Sandbox};

const STAGED: [&str; 2] = ["payload: written", "payload: synced"];

/// The jobs append their payloads to `got`.
fn is_all_or_nothing(sandbox: &Sandbox, enqueue: &Finished, payloads: &str) {
    recover(sandbox, 0);
    let got = sandbox.read("got");
    assert!(got == payloads || got.is_empty() && enqueue.stdout.is_empty(), "ids '{}', got '{got}'", enqueue.stdout);
    assert_eq!(enqueue.code == 0, !enqueue.stdout.is_empty());
}

#[test]
fn creating_a_queue() {
    at_every_point("enqueue --payload inline -c 'cat >> got'", &["create: built"], Sandbox::new, |sandbox, enqueue| {
        is_all_or_nothing(sandbox, enqueue, "inline");
        assert!(!sandbox.path("q.db-padq-new").exists());
    });
}

#[test]
fn enqueueing_a_payload_file() {
    at_every_point(
        "enqueue --payload 'in a file of its own' -c 'cat >> got'",
        &STAGED,
        || Sandbox::configured(FILED),
        |sandbox, enqueue| is_all_or_nothing(sandbox, enqueue, "in a file of its own"),
    );
}

#[test]
fn enqueueing_a_batch() {
    let payloads = ["the first file, ", "inline, ", "the second file"];
    let prepare = || {
        let sandbox = Sandbox::configured(FILED);
        let entries = payloads.map(|payload| json!({"command": "cat >> got", "source": "s", "payload": payload}));
        sandbox.write("batch.json", json!(entries).to_string());
        sandbox
    };
    at_every_point("enqueue --batch batch.json", &STAGED, prepare, |sandbox, enqueue| {
        is_all_or_nothing(sandbox, enqueue, &payloads.concat());
    });
}

#[test]
fn enqueueing_with_a_copy() {
    let prepare = || Sandbox::configured(&format!("{FILED}copy_dir = 'copies'"));
    at_every_point("enqueue --payload 'worth a copy' -c 'cat >> got'", &["copy: written"], prepare, |sandbox, run| {
        is_all_or_nothing(sandbox, run, "worth a copy");
        assert_eq!(contents(sandbox, "q.db.d/copies").concat(), sandbox.read("got"));
    });
}

#[test]
#[ignore = "needs strace"]
fn a_copy_that_was_cut_short_is_made_again_and_its_draft_is_removed() {
    let sandbox = Sandbox::configured("copy_dir = 'copies'\nfailure_dir = 'bad'\n[handler.m]\ncommand = 'false'");
    let until_rename = "strace -f -o /dev/null -e 'inject=/^rename:signal=KILL' padq";
    sandbox.shell(&format!("{until_rename} enqueue --subject m --retries 0 --payload text")).exits(137);
    assert_eq!(sandbox.files("q.db.d/copies").len(), 1);
    sandbox.ok("drain --lane slow");
    sandbox.shell(&format!("{until_rename} drain")).exits(137);
    assert_eq!(sandbox.files("q.db.d/bad").len(), 1);
    recover(&sandbox, 0);
    assert_eq!(contents(&sandbox, "q.db.d/copies"), ["text"]);
    assert_eq!(sandbox.files("q.db.d/bad").len(), 2, "the payload and its log");
}

#[test]
fn replacing_a_job_under_its_key() {
    let prepare = || {
        let sandbox = Sandbox::configured(FILED);
        sandbox.enqueue("--key k --payload 'the old payload' -c 'cat >> got'");
        sandbox
    };
    let replace = "enqueue --key k --replace --payload 'the new payload' -c 'cat >> got'";
    at_every_point(replace, &["payload: deleted"], prepare, |sandbox, enqueue| {
        recover(sandbox, 0);
        let got = sandbox.read("got");
        assert!(got == "the new payload" || got == "the old payload" && enqueue.stdout.is_empty(), "{got}");
    });
}

#[test]
fn cancelling() {
    let prepare = || {
        let sandbox = Sandbox::configured(FILED);
        for job in ["./job a", "--after 1 ./job b", "./job c"] {
            sandbox.enqueue(&format!("--source s --payload 'in a file of its own' {job}"));
        }
        sandbox
    };
    at_every_point("cancel 1", &["payload: deleted"], prepare, |sandbox, cancel| {
        recover(sandbox, 0);
        let starts = sandbox.starts();
        assert!(starts == "c" || starts == "a b c" && cancel.stdout.is_empty(), "{starts}");
    });
}

#[test]
fn a_file_that_a_crash_orphans_while_its_writer_lives_goes_once_the_writer_has_ended() {
    let sandbox = Sandbox::configured(FILED);
    sandbox.write("batch", r#"[{"command": "true", "payload": "in a file of its own"}, {"command": "true"}]"#);
    let writer = sandbox.start("enqueue --batch batch --wait --delay 1h");
    writer.await_stdout("2\n");
    sandbox.padq("cancel 1").env("PADQ_CRASH_AT", "2").exits(137).says("transaction: committed");
    sandbox.ok("drain");
    sandbox.ok("cancel 2");
    writer.exits(1);
    recover(&sandbox, 0);
}

#[test]
fn replaying() {
    let prepare = || {
        let sandbox = Sandbox::configured(FILED);
        sandbox.enqueue("--source s --hold-on-failure --payload 'kept for a replay' -c 'test -e fixed && cat >> got'");
        sandbox.enqueue("--after 1 --payload ', and its dependent' -c 'cat >> got'");
        sandbox.exits(1, "drain");
        sandbox.write("fixed", "");
        sandbox
    };
    at_every_point("replay-failed", &[], prepare, |sandbox, replay| {
        if sandbox.column("state") != json!(["pending", "pending"]) {
            assert_eq!((sandbox.column("state"), &*replay.stdout), (json!(["failed", "cancelled"]), ""));
            sandbox.ok("replay-failed");
        }
        recover(sandbox, 0);
        assert_eq!(sandbox.read("got"), "kept for a replay, and its dependent");
    });
}

#[test]
fn pruning() {
    let prepare = || {
        let sandbox = Sandbox::configured(FILED);
        for job in ["-c 'echo failed; false'", "echo succeeded", "-c 'cat >> got'"] {
            sandbox.enqueue(&format!("--payload 'in a file of its own' {job}"));
        }
        sandbox.exits(1, "drain --max-jobs 2");
        sandbox
    };
    let prune = "prune --older-than 0s --state failed --state succeeded";
    at_every_point(prune, &["prune: logs removed", "payload: deleted"], prepare, |sandbox, _| {
        recover(sandbox, sandbox.count("failed") as usize);
        assert_eq!(sandbox.read("got"), "in a file of its own");
        sandbox.ok(prune);
        assert_eq!(sandbox.column("id"), json!([]));
        assert!(sandbox.files("q.db.d/logs").is_empty() && sandbox.files("q.db.d/payloads").is_empty());
    });
}

#[test]
fn publishing() {
    let prepare = || {
        let sandbox = Sandbox::configured(
            "[clock.c]\nquantum = '10ms'\nchronicle_limit = 0\n[[clock.c.chronicle]]\ncommand = 'cat >> got'",
        );
        sandbox.write("events", "1\n2\n3\n");
        sandbox
    };
    at_every_point("publish c --batch events", &[], prepare, |sandbox, publish| {
        super::dispatching::await_quantum_end();
        recover(sandbox, 0);
        let events = sandbox.read("got").lines().count();
        assert!(events == 3 || events == 0 && publish.stdout.is_empty(), "{events}");
    });
}
