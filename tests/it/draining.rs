use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::{Sandbox, signal, until};

#[test]
fn overlapping_drains_share_one_limit() {
    let sandbox = Sandbox::new();
    sandbox.hold("a");
    sandbox.padq("enqueue --each - ./job").stdin("a\n".repeat(5)).exits(0);
    let drains = [(); 3].map(|()| sandbox.start("drain"));
    sandbox.await_dispatchers(3);
    sandbox.await_job(2, "state", "running");
    assert_eq!(sandbox.count("running"), 2);
    sandbox.exits(0, "drain --unless-running").says("another dispatcher");
    sandbox.ok("config set parallel 3");
    sandbox.await_job(3, "state", "running");
    sandbox.release("a");
    for drain in drains {
        drain.exits(0);
    }
}

#[test]
fn a_quiet_drain_prints_failures_only() {
    let sandbox = Sandbox::new();
    sandbox.enqueue("--retries 1 -c 'echo noise; test $PADQ_ATTEMPT = 2'");
    let quiet = sandbox.exits(0, "drain -q");
    assert_eq!(quiet.stdout + &quiet.stderr, "");
    sandbox.enqueue("--label nightly -c 'exit 3'");
    assert_eq!(sandbox.exits(1, "drain -q").stderr, "job 2 failed (exit code 3; see `padq logs 2`): nightly\n");
}

#[test]
fn json_events_tell_each_step_and_the_waits_between_retries() {
    let sandbox = Sandbox::new();
    sandbox.enqueue("--retries 3 --retry-delay 10ms --backoff exponential false");
    let events: Vec<Value> =
        sandbox.exits(1, "drain --json").stdout.lines().map(|line| line.parse().unwrap()).collect();
    let names: Vec<&str> = events.iter().map(|event| event["event"].as_str().unwrap()).collect();
    assert_eq!(names.join(" "), "started retrying started retrying started retrying started failed");
    let millis = |time: &Value| time.as_str().unwrap().parse::<jiff::Timestamp>().unwrap().as_millisecond();
    assert_eq!([1, 3, 5].map(|at| millis(&events[at]["retry_at"]) - millis(&events[at]["at"])), [10, 20, 40]);
    assert!([1, 3, 5].iter().all(|&at| millis(&events[at + 1]["at"]) >= millis(&events[at]["retry_at"])));
}

#[test]
fn a_drain_does_not_stay_for_a_distant_retry() {
    let sandbox = Sandbox::new();
    sandbox.enqueue("--retries 1 --retry-delay 5m false");
    sandbox.ok("drain");
    assert_eq!(sandbox.job(1)["waiting_for"], "retry");
}

#[test]
fn limits_stop_the_claims_and_leave_work_without_an_error() {
    let sandbox = Sandbox::new();
    for job in ["true", "true", "false", "true", "true"] {
        sandbox.enqueue(job);
    }
    sandbox.ok("drain --max-time 0s");
    sandbox.ok("drain -j 4 --max-jobs 2");
    assert_eq!(sandbox.count("pending"), 3);
    sandbox.exits(1, "drain -j 1 --fail-fast");
    assert_eq!(sandbox.count("pending"), 2);
    sandbox.ok("drain --follow --max-time 1s");
    assert_eq!(sandbox.count("pending"), 0);
}

#[test]
fn a_lane_drain_takes_only_its_lane_and_says_when_another_lane_is_in_its_way() {
    let sandbox = Sandbox::new();
    for job in ["--lock x ./job normal", "--lane fast ./job fast", "--lane fast --lock x ./job behind"] {
        sandbox.enqueue(job);
    }
    sandbox.exits(75, "drain --lane fast").says("job 1 goes first");
    assert_eq!(sandbox.starts(), "fast");
}

#[test]
fn output_prints_each_log_whole() {
    let sandbox = Sandbox::new();
    for name in ["a", "b"] {
        sandbox.enqueue(&format!("-c 'echo {name}1; sleep 0.05; echo {name}2 >&2'"));
    }
    assert!(["a1\na2\nb1\nb2\n", "b1\nb2\na1\na2\n"].contains(&sandbox.ok("drain --output").as_str()));
    sandbox.enqueue("echo hello");
    assert_eq!(sandbox.json_lines("drain --output")[1]["output"], "hello\n");
}

