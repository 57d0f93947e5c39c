//! Trouble of the machine is never charged to a job.

use serde_json::json;

use crate::support::users::{as_user, shared_sandbox};
use crate::support::{Call, Sandbox};

#[track_caller]
fn assert_all_succeeded_at_once(trackers: &str, count: usize) {
    assert_eq!(trackers.matches(r#""state":"succeeded""#).count(), count);
    assert_eq!(trackers.matches(r#""attempts":1,"#).count(), count);
}

#[test]
fn with_few_descriptors_a_drain_runs_fewer_jobs_at_once_and_says_so_once() {
    let sandbox = Sandbox::new();
    let script =
        "seq 40 | padq enqueue --each - -c 'echo out; echo err >&2; sleep 0.1'; ulimit -n 64; padq drain -q -j 40";
    let said = sandbox.shell(script).exits(0).says("ulimit -n").stderr;
    assert_eq!(said.matches("warning").count(), 1, "{said}");
    assert_all_succeeded_at_once(&sandbox.ok("list --json"), 40);
}

#[test]
#[ignore = "needs root"]
fn with_few_processes_a_drain_leaves_its_jobs_room_to_fork() {
    let sandbox = shared_sandbox();
    let script = "seq 40 | padq enqueue --each - -c 'sleep 0.1 | cat' > /dev/null
                  prlimit --nproc=40 padq drain -q -j 40; padq list --json";
    // A user of its own, since the limit counts all of a user's processes.
    let finished = as_user(&sandbox, Some(61100), "home/q.db", script).exits(0).says("ulimit -u");
    assert_all_succeeded_at_once(&finished.stdout, 40);
}

/// Calls padq under strace, with these flags to make some of its system calls fail.
fn padq_with_faults(sandbox: &Sandbox, faults: &str, arguments: &str) -> Call {
    sandbox.shell(&format!("exec strace -f -o calls {faults} padq {arguments}"))
}

#[test]
#[ignore = "needs strace"]
fn a_job_that_the_machine_cannot_start_stays_as_it_was_and_the_drain_stops_with_75() {
    let sandbox = Sandbox::new();
    sandbox.enqueue("--key k --expire 1h ./job a");
    let no_memory = "-P \"$PWD/q.db.d/signals\" -e inject=pwrite64:error=ENOMEM";
    let said = padq_with_faults(&sandbox, no_memory, "drain -q").exits(75).stderr;
    assert_eq!(said.matches("warning").count(), 1, "{said}");
    padq_with_faults(&sandbox, no_memory, "drain --max-jobs 1").exits(75);
    padq_with_faults(&sandbox, no_memory, "run ./job b").exits(75).says("has not run");
    assert_eq!((sandbox.column("state"), sandbox.column("attempts")), (json!(["pending", "cancelled"]), json!([0, 0])));
    assert_eq!(sandbox.enqueue("--key k ./job a"), 1);
    sandbox.ok("doctor");
    sandbox.ok("drain");
    assert_eq!(sandbox.trace(), "+a -a");
}

#[test]
#[ignore = "needs strace"]
fn a_quota_error_is_waited_out_and_loses_no_result() {
    let sandbox = Sandbox::new();
    sandbox.enqueue("--retries 1 ./job a");
    let quota = |when| format!("-P \"$PWD/q.db-wal\" -e inject=pwrite64:error=EDQUOT:when={when}");
    padq_with_faults(&sandbox, &quota("1+"), "enqueue true").exits(75).says("quota");

    sandbox.hold("a");
    let drain = sandbox.start("drain");
    sandbox.await_trace("+a");
    let tracer = sandbox.shell(&format!("exec strace -f -p {} -o calls {}", drain.dispatcher(), quota("1+"))).start();
    tracer.await_stderr("attached");
    sandbox.release("a");
    drain.await_stderr("results are kept");
    tracer.kill();
    drain.exits(0).says("quota");
    assert_eq!((sandbox.trace().as_str(), sandbox.column("state")), ("+a -a", json!(["succeeded"])));
}

#[test]
#[ignore = "needs root"]
fn a_folder_that_cannot_be_written_fails_no_job_and_doctor_names_it() {
    let sandbox = shared_sandbox();
    let padq = |script: &str| as_user(&sandbox, Some(61101), "home/q.db", script);
    padq("padq enqueue --wait --drain true; padq enqueue true; chmod 500 home/q.db.d/pipes").exits(0);
    padq("padq drain").exits(75).says("q.db.d/pipes/");
    padq("padq doctor").exits(1).prints("pipes cannot be written");
    assert_eq!(
        padq("chmod 700 home/q.db.d/pipes; padq drain; padq list --ids --state succeeded").exits(0).stdout,
        "1\n2\n"
    );
}

#[test]
fn a_log_that_cannot_be_written_is_recorded_and_stops_the_backlog() {
    let sandbox = Sandbox::new();
    sandbox.enqueue("echo first");
    sandbox.enqueue("echo second");
    sandbox.write("q.db.d/logs/0", "in the way");
    sandbox.exits(74, "drain -j 1").says("loses the rest of its output");
    assert_eq!(sandbox.column("state"), json!(["succeeded", "pending"]));
    sandbox.exits(0, "status 1").prints("output is lost");
}
