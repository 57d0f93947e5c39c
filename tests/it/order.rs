use serde_json::json;

use crate::support::Sandbox;

#[test]
fn jobs_start_by_priority_and_then_by_id() {
    let sandbox = Sandbox::new();
    for job in ["--priority -1 ./job low", "./job a", "--priority 9 ./job high", "./job b"] {
        sandbox.enqueue(job);
    }
    assert_eq!([1, 2, 3, 4].map(|id| sandbox.job(id)["position"].clone()), [4, 2, 1, 3]);
    sandbox.ok("drain -j 1");
    assert_eq!(sandbox.starts(), "high a b low");
}

#[test]
fn a_source_keeps_its_order_across_a_retry() {
    let sandbox = Sandbox::new();
    sandbox.enqueue("--source s --retries 1 -c './job a; test $PADQ_ATTEMPT = 2'");
    sandbox.enqueue("--source s ./job b");
    sandbox.ok("drain -j 4");
    assert_eq!(sandbox.trace(), "+a -a +a -a +b -b");
}

#[test]
fn a_delayed_job_keeps_its_place_in_its_source_but_holds_no_other_priority_up() {
    let sandbox = Sandbox::new();
    for job in ["--delay 1h ./job a", "./job b", "--priority -1 ./job c"] {
        sandbox.enqueue(&format!("--source s {job}"));
    }
    sandbox.ok("drain");
    assert_eq!(sandbox.starts(), "c");
    assert_eq!(sandbox.column("waiting_for"), json!(["time", "source", null]));
}

#[test]
fn replaying_an_overtaken_job_is_refused_even_after_a_prune() {
    let sandbox = Sandbox::new();
    sandbox.write("a.fail", "");
    for name in ["a", "b"] {
        sandbox.enqueue(&format!("--source s ./job {name}"));
    }
    sandbox.exits(1, "drain");
    sandbox.ok("prune --older-than 0s");
    sandbox.exits(1, "replay-failed").says("overtaken by job 2");
    sandbox.remove("a.fail");
    assert_eq!(sandbox.ok("replay-failed 1 --out-of-order"), "1\n");
    sandbox.ok("drain");
    assert_eq!((sandbox.starts().as_str(), &sandbox.job(1)["attempts"]), ("a b a", &json!(2)));
}

#[test]
fn hold_on_failure_stops_the_source_until_the_job_is_replayed_or_cancelled() {
    for (remedy, starts) in [("replay-failed", "a a b"), ("cancel 1", "a b")] {
        let sandbox = Sandbox::new();
        sandbox.write("a.fail", "");
        for name in ["a", "b"] {
            sandbox.enqueue(&format!("--source s --hold-on-failure ./job {name}"));
        }
        sandbox.exits(1, "drain");
        sandbox.exits(75, "drain").says("held by failed job 1");
        sandbox.remove("a.fail");
        sandbox.ok(remedy);
        sandbox.ok("drain");
        assert_eq!(sandbox.starts(), starts);
    }
}

#[test]
fn dependents_fall_with_their_parents_and_return_only_with_all_of_them() {
    let sandbox = Sandbox::new();
    for name in ["a.fail", "b.fail"] {
        sandbox.write(name, "");
    }
    for job in ["./job a", "./job b", "--after 1,2 ./job c", "--after 3 ./job d"] {
        sandbox.enqueue(job);
    }
    sandbox.exits(1, "drain -j 1").says("cancelling 2 dependent jobs");
    sandbox.exits(1, "enqueue --after 4 ./job e").says("job 5 is cancelled");
    for name in ["a.fail", "b.fail"] {
        sandbox.remove(name);
    }
    assert_eq!(sandbox.ok("replay-failed 1"), "1\n");
    assert_eq!(sandbox.ok("replay-failed --dry-run"), "2\n3\n4\n5\n");
    assert_eq!(sandbox.ok("replay-failed"), "2\n3\n4\n5\n");
    sandbox.ok("drain -j 1");
    assert_eq!(sandbox.starts(), "a b a b c d e");
    sandbox.exits(1, "enqueue --after 99 true").says("no job 99");
}

