use rustix::process::Signal;
use serde_json::json;

use crate::support::{Sandbox, Started, until};

/// Starts a `run` and waits until it has its place.
fn call(sandbox: &Sandbox, id: u64, arguments: &str) -> Started {
    let caller = sandbox.start(&format!("run {arguments}"));
    sandbox.await_job(id, "lane", "caller");
    caller
}

#[test]
fn callers_are_served_in_arrival_order_and_each_says_once_why_it_waits() {
    let sandbox = Sandbox::new();
    sandbox.hold("1");
    let callers: Vec<_> = (1..=10).map(|id| call(&sandbox, id, &format!("--lock x ./job {id}"))).collect();
    callers[9].await_stderr("waiting for padlock x (held by job 1)");
    sandbox.release("1");
    for caller in callers {
        let said = caller.exits(0).stderr;
        assert!(said.lines().count() == 1, "{said}");
    }
    assert_eq!(sandbox.trace(), (1..=10).map(|id| format!("+{id} -{id}")).collect::<Vec<_>>().join(" "));
}

#[test]
fn streams_signals_and_the_exit_code_pass_through() {
    let sandbox = Sandbox::new();
    let finished = sandbox.padq("run -c 'cat; echo $PADQ_JOB_ID >&2; exit 7'").stdin("in").exits(7);
    assert_eq!((finished.stdout.as_str(), finished.stderr.lines().last()), ("in", Some("1")));
    sandbox.exits(128 + 9, "run -c 'kill -9 $$'");
    sandbox.exits(127, "run no-such-program").says("no-such-program");
    sandbox.exits(124, "run --timeout 50ms sleep 600").says("timed out");
    let caller = sandbox.start("run -c 'trap \"exit 42\" TERM; echo ready; while :; do sleep 0.01; done'");
    caller.await_stdout("ready");
    caller.terminate(42);
    sandbox.shell("test $(cut -d' ' -f5 /proc/$$/stat) = $(padq run cut -d' ' -f5 /proc/self/stat)").exits(0);
    assert_eq!(sandbox.ok("replay-failed"), "");
    sandbox.exits(1, "replay-failed 1").says("only its caller");
}

#[test]
fn a_run_shares_the_lines_of_queued_jobs_but_takes_no_slot() {
    let sandbox = Sandbox::new();
    sandbox.hold("a");
    for name in ["a", "b"] {
        sandbox.enqueue(&format!("--lock x ./job {name}"));
    }
    let drain = sandbox.start("drain -j 1");
    sandbox.await_trace("+a");
    sandbox.ok("run ./job free");
    let caller = call(&sandbox, 4, "--lock x ./job c");
    sandbox.enqueue("--lock x ./job d");
    sandbox.release("a");
    for process in [caller, drain] {
        process.exits(0);
    }
    assert_eq!(sandbox.trace(), "+a +free -free -a +b -b +c -c +d -d");
}

#[test]
fn a_caller_that_dies_or_gives_up_while_waiting_blocks_nobody() {
    let sandbox = Sandbox::new();
    sandbox.hold("a");
    let holder = call(&sandbox, 1, "--lock x ./job a");
    let killed = call(&sandbox, 2, "--lock x --lock y ./job killed");
    let interrupted = call(&sandbox, 3, "--lock y ./job interrupted");
    sandbox.exits(124, "run --lock x --max-wait 50ms true").says("padlock x");
    let last = call(&sandbox, 5, "--lock y ./job last");
    interrupted.terminate(143);
    killed.kill();
    last.exits(0);
    sandbox.release("a");
    holder.exits(0);
    assert_eq!(sandbox.column("state"), json!(["succeeded", "cancelled", "cancelled", "cancelled", "succeeded"]));
}

#[test]
fn a_killed_callers_command_keeps_the_padlock_until_it_ends() {
    let sandbox = Sandbox::new();
    sandbox.hold("a");
    let holder = sandbox.start("run --lock x ./job a");
    sandbox.await_trace("+a");
    holder.kill();
    sandbox.exits(124, "run --lock x --max-wait 300ms true");
    let next = call(&sandbox, 3, "--lock x ./job b");
    sandbox.release("a");
    next.exits(0);
    assert_eq!((sandbox.trace().as_str(), &sandbox.job(1)["failure"]), ("+a -a +b -b", &json!("lost")));
}

#[test]
fn a_run_can_be_cancelled_waiting_or_running_and_can_retry() {
    let sandbox = Sandbox::new();
    sandbox.hold("a");
    let holder = call(&sandbox, 1, "--lock x ./job a");
    let waiter = call(&sandbox, 2, "--lock x true");
    sandbox.ok("cancel 2");
    waiter.exits(1).says("cancelled");
    sandbox.ok("cancel 1 --kill");
    holder.exits(1);
    assert_eq!(sandbox.ok("run --retries 2 -c 'echo $PADQ_ATTEMPT; test $PADQ_ATTEMPT = 2'"), "1\n2\n");
}

#[test]
fn a_nested_run_goes_ahead_of_waiters_under_its_parents_mutex_and_in_a_pause() {
    let sandbox = Sandbox::new();
    sandbox.enqueue("--exclusive -c 'padq pause; padq run --exclusive --lock x ./job nested; padq resume'");
    sandbox.enqueue("--lock x ./job waiter");
    sandbox.ok("drain");
    assert_eq!(sandbox.starts(), "nested waiter");
}

