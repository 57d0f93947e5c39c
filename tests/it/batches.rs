use serde_json::json;

use crate::support::Sandbox;

const ENTRIES: [&str; 3] = [
    r#"{"command": ["./job", "a"], "label": "build", "locks": ["x"], "priority": -1}"#,
    r#"{"command": "./job b; cat; echo $WHO", "after": ["build"], "payload": {"n": [1, "]"]}, "env": {"WHO": "me"}}"#,
    r#"{"command": ["./job", "c"], "after": 2, "shared_locks": "y", "timeout": "1m", "exclusive": false}"#,
];

/// The same text as people's editors save it.
fn as_saved(text: &str) -> Vec<Vec<u8>> {
    let utf16 = |to_bytes: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(to_bytes).collect();
    let plain = [
        text.into(),
        format!("\u{feff}{text}"),
        text.replace('\n', "\r\n"),
        text.replace('\n', "\n \n\n"),
        text.trim_end().into(),
    ];
    plain.into_iter().map(String::into_bytes).chain([utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)]).collect()
}

#[test]
fn lines_and_arrays_give_the_same_jobs_however_they_were_saved() {
    for text in [ENTRIES.join("\n") + "\n", format!("[\n{}\n]\n", ENTRIES.join(",\n"))] {
        for content in as_saved(&text) {
            let sandbox = Sandbox::new();
            assert_eq!(
                sandbox.padq("enqueue --batch - --priority 3 --exclusive").stdin(content).exits(0).stdout,
                "1\n2\n3\n"
            );
            assert_eq!(
                (sandbox.column("priority"), sandbox.column("exclusive")),
                (json!([-1, 3, 3]), json!([true, true, false]))
            );
            sandbox.ok("drain");
            assert_eq!((sandbox.starts(), sandbox.ok("logs 2")), ("a b c".into(), "{\"n\": [1, \"]\"]}me\n".into()));
        }
    }
}

#[test]
fn a_bad_entry_is_named_by_its_line_and_nothing_is_stored() {
    let sandbox = Sandbox::new();
    let good = format!(r#"{{"command": "true", "payload": "{}"}}"#, "x".repeat(5000));
    for (bad, cause) in [
        (r#"{"command": "true", "prority": 1}"#, "there is no key 'prority'; use one of command,"),
        (r#"{"command": "true", "label": 7}"#, "'label' must be text in double quotes"),
        (r#"{"command": "true", "cwd": 7}"#, "'cwd' must be text in double quotes"),
        (r#"{"command": "true", "timeout": 60}"#, "'timeout' must be text in double quotes"),
        (r#"{"command": "true", "exclusive": "yes"}"#, "'exclusive' must be true or false"),
        (r#"{"command": "true", "env": {"A": null}}"#, "the variable A is null"),
        (r#"{"command": "true", "timeout": "soon"}"#, "'soon' is not a duration"),
        (r#"{"command": "true", "after": "later"}"#, "no earlier entry"),
        (r#"{"command": []}"#, "the command is empty"),
        (r#"{"command": ["a\u0000b"]}"#, "NUL"),
        (r#"{"label": "x"}"#, "nothing to run"),
        (r#"{"command": "true""#, "not valid JSON"),
        (r#"{"command": "true"#, "not valid JSON"),
        ("make test", "a JSON object"),
    ] {
        sandbox
            .padq("enqueue --batch -")
            .stdin(format!("{good}\n\n{bad}\n{good}\n"))
            .exits(2)
            .says("stdin, line 3: ")
            .says(cause);
    }
    sandbox.padq("enqueue --batch -").stdin(format!("[{good},\n{good}")).exits(2).says("not closed");
    sandbox.padq("enqueue --batch -").stdin(format!("{good}\n{{\"command\": \"true\", \"after\": 77}}")).exits(1);
    assert_eq!((sandbox.count("pending"), sandbox.files("q.db.d/payloads").len()), (0, 0));
    assert_eq!(sandbox.enqueue("true"), 1);
}

#[test]
fn a_batch_too_large_for_memory_keeps_its_order_and_its_labels() {
    let sandbox = Sandbox::new();
    let entry = |number| format!("{{\"command\": [\"echo\", \"{}\"], \"label\": \"n{number}\"}}\n", "x".repeat(1000));
    let batch = (1..=3000).map(entry).collect::<String>() + r#"{"command": "true", "after": "n2999"}"#;
    assert_eq!(sandbox.padq("enqueue --batch -").stdin(batch).exits(0).stdout.lines().count(), 3001);
    assert_eq!(sandbox.job(2500)["label"], "n2500");
    assert_eq!(sandbox.ok("cancel 2999"), "2999\n3001\n");
}

#[test]
fn each_item_stays_one_argument_however_the_list_was_saved() {
    for content in as_saved("a b\n$(touch pwned); {}\n") {
        let sandbox = Sandbox::new();
        sandbox.padq("enqueue --each - --lock l-{} --label {} echo <{}>").stdin(content).exits(0);
        assert_eq!(sandbox.column("command"), json!([["echo", "<a b>"], ["echo", "<$(touch pwned); {}>"]]));
        assert_eq!(sandbox.job(1)["locks"], json!(["l-a b"]));
    }
}

#[test]
fn with_a_shell_the_item_is_an_argument_and_never_code() {
    let sandbox = Sandbox::new();
    sandbox.padq("enqueue --each - -0 -c 'printf %s \"$1\"'").stdin("one\n; touch pwned\0").exits(0);
    sandbox.ok("drain");
    assert_eq!(sandbox.ok("logs 1"), "one\n; touch pwned");
    for template in ["-c 'echo {}'", "bash -ec 'echo {}'"] {
        sandbox.padq(&format!("enqueue --each - {template}")).stdin("x").exits(2).says("\"$1\"");
    }
}

#[test]
fn an_item_that_no_argument_names_is_added_as_the_last() {
    let sandbox = Sandbox::new();
    sandbox.write("sub/keep", "");
    sandbox.padq("enqueue --each - --label {} --cwd {} --env ITEM={} sh -c 'echo $0 $ITEM *'").stdin("sub").exits(0);
    sandbox.ok("drain");
    assert_eq!(sandbox.ok("logs 1"), "sub sub keep\n");
}
