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