#[test]
fn a_nested_call_that_could_only_deadlock_is_refused() {
    let sandbox = Sandbox::new();
    for (outer, inner) in [
        ("--lock x", "run --lock x true"),
        ("--shared-lock x", "run -- padq run --lock x true"),
        ("--source s", "run --source s true"),
        ("", "run --exclusive true"),
        ("", "wait $PADQ_JOB_ID"),
        ("--lock x", "enqueue --wait --lock x true"),
        ("--exclusive", "enqueue --wait --drain true"),
        ("", "enqueue --wait --after $PADQ_JOB_ID true"),
    ] {
        let finished = sandbox.exits(1, &format!("run {outer} -c 'padq {inner}'"));
        assert!(
            finished.stderr.contains("deadlock") || finished.stderr.contains("for ever"),
            "{inner}: {}",
            finished.stderr
        );
    }
    sandbox.ok("run --shared-lock x -- padq run --shared-lock x true");
    sandbox.enqueue("padq enqueue --wait true");
    sandbox.exits(1, "drain -j 1 --output").prints("deadlock");
}

#[test]
fn of_two_jobs_that_want_each_others_padlock_inside_one_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.hold("b");
    let first = call(&sandbox, 1, "--lock B -c './job b; padq run --lock A true'");
    let second = call(&sandbox, 2, "--lock A -- padq run --lock B true");
    sandbox.await_job(3, "waiting_for", "lock");
    sandbox.release("b");
    first.exits(1).says("deadlock");
    second.exits(0);
}

#[test]
fn while_paused_passes_the_backlog_but_not_what_runs() {
    let sandbox = Sandbox::new();
    sandbox.hold("a");
    let running = call(&sandbox, 1, "./job a");
    sandbox.enqueue("--lock x ./job backlog");
    sandbox.ok("pause");
    sandbox.exits(124, "run --max-wait 0s true").says("[queue paused]");
    let manual = call(&sandbox, 4, "--while-paused --exclusive --lock x ./job manual");
    sandbox.release("a");
    for caller in [running, manual] {
        caller.exits(0);
    }
    assert_eq!(sandbox.trace(), "+a -a +manual -manual");
}

#[test]
fn a_nested_run_that_outlives_its_job_waits_like_any_other() {
    let sandbox = Sandbox::new();
    for name in ["holder", "host"] {
        sandbox.hold(name);
    }
    let holder = call(&sandbox, 1, "--lock x ./job holder");
    let host = call(&sandbox, 2, "-c 'setsid padq run --lock x ./job nested & ./job host'");
    sandbox.await_job(3, "waiting_for", "lock");
    sandbox.ok("pause");
    sandbox.release("host");
    host.exits(0);
    sandbox.release("holder");
    holder.exits(0);
    sandbox.await_job(3, "waiting_for", "pause");
    sandbox.shell("padq doctor; padq resume; padq wait 3").exits(0);
}

#[test]
fn a_drain_stays_for_a_job_behind_a_run_that_is_between_retries() {
    let sandbox = Sandbox::new();
    let caller = call(&sandbox, 1, "--source s --retries 1 --retry-delay 500ms false");
    sandbox.enqueue("--source s true");
    sandbox.ok("drain");
    caller.exits(1);
    assert_eq!(sandbox.job(2)["state"], "succeeded");
}

#[test]
fn a_run_passes_on_every_descriptor_and_needs_few_of_its_own() {
    let sandbox = Sandbox::new();
    let script = "padq run cat <(echo in) <(echo also) /dev/fd/5 5< <(echo five)
                  echo out | padq run tee >(cat > copy) > /dev/null; wait $!
                  ulimit -n 20; padq run --timeout 1m --payload limited -c 'cat; sleep 600 & ulimit -n'";
    let printed = sandbox.shell("exec bash -ec \"$SCRIPT\"").env("SCRIPT", script).exits(0).stdout;
    assert_eq!((printed.as_str(), sandbox.read("copy").as_str()), ("in\nalso\nfive\nlimited20\n", "out\n"));
}

/// Counts each TERM, and prints the count at USR1, which padq passes on after any earlier signal.
const COUNTER: &str = r#"#!/bin/bash
trap 'count=$((count + 1)); echo $count > count' TERM
trap 'echo $count; exit' USR1
echo $$ > pid
while :; do read -rt 0.01 <> <(:); done
"#;

#[test]
fn one_term_reaches_the_command_of_a_run_once_however_it_is_sent() {
    let like_timeout = "kill $PADQ; kill -TERM -$PADQ";
    for send in
        ["kill $PADQ", "kill -TERM -$PADQ", "pkill -g $PADQ -x padq", "pkill -g $PADQ -f 'padq run'", like_timeout]
    {
        let sandbox = Sandbox::new();
        sandbox.script("counter", COUNTER);
        let caller = sandbox.shell("exec setsid padq run ./counter").start();
        sandbox.await_pid("pid");
        sandbox.shell(send).env("PADQ", caller.pid().to_string()).exits(0);
        until("the command has had it", || sandbox.path("count").exists());
        caller.signal(Signal::USR1);
        assert_eq!(caller.exits(0).stdout, "1\n", "{send}");
    }
}
