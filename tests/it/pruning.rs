//! What `prune` and `keep_finished` remove, and what they must keep.

use serde_json::json;

use crate::support::{Sandbox, until};

/// The two ways to prune all that has finished. Each test of the rules holds for both.
const WAYS: [&str; 2] =
    ["padq prune --older-than 0s", "padq config set keep_finished 0s; padq drain; padq config set keep_finished 1d"];

fn prune(sandbox: &Sandbox, way: &str) {
    sandbox.shell(&format!("{way}; padq doctor")).exits(0);
}

fn connect(sandbox: &Sandbox) -> rusqlite::Connection {
    rusqlite::Connection::open(sandbox.path("q.db")).unwrap()
}

fn count_rows(sandbox: &Sandbox, table: &str) -> u32 {
    connect(sandbox).query_row(&format!("SELECT count(*) FROM {table}"), [], |row| row.get(0)).unwrap()
}

fn is_on_disk(sandbox: &Sandbox, secret: &str) -> bool {
    sandbox.read("q.db").contains(secret) || sandbox.read("q.db-wal").contains(secret)
}

#[test]
fn a_dependent_that_was_itself_overtaken_goes_with_its_own_dependents() {
    for way in WAYS {
        let sandbox = Sandbox::new();
        sandbox.write("parent.fail", "");
        sandbox.enqueue("./job parent");
        for job in ["--after 1 --source s true", "--after 2 true", "--after 3 true"] {
            sandbox.padq(&format!("enqueue {job}")).env("TOKEN", "open-sesame").exits(0);
        }
        sandbox.enqueue("--source s true");
        sandbox.exits(1, "drain");
        sandbox.remove("parent.fail");
        sandbox.exits(1, "replay-failed").says("job 2 was overtaken by job 5");
        sandbox.ok("drain");
        assert!(is_on_disk(&sandbox, "open-sesame"));
        assert_eq!(sandbox.json("prune --older-than 1h")["pruned"], 0);
        assert_eq!(sandbox.json("prune --older-than 0s --dry-run")["pruned"], 5);

        prune(&sandbox, way);
        assert_eq!(sandbox.column("id"), json!([]), "{way}");
        assert!(!is_on_disk(&sandbox, "open-sesame"), "{way}");
    }
}

#[test]
fn the_dependents_of_a_failed_job_stay_only_until_it_is_overtaken() {
    for way in WAYS {
        let sandbox = Sandbox::new();
        for job in ["--source old false", "--after 1 true", "--after 2 true", "--source other false", "--after 4 true"]
        {
            sandbox.enqueue(job);
        }
        sandbox.exits(1, "drain");
        prune(&sandbox, way);
        assert_eq!(sandbox.column("id"), json!([1, 2, 3, 4, 5]), "{way}");

        sandbox.shell("padq source merge old new; padq enqueue --source new true; padq drain").exits(0);
        prune(&sandbox, way);
        assert_eq!(sandbox.column("id"), json!([1, 4, 5]), "{way}");
        assert_eq!(sandbox.exits(1, "replay-failed").says("job 1 was overtaken by job 6").stdout, "4\n5\n");
    }
}

#[test]
fn a_dependent_stays_while_the_later_job_may_still_fail() {
    let sandbox = Sandbox::new();
    sandbox.hold("later");
    sandbox.write("later.fail", "");
    for job in ["--source s false", "--after 1 true", "--source s ./job later"] {
        sandbox.enqueue(job);
    }
    let drain = sandbox.start("drain");
    sandbox.await_trace("+later");
    assert_eq!(sandbox.json("prune --older-than 0s")["pruned"], 0);
    sandbox.release("later");
    drain.exits(1);
    assert_eq!(sandbox.ok("replay-failed 1"), "1\n2\n");
}

#[test]
fn keep_finished_prunes_a_failed_run_unless_it_holds_its_source() {
    let sandbox = Sandbox::new();
    sandbox.enqueue("false");
    sandbox.exits(1, "drain");
    for run in ["false", "--source s false", "--source held --hold-on-failure false"] {
        sandbox.exits(1, &format!("run {run}"));
    }
    sandbox.shell("padq source merge held renamed; padq config set keep_finished 0s; padq drain").exits(0);
    assert_eq!(sandbox.column("id"), json!([1, 4]));
    sandbox.ok("doctor");
}

