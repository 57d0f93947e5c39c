use std::fs::{self, File};
use std::io::Write;
use std::time::{Duration, UNIX_EPOCH};

use serde_json::{Value, json};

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
    sandbox.exits(2, "migrate-legacy work").says("check the path");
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

#[test]
fn an_event_that_ends_in_its_body_is_left_with_the_later_ones_of_its_source() {
    let whole = event(&from("a"), "<log><message>one</message><message>two</message></log>");
    let cut = &whole[..whole.find("two").unwrap()];
    for content in [cut.into(), gzip(cut)] {
        let sandbox = Sandbox::new();
        write_at(&sandbox, 1, "old/1.nse", content);
        write_at(&sandbox, 2, "old/2.nse", &whole);
        write_at(&sandbox, 2, "old/Bad/XmlException/failed.nse", cut.replace("\"a\"", "\"b\""));
        write_at(&sandbox, 3, "old/3.nse", event(&from("b"), ""));
        sandbox.exits(1, "migrate-legacy old --remove").says("1.nse: it is cut short").says("failed.nse: it is cut");
        assert_eq!((sandbox.column("label"), sandbox.files("old").len()), (json!(["3.nse"]), 3));

        write_at(&sandbox, 1, "old/1.nse", &whole);
        sandbox.remove("old/Bad/XmlException/failed.nse");
        sandbox.ok("migrate-legacy old --remove");
        assert_eq!(sandbox.column("label"), json!(["3.nse", "1.nse", "2.nse"]));
    }
}

#[test]
fn flags_that_would_do_nothing_are_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("pueue/state.json", r#"{"tasks": {}, "groups": {}}"#);
    sandbox.write("nq/,1a.2", "exec nq true\n");
    sandbox.write("event.xml", event("", ""));
    for path in ["pueue", "nq"] {
        sandbox.exits(2, &format!("migrate-legacy {path} --subject s")).says("--subject is for Altiris events");
    }
    for (path, format) in [("pueue", "nq"), ("nq", "altiris"), ("nq", "pueue"), ("event.xml", "altiris")] {
        sandbox.exits(2, &format!("migrate-legacy {path} --from {format}")).says("check the path and --from");
    }
    assert!(!sandbox.path("q.db").exists());
    for _ in 0..2 {
        sandbox.ok("migrate-legacy nq --from nq --remove");
    }
}

#[test]
fn a_link_in_the_place_of_an_event_is_a_problem() {
    let sandbox = Sandbox::new();
    sandbox.write("elsewhere", event("", ""));
    sandbox.shell("mkdir old; ln -s ../elsewhere old/a.nse").exits(0);
    sandbox.exits(1, "migrate-legacy old").says("a.nse: it is a link");
}

#[test]
fn the_states_of_pueue_2_and_3_are_imported_whole() {
    for (version, priority) in [(2, 0), (3, 5)] {
        let sandbox = Sandbox::new();
        let import = format!("migrate-legacy {FIXTURES}/pueue/state-{version}.json");
        assert_eq!(sandbox.json(&import)["skipped"], json!({"succeeded already": 1}));
        assert_eq!(sandbox.json(&import)["imported"], json!({}));
        let jobs = sandbox.json_lines("list");
        let states: Vec<&str> =
            jobs.iter().filter_map(|job| job["waiting_for"].as_str().or(job["state"].as_str())).collect();
        assert_eq!(
            states.join(" "),
            "failed cancelled failed failed pause pause pause pause time slot dependency pause"
        );
        assert_eq!(jobs[0]["message"], "failed: in pueue it ended with exit code 3");
        assert_eq!(jobs[8]["not_before"], "2999-01-02T14:00:00.123Z");
        let render = &jobs[9];
        assert_eq!(
            json!([render["label"], render["priority"], render["locks"]]),
            json!(["render", priority, ["pueue:gpu"]])
        );
        assert_eq!(sandbox.json("config show")["locks"], json!({"pueue:gpu": 3}));
    }
}

/// A queued task as pueue 2 writes it.
fn task_of_pueue_2(sandbox: &Sandbox, group: &str, command: &str) -> Value {
    json!({"command": command, "path": sandbox.path(""), "envs": {"PATH": "/usr/bin:/bin"}, "group": group,
           "dependencies": [], "label": null, "status": "Queued", "start": null, "end": null})
}

