//! Signals that come twice, and processes that make themselves hard to follow.

use rustix::process::Signal;

use crate::support::{Sandbox, signal, until};

#[test]
fn one_signal_to_each_of_a_drains_processes_means_one() {
    let sandbox = Sandbox::new();
    sandbox.hold("a");
    sandbox.enqueue("./job a");
    let drain = sandbox.start("drain");
    sandbox.await_trace("+a");
    sandbox.shell(&format!("env kill {}; env kill {}", drain.pid(), drain.dispatcher())).exits(0);
    drain.await_stderr("letting running jobs finish");
    sandbox.release("a");
    drain.exits(0);
}

#[test]
fn a_job_keeps_its_log_when_only_its_dispatcher_is_killed() {
    let sandbox = Sandbox::new();
    sandbox.hold("a");
    sandbox.enqueue("-c './job a; echo late'");
    let drain = sandbox.start("drain");
    sandbox.await_trace("+a");
    signal(drain.dispatcher(), Signal::KILL);
    drain.exits(137);
    sandbox.release("a");
    until("the log is written", || sandbox.read("q.db.d/logs/0/1.1.log") == "late\n");
}

#[test]
fn a_job_cannot_read_its_own_output_back() {
    let sandbox = Sandbox::new();
    sandbox.enqueue("-c 'echo important >&2; ! read -r line <&2 2> /dev/null'");
    sandbox.ok("drain");
    assert_eq!(sandbox.ok("logs 1"), "important\n");
}

#[test]
fn what_a_killed_run_leaves_is_found_by_its_mark() {
    let sandbox = Sandbox::new();
    sandbox.hold("root");
    sandbox.script("stray", "#!/bin/sh\ntrap 'echo stopped >> trace; exit' TERM\necho +stray >> trace\nsleep 60");
    let run = sandbox.start("run --lock x -- env -i PATH=/usr/bin:/bin sh -c './stray & exec ./job root'");
    sandbox.await_trace("+stray");
    run.kill();
    sandbox.release("root");
    sandbox.await_trace("-root");
    sandbox.ok("run --lock x ./job next");
    assert!(sandbox.trace().ends_with("stopped +next -next"), "{}", sandbox.trace());
}

#[test]
fn a_timeout_reaches_a_command_that_has_made_its_own_session() {
    Sandbox::new().exits(124, "run --timeout 100ms -- setsid sleep 600");
}

#[test]
fn a_stream_of_signals_does_not_hold_a_timeout_up() {
    let sandbox = Sandbox::new();
    let mut run = sandbox.start("run --timeout 1s -c 'trap \"\" USR1; echo +a > trace; exec sleep 600'");
    sandbox.await_trace("+a");
    until("the run has ended", || {
        run.signal(Signal::USR1);
        !run.is_running()
    });
    run.exits(124);
}
