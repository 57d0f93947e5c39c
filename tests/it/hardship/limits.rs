//! Every call here has 256 MB of address space. The numbers are those of `docs/limits.md`.

use serde_json::{Value, json};

use crate::legacy::{event, gzip};
use crate::support::{Call, Sandbox};

const ENTRY: usize = 8 << 20;
const ARGUMENT: usize = (128 << 10) - 1;
const CONFIG: &str = "[handler.'*']\ncommand = 'wc -c > size'\n[[clock.c.chronicle]]\ncommand = 'true'";

fn capped(sandbox: &Sandbox, script: &str) -> Call {
    sandbox.shell(&format!("ulimit -v 250000; ulimit -s 8192; {script}"))
}

fn batch(sandbox: &Sandbox, entry: impl ToString) -> Call {
    capped(sandbox, "padq enqueue --batch - -- true").stdin(entry.to_string())
}

fn names(count: usize) -> Vec<String> {
    (0..count).map(|number| number.to_string()).collect()
}

#[test]
fn input_without_an_end_is_refused_at_its_limit() {
    let sandbox = Sandbox::configured(&format!("max_queue_size = '1MB'\n{CONFIG}"));
    for (command, code, cause) in [
        ("enqueue --each - -- echo", 2, "line 1: this entry is longer than 8388608 bytes"),
        ("enqueue --batch -", 2, "line 1: this entry is longer than 8388608 bytes"),
        ("publish c --payload-file -", 2, "longer than 8388608 bytes"),
        ("config apply /dev/stdin", 2, "longer than 1048576 bytes"),
        ("migrate-legacy endless --from pueue", 2, "more than 32"),
        ("enqueue --subject s --payload-file -", 75, "max_queue_size"),
    ] {
        let script = format!("truncate -s 1G endless; tr '\\0' x < /dev/zero | padq {command}");
        capped(&sandbox, &script).exits(code).says(cause);
    }
    assert_eq!((sandbox.count("pending"), sandbox.files("q.db.d/payloads").len()), (0, 0));
}

