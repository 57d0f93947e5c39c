//! Jobs' output, from their pipes to whoever reads it.

use rustix::process::Signal;
use serde_json::json;

use crate::support::{Sandbox, is_alive, signal, until};

fn numbers(count: usize) -> String {
    (1..=count).map(|number| format!("{number}\n")).collect()
}

fn bytes_in_logs(sandbox: &Sandbox) -> u64 {
    sandbox.files("q.db.d/logs").iter().filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum()
}

#[test]
fn nothing_that_a_job_does_with_its_streams_erases_its_log() {
    let sandbox = Sandbox::new();
    sandbox.enqueue("-c 'echo one; echo two > /dev/stderr; echo three > /dev/stdout; : > /dev/stdout'");
    sandbox.ok("drain");
    assert_eq!((sandbox.ok("logs 1 --stdout"), sandbox.ok("logs 1 --stderr")), ("one\nthree\n".into(), "two\n".into()));
    assert_eq!(sandbox.ok("logs 1").len(), "one two three ".len());
    assert_eq!(sandbox.json("logs 1 --stderr")["output"], "two\n");
}

#[test]
fn both_streams_are_shown_in_the_order_of_their_arrival() {
    let sandbox = Sandbox::new();
    let seen = "until padq logs $PADQ_JOB_ID | grep -q 2; do sleep 0.01; done";
    sandbox.enqueue(&format!("-c 'echo 1 >&2; echo 2; {seen}; echo 3; echo 4 >&2'"));
    sandbox.ok("drain");
    assert_eq!(sandbox.ok("logs 1"), numbers(4));
}

#[test]
fn a_job_that_prints_nothing_costs_no_file_and_shows_no_earlier_queues_log() {
    let sandbox = Sandbox::new();
    sandbox.ok("enqueue --wait --drain echo earlier");
    sandbox.remove("q.db");
    sandbox.ok("enqueue --wait --drain true");
    assert_eq!((sandbox.ok("logs 1"), sandbox.files("q.db.d/logs").len()), (String::new(), 0));
    assert_eq!(std::fs::read_dir(sandbox.path("q.db.d/pipes")).unwrap().count(), 0);
}

#[test]
fn a_log_keeps_its_head_and_its_tail_and_marks_the_gap() {
    let sandbox = Sandbox::configured("max_log_size = 10000");
    sandbox.hold("a");
    sandbox.enqueue("-c 'seq 1000000; ./job a'");
    let drain = sandbox.start("drain");
    sandbox.await_trace("+a");
    assert!(bytes_in_logs(&sandbox) < 600_000, "it is cut while the job runs");
    sandbox.release("a");
    drain.exits(0);
    let all = numbers(1_000_000);
    let mark = format!("\n[padq: {} bytes cut here, to keep this log within max_log_size]\n", all.len() - 10_000);
    assert_eq!(sandbox.ok("logs 1"), [&all[..5000], &mark, &all[all.len() - 5000..]].concat());
    assert_eq!(bytes_in_logs(&sandbox), 10_000);
    assert!(sandbox.ok("status 1").ends_with("  1000000\n"));
    sandbox.ok("prune --older-than 0s");
    assert_eq!(sandbox.files("q.db.d/logs").len(), 0);
}

#[test]
fn output_that_is_passed_on_to_a_caller_is_cut_only_afterwards() {
    let sandbox = Sandbox::configured("max_log_size = 10000");
    let all = numbers(400_000);
    assert!(sandbox.exits(0, "enqueue --wait --drain seq 400000").stderr == all);
    sandbox.enqueue("seq 400000");
    assert!(sandbox.ok("drain --output") == all);
    sandbox.enqueue("seq 400000");
    let follower = sandbox.start("logs 3 -f");
    follower.await_stderr("has not started");
    sandbox.ok("drain");
    assert!(follower.exits(0).stdout == all);
    assert_eq!(bytes_in_logs(&sandbox), 30_000);
}

