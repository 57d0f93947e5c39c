use std::fs;

use serde_json::{Value, json};

use super::connect;
use crate::legacy::{event, from};
use crate::support::Sandbox;

fn utf16(text: &str, bytes_of: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes_of).collect()
}

/// The same text, as editors and shells save it.
fn saved_forms(text: &str) -> Vec<Vec<u8>> {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    vec![
        text.into(),
        text.trim_end().into(),
        text.replace('\n', "\r\n").into(),
        format!("\u{feff}{text}").into(),
        utf16(&windows, u16::to_le_bytes),
        utf16(&windows, u16::to_be_bytes),
    ]
}

/// Gives each form of `text` to a fresh queue as the file `name`.
#[track_caller]
fn each_form(name: &str, text: &str, has_blank_lines: bool, check: impl Fn(&Sandbox)) {
    let padded = has_blank_lines.then(|| format!("\n  \r\n{text}\n\t\n\n").into_bytes());
    for form in saved_forms(text).into_iter().chain(padded) {
        println!("{}", form.escape_ascii());
        let sandbox = Sandbox::new();
        sandbox.write(name, form);
        check(&sandbox);
    }
}

#[test]
fn a_batch_reads_the_same_however_it_was_saved() {
    let first = r#"{"command": ["echo", "café 🔒"], "priority": 5}"#;
    let second = "{\"command\": \"cat > got\", \"payload\": {\n\"a\": 1}}";
    for text in [format!("{first}\n{second}\n"), format!("[\n{first},\n{second}\n]\n")] {
        each_form("batch", &text, true, |sandbox| {
            sandbox.ok("enqueue --batch batch --wait --drain");
            assert_eq!(sandbox.column("command"), json!([["echo", "café 🔒"], ["sh", "-c", "cat > got"]]));
            assert_eq!(sandbox.read("got"), "{\n\"a\": 1}");
        });
    }
}

#[test]
fn whole_numbers_may_come_as_tables_export_them() {
    let sandbox = Sandbox::new();
    let batch = r#"{"priority": 5.0, "retries": "2"} {"priority": "-3", "retries": 1.0} {"priority": null}"#;
    sandbox.padq("enqueue --batch - -- true").stdin(batch).exits(0);
    assert_eq!(sandbox.column("priority"), json!([5, -3, 0]));
}

#[test]
fn a_list_reads_the_same_however_it_was_saved() {
    each_form("list", "one\n café au lait \nthree\n", true, |sandbox| {
        sandbox.ok("enqueue --each list -- echo");
        assert_eq!(sandbox.column("command"), json!([["echo", "one"], ["echo", " café au lait "], ["echo", "three"]]));
    });
}

#[test]
fn a_list_of_file_names_keeps_bytes_that_are_not_text() {
    let sandbox = Sandbox::new();
    sandbox.padq("enqueue --each - -c 'printf %s \"$1\" > one' --wait --drain").stdin(b"caf\xe9\n").exits(0);
    sandbox.padq("enqueue --each - -0 -c 'printf %s \"$1\" > two' --wait --drain").stdin(b"a\r\nb\r\0").exits(0);
    assert_eq!((fs::read(sandbox.path("one")).unwrap(), sandbox.read("two")), (b"caf\xe9".into(), "a\r\nb\r".into()));
}

