use serde_json::json;

use crate::support::{Sandbox, until};

#[test]
fn a_tracker_has_every_field_of_the_contract() {
    let sandbox = Sandbox::new();
    for job in ["--lock db true", "--lock db --source web ./migrate.sh"] {
        sandbox.enqueue(job);
    }
    let job = sandbox.job(2);
    let expected = json!({
        "id": 2, "state": "pending", "message": "waiting for padlock db (behind job 1); position 2", "waiting_for": "lock",
        "position": 2, "percent": 0, "command": ["./migrate.sh"], "subject": null, "details": null, "label": null,
        "source": "web", "priority": 0, "lane": "normal", "locks": ["db"], "attempts": 0, "exit_code": null,
        "failure": null, "started_at": null, "finished_at": null,
    });
    for (field, value) in expected.as_object().unwrap() {
        assert_eq!(job.get(field), Some(value), "{field}");
    }
    assert!(job["enqueued_at"].as_str().unwrap().ends_with('Z'));
    sandbox.exits(0, "status").prints("no dispatcher is live; run `padq drain`");
}

#[test]
fn status_shows_progress_attempts_and_the_end_of_the_log() {
    let sandbox = Sandbox::new();
    sandbox.hold("a");
    sandbox.enqueue("-c 'seq 100; padq progress 40 copying; ./job a; exit 3'");
    let (watch, drain) = (sandbox.start("status 1 --watch"), sandbox.start("drain"));
    watch.await_stdout("job 1 running: 40% copying");
    assert_eq!(sandbox.job(1)["percent"], 40);
    sandbox.release("a");
    drain.exits(1);
    watch.exits(0).prints("job 1 failed: exit code 3").prints("OUTCOME").prints("  99\n  100\n");
    sandbox.exits(2, "progress 50").says("inside a job");
}

#[test]
fn list_filters_and_says_when_it_shows_only_the_first() {
    let sandbox = Sandbox::new();
    sandbox
        .padq("enqueue --each - --source s{} true")
        .stdin((1..=60).map(|number| format!("{number}\n")).collect::<String>())
        .exits(0);
    for job in ["--lock db --label x false", "--shared-lock db --lane slow true", "--lock db2 true"] {
        sandbox.enqueue(job);
    }
    assert_eq!(sandbox.exits(0, "list").says("the first 50").stdout.lines().count(), 51);
    assert_eq!(sandbox.ok("list --ids --state pending --source s7"), "7\n");
    sandbox.exits(1, "drain");
    for (filter, ids) in [
        ("--lock db", "61\n62\n"),
        ("--state FAILED", "61\n"),
        ("--lane slow", "62\n"),
        ("--source s7", "7\n"),
        ("--label x --state succeeded", ""),
        ("--since 1h --limit 2", "1\n2\n"),
        ("--since 0s", ""),
    ] {
        assert_eq!(sandbox.ok(&format!("list --ids {filter}")), ids, "{filter}");
    }
}

#[test]
fn stats_put_the_flooding_and_failing_source_first() {
    let sandbox = Sandbox::new();
    for job in ["--source calm true", "--source bad false", "--source bad false"] {
        sandbox.enqueue(job);
    }
    sandbox.exits(1, "drain");
    sandbox.padq("enqueue --payload 12345 --source").arg("a\"b\\\nc").arg("true").exits(0);
    let stats = sandbox.json("stats --by source");
    let [bad, odd, calm] = [0, 1, 2].map(|index| &stats["groups"][index]);
    assert_eq!(
        json!([bad["name"], bad["failed"], odd["pending"], odd["payload_bytes"], calm["succeeded"]]),
        json!(["bad", 2, 1, 5, 1])
    );
    assert!(bad["run_seconds"]["p95"].as_f64() >= bad["run_seconds"]["median"].as_f64());
    sandbox.exits(0, "stats").prints("normal").prints("█");
    let metrics =
        sandbox.exits(0, "stats --by source --prometheus").prints("padq_pending_jobs{source=\"a\\\"b\\\\\\nc\"} 1\n");
    for line in metrics.stdout.lines().filter(|line| !line.starts_with("# ")) {
        assert!(line.starts_with("padq_") && line.rsplit(' ').next().unwrap().parse::<f64>().is_ok(), "{line}");
    }
}

#[test]
fn prune_gives_the_space_back_and_spares_failed_jobs_and_their_dependents() {
    let sandbox = Sandbox::new();
    sandbox.padq("enqueue --payload-file - false").stdin(vec![0; 9000]).exits(0);
    for job in ["--after 1 true", "echo logged"] {
        sandbox.enqueue(job);
    }
    sandbox.exits(1, "drain");
    sandbox.padq("enqueue --each - echo").stdin(format!("{}\n", "x".repeat(500)).repeat(2500)).exits(0);
    sandbox.ok("cancel --all");
    let size = || sandbox.path("q.db").metadata().unwrap().len();
    let (before, drain) = (size(), sandbox.start("drain --follow"));
    assert_eq!(sandbox.json("prune --older-than 1h")["pruned"], 0);
    assert_eq!(sandbox.json("prune --older-than 0s --dry-run")["pruned"], 2501);
    assert_eq!(sandbox.json("prune --older-than 0s")["pruned"], 2501);
    drain.terminate(0);
    assert!(size() < before / 4);
    assert_eq!((sandbox.column("id"), sandbox.files("q.db.d/logs").len()), (json!([1, 2]), 0));
    sandbox.ok("prune --older-than 0s --state failed,cancelled");
    assert_eq!(
        sandbox.files("q.db.d"),
        ["last-commit", "reserve", "signals"].map(|name| sandbox.path(format!("q.db.d/{name}")))
    );
    assert_eq!(sandbox.enqueue("true"), 2504);
    sandbox.ok("doctor");
}

#[test]
fn with_keep_finished_a_drain_prunes_by_itself() {
    let sandbox = Sandbox::configured("keep_finished = '1ms'");
    for job in ["true", "false"] {
        sandbox.enqueue(job);
    }
    let drain = sandbox.start("drain --follow");
    until("only the failed job is left", || sandbox.column("state") == json!(["failed"]));
    drain.terminate(1);
}
