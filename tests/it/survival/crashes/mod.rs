//! Each command is killed at every point between a file write, a commit, a spawn and a delete.

mod dispatching;
mod importing;
mod storing;

use std::collections::BTreeSet;

use crate::support::{Finished, Sandbox};

/// With this, any payload of ten bytes or more is a file.
const FILED: &str = "inline_limit = 10\n";
const COMMIT: [&str; 2] = ["transaction: before commit", "transaction: committed"];

/// Runs the command on a fresh queue for each point that it passes, and once more to its end. `check` sees what
/// each run left. The command must commit, and must pass the `expected` points too.
fn at_every_point(
    arguments: &str,
    expected: &[&str],
    prepare: impl Fn() -> Sandbox,
    check: impl Fn(&Sandbox, &Finished),
) {
    let mut passed = BTreeSet::new();
    for number in 1.. {
        let sandbox = prepare();
        let finished = sandbox.padq(arguments).env("PADQ_CRASH_AT", number.to_string()).finish();
        let point = finished.stderr.lines().find_map(|line| Some(line.split_once("crash point: ")?.1));
        println!("{arguments}: {}", point.map_or("survived".into(), |point| format!("crash {number} at {point}")));
        assert!(if point.is_some() { finished.code == 137 } else { finished.code <= 1 }, "{}", finished.stderr);
        if sandbox.path("q.db").exists() {
            sandbox.ok("doctor");
        }
        check(&sandbox, &finished);
        let Some(point) = point else { break };
        passed.insert(point.to_owned());
    }
    for point in COMMIT.iter().chain(expected) {
        assert!(passed.contains(*point), "{arguments} never passed '{point}'");
    }
}

/// One plain drain must finish all that is left, and keep payload files only for the jobs that can be replayed.
#[track_caller]
fn recover(sandbox: &Sandbox, payload_files: usize) {
    let drain = sandbox.padq("drain -q").finish();
    assert!(drain.code <= 1, "{}", drain.stderr);
    let counts = &sandbox.json("status")["counts"];
    assert!(counts["pending"] == 0 && counts["running"] == 0, "{counts}");
    sandbox.ok("doctor");
    let files = sandbox.files("q.db.d/payloads");
    assert_eq!(files.len(), payload_files, "{files:?}");
}

fn contents(sandbox: &Sandbox, folder: &str) -> Vec<String> {
    sandbox.files(folder).iter().map(|file| sandbox.read(file)).collect()
}
