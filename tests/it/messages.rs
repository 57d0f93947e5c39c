use std::fs;

use serde_json::json;

use crate::support::Sandbox;

/// The payload is the name to give to `./job`.
const HANDLER: &str = "[handler.event]\ncommand = './job $(head -c 9 | tr -d \"\\\\0\")'\n";

#[test]
fn a_sources_small_event_waits_for_its_large_one_and_other_sources_do_not() {
    let sandbox = Sandbox::configured(HANDLER);
    sandbox.hold("large");
    sandbox
        .padq("enqueue --subject event --source a --payload-file -")
        .stdin([&b"large"[..], &vec![0; 21 << 20]].concat())
        .exits(0);
    for rest in ["a --payload small", "b --payload other"] {
        sandbox.enqueue(&format!("--subject event --source {rest}"));
    }
    assert_eq!((sandbox.column("lane"), sandbox.files("q.db.d/payloads").len()), (json!(["large", "fast", "fast"]), 1));
    let drain = sandbox.start("drain");
    for mark in ["+large", "-other"] {
        sandbox.await_trace(mark);
    }
    sandbox.release("large");
    drain.exits(0);
    assert!(sandbox.trace().ends_with("-large +small -small") && sandbox.files("q.db.d/payloads").is_empty());
}

#[test]
fn payloads_arrive_byte_for_byte_in_the_dispatchers_environment() {
    let sandbox = Sandbox::configured("[handler.'*']\ncommand = 'cat > got-$PADQ_SUBJECT-$WHO'");
    for (subject, repeats) in [("inline", 1), ("filed", 1000)] {
        let payload = b"\xef\xbb\xbf%20\r\n\0\xff".repeat(repeats);
        sandbox
            .padq(&format!("enqueue --subject {subject} --payload-file -"))
            .stdin(&payload)
            .env("WHO", "enqueuer")
            .exits(0);
        sandbox.padq("drain").env("WHO", "dispatcher").exits(0);
        assert_eq!(fs::read(sandbox.path(format!("got-{subject}-dispatcher"))).unwrap(), payload);
    }
}

#[test]
fn a_payload_larger_than_memory_is_streamed_even_if_its_handler_reads_a_field() {
    let sandbox = Sandbox::configured("[handler.big]\ncommand = ['sh', '-c', 'echo $1 $(wc -c)', 'sh', '{kind}']");
    let payload = r#"printf '{"data":"'; head -c 40000000 /dev/zero | tr '\0' x; printf '","kind":"k"}'"#;
    sandbox
        .shell(&format!("ulimit -d 30000; {{ {payload}; }} | padq enqueue --subject big --payload-file -; padq drain"))
        .exits(0);
    assert_eq!(sandbox.ok("logs 1"), "k 40000022\n");
}

#[test]
fn the_size_cap_holds_when_twenty_race_and_space_returns_with_each_finish() {
    let sandbox = Sandbox::configured(&format!("max_queue_size = '50KB'\n{HANDLER}"));
    sandbox.write("event", vec![b'x'; 10_000]);
    let racers: Vec<_> = (0..20).map(|_| sandbox.start("enqueue --subject event --payload-file event")).collect();
    let mut codes: Vec<i32> = racers.into_iter().map(|racer| racer.finish().code).collect();
    codes.sort_unstable();
    assert_eq!(codes, [vec![0; 5], vec![75; 15]].concat());
    assert_eq!((&sandbox.json("status")["payload_bytes"], sandbox.files("q.db.d/payloads").len()), (&json!(50_000), 5));
    sandbox.ok("drain --max-jobs 1");
    sandbox.enqueue("--subject event --payload-file event");
    sandbox.exits(75, "enqueue --subject event --payload-file /dev/zero").says("max_queue_size");
}

#[test]
fn a_failed_message_is_retried_three_times_and_then_filed_by_its_kind_of_failure() {
    let sandbox = Sandbox::configured(
        "failure_dir = 'bad'\ncopy_dir = 'copies'\n[failure_folders]\n65 = 'malformed'\n\
         [handler.'*']\ncommand = 'echo complaint; exit $(cat)'",
    );
    for code in ["65", "1", "0"] {
        sandbox.enqueue(&format!("--subject ../../x --payload {code}"));
    }
    sandbox.exits(1, "drain").says("again in 100ms").says("again in 200ms").says("again in 300ms");
    assert_eq!(sandbox.column("attempts"), json!([4, 4, 1]));
    let contents = |folder| sandbox.files(folder).iter().map(|file| sandbox.read(file)).collect::<Vec<_>>();
    assert_eq!(contents("q.db.d/copies"), ["65", "1", "0"]);
    let [log, payload] = contents("q.db.d/bad/malformed").try_into().unwrap();
    assert!(log.contains("exit code 65\ncomplaint") && payload == "65");
    assert_eq!(contents("q.db.d/bad/exit")[1], "1");
}

