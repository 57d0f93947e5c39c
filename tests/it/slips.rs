//! Input that could be misread is refused, or gets a warning.

use serde_json::json;

use crate::support::Sandbox;

#[test]
fn a_flag_that_guards_a_job_is_refused_after_the_command() {
    let sandbox = Sandbox::new();
    sandbox
        .exits(2, "enqueue echo hi --lock db")
        .says("`padq enqueue --lock db -- echo hi`")
        .says("`padq enqueue -- echo hi --lock db`");
    for flag in ["--shared-lock=db", "--after 1", "--queue other.db"] {
        sandbox.exits(2, &format!("enqueue echo hi {flag}"));
        sandbox.exits(2, &format!("run echo hi {flag}"));
    }
    assert!(!sandbox.path("q.db").exists());
}

#[test]
fn other_flags_after_the_command_are_the_commands() {
    let sandbox = Sandbox::new();
    sandbox.exits(0, "enqueue echo --timeout 5").says("so echo gets it");
    for arguments in ["ls -l", "-- echo --lock db", "echo -- --lock", "echo --colour"] {
        assert_eq!(sandbox.exits(0, &format!("enqueue {arguments}")).stderr, "");
    }
    assert_eq!(sandbox.ok("run -- echo --lock db"), "--lock db\n");
}

#[test]
fn data_on_stdin_is_pointed_out_and_left_unread() {
    let sandbox = Sandbox::new();
    let loop_over = |flags| {
        let script = format!("printf 'a\\nb\\n' | {{ read -r first; padq enqueue {flags} true > /dev/null; cat; }}");
        sandbox.shell(&script).exits(0)
    };
    assert_eq!(loop_over("").says("--payload-file -").stdout, "b\n");
    let with_payload = loop_over("--payload-file -");
    assert_eq!(with_payload.stdout + &with_payload.stderr, "");
    assert_eq!(sandbox.shell("true | padq enqueue true").exits(0).stderr, "");
}

#[test]
fn flags_that_would_be_ignored_are_refused() {
    let sandbox = Sandbox::configured("[handler.h]\ncommand = 'cat'");
    for (arguments, cause) in [
        ("enqueue --each - --subject h --payload {}", "the item is the payload"),
        ("enqueue --each - --subject h --payload-file padq.toml", "the item is the payload"),
        ("enqueue --each - --subject {}", "not filled in a subject"),
        ("enqueue --each - --key k --replace echo", "put {} in the key"),
        ("run --lane fast true", "no lane"),
        ("run --while-paused --priority 1 true", "cannot be used with"),
        ("list --since 2999-01-01", "in the future"),
        ("replay-failed --state succeeded", "cannot be replayed"),
        ("pause --for 0s", "no length"),
        ("config set paralel ''", "unknown key"),
    ] {
        sandbox.padq(arguments).stdin("item\n").exits(2).says(cause);
    }
    assert_eq!(sandbox.count("pending"), 0);
}

#[test]
fn flags_that_probably_do_nothing_get_a_warning() {
    let sandbox = Sandbox::new();
    for (arguments, warning) in [
        ("enqueue --lock a,b true", "one padlock"),
        ("enqueue --retry-delay 1s true", "without --retries"),
        ("enqueue --retries 0 --retry-delay 5s true", "without --retries"),
        ("source merge typo b", "no job has the source 'typo'"),
        ("enqueue --at 2001-01-01 true", "in the past"),
        ("enqueue --env PADQ_JOB_ID=1 true", "does not change it"),
        ("enqueue --each - echo", "input is empty"),
        ("pause --source wbe", "no job has the source 'wbe'"),
    ] {
        sandbox.exits(0, arguments).says(warning);
    }
}

#[test]
fn applying_a_configuration_shows_what_it_changes() {
    let sandbox = Sandbox::configured("parallel = 3");
    sandbox.ok("config set locks.gpu 4");
    sandbox.write("new.toml", "parallel = 5\n[handler.h]\ncommand = 'cat'\nenv = { TOKEN = 'secret' }");
    let preview = sandbox.ok("config apply new.toml --dry-run");
    assert!(preview.contains("changed parallel = 5 (was 3)\n") && preview.contains("removed locks.gpu = 4\n"));
    assert!(preview.contains("added handler.h.env.TOKEN\n") && !preview.contains("secret"), "{preview}");
    assert_eq!(sandbox.json("config show")["parallel"], 3);
    assert_eq!(sandbox.ok("config apply new.toml"), preview);
    assert_eq!(sandbox.ok("config apply new.toml"), "");
}

