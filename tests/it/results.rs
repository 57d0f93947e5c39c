//! A failure always reaches somebody, and nothing is called a success that is not one.

use rustix::process::Signal;
use serde_json::json;

use crate::support::{Sandbox, until};

#[test]
fn a_closed_stdout_hides_no_failure() {
    let sandbox = Sandbox::new();
    sandbox.enqueue("--label l -c 'echo output; false'");
    // Descriptor 4 is a pipe whose reader has gone.
    let with_closed_stdout =
        |arguments| sandbox.shell(&format!("rm -f p; mkfifo p; exec 3<> p 4> p 3<&-; padq {arguments} >&4"));
    with_closed_stdout("drain --json --output").exits(1);
    for failing in ["wait --label l --json", "status 1 99", "cancel 1 99", "enqueue --wait --drain false"] {
        with_closed_stdout(failing).exits(1);
    }
    for harmless in ["list --json", "logs 1", "logs 1 -f", "status --watch", "stats --prometheus"] {
        with_closed_stdout(harmless).exits(0);
    }
}

#[test]
fn a_name_that_no_job_has_is_an_error_unless_that_is_allowed() {
    let sandbox = Sandbox::new();
    sandbox.enqueue("--label deploy --source web --lock db true");
    sandbox.ok("drain");
    for command in ["wait", "cancel", "replay-failed"] {
        for flag in ["--label", "--source", "--subject", "--lock"] {
            sandbox.exits(1, &format!("{command} {flag} delpoy")).says("'delpoy'");
            sandbox.ok(&format!("{command} {flag} delpoy --allow-empty"));
        }
        sandbox.ok(&format!("{command} --label deploy --source web --lock db --state failed"));
    }
}

#[test]
fn dependents_follow_the_job_that_replaces_their_parent() {
    let sandbox = Sandbox::new();
    sandbox.enqueue("--key k ./job old");
    sandbox.enqueue("--after 1 ./job child");
    sandbox.enqueue("--key k --replace ./job new");
    sandbox.ok("doctor");
    sandbox.ok("drain");
    assert_eq!(sandbox.trace(), "+new -new +child -child");
    sandbox.exits(1, "replay-failed 1");
}

#[test]
fn a_replacement_that_would_make_a_cycle_is_refused() {
    for (child, replacement) in [("", "--after 2"), ("", "--after 1"), ("--source s", "--source s")] {
        let sandbox = Sandbox::new();
        sandbox.enqueue("--key k ./job old");
        sandbox.enqueue(&format!("--after 1 {child} ./job child"));
        sandbox.exits(1, &format!("enqueue --key k --replace {replacement} ./job new"));
        sandbox.ok("drain");
        assert_eq!(sandbox.starts(), "old child");
    }
}

#[test]
fn a_replay_does_not_bring_a_replaced_job_back() {
    let sandbox = Sandbox::new();
    sandbox.write("parent.fail", "");
    sandbox.enqueue("./job parent");
    sandbox.enqueue("--after 1 --key k ./job old");
    sandbox.exits(1, "drain");
    sandbox.enqueue("--key k --replace ./job new");
    sandbox.ok("drain");
    sandbox.remove("parent.fail");
    assert_eq!(sandbox.ok("replay-failed"), "1\n");
    sandbox.ok("drain");
    assert_eq!(sandbox.starts(), "parent new parent");
}

#[test]
fn a_job_that_has_failed_or_waits_for_a_retry_is_replaced_too() {
    for (flags, exit_code) in [("--hold-on-failure", 1), ("--retries 1 --retry-delay 1h", 0)] {
        let sandbox = Sandbox::new();
        sandbox.write("old.fail", "");
        sandbox.enqueue(&format!("--key k --source s {flags} ./job old"));
        sandbox.enqueue("--after 1 ./job child");
        sandbox.exits(exit_code, "drain");
        sandbox.enqueue("--key k --source s --replace ./job new");
        assert_eq!(sandbox.column("state"), json!(["cancelled", "pending", "pending"]));
        sandbox.ok("doctor");
        sandbox.exits(1, "replay-failed 1");
        sandbox.ok("drain");
        assert_eq!(sandbox.starts(), "old new child");
    }
}