/// Its groups are `gpu`, which runs two tasks at once, and `any`, which has no limit.
fn write_state(sandbox: &Sandbox, tasks: impl IntoIterator<Item = Value>) {
    let tasks: Value = tasks.into_iter().enumerate().map(|(id, task)| (id.to_string(), task)).collect();
    let group = |limit: u32| json!({"status": "Running", "parallel_tasks": limit});
    sandbox.write("state.json", json!({"tasks": tasks, "groups": {"gpu": group(2), "any": group(0)}}).to_string());
}

#[test]
fn a_task_of_pueue_2_is_known_again_after_it_has_started_but_another_with_its_id_is_new() {
    let sandbox = Sandbox::new();
    let mut task = task_of_pueue_2(&sandbox, "gpu", "make");
    let import = |task: &Value| {
        write_state(&sandbox, [task.clone()]);
        sandbox.ok("migrate-legacy state.json");
        sandbox.count("pending")
    };
    assert_eq!(import(&task), 1);
    task["status"] = json!("Running");
    task["envs"]["PUEUE_WORKER_ID"] = json!("0");
    assert_eq!(import(&task), 1);
    task["command"] = json!("make install");
    assert_eq!(import(&task), 2);
}

#[test]
fn what_is_wrong_with_a_state_is_said_in_plain_words() {
    let sandbox = Sandbox::new();
    for (key, value, cause) in [
        ("command", json!(7), "task 0: 'command' must be text in double quotes"),
        ("dependencies", json!([-1]), "task 0: 'dependencies[0]' must be a whole number"),
        ("status", json!("Waiting"), "\"Waiting\" is not a status of pueue 2, 3 or 4"),
        ("envs", json!({"TOKEN": 12345}), "task 0: 'envs': 'TOKEN' must be text in double quotes\n"),
    ] {
        let mut task = task_of_pueue_2(&sandbox, "gpu", "true");
        task[key] = value;
        write_state(&sandbox, [task]);
        sandbox.exits(1, "migrate-legacy state.json").says(cause);
    }
    for (state, cause) in [
        (r#"{"groups": {}}"#, "the key 'tasks' is missing"),
        (r#"{"tasks": {}, "groups": {"default": "Running"}}"#, "'groups.default' must be an object"),
        ("{\n\"tasks\": {", "line 2: this is not valid JSON: it is empty or cut short"),
    ] {
        sandbox.write("state.json", state);
        sandbox.exits(2, "migrate-legacy state.json").says("is not the state.json of pueue 2, 3 or 4").says(cause);
    }
}

#[test]
fn a_pueue_task_gets_the_lowest_worker_id_that_is_free_in_its_group_also_after_a_crash() {
    let sandbox = Sandbox::configured("parallel = 8");
    let tasks = [("a", "gpu"), ("b", "gpu"), ("c", "gpu"), ("d", "gpu"), ("x", "any"), ("y", "any")];
    let task = |(name, group): (&str, &str)| {
        sandbox.hold(name);
        let command = format!("echo $PUEUE_GROUP $PUEUE_WORKER_ID > {name}.seen; ./job {name}");
        let mut task = task_of_pueue_2(&sandbox, group, &command);
        task["envs"]["PUEUE_WORKER_ID"] = json!("9");
        task
    };
    write_state(&sandbox, tasks.map(task));
    sandbox.ok("migrate-legacy state.json");
    let seen = |name: &str| {
        sandbox.await_trace(&format!("+{name}"));
        sandbox.read(format!("{name}.seen"))
    };

    let drain = sandbox.start("drain");
    assert_eq!(["a", "b", "x", "y"].map(seen), ["gpu 0\n", "gpu 1\n", "any 0\n", "any 1\n"]);
    sandbox.release("a");
    assert_eq!(seen("c"), "gpu 0\n");

    drain.kill_with_dispatcher();
    let drain = sandbox.start("drain");
    sandbox.release("b");
    assert_eq!(seen("d"), "gpu 1\n");
    assert_eq!(sandbox.ok("run --shared-lock pueue:any printenv PUEUE_WORKER_ID"), "2\n");
    sandbox.exits(1, "run --lock gpu printenv PUEUE_WORKER_ID");
    ["c", "d", "x", "y"].into_iter().for_each(|name| sandbox.release(name));
    drain.exits(1);
}