#[test]
fn only_a_reset_empties_the_configuration() {
    let sandbox = Sandbox::configured("parallel = 3");
    for content in ["", "\u{feff}# nothing\r\n\r\n", "[locks]", "[locks]\n[handler]\n[inbox]\n"] {
        sandbox.write("empty.toml", content);
        sandbox.exits(2, "config apply empty.toml").says("config reset");
    }
    assert_eq!(sandbox.json("config reset")["removed"], json!([{"key": "parallel", "old": "3", "new": null}]));
    assert_eq!(sandbox.json("config show")["parallel"], 2);
}

#[test]
fn a_url_is_never_a_file_name() {
    let sandbox = Sandbox::new();
    let refused = sandbox.exits(2, "--queue mysql://me:secret@db/q enqueue true").says("mysql://");
    assert!(!refused.stderr.contains("secret"));
    sandbox.padq("status").env("PADQ_QUEUE", "mysql://db/q").exits(2);
    sandbox.enqueue("true");
    sandbox.exits(2, "backup mysql://db/q");
    assert!(!sandbox.path("mysql:").exists());
}

#[test]
fn a_url_is_never_a_folder_but_a_stored_one_bars_nothing() {
    let sandbox = Sandbox::configured("parallel = 3");
    for (key, value) in [("copy_dir", "'s3://b/c'"), ("failure_dir", "'s3://b/f'"), ("inbox.watch", "['s3://b/w']")] {
        sandbox.padq(&format!("config set {key}")).arg(value).exits(2).says(key).says("s3://");
        sandbox.write("url.toml", format!("{key} = {value}"));
        sandbox.exits(2, "config apply url.toml").says(key).says("s3://");
    }
    let store_url = "UPDATE settings SET content = json_set(content, '$.copy_dir', 's3://b/c')";
    rusqlite::Connection::open(sandbox.path("q.db")).unwrap().execute(store_url, []).unwrap();
    sandbox.ok("config set parallel 4");
    assert_eq!(sandbox.json("config show")["copy_dir"], "s3://b/c");
}

