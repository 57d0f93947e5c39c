use std::time::{Duration, Instant};

use super::disk::Disk;
use crate::support::{Sandbox, until};

#[test]
#[ignore = "needs a mount namespace"]
fn on_a_full_disk_writers_exit_75_and_store_nothing_while_readers_work() {
    let sandbox = Sandbox::new();
    let disk = Disk::mount(&sandbox);
    sandbox.write("payload", "x".repeat(100_000));
    sandbox.write("list", "item\n".repeat(100));
    disk.ok("enqueue -- ./job a");
    for command in [
        "enqueue -- ./job b",
        "enqueue --payload-file payload -- ./job b",
        "enqueue --each list -- ./job",
        "run -- ./job b",
        "cancel 1",
        "pause",
        "config set parallel 3",
        "drain",
        "backup disk/copy.db",
    ] {
        // Whatever the last command has freed is taken again, as by a program that keeps writing.
        disk.fill();
        assert_eq!(disk.padq(command).exits(75).says("free some space").stdout, "", "{command}");
        disk.fill();
        assert_eq!(disk.states(), "pending", "{command}");
    }
    for command in ["status", "status 1", "locks", "stats", "doctor", "backup elsewhere.db"] {
        disk.ok(command);
    }
    assert_eq!((sandbox.trace().as_str(), disk.count_files("q.db.d/payloads")), ("", 0));
    assert!(!disk.path("copy.db").exists() && !disk.path("copy.db.d").exists());

    disk.clear();
    assert_eq!(disk.ok("enqueue -- ./job b"), "2\n");
    disk.ok("drain -j 1");
    assert_eq!(sandbox.starts(), "a b");
}

#[test]
#[ignore = "needs a mount namespace"]
fn however_little_room_is_left_a_job_is_stored_whole_or_not_at_all() {
    let sandbox = Sandbox::new();
    let disk = Disk::mount(&sandbox);
    sandbox.write("payload", "x".repeat(10_000));
    let (mut stored, mut refused) = (Vec::new(), 0);
    // The first rounds run out of room while they create the queue.
    for pages in (0..120).step_by(7).chain((0..40).step_by(2)) {
        disk.leave(pages << 12);
        let tried = disk.padq("enqueue --payload-file payload -c 'cmp - payload'").finish();
        assert_eq!(tried.code, if tried.stdout.is_empty() { 75 } else { 0 }, "{pages} pages: {}", tried.stderr);
        if tried.code == 0 {
            stored.push(tried.stdout)
        } else {
            refused += 1
        }
        disk.clear();
        assert_eq!(disk.count_files("q.db.d/payloads"), stored.len());
    }
    assert!(refused > 5 && stored.len() > 5);
    assert_eq!(disk.ok("list --ids"), stored.concat());
    disk.ok("doctor");
    disk.ok("drain");
}

#[test]
#[ignore = "needs a mount namespace"]
fn a_disk_without_inodes_is_full_too() {
    let sandbox = Sandbox::new();
    let disk = Disk::mount(&sandbox);
    disk.ok("enqueue -- true");
    disk.use_up_inodes();
    disk.padq("enqueue -- true").exits(75).says("free some space");
    disk.clear();
    assert_eq!(disk.states(), "pending");
}

#[test]
#[ignore = "needs a mount namespace"]
fn a_drain_keeps_its_result_and_starts_nothing_until_space_returns() {
    let sandbox = Sandbox::new();
    let disk = Disk::mount(&sandbox);
    sandbox.hold("a");
    disk.ok("enqueue -- ./job a");
    disk.ok("enqueue -- ./job b");
    let mut drain = disk.padq("drain -j 1").start();
    sandbox.await_trace("+a");
    disk.fill();
    sandbox.release("a");
    drain.await_stderr("results are kept");
    disk.padq("enqueue -- ./job c").exits(75);
    assert_eq!((disk.states().as_str(), sandbox.trace().as_str()), ("running pending", "+a -a"));
    assert!(drain.is_running());

    disk.clear();
    drain.exits(0);
    assert_eq!((disk.states().as_str(), sandbox.trace().as_str()), ("succeeded succeeded", "+a -a +b -b"));
    disk.ok("doctor");
}

#[test]
#[ignore = "needs a mount namespace"]
fn a_run_that_cannot_record_its_end_gives_its_code_and_keeps_no_padlock() {
    let sandbox = Sandbox::new();
    let disk = Disk::mount(&sandbox);
    sandbox.hold("a");
    let run = disk.padq("run --lock db -c './job a; exit 7'").start();
    sandbox.await_trace("+a");
    disk.fill();
    sandbox.release("a");
    run.exits(7).says("was not recorded");
    disk.clear();
    disk.ok("run --lock db -- ./job b");
    assert!(disk.ok("status 1").contains("exit code 7"));
    disk.ok("doctor");
}

#[test]
#[ignore = "needs a mount namespace"]
fn a_job_waits_for_room_for_its_output_and_that_wait_does_not_count_against_its_timeout() {
    let sandbox = Sandbox::new();
    let disk = Disk::mount(&sandbox);
    sandbox.hold("a");
    disk.ok("enqueue --timeout 3s -c './job a; seq 100000'");
    let drain = disk.padq("drain").start();
    sandbox.await_trace("+a");
    let began = Instant::now();
    disk.fill();
    sandbox.release("a");
    drain.await_stderr("waits until its output can be written");
    until("the timeout would have passed", || began.elapsed() > Duration::from_secs(3));
    disk.clear();
    drain.exits(0);
    assert_eq!(disk.ok("logs 1").lines().count(), 100_000);
}

#[test]
#[ignore = "needs a mount namespace"]
fn prune_frees_a_disk_that_a_log_has_filled() {
    let sandbox = Sandbox::new();
    let disk = Disk::mount(&sandbox);
    disk.ok("enqueue --wait --drain -- true");
    disk.fill_with("q.db.d/logs/0/1.1.log");
    disk.padq("enqueue -- true").exits(75);
    disk.ok("prune --older-than 0s");
    disk.ok("enqueue -- true");
    assert_eq!(disk.states(), "pending");
}

#[test]
#[ignore = "needs a mount namespace"]
fn a_job_that_fills_the_disk_with_output_that_is_to_be_printed_still_times_out() {
    let sandbox = Sandbox::new();
    let disk = Disk::mount(&sandbox);
    disk.ok("config set max_log_size 256KiB");
    disk.ok("enqueue --lock x --timeout 500ms yes");
    disk.ok("enqueue --lock x true");
    disk.padq("drain --output > /dev/null").exits(1).says("timed out");
    assert_eq!(disk.states(), "failed succeeded");
}
