use rustix::process::Signal;
use serde_json::json;

use crate::support::{Sandbox, is_alive};

#[test]
fn an_orphan_keeps_its_padlock_until_it_ends_and_is_then_lost() {
    let sandbox = Sandbox::new();
    sandbox.hold("orphan");
    sandbox.enqueue("--lock x -c 'exec >/dev/null 2>&1; exec bash -c \"exec 63<&- ./job orphan\"'");
    sandbox.enqueue("--lock x ./job next");
    let first = sandbox.start("drain");
    sandbox.await_trace("+orphan");
    first.kill();
    sandbox.enqueue("./job free");
    let second = sandbox.start("drain");
    sandbox.await_trace("-free");
    sandbox.release("orphan");
    second.exits(1).says("lost");
    assert_eq!(sandbox.trace(), "+orphan +free -free -orphan +next -next");
    assert_eq!(sandbox.column("failure"), json!(["lost", null, null]));
    sandbox.ok("doctor");
}

#[test]
fn an_orphan_keeps_its_slot_and_is_retried_if_it_has_retries() {
    let sandbox = Sandbox::new();
    sandbox.hold("a");
    for job in ["--retries 1 --retry-delay 0 ./job a", "./job b"] {
        sandbox.enqueue(job);
    }
    let first = sandbox.start("drain -j 1");
    sandbox.await_trace("+a");
    first.kill();
    let second = sandbox.start("drain -j 1");
    sandbox.await_dispatchers(1);
    sandbox.release("a");
    second.exits(1);
    assert_eq!(sandbox.trace(), "+a -a +a -a +b -b");
}

#[test]
fn a_stopped_dispatcher_is_not_taken_for_dead() {
    let sandbox = Sandbox::new();
    sandbox.hold("a");
    for name in ["a", "b"] {
        sandbox.enqueue(&format!("--lock x ./job {name}"));
    }
    let first = sandbox.start("drain");
    sandbox.await_trace("+a");
    first.signal(Signal::STOP);
    sandbox.release("a");
    sandbox.await_trace("-a");
    sandbox.enqueue("./job free");
    let second = sandbox.start("drain");
    sandbox.await_job(3, "state", "succeeded");
    assert_eq!(sandbox.column("state"), json!(["running", "pending", "succeeded"]));
    first.signal(Signal::CONT);
    for drain in [first, second] {
        drain.exits(0);
    }
    assert_eq!(sandbox.trace(), "+a -a +free -free +b -b");
}

#[test]
fn whoever_adopts_an_orphan_enforces_its_timeout() {
    for adopter in ["drain", "run --lock x true"] {
        let sandbox = Sandbox::new();
        sandbox.enqueue("--lock x --timeout 1s -c 'kill -9 $PPID; echo $$ > pid; sleep 600'");
        sandbox.exits(137, "drain");
        let pid = sandbox.await_pid("pid");
        sandbox.padq(adopter).finish();
        assert!(!is_alive(pid));
        assert_eq!(sandbox.job(1)["failure"], "lost");
    }
}

#[test]
fn fifty_processes_create_and_fill_one_queue_beside_a_drain() {
    let sandbox = Sandbox::new();
    let drain = sandbox.start("drain --follow -q");
    let enqueuers: Vec<_> = (0..50).map(|_| sandbox.start("enqueue true")).collect();
    let results: Vec<_> = enqueuers.into_iter().map(|enqueuer| enqueuer.exits(0)).collect();
    let mut ids: Vec<u64> = results.iter().map(|result| result.stdout.trim().parse().unwrap()).collect();
    ids.sort_unstable();
    assert_eq!(ids, Vec::from_iter(1..=50));
    sandbox.ok("wait --all");
    let said: String = results.into_iter().chain([drain.terminate(0)]).map(|result| result.stderr).collect();
    assert_eq!(said.lines().count(), 1, "only the creator speaks: {said}");
}