#[test]
fn a_number_in_place_of_text_is_told_to_take_quotes_or_a_unit() {
    let sandbox = Sandbox::configured("[handler.h]\ncommand = 'cat'");
    sandbox.write("version.toml", "[handler.h]\ncommand = 'cat'\nexclusive_unless = { v = [3.10] }");
    for arguments in [
        "config set handler.h.env.V 1.20",
        "config set handler.h.exclusive_unless {v=[3.10]}",
        "config apply version.toml",
    ] {
        let message = sandbox.exits(2, arguments).says("put it in quotes").stderr;
        assert!(!message.contains("1.2") && !message.contains("3.1"), "{message}");
    }
    sandbox.ok(r#"config set handler.h.env.V '"1.20"'"#);
    sandbox.exits(2, "config set clock.c.quantum 5").says("with its unit");
    sandbox.exits(2, "config set max_log_size 1.5").says("with its unit");
}

#[test]
fn a_script_that_cannot_run_is_explained() {
    let sandbox = Sandbox::new();
    for (content, cause) in [
        ("#!/bin/sh\r\ntrue\r\n", "CRLF line ends, so its interpreter '/bin/sh'"),
        ("#!/usr/bin/env sh\r\ntrue\r\n", "CRLF line ends"),
        ("#!/no/such/shell -e\n", "its interpreter /no/such/shell does not exist"),
    ] {
        sandbox.script("script", content);
        sandbox.exits(127, "run ./script").says(cause);
        sandbox.exits(127, "enqueue --wait --drain ./script").says(cause);
    }
    sandbox.write("plain", "true");
    sandbox.exits(126, "run ./plain").says("chmod +x");
    sandbox.exits(126, "run /").says("it is a folder");
}

#[test]
fn an_interpreter_that_exists_is_not_blamed_for_its_own_missing_interpreter() {
    let sandbox = Sandbox::new();
    sandbox.shell("mkdir work").exits(0);
    sandbox.script("work/script", "#!./mi\n");
    sandbox.script("work/mi", "#!/no/such/shell\n");
    let cause = "its interpreter ./mi cannot run: its interpreter /no/such/shell does not exist";
    sandbox.exits(127, "run --cwd work ./script").says(cause);
    sandbox.exits(127, "enqueue --wait --drain --cwd work ./script").says(cause);

    // A relative interpreter counts from the job's directory, and not from the script's.
    sandbox.exits(127, "run work/script").says("its interpreter ./mi does not exist");

    sandbox.write("work/plain", "");
    sandbox.script("work/mi", "#!./plain\n");
    let cause = "its interpreter ./mi cannot run: its interpreter ./plain is not executable";
    sandbox.exits(126, "run --cwd work ./script").says(cause);
}

#[test]
fn no_message_shows_a_rust_type() {
    let sandbox = Sandbox::configured("parallel = 2");
    let flags =
        ["drain -j 0", "drain --max-jobs=-1", "enqueue --retries x true", "logs 1 --attempt 0", "list --limit x"];
    let mut messages: Vec<String> = flags.iter().map(|arguments| sandbox.exits(2, arguments).stderr).collect();
    let keys = sandbox.json("config show").as_object().unwrap().keys().cloned().collect::<Vec<_>>();
    let inner = ["lanes.fast", "locks.a", "inbox.watch", "handler.h", "handler.h.retries", "handler.h.env", "clock.c"];
    for key in keys.iter().map(String::as_str).chain(inner) {
        for value in ["-1", "[true]"] {
            messages.push(sandbox.exits(2, &format!("config set {key} {value}")).stderr);
        }
    }
    for message in messages {
        let words = ["u32", "u64", "i32", "i64", "nonzero", "non-zero", "struct", "enum", "sequence", "map", "digit"];
        assert!(words.iter().all(|word| !message.contains(word)), "{message}");
    }
}

#[test]
fn both_ways_to_mend_a_late_flag_keep_the_whole_command_line() {
    let sandbox = Sandbox::new();
    sandbox
        .exits(2, "--json enqueue --label l -c 'echo $1' a --lock db --exclusive b --after 1 --colour")
        .says("so the script would get it")
        .says("`padq --json enqueue --label l -c 'echo $1' --lock db --exclusive --after 1 -- a b --colour`")
        .says("`padq --json enqueue --label l -c 'echo $1' -- a --lock db --exclusive b --after 1 --colour`");
    sandbox.exits(2, "run echo --queue q hi").says("`padq run --queue q -- echo hi`");
}

#[test]
fn a_payload_that_can_only_mean_the_item_is_refused() {
    let sandbox = Sandbox::new();
    let each = |flags: &str| sandbox.padq(&format!("enqueue --each - {flags} -- cat")).stdin("a\n");
    each("--payload {}").exits(2).says("not filled in a payload");
    each("--payload-file {}.json").exits(2).says("not filled in --payload-file");
    sandbox.write("{}.json", "12345");
    each("--payload-file {}.json").exits(0);
    each(r#"--payload '{"a":{}}'"#).exits(0);
    assert_eq!(sandbox.column("payload_bytes"), json!([5, 8]));
}

#[test]
fn a_default_command_or_subject_that_no_entry_uses_gets_a_warning() {
    let sandbox = Sandbox::configured("[handler.h]\ncommand = 'cat'");
    for default in ["-- echo", "--subject h"] {
        let batch = |entries: &str| sandbox.padq(&format!("enqueue --batch - {default}")).stdin(entries).exits(0);
        batch(r#"{"command": "true"}"#).says("is not used");
        assert_eq!(batch(r#"{"command": "true"} {}"#).stderr, "");
    }
}

#[test]
fn a_short_pause_under_a_longer_one_does_not_claim_its_length() {
    let sandbox = Sandbox::new();
    sandbox.exits(0, "pause --for 1h").says("paused the queue for 1h");
    sandbox.exits(0, "pause --for 1s").says("a longer pause stands").says("paused the queue\n");
}