#[test]
fn a_job_that_has_started_stands_in_for_no_other() {
    for (flags, exit_code, state) in [("", 1, "failed"), ("--retries 1 --retry-delay 1h", 0, "pending")] {
        let sandbox = Sandbox::new();
        let job = format!("--key k {flags} false");
        sandbox.enqueue(&job);
        sandbox.exits(exit_code, "drain");
        assert_eq!([sandbox.enqueue(&job), sandbox.enqueue(&job)], [2, 2]);
        assert_eq!(sandbox.job(1)["state"], state);
    }
}

#[test]
fn a_replacement_says_that_a_running_job_goes_on() {
    let sandbox = Sandbox::new();
    sandbox.hold("old");
    sandbox.enqueue("--key k ./job old");
    let drain = sandbox.start("drain -j 1");
    sandbox.await_trace("+old");
    sandbox.exits(0, "enqueue --key k --replace ./job new").says("job 1").says("was not replaced");
    sandbox.release("old");
    drain.exits(0);
    assert_eq!(sandbox.trace(), "+old -old +new -new");
}

#[test]
fn a_wait_by_filter_leaves_replaced_jobs_out() {
    let sandbox = Sandbox::new();
    sandbox.enqueue("--label l --key k ./job old");
    sandbox.enqueue("--label l --key k --replace ./job new");
    sandbox.ok("wait --label l --drain");
    sandbox.exits(1, "wait 1");
    sandbox.enqueue("--label l true");
    sandbox.ok("cancel 3");
    sandbox.exits(1, "wait --label l");
}

#[test]
fn a_failure_that_was_recorded_in_passing_is_reported_by_the_next_drain_once() {
    for waiter in ["enqueue --wait --drain --lock x true", "run --drain --lock x true"] {
        let sandbox = Sandbox::new();
        sandbox.enqueue("--lock x false");
        sandbox.exits(0, waiter).says("meanwhile job 1 failed");
        sandbox.enqueue("./job later");
        sandbox.exits(1, "drain -q --fail-fast").says("job 1 failed");
        assert_eq!(sandbox.starts(), "later");
        assert_eq!(sandbox.exits(0, "drain -q").stderr, "");
    }
}

#[test]
fn a_failure_that_its_own_waiter_has_reported_is_not_reported_again() {
    let sandbox = Sandbox::new();
    sandbox.exits(1, "enqueue --wait --drain false");
    sandbox.exits(1, "run false");
    sandbox.enqueue("--lock x false");
    sandbox.ok("run --drain --lock x true");
    sandbox.exits(1, "wait 3");
    assert_eq!(sandbox.exits(0, "drain -q").stderr, "");
}

#[test]
fn a_failure_after_the_drain_was_killed_is_reported_by_the_next() {
    let sandbox = Sandbox::new();
    sandbox.hold("a");
    sandbox.write("a.fail", "");
    sandbox.enqueue("./job a");
    let drain = sandbox.start("drain");
    sandbox.await_trace("+a");
    drain.kill();
    sandbox.release("a");
    sandbox.await_job(1, "state", "failed");
    sandbox.exits(1, "drain -q").says("job 1 failed");
}

#[test]
fn merged_sources_keep_the_longer_pause() {
    for (for_good, briefly) in [("a", "b"), ("b", "a")] {
        let sandbox = Sandbox::new();
        sandbox.enqueue("--source a true");
        sandbox.enqueue("--source b true");
        sandbox.ok(&format!("pause --source {for_good} --reason for-good"));
        sandbox.ok(&format!("pause --source {briefly} --for 1h --reason briefly"));
        sandbox.ok("source merge a b");
        let pauses = sandbox.json("status")["pauses"].to_string();
        assert!(pauses.contains("for-good") && !pauses.contains("briefly"), "{pauses}");
    }
}