#[test]
fn the_longest_entry_arrives_whole() {
    let sandbox = Sandbox::configured(CONFIG);
    let each = "padq enqueue --each - --subject s --wait --drain";
    capped(&sandbox, each).stdin("x".repeat(ENTRY + 1) + "\n").exits(2).says("longer than");
    capped(&sandbox, each).stdin(" ".repeat(ENTRY + 9) + "x\n").exits(2).says("line 1: this entry is longer");
    capped(&sandbox, each).stdin("x".repeat(ENTRY) + "\r\n").exits(0);
    assert_eq!(sandbox.read("size").trim().parse(), Ok(ENTRY));

    let entry = |length: usize| format!(r#"{{"payload":"{}"}}"#, "x".repeat(length - 14));
    batch(&sandbox, entry(ENTRY + 1)).exits(2).says("longer than");
    batch(&sandbox, entry(ENTRY)).exits(0);
    capped(&sandbox, "padq publish c --payload-file -").stdin(entry(ENTRY)).exits(0);
}

#[test]
fn an_entry_of_very_many_small_values_does_not_exhaust_memory() {
    let sandbox = Sandbox::new();
    let many = |value: &str, count: usize| format!("{}{value}", format!("{value},").repeat(count - 1));
    batch(&sandbox, "{}").exits(0);
    batch(&sandbox, format!(r#"{{"after":[{}]}}"#, many("1", 4_000_000))).exits(2).says("the limit is 250000");
    batch(&sandbox, format!(r#"{{"env":{{"A":[{}]}}}}"#, many(r#"{"":0}"#, 200_000))).exits(2).says("inside another");
    batch(&sandbox, format!(r#"{{"command":[{}]}}"#, many(r#""a""#, 250_000))).exits(2).says("too long for exec");
    batch(&sandbox, format!(r#"{{"command":["true","\"{}"]}}"#, "[,".repeat(1000))).exits(0);

    let toml = format!("[handler.s]\ncommand = [{}]", many("[1]", 260_000));
    capped(&sandbox, "padq config apply /dev/stdin").stdin(toml).exits(2).says("line 2");
    let tasks: Vec<String> = (0..200_001).map(|id| format!(r#""{id}":0"#)).collect();
    sandbox.write("state.json", format!(r#"{{"groups":{{}},"tasks":{{{}}}}}"#, tasks.join(",")));
    capped(&sandbox, "padq migrate-legacy state.json").exits(2).says("more than 200000 tasks");
}

#[test]
fn nesting_is_bounded_wherever_it_is_parsed() {
    let sandbox = Sandbox::configured(&format!("{CONFIG}\n[handler.s]\ncommand = ['true', '{{a}}']"));
    let nested = |depth: usize| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
    for (depth, code) in [(128, 0), (129, 2), (1_000_000, 2)] {
        let payload = format!(r#"{{"a":1,"b":{}}}"#, nested(depth - 1));
        for call in [
            batch(&sandbox, format!(r#"{{"payload":{}}}"#, nested(depth - 1))),
            capped(&sandbox, "padq publish c --batch -").stdin(&payload),
            capped(&sandbox, "padq enqueue --subject s --payload-file -").stdin(&payload),
        ] {
            call.exits(code).says(if code == 0 { "" } else { "nested more than 128 deep" });
        }
    }
    capped(&sandbox, "padq config apply /dev/stdin").stdin(format!("a = {}", nested(100_000))).exits(2).says("line 1");
    sandbox.write("state.json", format!(r#"{{"groups":{{}},"tasks":{{"0":{}}}}}"#, nested(1_000_000)));
    capped(&sandbox, "padq migrate-legacy state.json").exits(1).says("task 0");
    sandbox.write("deep.nse", event(&"<a>".repeat(100_000), ""));
    capped(&sandbox, "padq migrate-legacy deep.nse").exits(1).says("no <body>");
}

#[test]
fn names_and_padlocks_work_up_to_their_limits() {
    let sandbox = Sandbox::configured(CONFIG);
    for (key, most) in [("source", 1024), ("locks", 1024), ("key", 1024), ("subject", 1024), ("label", 8192)] {
        batch(&sandbox, json!({key: "x".repeat(most + 1)})).exits(2).says(&format!("the limit is {most}"));
        batch(&sandbox, json!({key: "x".repeat(most)})).exits(0);
    }
    let long: Vec<String> = names(256).iter().map(|name| format!("{name:x<1024}")).collect();
    batch(&sandbox, json!({"locks": long, "shared_locks": "one more"})).exits(2).says("256 padlocks at most");
    batch(&sandbox, json!({"locks": long})).exits(0);
    capped(&sandbox, "padq locks; padq status; padq list; padq drain; padq doctor").exits(0);
    assert_eq!(sandbox.count("succeeded"), 6);
}

#[test]
fn the_longest_command_that_is_accepted_starts() {
    let sandbox = Sandbox::new();
    sandbox.script("count", "#!/bin/sh\nprintf %s \"$@\" | wc -c > size\n");
    let entry = |last: usize| {
        let words = vec!["x".repeat(ARGUMENT); 15].into_iter().chain(["x".repeat(last)]);
        json!({"command": (["./count".to_owned()].into_iter().chain(words).collect::<Vec<_>>()), "source": "s".repeat(1024)})
    };
    batch(&sandbox, json!({"command": ["true", "x".repeat(ARGUMENT + 1)]})).exits(2).says("too long for exec");
    batch(&sandbox, json!({"env": {"A": "x".repeat(ARGUMENT - 1)}})).exits(2).says("too long for exec");
    let refusal = batch(&sandbox, entry(ARGUMENT)).exits(2).says("the limit is 2080768").stderr;
    let size: usize = refusal.split_once(" take ").unwrap().1.split(' ').next().unwrap().parse().unwrap();
    let last = ARGUMENT - (size - 2_080_768);
    batch(&sandbox, entry(last + 1)).exits(2).says("too long for exec");
    batch(&sandbox, entry(last)).exits(0);
    capped(&sandbox, "padq drain -q").exits(0);
    assert_eq!(sandbox.read("size").trim().parse(), Ok(15 * ARGUMENT + last));
}

#[test]
fn a_message_whose_fields_make_its_command_too_long_is_refused() {
    let wide = vec!["'{a}'"; 40].join(",");
    let sandbox = Sandbox::configured(&format!(
        "[handler.long]\ncommand = ['true', '{{a}}{{a}}{{a}}']\n[handler.wide]\ncommand = ['true', {wide}]"
    ));
    for subject in ["long", "wide"] {
        let message = |size: usize| json!({"subject": subject, "payload": {"a": "x".repeat(size)}});
        batch(&sandbox, message(60_000)).exits(2).says("too long for exec");
        batch(&sandbox, message(40_000)).exits(0);
    }
    capped(&sandbox, "padq drain -q").exits(0);
}

/// A gzipped event that unpacks to a little more than this many MiB.
fn packed_event(mebibytes: usize) -> Vec<u8> {
    [gzip("<message><body>"), gzip("x".repeat(1 << 20)).repeat(mebibytes), gzip("</body></message>")].concat()
}

fn unpacks_up_to(max_queue_size: &str, mebibytes: usize) {
    let sandbox = Sandbox::configured(&format!("max_queue_size = '{max_queue_size}'\n{CONFIG}"));
    sandbox.write("bomb.nse", packed_event(2000));
    capped(&sandbox, "padq migrate-legacy bomb.nse").exits(1).says("unpacks to more than");
    sandbox.write("large.nse", packed_event(mebibytes - 1));
    capped(&sandbox, "padq migrate-legacy large.nse; padq drain").exits(0);
    assert_eq!(sandbox.read("size").trim().parse(), Ok(((mebibytes - 1) << 20) + 32));
}

#[test]
fn an_event_unpacks_up_to_the_size_of_the_queue() {
    unpacks_up_to("8MiB", 8);
}

#[test]
#[ignore = "writes 1 GiB"]
fn an_event_unpacks_up_to_1_gib() {
    unpacks_up_to("0", 1024);
}

#[test]
#[ignore = "parses 32 MiB"]
fn the_largest_pueue_state_is_imported() {
    let sandbox = Sandbox::new();
    let envs: Value = names(50).iter().map(|name| (format!("VARIABLE_{name}"), "/usr/local/bin")).collect();
    let task =
        json!({"created_at": "", "command": "true", "path": "/", "group": "g", "envs": envs, "status": {"Queued": {}}});
    let count = (32 << 20) / (task.to_string().len() + 9);
    let tasks: Value = names(count).into_iter().map(|id| (id, task.clone())).collect();
    sandbox.write("state.json", json!({"tasks": tasks, "groups": {}}).to_string());
    capped(&sandbox, "padq migrate-legacy state.json").exits(0);
    assert_eq!(sandbox.count("pending"), count as u64);
}

#[test]
fn no_name_steers_a_file_out_of_its_folder() {
    let sandbox = Sandbox::new();
    let queue = "--queue a/b/c/q.db";
    sandbox.write(
        "padq.toml",
        "retry_limit = 0\ncopy_dir = 'copies'\nfailure_dir = 'bad'\n[handler.'*']\ncommand = 'false'",
    );
    sandbox.ok(&format!("{queue} config apply padq.toml"));
    for name in ["../../../escaped", sandbox.path("escaped").to_str().unwrap(), ".."] {
        let flags = ["subject", "source", "label", "lock", "key"].map(|flag| format!("--{flag} {name}")).join(" ");
        sandbox.ok(&format!("{queue} enqueue {flags} --payload {}", "x".repeat(5000)));
        sandbox.exits(2, &format!("{queue} config set failure_folders.exit {name}")).says("inside failure_dir");
    }
    sandbox.exits(1, &format!("{queue} drain"));
    let inside = |folder: &str| sandbox.files(&format!("a/b/c/q.db.d/{folder}")).len();
    assert_eq!([inside("copies"), inside("bad/exit"), inside("payloads"), inside("logs")], [3, 6, 3, 0]);
    let mut files = sandbox.files("");
    assert!(!files.iter().any(|file| file.to_string_lossy().contains("escaped")));
    files.retain(|file| !file.starts_with(sandbox.path("a/b/c/q.db.d")));
    assert_eq!(files, ["a/b/c/q.db", "job", "padq.toml"].map(|name| sandbox.path(name)));
}
