use std::fs;

use super::connect;
use crate::support::Sandbox;

#[test]
fn doctor_names_each_planted_inconsistency_and_changes_nothing() {
    let sandbox = Sandbox::new();
    let script = "padq enqueue --wait --drain -- true
                  padq enqueue --lock db --payload x -- true
                  padq enqueue --lock db -- true
                  padq enqueue --after 2 -- true
                  padq doctor";
    sandbox.shell(script).exits(0);
    let sound = fs::read(sandbox.path("q.db")).unwrap();
    for (sql, finding) in [
        ("UPDATE jobs SET stage = 9 WHERE id = 2", "job 2 is running without an attempt"),
        (
            "INSERT INTO running (job, attempt, lane, owner, record, started_at, stop_requested, percent)
             VALUES (3, 1, 0, 1, 0, 0, 0, 0)",
            "job 3 has an attempt under way",
        ),
        ("DELETE FROM attempts", "job 1 lacks a record of an attempt"),
        ("DELETE FROM jobs WHERE id = 1", "job 1 is gone but has attempts"),
        ("DELETE FROM jobs WHERE id = 2", "job 4 depends on a job that is gone"),
        ("DELETE FROM jobs WHERE id = 4", "the kept count of pending jobs"),
        ("DELETE FROM dependencies", "job 4 waits for something other"),
        ("DELETE FROM payloads", "job 2: its payload is missing"),
        ("DELETE FROM environments", "job 2 has lost its environment"),
        ("UPDATE environment_users SET users = users + 1", "an environment is kept for the wrong number"),
        ("DELETE FROM lines", "job 2 is missing from the line"),
        ("INSERT INTO lines SELECT line, mode, turn + 50 FROM lines", "a padlock is held or awaited"),
        ("UPDATE tallies SET value = 3 WHERE name = 0", "job 4 has an id that was not given out"),
        ("INSERT INTO copies VALUES (9, 0)", "job 9 is gone but is owed a copy"),
        ("INSERT INTO events VALUES (1, '1')", "batches do not add up"),
    ] {
        sandbox.write("q.db", &sound);
        connect(&sandbox, "q.db").execute_batch(sql).unwrap();
        let planted = fs::read(sandbox.path("q.db")).unwrap();
        sandbox.exits(1, "doctor").prints(finding);
        assert!(fs::read(sandbox.path("q.db")).unwrap() == planted, "{sql}");
    }
}
