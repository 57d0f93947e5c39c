use std::fs;

use crate::support::Sandbox;

/// The dispatcher's peak memory in KiB and the database's size, once a job has printed this many bytes on one line.
fn cost_of_printing(bytes: u64) -> (u64, u64) {
    let sandbox = Sandbox::configured("failure_dir = 'bad'\nretry_limit = 0\n[handler.print]\ncommand = './print'");
    // It fails, since that is when padq reads from a log.
    sandbox.script("print", &format!("#!/bin/sh\nhead -c {bytes} /dev/zero\nexit 1\n"));
    sandbox.enqueue("--subject print --payload x");
    sandbox.enqueue("-c 'grep VmHWM /proc/$PPID/status > peak'");
    sandbox.exits(1, "drain -j 1 -q");
    // Less memory than the log has bytes.
    let shown = sandbox.shell("ulimit -v 80000; padq status 1 >&2; padq logs 1 | wc -c").exits(0).stdout;
    assert_eq!(shown.trim().parse(), Ok(bytes));
    let peak = sandbox.read("peak").split_whitespace().nth(1).unwrap().parse().unwrap();
    (peak, fs::metadata(sandbox.path("q.db")).unwrap().len())
}

fn costs_nothing(bytes: u64) {
    let (small, huge) = (cost_of_printing(1), cost_of_printing(bytes));
    println!("peak KiB and database bytes: {small:?} for 1 byte, {huge:?} for {bytes}");
    assert!(huge.0 < small.0 + 4096 && huge.1 == small.1, "{small:?} {huge:?}");
}

#[test]
fn a_log_of_100_mb_costs_no_memory_and_no_room_in_the_database() {
    costs_nothing(100_000_000);
}

#[test]
#[ignore = "writes 1 GB"]
fn a_log_of_1_gb_costs_no_memory_and_no_room_in_the_database() {
    costs_nothing(1_000_000_000);
}