#[test]
fn a_folder_that_cannot_be_written_is_reported_and_the_payload_is_kept_until_it_can() {
    let sandbox = Sandbox::configured(&format!("copy_dir = 'copies'\n{HANDLER}"));
    sandbox.write("q.db.d/copies", "a file in the folder's way");
    sandbox.padq("enqueue --subject event --payload-file -").stdin("x".repeat(5000)).exits(0).says("keeps its payload");
    sandbox.exits(0, "drain -q").says("keeps its payload");
    assert_eq!(sandbox.json("prune --older-than 0s")["pruned"], 0);
    sandbox.remove("q.db.d/copies");
    sandbox.ok("drain");
    assert_eq!(sandbox.read(&sandbox.files("q.db.d/copies")[0]).len(), 5000);
    assert!(sandbox.files("q.db.d/payloads").is_empty());
}

#[test]
fn an_outage_uses_up_no_retry_and_the_job_keeps_its_place() {
    let sandbox =
        Sandbox::configured("retry_limit = 0\n[handler.event]\ncommand = './job $(cat); test -e up || exit 75'");
    for name in ["a", "b"] {
        sandbox.enqueue(&format!("--subject event --source s --payload {name}"));
    }
    sandbox.exits(75, "drain").says("outage");
    sandbox.write("up", "");
    sandbox.ok("wait --all --drain");
    assert_eq!(sandbox.starts(), "a a b");
}

#[test]
fn merged_sources_form_one_line_that_waits_for_the_running_jobs_of_both() {
    let sandbox = Sandbox::new();
    for name in ["a1", "b1"] {
        sandbox.hold(name);
    }
    for job in ["a ./job a1", "b ./job b1", "a ./job a2", "b ./job b2", "a ./job a3"] {
        sandbox.enqueue(&format!("--source {job}"));
    }
    let drain = sandbox.start("drain -j 4");
    for mark in ["+a1", "+b1"] {
        sandbox.await_trace(mark);
    }
    for pair in ["a b", "b c"] {
        sandbox.ok(&format!("source merge {pair}"));
    }
    sandbox.exits(1, "source merge c a").says("cycle");
    sandbox.enqueue("--source a ./job a4");
    sandbox.release("a1");
    sandbox.await_job(1, "state", "succeeded");
    assert_eq!((sandbox.count("running"), &sandbox.job(6)["source"]), (1, &json!("c")));
    sandbox.ok("doctor");
    sandbox.release("b1");
    drain.exits(0);
    assert!(sandbox.trace().ends_with("-b1 +a2 -a2 +b2 -b2 +a3 -a3 +a4 -a4"));
}

#[test]
fn of_three_racing_merges_that_would_make_a_cycle_one_is_refused() {
    let sandbox = Sandbox::new();
    let mut codes = ["a b", "b c", "c a"]
        .map(|pair| sandbox.start(&format!("source merge {pair}")))
        .map(|merge| merge.finish().code);
    codes.sort_unstable();
    assert_eq!(codes, [0, 0, 1]);
}

#[test]
fn a_message_needs_its_handler_at_the_enqueue_and_follows_it_afterwards() {
    let sandbox = Sandbox::configured(HANDLER);
    sandbox.exits(2, "enqueue --subject evnet").says("configured: event");
    sandbox.enqueue("--subject event --payload a");
    sandbox.configure(&format!("{HANDLER}locks = ['added']"));
    assert_eq!(sandbox.job(1)["locks"], json!(["added"]));
    sandbox.configure("");
    sandbox.exits(1, "drain").says("no handler for the subject 'event'");
    sandbox.configure(HANDLER);
    for command in ["replay-failed", "drain"] {
        sandbox.ok(command);
    }
    assert_eq!(sandbox.starts(), "a");
}

