use std::fs::{self, File};
use std::io::Write;
use std::time::{Duration, UNIX_EPOCH};

use serde_json::json;

use crate::support::Sandbox;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");

pub fn event(header: &str, body: &str) -> String {
    format!("<?xml version=\"1.0\"?>\r\n<message><to>inventory</to>{header}<body>{body}</body></message>\r\n")
}

pub fn from(guid: &str) -> String {
    format!("<from><resource guid=\"{guid}\"/></from>")
}

pub fn gzip(content: impl AsRef<[u8]>) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(content.as_ref()).and_then(|()| packer.finish()).unwrap()
}

/// Writes a file that was last modified this many seconds into 1970.
pub fn write_at(sandbox: &Sandbox, second: u64, name: &str, content: impl AsRef<[u8]>) {
    sandbox.write(name, content);
    File::open(sandbox.path(name)).unwrap().set_modified(UNIX_EPOCH + Duration::from_secs(second)).unwrap();
}

#[test]
fn altiris_folders_become_lanes_states_and_one_order() {
    let sandbox = Sandbox::new();
    let utf16: Vec<u8> =
        format!("\u{feff}{}", event(&from("{AB-12}"), "\x03")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let large = event(&from("ab-12"), &"x".repeat(100_000));
    write_at(&sandbox, 1, "old/EVTQLARGE/z.NSE", &utf16);
    write_at(&sandbox, 2, "old/EvtInbox/b.nse", gzip(&large));
    write_at(&sandbox, 2, "old/EvtQFast/Process/nseC4.tmp", event("", ""));
    write_at(&sandbox, 3, "old/EvtQueue/NSE-FFD-00000001-00000002.tmp", event("", ""));
    write_at(&sandbox, 4, "old/evtqpriority/007NSE0001.tmp", event("<priority>0</priority>", ""));
    write_at(&sandbox, 5, "old/EvtQSlow/Bad/SqlException/a.nse", event("", ""));
    sandbox.write("old/EvtQSlow/Bad/SqlException/A.LOG", "\u{feff}deadlock\r\nvictim\r\n");
    sandbox.write("old/EvtInbox/packed.nse", b"\x01\x02 the vendor's own");
    sandbox.write("old/notes.txt", "");

    let rehearsal = sandbox.exits(1, "migrate-legacy old --dry-run --remove");
    assert!(!sandbox.path("q.db").exists() && !sandbox.path("q.db.d").exists());
    let import = sandbox.exits(1, "migrate-legacy old --remove").says("packed.nse: it is neither XML nor gzip");
    assert_eq!(rehearsal.stdout, import.stdout);
    assert_eq!(sandbox.files("old"), ["old/EvtInbox/packed.nse", "old/notes.txt"].map(|name| sandbox.path(name)));
    assert_eq!(sandbox.column("lane"), json!(["large", "normal", "fast", "priority", "priority", "slow"]));
    assert_eq!(sandbox.column("priority"), json!([0, 0, 0, 2, 0, 0]));
    assert_eq!(sandbox.column("source"), json!(["ab-12", "ab-12", null, null, null, null]));
    assert_eq!(sandbox.job(6)["message"], "failed: SqlException: deadlock victim");

    sandbox.configure("[handler.nse]\ncommand = 'cat > got-$PADQ_JOB_ID'");
    sandbox.shell("padq replay-failed; padq drain; padq doctor").exits(0);
    assert_eq!((fs::read(sandbox.path("got-1")).unwrap(), sandbox.read("got-2")), (utf16, large));
    assert_eq!(sandbox.count("succeeded"), 6);
}

#[test]
fn nothing_is_imported_twice_from_a_copy_a_subfolder_or_after_a_prune() {
    let sandbox = Sandbox::new();
    for name in ["old/EvtQFast/a.nse", "old/EvtQSlow/a.nse"] {
        write_at(&sandbox, 1, name, event("", ""));
    }
    assert_eq!(sandbox.json("migrate-legacy old")["imported"]["pending"], 2);
    sandbox.shell("cp -a old copy; padq cancel --all; padq prune --older-than 0s").exits(0);
    for path in ["old", "copy", "old/EvtQFast"] {
        assert_eq!(sandbox.json(&format!("migrate-legacy {path}"))["imported"], json!({}));
    }
    write_at(&sandbox, 1, "old/EvtQFast/a.nse", event("", "another event under a reused name"));
    assert_eq!(sandbox.json("migrate-legacy old")["imported"]["pending"], 1);
}

#[test]
fn a_full_queue_ends_an_import_in_order_and_a_bomb_is_only_reported() {
    let sandbox = Sandbox::configured("max_queue_size = '25KB'\n[handler.nse]\ncommand = 'true'");
    for (second, size) in [(1, 10_000), (2, 10_000), (3, 10_000), (4, 10)] {
        write_at(&sandbox, second, &format!("old/{second}.nse"), event(&from("a"), &"x".repeat(size)));
    }
    sandbox.exits(75, "migrate-legacy old").says("no room for").says("3.nse");
    assert_eq!(sandbox.column("label"), json!(["1.nse", "2.nse"]));
    sandbox.ok("drain");
    write_at(&sandbox, 0, "old/bomb.nse", gzip(event("", &"x".repeat(5_000_000))));
    sandbox.exits(1, "migrate-legacy old").says("bomb.nse: it unpacks to more than");
    assert_eq!(sandbox.column("label"), json!(["1.nse", "2.nse", "3.nse", "4.nse"]));
}

#[test]
fn of_pueues_tasks_none_that_was_held_back_or_running_starts_by_itself() {
    let state =
        fs::read_to_string(format!("{FIXTURES}/pueue/state.json")).unwrap().replace("2027-01-02T15", "2999-01-02T15");
    for (name, content) in [("state.json", format!("\u{feff}{state}").into_bytes()), ("state.json.gz", gzip(&state))] {
        let sandbox = Sandbox::new();
        sandbox.write(&format!("pueue/{name}"), content);
        assert_eq!(sandbox.json("migrate-legacy pueue")["skipped"], json!({"succeeded already": 1}));
        assert_eq!(sandbox.json("migrate-legacy pueue")["imported"], json!({}));
        let states = sandbox
            .json_lines("list")
            .iter()
            .map(|job| job["waiting_for"].as_str().or(job["state"].as_str()).unwrap().to_owned())
            .collect::<Vec<_>>();
        assert_eq!(states.join(" "), "failed cancelled failed pause pause slot dependency pause time pause failed");
        assert_eq!(json!([sandbox.job(7)["priority"], sandbox.job(5)["locks"]]), json!([5, ["pueue:build grp"]]));
        assert_eq!(sandbox.json("config show")["locks"], json!({"pueue:build grp": 2}));
        assert_eq!(sandbox.ok("replay-failed 1"), "1\n2\n");
        sandbox.ok("doctor");
    }
}

#[test]
fn a_pueue_task_runs_in_its_own_directory_and_environment_after_its_dependency() {
    let sandbox = Sandbox::new();
    sandbox.write("work/keep", "");
    let task = |name: &str, dependencies: &[u32]| {
        json!({"created_at": name, "command": "../job $WHO", "path": sandbox.path("work"), "group": "g", "dependencies": dependencies,
               "envs": {"WHO": name, "PATH": "/usr/bin:/bin"}, "label": name, "status": {"Queued": {}}})
    };
    let tasks = json!({"0": task("second", &[1]), "1": task("first", &[]), "2": {"command": 7}});
    sandbox.write(
        "state.json",
        json!({"tasks": tasks, "groups": {"g": {"status": "Running", "parallel_tasks": 0}}}).to_string(),
    );
    sandbox.exits(1, "migrate-legacy state.json --remove").says("task 2");
    assert!(sandbox.path("state.json").exists());
    sandbox.ok("drain");
    assert_eq!(sandbox.trace(), "+first -first +second -second");
    sandbox.exits(2, "migrate-legacy job").says("not the state.json of pueue");
    sandbox.exits(2, "migrate-legacy work").says("--from");
}

#[test]
fn nq_jobs_that_never_finished_well_come_in_order_unless_still_locked() {
    let sandbox = Sandbox::new();
    sandbox.shell("cp -r \"$FROM\" nq").env("FROM", format!("{FIXTURES}/nq")).exits(0);
    let live = File::open(sandbox.path("nq/,1a2d6e8d79e.14810")).unwrap();
    live.lock().unwrap();
    assert_eq!(
        sandbox.json("migrate-legacy nq")["skipped"],
        json!({"succeeded already": 2, "still locked, so nq will run it": 1})
    );
    live.unlock().unwrap();
    sandbox.ok("migrate-legacy nq --remove");
    assert_eq!(sandbox.column("state"), json!(["failed", "failed", "failed", "failed", "pending", "pending"]));
    assert_eq!(
        sandbox.job(5)["command"],
        json!(["printf", "%s\\n", "a b", "it's", "say \"hi\"", "", "line1\nline2", "*"])
    );
    assert_eq!((&sandbox.job(6)["waiting_for"], sandbox.files("nq").len()), (&json!("source"), 2));
    sandbox.ok("drain");
    assert!(sandbox.path("queued file").exists());
}

#[test]
fn an_event_that_needs_a_larger_cap_is_not_overtaken_by_its_source() {
    let sandbox = Sandbox::configured("max_queue_size = '10KB'");
    for (second, source, size) in [(1, "a", 20_000), (2, "a", 10), (3, "b", 10)] {
        write_at(&sandbox, second, &format!("old/{second}.nse"), event(&from(source), &"x".repeat(size)));
    }
    sandbox.exits(1, "migrate-legacy old").says("more than max_queue_size");
    sandbox.shell("padq config set max_queue_size 1MB; padq migrate-legacy old").exits(0);
    assert_eq!(sandbox.column("label"), json!(["3.nse", "1.nse", "2.nse"]));
}
