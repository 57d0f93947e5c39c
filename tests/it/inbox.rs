use std::fs::File;
use std::io::Write;

use serde_json::json;

use crate::legacy::{event, from, gzip, write_at};
use crate::support::{Sandbox, until};

const HANDLER: &str = "[handler.nse]\ncommand = 'cat > got-$PADQ_JOB_ID'\n";

#[test]
fn a_drain_takes_events_in_order_and_only_from_where_agents_deliver() {
    let sandbox = Sandbox::configured(&format!("[inbox]\nwatch = ['old']\n{HANDLER}"));
    write_at(&sandbox, 3, "q.db.d/inbox/own.nse", gzip(event("", "own")));
    write_at(&sandbox, 2, "old/EvtInbox/second.nse", event("", ""));
    write_at(&sandbox, 1, "old/evtqslow/first.NSE", event("", ""));
    let others =
        ["Archive/a.nse", "EvtInbox/a.part", "EvtQFast/Bad/X/a.nse", "EvtQFast/Process/a.nse", "EvtQueue/a.nse"];
    for name in others {
        sandbox.write(&format!("old/{name}"), event("", ""));
    }
    sandbox.ok("drain");
    assert_eq!(
        (sandbox.column("label"), &sandbox.job(1)["lane"]),
        (json!(["first.NSE", "second.nse", "own.nse"]), &json!("slow"))
    );
    assert_eq!((sandbox.read("got-3"), sandbox.files("old").len()), (event("", "own"), others.len()));
    write_at(&sandbox, 2, "old/EvtInbox/second.nse", event("", ""));
    sandbox.ok("drain");
    assert_eq!(sandbox.count("succeeded"), 4, "a file that is delivered again is a new event");
}

#[test]
fn a_file_is_not_taken_while_it_is_open_or_unfinished_and_is_not_overtaken() {
    let sandbox = Sandbox::configured(HANDLER);
    let whole = event(&from("a"), "first");
    let (start, rest) = whole.split_at(whole.len() - 15);
    sandbox.write("q.db.d/inbox/1.nse", start);
    sandbox.write("q.db.d/inbox/2.nse", event(&from("a"), "second"));
    sandbox.ok("drain");
    let mut writer = File::options().append(true).open(sandbox.path("q.db.d/inbox/1.nse")).unwrap();
    writer.write_all(rest.as_bytes()).unwrap();
    writer.set_modified(std::time::UNIX_EPOCH).unwrap();
    sandbox.ok("drain");
    assert_eq!(sandbox.column("id"), json!([]));
    let drain = sandbox.start("drain --follow");
    drop(writer);
    sandbox.await_job(2, "state", "succeeded");
    drain.terminate(0);
    assert_eq!(sandbox.read("got-1"), whole);
}

#[test]
fn an_unreadable_file_is_moved_aside_with_its_reason_and_overwrites_nothing() {
    let sandbox = Sandbox::configured(HANDLER);
    for (content, reason) in [("\x01packed", "neither XML nor gzip"), ("<message><to>", "cut short")] {
        write_at(&sandbox, 1, "q.db.d/inbox/a.nse", content);
        until("it is moved", || sandbox.exits(0, "drain -q").stderr.contains(reason));
    }
    let aside: Vec<String> = sandbox.files("q.db.d/inbox/Bad").iter().map(|file| sandbox.read(file)).collect();
    assert!(aside.len() == 4 && aside[2] == "\x01packed" && aside[3].contains("neither XML"), "{aside:?}");
}

#[test]
fn files_without_room_wait_where_they_are_and_come_in_as_jobs_finish() {
    let sandbox = Sandbox::configured(&format!("max_queue_size = '25KB'\n{HANDLER}"));
    for (second, size) in (1..).zip([10_000, 10_000, 10_000, 10, 10_000]) {
        write_at(&sandbox, second, &format!("q.db.d/inbox/{second}.nse"), event(&from("a"), &"x".repeat(size)));
    }
    sandbox.ok("pause");
    sandbox.exits(75, "drain");
    assert_eq!(sandbox.files("q.db.d/inbox").len(), 3);
    sandbox.ok("resume");
    sandbox.ok("drain");
    assert_eq!(sandbox.column("label"), json!(["1.nse", "2.nse", "3.nse", "4.nse", "5.nse"]));
}

#[test]
fn a_watched_folder_that_would_feed_the_queue_its_own_output_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.shell("padq pause; mkdir drop; ln -s q.db.d link; ln -s ../drop/later q.db.d/dangling").exits(0);
    for toml in [
        "[inbox]\nwatch = ['.']",
        "[inbox]\nwatch = ['link']",
        "copy_dir = 'inbox/copies'",
        "failure_dir = 'dangling'\n[inbox]\nwatch = ['drop']",
    ] {
        sandbox.write("loop.toml", toml);
        sandbox.exits(2, "config apply loop.toml").says("its own output");
    }
}

#[test]
fn an_event_in_two_copies_of_an_altiris_folder_is_taken_once_with_a_warning() {
    let sandbox = Sandbox::configured(&format!("[inbox]\nwatch = ['one', 'two']\n{HANDLER}"));
    for folder in ["one", "two"] {
        write_at(&sandbox, 1, &format!("{folder}/EvtInbox/a.nse"), event("", ""));
    }
    sandbox.exits(0, "drain").says("two/EvtInbox/a.nse was removed: it had already been taken, as job 1");
    assert_eq!(sandbox.column("id"), json!([1]));
}
