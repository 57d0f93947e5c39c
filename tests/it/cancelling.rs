use rustix::process::Signal;
use serde_json::json;

use crate::support::{Sandbox, is_alive, signal};

/// Grandchildren that a plain TERM to the process group would leave alive.
const STUBBORN: [&str; 2] = [
    r#"sh -c 'trap "" TERM; echo $$ > pid; exec sleep 600' & wait"#,
    "timeout 600 sh -c 'echo $$ > pid; exec sleep 600'; true",
];
const IS_GONE: &str = "--lock x -c '! grep -qs \"State:.[^Z]\" /proc/$(cat pid)/status'";

#[test]
fn a_killed_jobs_grandchildren_are_gone_before_its_padlock_passes_on() {
    for script in STUBBORN {
        let sandbox = Sandbox::configured("kill_grace = '100ms'");
        sandbox.padq("enqueue --lock x --retries 3 -c").arg(script).exits(0);
        sandbox.enqueue(IS_GONE);
        let drain = sandbox.start("drain");
        let pid = sandbox.await_pid("pid");
        sandbox.exits(1, "cancel 1").says("add --kill");
        assert_eq!(sandbox.ok("cancel 1 --kill"), "1\n");
        assert!(!is_alive(pid));
        drain.exits(0);
        assert_eq!(
            (sandbox.column("state"), sandbox.column("failure")),
            (json!(["cancelled", "succeeded"]), json!(["killed", null]))
        );
    }
}

#[test]
fn a_timed_out_jobs_grandchildren_are_gone_before_its_padlock_passes_on() {
    for script in STUBBORN {
        let sandbox = Sandbox::configured("kill_grace = '100ms'");
        sandbox.padq("enqueue --lock x --timeout 1s -c").arg(script).exits(0);
        sandbox.enqueue(IS_GONE);
        sandbox.exits(1, "drain").says("timed out after 1s");
        assert!(!is_alive(sandbox.await_pid("pid")));
        assert_eq!(sandbox.column("failure"), json!(["timeout", null]));
        sandbox.exits(124, "wait 1");
    }
}

#[test]
fn what_a_job_leaves_behind_is_stopped_even_in_another_group_with_its_descriptors_closed() {
    let leave = "set -m; (exec >/dev/null 2>&1 63<&-; echo $BASHPID > pid; exec sleep 600) & until [ -s pid ]; do sleep 0.01; done";
    for starter in ["enqueue --wait --drain", "run"] {
        let sandbox = Sandbox::new();
        sandbox.padq(&format!("{starter} bash -c")).arg(leave).exits(0);
        assert!(!is_alive(sandbox.await_pid("pid")), "{starter}");
    }
}

#[test]
fn a_daemon_is_left_alone_and_holds_nothing() {
    let daemonize = "setsid sh -c 'echo $$ > pid; exec sleep 60' & until [ -s pid ]; do sleep 0.01; done";
    for starter in ["enqueue", "run"] {
        let sandbox = Sandbox::new();
        sandbox.padq(&format!("{starter} --lock x -c")).arg(daemonize).exits(0);
        sandbox.enqueue("--lock x true");
        sandbox.ok("drain");
        let pid = sandbox.await_pid("pid");
        assert!(is_alive(pid));
        signal(pid, Signal::KILL);
        assert_eq!(sandbox.count("succeeded"), 2);
    }
}

#[test]
fn cancel_kill_stops_an_orphan_without_a_dispatcher() {
    let sandbox = Sandbox::new();
    sandbox.enqueue("-c 'echo $$ > pid; exec sleep 600'");
    let drain = sandbox.start("drain");
    let pid = sandbox.await_pid("pid");
    drain.kill();
    sandbox.ok("cancel --all --kill");
    assert!(!is_alive(pid));
    assert_eq!(sandbox.job(1)["state"], "cancelled");
}

#[test]
fn cancel_takes_dependents_along_and_failed_jobs_only_when_asked() {
    let sandbox = Sandbox::new();
    sandbox.enqueue("--label x false");
    sandbox.exits(1, "drain");
    for job in ["--label x true", "--after 2 true", "true"] {
        sandbox.enqueue(job);
    }
    assert_eq!(sandbox.ok("cancel --label x --dry-run"), "2\n3\n");
    assert_eq!(sandbox.count("pending"), 3);
    assert_eq!(sandbox.json("cancel --label x")["cancelled"], json!([2, 3]));
    assert_eq!(sandbox.ok("cancel --state failed"), "1\n");
    assert_eq!(sandbox.exits(1, "cancel 4 99").says("no job 99").stdout, "4\n");
    sandbox.ok("doctor");
}

#[test]
fn cancel_never_takes_nothing_for_everything() {
    let sandbox = Sandbox::new();
    sandbox.enqueue("true");
    for arguments in ["", "--source ''", "--label ''", "--lock ''", "--subject ''", "--state ''", "''", "1 --source s"]
    {
        sandbox.exits(2, &format!("cancel {arguments}"));
    }
    assert_eq!(sandbox.count("pending"), 1);
}
