//! Files that become jobs: each exactly once, and none is removed before its job is stored.

use serde_json::json;

use super::{FILED, at_every_point, contents, recover};
use crate::legacy::{event, from, write_at};
use crate::support::Sandbox;

const NAMES: [&str; 2] = ["a.nse", "b.nse"];

fn events() -> [String; 2] {
    NAMES.map(|name| event(&from("agent"), name))
}

fn with_events_in(folder: &str) -> Sandbox {
    let handler = "[handler.nse]\ncommand = 'mkdir -p got; cat > got/$PADQ_JOB_ID'";
    let sandbox = Sandbox::configured(&format!("{FILED}retry_delay = '0s'\n{handler}"));
    for ((second, name), event) in (1..).zip(NAMES).zip(events()) {
        write_at(&sandbox, second, &format!("{folder}/{name}"), event);
    }
    sandbox
}

#[track_caller]
fn each_is_handled_once(sandbox: &Sandbox, folder: &str) {
    recover(sandbox, 0);
    assert_eq!(sandbox.column("label"), json!(NAMES));
    assert_eq!(contents(sandbox, "got"), events());
    assert!(sandbox.files(folder).is_empty());
}

#[test]
fn emptying_the_inbox() {
    at_every_point(
        "drain",
        &["payload: synced", "inbox: file removed"],
        || with_events_in("q.db.d/inbox"),
        |sandbox, _| each_is_handled_once(sandbox, "q.db.d/inbox"),
    );
}

#[test]
fn importing_and_removing_an_older_queue() {
    let import = "migrate-legacy old --remove";
    at_every_point(
        import,
        &["payload: synced", "import: original removed"],
        || with_events_in("old/EvtQFast"),
        |sandbox, _| {
            sandbox.ok(import);
            each_is_handled_once(sandbox, "old");
        },
    );
}

#[test]
fn a_file_that_is_delivered_again_after_a_crash_is_a_new_event() {
    at_every_point(
        "drain",
        &["inbox: file removed"],
        || with_events_in("q.db.d/inbox"),
        |sandbox, _| {
            let is_stored = sandbox.column("id") != json!([]);
            let is_removed = !sandbox.path("q.db.d/inbox/a.nse").exists();
            if is_removed {
                write_at(sandbox, 1, "q.db.d/inbox/a.nse", &events()[0]);
            }
            let said = sandbox.padq("drain -q").finish().stderr;
            assert_eq!(
                said.contains("a.nse was removed: it had already been taken, as job 1"),
                is_stored && !is_removed
            );
            let labels = if is_removed { json!(["a.nse", "b.nse", "a.nse"]) } else { json!(NAMES) };
            assert_eq!(sandbox.column("label"), labels, "{said}");
        },
    );
}

#[test]
fn a_backup_of_a_half_emptied_inbox_has_each_event_once() {
    at_every_point(
        "drain",
        &["inbox: file removed"],
        || with_events_in("q.db.d/inbox"),
        |sandbox, _| {
            sandbox.shell("padq backup copy.db; padq --queue copy.db drain -q || [ $? = 1 ]").exits(0);
            let jobs = sandbox.json_lines("--queue copy.db list");
            assert_eq!(jobs.iter().map(|job| &job["label"]).collect::<Vec<_>>(), NAMES);
            assert!(sandbox.files("copy.db.d/inbox").is_empty());
        },
    );
}