#[test]
fn a_dispatcher_that_is_stopping_is_not_counted_on() {
    let sandbox = Sandbox::new();
    sandbox.hold("a");
    sandbox.enqueue("./job a");
    let drain = sandbox.start("drain -j 1");
    sandbox.await_trace("+a");
    sandbox.enqueue("./job b");
    assert_eq!(sandbox.json("status")["needs_dispatcher"], false);
    drain.signal(Signal::TERM);
    until("it claims no more", || sandbox.json("status")["claiming_dispatchers"] == 0);
    assert_eq!(sandbox.json("status")["needs_dispatcher"], true);
    sandbox.exits(0, "status").prints("1 dispatcher (1 claims no more)");
    sandbox.release("a");
    drain.exits(0);
}

#[test]
fn a_run_behind_a_queued_job_says_what_to_do_and_can_do_it() {
    let sandbox = Sandbox::new();
    sandbox.enqueue("--lock x ./job queued");
    sandbox.enqueue("./job unrelated");
    sandbox.exits(124, "run --lock x --max-wait 300ms true").says("no dispatcher is live").says("--drain");
    let ran = sandbox.exits(0, "run --lock x --drain ./job own");
    assert!(!ran.stderr.contains("no dispatcher"), "{}", ran.stderr);
    assert_eq!(sandbox.trace(), "+queued -queued +own -own");
    assert_eq!(sandbox.column("state"), json!(["succeeded", "pending", "cancelled", "succeeded"]));
}

#[test]
fn a_run_with_drain_is_never_told_to_add_it() {
    let sandbox = Sandbox::new();
    sandbox.enqueue("--lock a true");
    let gave_up = sandbox.exits(124, "run --lock a --drain --max-wait 0s true").says("padlock a");
    assert!(!gave_up.stderr.contains("--drain"), "{}", gave_up.stderr);
}

#[test]
fn a_drain_that_a_closed_stdout_stops_says_that_work_is_left() {
    for (first, code) in [("true", 75), ("false", 1)] {
        let sandbox = Sandbox::new();
        let drain = || sandbox.shell("rm -f p; mkfifo p; exec 3<> p 4> p 3<&-; padq drain -q -j1 --output >&4");
        sandbox.enqueue(&format!("-c 'echo output; {first}'"));
        sandbox.shell("seq 50 | padq enqueue --each - -c 'sleep 0.2'").exits(0);
        drain().exits(code).says("work is left");
        sandbox.ok("cancel --all");
        sandbox.enqueue("echo last");
        assert_eq!(drain().exits(0).stderr, "");
    }
}

#[test]
fn a_job_that_is_cancelled_as_it_is_stored_is_a_failure() {
    let sandbox = Sandbox::new();
    sandbox.enqueue("false");
    sandbox.exits(1, "drain");
    assert_eq!(sandbox.exits(1, "enqueue --after 1 true").says("job 2 is cancelled").stdout, "2\n");
    assert_eq!(sandbox.exits(1, "enqueue --after 2 true").stdout, "3\n");
    let replacing = r#"{"command": "echo old"} {"command": "echo new"}"#;
    sandbox.padq("enqueue --batch - --key k --replace").stdin(replacing).exits(0);
}

#[test]
fn removing_pueues_state_leaves_no_older_one_to_import() {
    let sandbox = Sandbox::new();
    let state = |command: &str| {
        let task = json!({"command": command, "path": "/", "group": "g", "envs": {}, "status": "Queued"});
        json!({"tasks": {"0": task}, "groups": {}}).to_string()
    };
    sandbox.write("pueue/state.json.gz", state("stale"));
    sandbox.write("pueue/state.json", state("current"));
    sandbox.shell("touch -d 2001-01-01 pueue/state.json.gz").exits(0);
    assert_eq!(sandbox.json("migrate-legacy pueue --remove")["removed"], 2);
    sandbox.exits(2, "migrate-legacy pueue --remove");
    assert_eq!(sandbox.column("command"), json!([["sh", "-c", "current"]]));
}
