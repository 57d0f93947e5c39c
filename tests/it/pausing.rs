use serde_json::json;

use crate::support::Sandbox;

#[test]
fn a_pause_stops_claims_but_not_enqueues() {
    let sandbox = Sandbox::new();
    sandbox.ok("pause --reason 'disk swap'");
    sandbox.ok("drain");
    sandbox.enqueue("./job a");
    sandbox.exits(75, "drain").says("disk swap");
    let job = sandbox.job(1);
    assert!(job["message"].as_str().unwrap().starts_with("[queue paused] ") && job["waiting_for"] == "pause");
    assert_eq!(sandbox.json("status")["state"], "paused");
    let drain = sandbox.start("drain --follow");
    sandbox.ok("resume");
    sandbox.await_trace("-a");
    drain.terminate(0);
}

#[test]
fn pause_wait_returns_once_the_running_jobs_have_ended() {
    let sandbox = Sandbox::new();
    sandbox.hold("a");
    for job in ["./job a", "./job b"] {
        sandbox.enqueue(job);
    }
    let drain = sandbox.start("drain -j 1");
    sandbox.await_trace("+a");
    let mut pause = sandbox.start("pause --wait");
    pause.await_stderr("waiting for 1 running job");
    assert!(pause.is_running());
    sandbox.release("a");
    pause.exits(0);
    assert_eq!(sandbox.trace(), "+a -a");
    drain.exits(75);
}

#[test]
fn a_paused_job_or_source_leaves_its_lines_and_holds_nothing_else_up() {
    let sandbox = Sandbox::new();
    for job in ["./job held", "--source s ./job s1", "--source s ./job s2", "./job free"] {
        sandbox.enqueue(&format!("--lock x {job}"));
    }
    for target in ["1", "--source s"] {
        sandbox.ok(&format!("pause {target}"));
    }
    sandbox.exits(75, "drain");
    assert_eq!(sandbox.column("waiting_for"), json!(["pause", "pause", "pause", null]));
    sandbox.exits(0, "resume --source s").says("still in force: job 1 is paused");
    sandbox.ok("resume 1");
    sandbox.ok("drain");
    assert_eq!(sandbox.starts(), "free held s1 s2");
}

#[test]
fn a_following_drain_resumes_by_itself_after_a_timed_pause_or_window() {
    for stop in ["pause --for 300ms", "pause --source s --for 300ms", "window add --at +100ms --for 900ms"] {
        let sandbox = Sandbox::new();
        sandbox.ok(stop);
        sandbox.enqueue("--source s true");
        let drain = sandbox.start("drain --follow");
        sandbox.ok("wait 1");
        drain.terminate(0);
    }
}

#[test]
fn a_window_stops_claims_from_its_lead_on_and_is_independent_of_a_pause() {
    let sandbox = Sandbox::new();
    let state = || sandbox.json("status")["state"].clone();
    assert_eq!(sandbox.ok("window add --at +3h"), "1\n");
    assert_eq!(state(), "running");
    sandbox.exits(1, "window done").says("no upgrade window is open");
    sandbox.ok("window add --at +1h");
    sandbox.enqueue("true");
    sandbox.exits(75, "drain");
    let job = sandbox.job(1);
    assert!(job["message"].as_str().unwrap().starts_with("[upgrade paused] ") && job["waiting_for"] == "window");
    for command in ["pause", "resume"] {
        sandbox.ok(command);
    }
    assert_eq!(state(), "upgrade-paused");
    for command in ["pause", "window done"] {
        sandbox.ok(command);
    }
    assert_eq!(state(), "paused");
    assert_eq!(sandbox.json("window list")["id"], 1);
    sandbox.ok("window remove 1");
    sandbox.exits(1, "window remove 1");
}

#[test]
fn a_shorter_pause_does_not_end_a_longer_one_and_a_wait_for_one_can_give_up() {
    let sandbox = Sandbox::new();
    sandbox.hold("a");
    let caller = sandbox.start("run ./job a");
    sandbox.await_trace("+a");
    sandbox.exits(124, "pause --reason 'disk swap' --wait --max-wait 10ms");
    sandbox.exits(0, "pause --for 1ms").says("a longer pause stands").says("disk swap");
    assert_eq!(sandbox.json("status")["state"], "paused");
    sandbox.release("a");
    caller.exits(0);
}