#[test]
fn a_follower_does_not_lose_its_job_to_a_prune() {
    let sandbox = Sandbox::configured("keep_finished = '0s'");
    sandbox.enqueue("echo kept");
    let follower = sandbox.start("logs 1 -f");
    follower.await_stderr("has not started");
    follower.signal(Signal::STOP);
    sandbox.ok("drain");
    sandbox.ok("prune --older-than 0s");
    follower.signal(Signal::CONT);
    assert_eq!(follower.exits(0).stdout, "kept\n");
}

#[test]
fn a_reader_that_does_not_read_holds_up_no_padlock_and_no_timeout_and_misses_nothing() {
    let sandbox = Sandbox::configured("keep_finished = '0s'");
    sandbox.hold("reader");
    sandbox.enqueue("--lock x seq 100000");
    sandbox.enqueue("--lock x --timeout 100ms sleep 600");
    // Their events come to more than the dispatcher keeps in memory.
    let label = "x".repeat(8000);
    sandbox.padq(&format!("enqueue --lock x --label {label} --each - echo")).stdin(numbers(150)).exits(0);
    let drain = sandbox.shell("padq drain --output -q | { ./job reader; cat; }").start();
    sandbox.ok("run --lock x true");
    assert_eq!(sandbox.job(2)["failure"], "timeout");
    sandbox.ok("prune --older-than 0s");
    sandbox.release("reader");
    assert!(drain.exits(0).stdout == numbers(100_000) + &numbers(150));
}

#[test]
fn an_orphan_blocks_on_its_output_and_goes_on_when_the_next_padq_adopts_its_pipes() {
    let sandbox = Sandbox::new();
    sandbox.hold("a");
    sandbox.enqueue("-c './job a; echo first; touch printed; seq 100000 && touch done'");
    let drain = sandbox.start("drain");
    sandbox.await_trace("+a");
    drain.kill_with_dispatcher();
    sandbox.release("a");
    until("it has printed to nobody", || sandbox.path("printed").exists());
    sandbox.exits(1, "drain").says("lost");
    assert!(sandbox.path("done").exists());
    until("its log is whole", || sandbox.ok("logs 1") == "first\n".to_owned() + &numbers(100_000));
    until("its pipes are gone", || std::fs::read_dir(sandbox.path("q.db.d/pipes")).unwrap().count() == 0);
}

/// Starts a daemon that keeps the job's pipes, and prints more than they hold once `daemon` is released.
fn sandbox_with_daemon() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.hold("daemon");
    sandbox.script("daemon", "#!/bin/sh\n./job daemon; seq 100000 && seq 3 >&2 && touch done");
    sandbox.enqueue("-c 'setsid ./daemon & until grep -qs daemon trace; do sleep 0.01; done'");
    sandbox.enqueue("echo next");
    sandbox.ok("drain -j 1");
    sandbox
}

#[test]
fn a_daemon_neither_delays_its_job_nor_blocks_and_its_output_goes_to_its_own_jobs_log() {
    let sandbox = sandbox_with_daemon();
    assert_eq!(sandbox.column("state"), json!(["succeeded", "succeeded"]));
    sandbox.release("daemon");
    until("the daemon's output is there", || sandbox.ok("logs 1 --stderr") == numbers(3));
    until("all of it is", || sandbox.ok("logs 1 --stdout") == numbers(100_000));
    assert_eq!(sandbox.ok("logs 2"), "next\n");
}

#[test]
fn a_daemon_makes_no_new_log_for_a_job_that_was_pruned() {
    let sandbox = sandbox_with_daemon();
    sandbox.ok("prune --older-than 0s");
    sandbox.release("daemon");
    until("the daemon has ended", || sandbox.path("done").exists());
    assert_eq!(sandbox.files("q.db.d/logs").len(), 0);
}

#[test]
fn a_drain_replaces_a_log_copier_that_was_killed() {
    let sandbox = sandbox_with_daemon();
    let found = sandbox.shell("pgrep -f \"^padq --internal .*log-copier.* $PADQ_QUEUE\"").exits(0);
    let copier = found.stdout.trim().parse().unwrap();
    signal(copier, Signal::KILL);
    until("the copier is gone", || !is_alive(copier));
    sandbox.release("daemon");
    sandbox.ok("drain");
    until("the daemon's output is there", || sandbox.ok("logs 1 --stdout") == numbers(100_000));
}