#[test]
fn the_first_signal_lets_jobs_finish_and_the_second_stops_them() {
    for (is_stopped, code, failure) in [(false, 0, json!(null)), (true, 1, json!("killed"))] {
        let sandbox = Sandbox::new();
        sandbox.hold("a");
        for job in ["./job a", "./job b"] {
            sandbox.enqueue(job);
        }
        let drain = sandbox.start("drain -j 1");
        sandbox.await_trace("+a");
        drain.signal(Signal::INT);
        drain.await_stderr("letting running jobs finish");
        if is_stopped {
            drain.signal(Signal::TERM)
        } else {
            sandbox.release("a")
        }
        drain.exits(code);
        assert_eq!((&sandbox.job(1)["failure"], &sandbox.job(2)["state"]), (&failure, &json!("pending")));
    }
}

#[test]
fn a_drain_inside_a_job_does_not_wait_for_that_job() {
    let sandbox = Sandbox::new();
    sandbox.enqueue("-c 'padq enqueue ./job inner && padq drain'");
    sandbox.ok("drain --max-jobs 1");
    assert_eq!(sandbox.count("succeeded"), 2);
}

#[test]
fn a_drain_that_an_error_keeps_from_claiming_lets_its_jobs_finish_and_says_so() {
    let sandbox = Sandbox::configured("parallel = 1");
    sandbox.hold("a");
    sandbox.shell("padq enqueue ./job a; padq enqueue true; rmdir q.db.d/payloads; touch q.db.d/payloads").exits(0);
    let drain = sandbox.start("drain");
    sandbox.await_trace("+a");
    sandbox.write("q.db.d/inbox/a.nse", crate::legacy::event("", &"x".repeat(5000)));
    drain.await_stderr("nothing new starts");
    sandbox.release("a");
    drain.exits(74);
    assert_eq!(sandbox.column("state"), json!(["succeeded", "pending"]));
}

#[test]
fn a_drain_that_is_about_to_leave_still_takes_a_job_that_another_left_to_it() {
    let sandbox = Sandbox::new();
    sandbox
        .shell("seq 5000 | padq enqueue --each - true; padq cancel --all; padq config set keep_finished 0s")
        .exits(0);
    let mut pruning = sandbox.start("drain");
    until("it prunes", || sandbox.count("cancelled") < 4000 || !pruning.is_running());
    sandbox.enqueue("./job late");
    sandbox.ok("drain --unless-running");
    pruning.exits(0);
    assert_eq!(sandbox.starts(), "late");
}

#[test]
fn the_same_signal_twice_from_one_sender_is_one_signal() {
    let sandbox = Sandbox::new();
    sandbox.hold("a");
    sandbox.enqueue("./job a");
    let drain = sandbox.start("drain");
    sandbox.await_trace("+a");
    // As `timeout` does, and as a service manager does that signals each process.
    for pid in [drain.pid(), drain.pid(), drain.dispatcher()] {
        signal(pid, Signal::TERM);
    }
    drain.await_stderr("letting running jobs finish");
    sandbox.release("a");
    assert_eq!(drain.exits(0).stderr.matches("letting").count(), 1);
}

#[test]
fn a_suspended_drain_frees_its_padlocks_and_claims_again_when_it_is_continued() {
    let sandbox = Sandbox::new();
    sandbox.hold("a");
    sandbox.enqueue("--lock x ./job a");
    sandbox.enqueue("./job b");
    let drain = sandbox.start("drain -j 1");
    sandbox.await_trace("+a");
    drain.signal(Signal::TSTP);
    until("it claims no more", || sandbox.job(2)["message"].to_string().contains("no dispatcher"));
    sandbox.release("a");
    sandbox.ok("run --lock x true");
    assert_eq!(sandbox.starts(), "a");
    drain.signal(Signal::CONT);
    drain.exits(0);
    assert_eq!(sandbox.starts(), "a b");
}