#[test]
fn a_field_stays_one_argument_and_a_missing_one_is_refused_by_name() {
    let sandbox = Sandbox::configured(
        "[handler.op]\ncommand = ['printf', '[%s]', '{name}', '{{${HOME}}}', '{opt?}']\nlocks = ['s:{scope|app?}']",
    );
    sandbox.enqueue(r#"--subject op --payload '{"name": "a b; $(touch pwned) {app}", "app": 7, "deep": {}}'"#);
    assert_eq!((&sandbox.job(1)["locks"], &sandbox.job(1)["details"]["app"]), (&json!(["s:7"]), &json!(7)));
    sandbox.ok("drain");
    assert_eq!(sandbox.ok("logs 1"), "[a b; $(touch pwned) {app}][{${HOME}}]");
    for payload in ["{}", "not json", r#"{"name": []}"#] {
        sandbox.padq("enqueue --subject op --payload").arg(payload).exits(2).says("'name'");
    }
    for command in ["['sh', '-c', 'echo {name}']", "'echo {name}'", "['./{name}']"] {
        sandbox.write("bad.toml", format!("[handler.op]\ncommand = {command}"));
        sandbox.exits(2, "config apply bad.toml").says("{name}");
    }
}

const PREVIEWED: &str =
    "[handler.op]\ncommand = ['./job', '{name}']\npreview = ['sh', '-c', './job p$1 && echo db', 'sh', '{name}']\n";

#[test]
fn a_quicker_preview_does_not_let_a_later_job_overtake() {
    let sandbox = Sandbox::configured(PREVIEWED);
    sandbox.hold("pa");
    for name in ["a", "b"] {
        sandbox.enqueue(&format!(r#"--subject op --payload '{{"name": "{name}"}}'"#));
    }
    let drain = sandbox.start("drain");
    sandbox.await_job(2, "locks", json!(["db"]));
    assert_eq!(sandbox.column("waiting_for"), json!(["preview", "preview"]));
    sandbox.ok("enqueue --wait true");
    sandbox.release("pa");
    drain.exits(0);
    assert!(sandbox.trace().ends_with("-pa +a -a +b -b"));
}

#[test]
fn a_preview_that_keeps_failing_or_hangs_fails_its_job_and_frees_the_next() {
    for (trouble, cause) in [("pa.fail", "exit code 1"), ("pa.hold", "timed out")] {
        let sandbox = Sandbox::configured(&format!("max_preview_failures = 2\npreview_timeout = '1s'\n{PREVIEWED}"));
        sandbox.write(trouble, "");
        for name in ["a", "b"] {
            sandbox.enqueue(&format!(r#"--subject op --payload '{{"name": "{name}"}}'"#));
        }
        sandbox.exits(1, "drain").says("its preview failed 2 times").says(cause);
        assert_eq!(sandbox.column("state"), json!(["failed", "succeeded"]));
        sandbox.remove(trouble);
        for command in ["replay-failed", "drain"] {
            sandbox.ok(command);
        }
    }
}

#[test]
fn a_plain_drain_tries_each_message_once_during_an_outage() {
    let sandbox = Sandbox::configured("[handler.event]\ncommand = 'exit 75'");
    sandbox.hold("long");
    sandbox.enqueue("--subject event");
    sandbox.enqueue("./job long");
    let drain = sandbox.start("drain");
    drain.await_stderr("job 1 deferred");
    sandbox.await_job(1, "waiting_for", "slot");
    sandbox.ok("enqueue --wait true");
    sandbox.release("long");
    drain.exits(75);
    assert_eq!(sandbox.job(1)["attempts"], 1);
}

#[test]
fn a_message_that_is_retried_gets_the_padlock_that_its_handler_has_gained() {
    let handler = "[handler.m]\ncommand = './job m; test $PADQ_ATTEMPT = 2'\n";
    let sandbox = Sandbox::configured(handler);
    ["m", "holder"].into_iter().for_each(|name| sandbox.hold(name));
    sandbox.enqueue("--subject m");
    let drain = sandbox.start("drain");
    sandbox.await_trace("+m");
    sandbox.enqueue("--lock x ./job holder");
    sandbox.await_trace("+holder");
    sandbox.configure(&format!("{handler}locks = ['x']"));
    sandbox.release("m");
    sandbox.await_job(1, "waiting_for", "lock");
    sandbox.release("holder");
    drain.exits(0);
    assert_eq!(sandbox.trace(), "+m +holder -m -holder +m -m");
}

#[test]
fn cancelling_with_kill_stops_a_running_preview() {
    let sandbox = Sandbox::configured("[handler.m]\ncommand = 'true'\npreview = 'echo $$ > pid; exec sleep 600'");
    sandbox.enqueue("--subject m");
    let drain = sandbox.start("drain");
    let pid = sandbox.await_pid("pid");
    sandbox.ok("cancel 1 --kill");
    assert!(!crate::support::is_alive(pid));
    drain.exits(0);
}

#[test]
fn a_preview_that_reopens_its_stdout_loses_no_padlock() {
    let sandbox = Sandbox::configured("[handler.m]\ncommand = 'true'\npreview = 'echo a; echo b > /dev/stdout'");
    sandbox.ok("enqueue --wait --drain --subject m");
    assert_eq!(sandbox.job(1)["locks"], json!(["a", "b"]));
}
