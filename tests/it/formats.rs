//! A queue of each format that was ever released opens whole. `tests/fixtures/formats/make.sh` made them.

use serde_json::json;

use crate::support::{Sandbox, until};

const FORMATS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/formats");
const RELEASED: [u32; 1] = [1];

/// The schema that a queue has once it is open, and its version.
fn schema(sandbox: &Sandbox) -> (u32, String) {
    let sql = "SELECT user_version, (SELECT group_concat(sql, ';' ORDER BY name) FROM sqlite_schema) FROM pragma_user_version";
    rusqlite::Connection::open(sandbox.path("q.db")).unwrap().query_row(sql, [], |row| row.try_into()).unwrap()
}

#[test]
fn a_queue_of_each_format_opens_whole_and_drains() {
    let current = schema(&Sandbox::configured(""));
    for format in RELEASED {
        let sandbox = Sandbox::new();
        sandbox
            .shell("cp -R \"$FROM/.\" .; chmod 600 q.db; padq doctor")
            .env("FROM", format!("{FORMATS}/{format}"))
            .exits(0);
        assert_eq!(schema(&sandbox), current, "a released schema must change through a migration");
        assert_eq!(sandbox.column("waiting_for"), json!([null, null, null, "source", "slot", "slot", "time", "pause"]));
        assert_eq!(sandbox.json("config show")["locks"], json!({"gpu": 2}));
        assert_eq!(
            (sandbox.ok("list --ids --source new"), &sandbox.json("window list")["id"]),
            ("1\n".into(), &json!(1))
        );
        assert_eq!(sandbox.enqueue(r#"--subject event --payload '{"kind": "inline"}' --key k"#), 5);

        assert_eq!(sandbox.ok("replay-failed"), "2\n3\n");
        sandbox.ok("resume 8");
        until("the clock has fired", || (sandbox.ok("drain"), sandbox.count("succeeded")).1 == 8);
        let logs = [1, 3, 4, 5, 6, 8, 9].map(|id| sandbox.ok(&format!("logs {id}"))).concat();
        assert_eq!(logs, "done\ndependent\ninherited named\ninline 18\nfiled 4028\npaused\n2\n");
        sandbox.ok("doctor");
    }
}

fn copy_of_format_1() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.shell("cp -R \"$FROM/.\" .; chmod 600 q.db").env("FROM", format!("{FORMATS}/1")).exits(0);
    sandbox
}

#[test]
fn a_queue_is_not_upgraded_while_another_process_has_it_open() {
    let sandbox = copy_of_format_1();
    let older = rusqlite::Connection::open(sandbox.path("q.db")).unwrap();
    let format = || older.query_row("PRAGMA user_version", [], |row| row.get::<_, u32>(0)).unwrap();
    assert_eq!(format(), 1);
    sandbox.exits(75, "enqueue true").says(&format!("pid {}", std::process::id()));
    assert_eq!(format(), 1);
    drop(older);
    assert_eq!(sandbox.enqueue("true"), 9);
}

#[test]
fn newer_processes_that_start_together_do_not_take_each_other_for_older_ones() {
    let sandbox = copy_of_format_1();
    let waiters: Vec<_> = (0..12).map(|_| sandbox.start("wait 7")).collect();
    waiters.iter().for_each(|waiter| waiter.await_stderr("no dispatcher is live"));
}

#[test]
fn a_live_process_notices_a_changed_format_and_writes_no_more() {
    let sandbox = Sandbox::new();
    sandbox.enqueue("--delay 1h true");
    let (drain, waiter) = (sandbox.start("drain --follow"), sandbox.start("wait 1"));
    sandbox.await_dispatchers(1);
    let newer = rusqlite::Connection::open(sandbox.path("q.db")).unwrap();
    newer.pragma_update(None, "user_version", 99).unwrap();
    for process in [drain, waiter] {
        process.exits(74).says("format 99");
    }
}

#[test]
#[ignore = "needs the padq of release 0.1.0 in PADQ_RELEASED"]
fn a_live_drain_of_the_last_release_is_named_and_goes_on_until_it_is_restarted() {
    let sandbox = Sandbox::new();
    let program = std::env::var("PADQ_RELEASED").unwrap();
    let released = |arguments: &str| sandbox.shell(&format!("exec \"$OLD\" {arguments}")).env("OLD", &program);
    let drain = released("drain --follow").start();
    released("enqueue --wait -c 'echo out; echo err >&2'").exits(0);
    sandbox.exits(75, "enqueue true").says(&format!("pid {}", drain.pid()));

    sandbox.hold("orphan");
    released("enqueue --lock x ./job orphan").exits(0);
    sandbox.await_trace("+orphan");
    drain.kill();
    sandbox.exits(124, "run --lock x --max-wait 200ms true");
    released("status").exits(74).says("newer padq");
    sandbox.release("orphan");
    sandbox.ok("run --lock x true");
    assert_eq!(sandbox.ok("logs 1"), "out\nerr\n");
    sandbox.ok("doctor");
}