#[test]
fn reprioritizing_is_refused_where_it_would_reorder_a_source() {
    let sandbox = Sandbox::new();
    for job in ["./job free", "--source s ./job a", "--source s ./job b", "--source s ./job c"] {
        sandbox.enqueue(job);
    }
    sandbox.exits(1, "reprioritize 3 --priority 1").says("change places with job 2");
    sandbox.exits(1, "reprioritize 2 3 --priority -1").says("change places with job 4");
    sandbox.ok("reprioritize 2 3 --priority 1");
    assert_eq!(sandbox.job(2)["lane"], "priority");
    sandbox.ok("reprioritize 4 --priority 2 --out-of-order");
    sandbox.ok("drain -j 1");
    assert_eq!(sandbox.starts(), "c a b free");
    sandbox.exits(1, "reprioritize 1 --priority 1").says("only a pending job");
}

#[test]
fn a_key_adds_nothing_for_the_same_work_and_refuses_other_work_unless_it_replaces() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.enqueue("--key k ./job a"), 1);
    assert_eq!(sandbox.padq("enqueue --key k ./job a").env("BUILD", "2").exits(0).stdout, "1\n");
    sandbox.exits(1, "enqueue --key k ./job b").says("--replace");
    sandbox.exits(1, "enqueue --key k --payload other ./job a");
    assert_eq!(sandbox.enqueue("--key k --replace ./job b"), 2);
    sandbox.ok("drain");
    assert_eq!(sandbox.enqueue("--key k ./job b"), 3);
    assert_eq!(sandbox.column("state"), json!(["cancelled", "succeeded", "pending"]));
}

#[test]
fn a_job_that_does_not_start_in_time_expires_and_the_drain_says_so() {
    let sandbox = Sandbox::new();
    sandbox.hold("a");
    sandbox.enqueue("--lock x ./job a");
    sandbox.enqueue("--lock x --expire 50ms ./job late");
    let drain = sandbox.start("drain -q");
    drain.await_stderr("job 2 expired");
    sandbox.release("a");
    drain.exits(1);
    assert_eq!((sandbox.starts().as_str(), &sandbox.job(2)["state"]), ("a", &json!("cancelled")));
}

#[test]
fn lanes_follow_priority_and_payload_size() {
    let sandbox = Sandbox::new();
    for size in [(15 << 10) - 1, 15 << 10, 1 << 20, 20 << 20] {
        sandbox.padq("enqueue --payload-file - true").stdin(vec![0; size]).exits(0);
    }
    for job in ["true", "--priority 1 true", "--priority 1 --lane slow true"] {
        sandbox.enqueue(job);
    }
    assert_eq!(sandbox.column("lane"), json!(["fast", "normal", "slow", "large", "normal", "priority", "slow"]));
}

#[test]
fn a_dependent_that_returns_is_still_delayed_expiring_or_paused() {
    let sandbox = Sandbox::new();
    sandbox.write("a.fail", "");
    for job in ["./job a", "--after 1 --at +2h ./job late", "--after 1 ./job held"] {
        sandbox.enqueue(job);
    }
    sandbox.ok("pause 3");
    sandbox.exits(1, "drain");
    sandbox.exits(1, "enqueue --after 1 --expire 1ms ./job stale");
    sandbox.remove("a.fail");
    sandbox.shell("padq doctor; padq replay-failed; padq doctor").exits(0);
    sandbox.exits(1, "drain").says("job 4 expired");
    assert_eq!(
        (sandbox.starts().as_str(), sandbox.column("waiting_for")),
        ("a a", json!([null, "time", "pause", null]))
    );
}

#[test]
fn replace_takes_over_whenever_anything_differs() {
    let sandbox = Sandbox::new();
    let enqueue = |flags: &str, commit: &str| {
        sandbox.padq(&format!("enqueue --key k {flags} true")).env("COMMIT", commit).exits(0)
    };
    assert_eq!([enqueue("--replace", "a").stdout, enqueue("--replace", "a").stdout], ["1\n", "1\n"]);
    assert_eq!(enqueue("", "b").says("keeps its own environment").stdout, "1\n");
    assert_eq!([enqueue("--replace", "b").stdout, enqueue("--replace --delay 1h", "b").stdout], ["2\n", "3\n"]);
    assert_eq!([enqueue("--replace", "b").stdout, enqueue("--replace --lane slow", "b").stdout], ["4\n", "5\n"]);
    sandbox.ok("doctor");
}