#[test]
fn a_success_is_remembered_only_while_an_earlier_job_of_its_source_may_run() {
    for way in WAYS {
        let sandbox = Sandbox::new();
        sandbox.enqueue("--source old false");
        sandbox.enqueue("--source slow --priority 1 --delay 1h true");
        for source in ["old", "slow", "a", "b"] {
            sandbox.enqueue(&format!("--source {source} true"));
        }
        sandbox.enqueue("--source a false");
        sandbox.exits(1, "drain");
        sandbox.ok("source merge old new");
        assert_eq!(count_rows(&sandbox, "successes"), 4);
        // More leftovers of pruned jobs than are checked at once, ahead of those four by name.
        let leftovers = "WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 25000)
                         INSERT INTO successes (source, priority, job) SELECT n, 0, 6 FROM numbers";
        connect(&sandbox).execute(leftovers, []).unwrap();

        prune(&sandbox, way);
        assert_eq!(count_rows(&sandbox, "successes"), 2, "{way}");
        sandbox.exits(1, "replay-failed 1").says("overtaken by job 3");
        sandbox.ok("cancel 1 2");
        prune(&sandbox, way);
        assert_eq!(count_rows(&sandbox, "successes"), 0, "{way}");
    }
}

#[test]
fn keep_finished_reaches_the_jobs_behind_and_among_thousands_that_it_keeps() {
    let sandbox = Sandbox::new();
    sandbox.shell("padq enqueue false; padq enqueue false; seq 2500 | padq enqueue --each - --after 1 true").exits(0);
    let last_dependent = sandbox.enqueue("--after 2 true");
    sandbox.exits(1, "drain -j 1");
    sandbox.shell("padq cancel $(padq enqueue true); padq config set keep_finished 0s; padq drain").exits(0);
    assert_eq!(sandbox.count("cancelled"), 2501);

    // Each short drain looks again at only some of those that were kept, but not always at the same ones.
    sandbox.ok("cancel 2");
    until("the last dependent has gone", || {
        sandbox.ok("drain");
        sandbox.count("cancelled") == 2500
    });
    assert_ne!(sandbox.padq(&format!("status {last_dependent}")).finish().code, 0);
}

/// Job 1 has a log that cannot be deleted, even by root. The next thousand are cancelled, and job 1002 has a log too.
fn with_an_undeletable_log() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ok("enqueue --wait --drain echo first");
    sandbox.shell("seq 1000 | padq enqueue --each - true; padq cancel --all").exits(0);
    sandbox.ok("enqueue --wait --drain echo last");
    sandbox.shell("rm -r q.db.d/logs/0; touch q.db.d/logs/0").exits(0);
    sandbox
}

#[test]
fn prune_leaves_a_job_whose_log_cannot_be_deleted_and_goes_on() {
    let sandbox = with_an_undeletable_log();
    let pruned = sandbox.exits(1, "prune --older-than 0s --json").prints(r#""pruned":1001,"refused":[{"id":1,"#);
    assert_eq!(pruned.stderr.matches("job 1 was not pruned").count(), 1);
    assert_eq!(sandbox.column("id"), json!([1]));
    sandbox.remove("q.db.d/logs/0");
    assert_eq!(sandbox.json("prune --older-than 0s")["pruned"], 1);
}

#[test]
fn keep_finished_warns_once_of_a_log_that_cannot_be_deleted() {
    let sandbox = with_an_undeletable_log();
    sandbox.ok("config set keep_finished 0s");
    let drain = sandbox.start("drain --follow");
    until("only job 1 is left", || sandbox.column("id") == json!([1]));
    sandbox.enqueue("true");
    until("a later upkeep has run", || sandbox.column("id") == json!([1]));
    sandbox.remove("q.db.d/logs/0");
    until("job 1 has gone too", || sandbox.column("id") == json!([]));
    assert_eq!(drain.terminate(0).stderr.matches("job 1 was not pruned").count(), 1);
}
