use rustix::process::Signal;
use serde_json::json;

use crate::support::{Sandbox, is_alive, signal, until};

#[test]
fn an_orphan_keeps_its_padlock_until_it_ends_and_is_then_lost() {
    let sandbox = Sandbox::new();
    sandbox.hold("orphan");
    sandbox.enqueue("--lock x -c 'exec >/dev/null 2>&1; exec bash -c \"exec 63<&- ./job orphan\"'");
    sandbox.enqueue("--lock x ./job next");
    let first = sandbox.start("drain");
    sandbox.await_trace("+orphan");
    first.kill_with_dispatcher();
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
    first.kill_with_dispatcher();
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
    signal(first.dispatcher(), Signal::STOP);
    sandbox.release("a");
    sandbox.await_trace("-a");
    sandbox.enqueue("./job free");
    let second = sandbox.start("drain");
    sandbox.await_job(3, "state", "succeeded");
    assert_eq!(sandbox.column("state"), json!(["running", "pending", "succeeded"]));
    signal(first.dispatcher(), Signal::CONT);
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
fn a_killed_drain_claims_no_more_and_its_jobs_keep_their_own_results() {
    let sandbox = Sandbox::new();
    for (name, code) in [("a", 0), ("b", 7)] {
        sandbox.hold(name);
        sandbox.enqueue(&format!("--retries {} -c './job {name}; echo said; exit {code}'", u8::from(code == 0)));
    }
    sandbox.enqueue("./job later");
    let drain = sandbox.start("drain");
    until("both run", || sandbox.read("trace").lines().count() == 2);
    let dispatcher = drain.dispatcher();
    drain.kill();
    until("it claims no more", || sandbox.job(3)["message"].to_string().contains("no dispatcher"));
    ["a", "b"].into_iter().for_each(|name| sandbox.release(name));
    until("the dispatcher has left", || !is_alive(dispatcher));
    assert_eq!((sandbox.column("exit_code"), sandbox.column("attempts")), (json!([0, 7, null]), json!([1, 1, 0])));
    assert_eq!(sandbox.ok("logs 2"), "said\n");
}

#[test]
fn an_orphan_is_killed_although_the_process_that_sent_it_term_no_longer_looks_after_it() {
    let sandbox = Sandbox::configured("kill_grace = '1h'");
    let stubborn = "trap \"touch termed\" TERM; kill -9 $PPID; echo $$ > pid; while [ -e pid ]; do sleep 0.01; done";
    sandbox.enqueue(&format!("--timeout 500ms -c '{stubborn}'"));
    sandbox.exits(137, "drain");
    let (pid, waiter) = (sandbox.await_pid("pid"), sandbox.start("wait 1"));
    until("the orphan has had TERM", || sandbox.path("termed").exists());
    waiter.signal(Signal::STOP);
    sandbox.ok("config set kill_grace 10ms");
    sandbox.exits(1, "drain");
    assert!(!is_alive(pid));
}

#[test]
fn a_removed_signals_file_does_not_make_a_live_dispatcher_look_dead() {
    let sandbox = Sandbox::new();
    sandbox.hold("a");
    sandbox.enqueue("--lock x env -i bash -c 'exec 63<&- ./job a'");
    sandbox.enqueue("--lock x ./job b");
    let first = sandbox.start("drain");
    sandbox.await_trace("+a");
    sandbox.remove("q.db.d/signals");
    sandbox.enqueue("./job free");
    let second = sandbox.start("drain");
    sandbox.await_trace("-free");
    sandbox.release("a");
    first.exits(75).says("signals");
    second.exits(0);
    assert_eq!(sandbox.trace(), "+a +free -free -a +b -b");
}

#[test]
fn an_orphan_whose_note_is_lost_keeps_its_padlock_until_it_is_written_off() {
    let sandbox = Sandbox::new();
    sandbox.hold("a");
    sandbox.enqueue("--lock x env -i bash -c 'kill -9 $PPID; exec 63<&- ./job a'");
    sandbox.enqueue("--lock x ./job b");
    sandbox.exits(137, "drain");
    sandbox.await_trace("+a");
    sandbox.remove("q.db.d/signals");

    sandbox.exits(75, "drain").says("cannot tell whether the job still runs");
    for view in ["status", "status 1", "status 2"] {
        assert!(sandbox.ok(&format!("{view} --json")).contains("padq cancel 1 --kill --force"), "{view}");
    }
    sandbox.exits(1, "doctor").prints("job 1");
    sandbox.exits(75, "cancel 1 --kill").says("--force");
    assert_eq!(sandbox.trace(), "+a");

    sandbox.exits(0, "cancel 1 --kill --force").says("written off").prints("1");
    sandbox.ok("drain");
    assert_eq!(sandbox.column("state"), json!(["cancelled", "succeeded"]));
}

#[test]
fn force_still_stops_a_job_that_can_be_stopped() {
    for job in ["echo $$ > pid; exec sleep 600", "kill -9 $PPID; echo $$ > pid; exec sleep 600"] {
        let sandbox = Sandbox::new();
        sandbox.enqueue(&format!("-c '{job}'"));
        let _drain = sandbox.start("drain");
        let pid = sandbox.await_pid("pid");
        sandbox.ok("cancel 1 --kill --force");
        assert!(!is_alive(pid));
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