#[test]
fn events_read_the_same_however_they_were_saved() {
    each_form("events", "{\"name\":\n\"café\"}\n7\n", true, |sandbox| {
        sandbox.configure("[[clock.c.chronicle]]\ncommand = 'true'");
        sandbox.ok("publish c --batch events");
        let sql = "SELECT group_concat(payload, ' ') FROM events";
        assert_eq!(
            connect(sandbox, "q.db").query_row(sql, [], |row| row.get(0)),
            Ok(r#"{"name":"café"} 7"#.to_owned())
        );
    });
}

#[test]
fn a_configuration_reads_the_same_however_it_was_saved() {
    each_form("padq.toml", "parallel = 3\n[handler.'café']\ncommand = '''\ncd /\npwd\n'''\n", true, |sandbox| {
        sandbox.ok("config apply padq.toml");
        let config = sandbox.json("config show");
        assert_eq!(json!([config["parallel"], config["handler"]["café"]["command"]]), json!([3, "cd /\npwd\n"]));
    });
}

#[test]
fn imports_read_the_same_however_they_were_saved() {
    let imported = |sandbox: &Sandbox, field: &str| {
        sandbox.ok("migrate-legacy old");
        sandbox.column(field)
    };
    let altiris = event(&format!("\n<priority>\n2\n</priority>\n{}", from("{AB-12}")), "café").replace('\r', "");
    each_form("old/a.nse", &altiris, true, |sandbox| {
        assert_eq!(json!([imported(sandbox, "source"), sandbox.column("priority")]), json!([["ab-12"], [2]]));
    });
    let task = json!({"created_at": "", "command": "echo café", "path": "/", "group": "g", "envs": {}, "status": {"Queued": {}}});
    let pueue = format!("{:#}\n", json!({"tasks": {"0": task}, "groups": {}}));
    each_form("old/state.json", &pueue, true, |sandbox| {
        assert_eq!(imported(sandbox, "command"), json!([["sh", "-c", "echo café"]]));
    });
    // To nq a blank line means that the job has started.
    each_form("old/,1a.2", "exec nq echo 'café au lait'\n", false, |sandbox| {
        assert_eq!(imported(sandbox, "command"), json!([["echo", "café au lait"]]));
        assert_eq!(sandbox.count("pending"), 1);
    });
    each_form("old/,1a.2", "exec nq true\n\n\n[exited with status 0.]\n", false, |sandbox| {
        assert_eq!(imported(sandbox, "command"), Value::Array(Vec::new()));
    });
}

#[test]
fn what_is_wrong_is_refused_with_its_line_and_cause_and_nothing_is_stored() {
    let sandbox = Sandbox::configured("[handler.s]\ncommand = 'true'\n[[clock.c.chronicle]]\ncommand = 'true'");
    let before = fs::read(sandbox.path("q.db")).unwrap();
    let refused = |command: &str, content: &[u8], line: usize, cause: &str| {
        sandbox.write("input", content);
        sandbox.exits(2, command).says(&format!("line {line}: ")).says(cause);
        assert!(fs::read(sandbox.path("q.db")).unwrap() == before, "{}", content.escape_ascii());
    };
    for (entry, cause) in [
        (&b"{\"label\": \"caf\xe9\"}"[..], "save it as UTF-8"),
        (b"{\"label\": \"cut", "not valid JSON"),
        (b"{\"label\": \"a\",}", "trailing comma"),
        (b"{\"lable\": \"a\"}", "there is no key 'lable'"),
        (b"{\"label\": \"a\", \"label\": \"b\"}", "'label' is given twice"),
        (b"{\"priority\": 1.5}", "'priority': 1.5 is not a whole number"),
        (b"{\"priority\": \"1.000\"}", "whole number"),
        (b"{\"retries\": -1}", "whole number"),
        (b"{\"command\": [\"sleep\", 1]}", "an array of strings"),
        (b"{\"at\": \"01/02/2030\"}", "01/02/2030"),
        (b"// a comment", "an entry is a JSON object"),
    ] {
        refused("enqueue --batch input -- true", &[b"{}\r\n\r\n", entry].concat(), 3, cause);
    }
    refused("enqueue --batch input -- true", b"[{},\n{}\n", 3, "cut short");
    refused("enqueue --batch input -- true", &utf16("{}\n", u16::to_le_bytes), 1, "byte-order mark");
    refused("enqueue --each input -- echo", b"one\ntwo\rthree\r", 2, "carriage return");
    refused("enqueue --each input --subject s", b"one\0two\0", 1, "pass -0");
    refused("publish c --batch input", b"1\n{\"price\": NaN}\n", 2, "not valid JSON");
    refused("config apply input", b"parallel = 1\r\n\r\nparalel = 2\r\n", 3, "unknown key `paralel`");
    sandbox.write("input", "copy_dir = ''");
    sandbox.exits(2, "config apply input").says("copy_dir is empty");
}
