//! Dispatchers in pid namespaces, as in containers that share a queue.

use rustix::process::Signal;
use serde_json::json;

use crate::support::{Sandbox, Started, children, signal, until};

/// Kills its dispatcher, and runs on as `./job a`.
const ORPHAN: &str = "--lock x -c 'kill -9 $PPID; exec ./job a'";
const ORPHAN_WITHOUT_DESCRIPTORS: &str = "--lock x bash -c 'kill -9 $PPID; exec 63<&- ./job a'";

/// The command that makes a pid namespace, which ends with it.
struct Unshare(String);

impl Unshare {
    fn new(flags: &str) -> Self {
        Self(format!("unshare --user --map-root-user --pid --kill-child {flags}"))
    }

    /// With a `/proc` of its own, and with the outer one, whose pids mean nothing inside.
    fn both() -> impl Iterator<Item = Self> {
        ["--mount-proc", ""].into_iter().map(Self::new)
    }

    fn start(&self, sandbox: &Sandbox, command: &str) -> Started {
        sandbox.shell(&format!("exec {} {command}", self.0)).start()
    }

    /// Leaves this job running in a namespace that has outlived its dispatcher, with `b` waiting for its padlock.
    fn orphan(&self, sandbox: &Sandbox, job: &str) -> Started {
        sandbox.hold("a");
        sandbox.enqueue(job);
        let namespace = self.start(sandbox, "sh -c 'padq drain; echo dead; exec sleep 600'");
        namespace.await_stdout("dead");
        sandbox.await_trace("+a");
        sandbox.enqueue("--lock x ./job b");
        namespace
    }
}

/// A dispatcher looks at orphans before it claims, so by the end of `free` it has judged `a`.
#[track_caller]
fn waits_for_the_orphan(sandbox: &Sandbox, drain: impl FnOnce() -> Started) {
    sandbox.enqueue("./job free");
    let drain = drain();
    sandbox.await_trace("-free");
    sandbox.release("a");
    drain.exits(1).says("lost");
    assert_eq!(sandbox.trace(), "+a +free -free -a +b -b");
    sandbox.ok("doctor");
}

#[test]
#[ignore = "needs a pid namespace"]
fn dispatchers_with_the_same_pid_in_different_namespaces_share_a_padlock() {
    for unshare in Unshare::both() {
        let sandbox = Sandbox::new();
        sandbox.hold("a");
        sandbox.enqueue("--lock x bash -c 'exec 63<&- ./job a'");
        sandbox.enqueue("--lock x ./job b");
        let first = unshare.start(&sandbox, "padq drain --max-jobs 1");
        sandbox.await_trace("+a");
        sandbox.enqueue("./job free");
        let second = unshare.start(&sandbox, "padq drain");
        sandbox.await_trace("-free");
        sandbox.release("a");
        first.exits(0);
        second.exits(0);
        assert_eq!(sandbox.trace(), "+a +free -free -a +b -b");
    }
}

#[test]
#[ignore = "needs a pid namespace"]
fn an_orphan_in_a_namespace_out_of_sight_keeps_its_padlock_until_one_that_sees_it_finds_it_gone() {
    for unshare in Unshare::both() {
        let sandbox = Sandbox::new();
        let _namespace = unshare.orphan(&sandbox, ORPHAN);
        sandbox.enqueue("./job free");
        let drain = unshare.start(&sandbox, "padq drain");
        sandbox.await_trace("-free");
        sandbox.release("a");
        drain.exits(75).says("cannot tell");
        assert_eq!(sandbox.trace(), "+a +free -free -a");
        sandbox.exits(1, "drain").says("lost");
        assert_eq!(sandbox.starts(), "a free b");
    }
}

#[test]
#[ignore = "needs a pid namespace"]
fn an_orphan_that_closed_its_descriptors_is_found_from_an_enclosing_namespace() {
    for unshare in Unshare::both() {
        let sandbox = Sandbox::new();
        let _namespace = unshare.orphan(&sandbox, ORPHAN_WITHOUT_DESCRIPTORS);
        waits_for_the_orphan(&sandbox, || sandbox.start("drain"));
    }
}

#[test]
#[ignore = "needs a pid namespace"]
fn an_orphan_that_closed_its_descriptors_is_not_taken_for_dead_from_a_namespace_that_cannot_see_it() {
    let unshare = Unshare::new("--mount-proc");
    let sandbox = Sandbox::new();
    let _namespace = unshare.orphan(&sandbox, ORPHAN_WITHOUT_DESCRIPTORS);
    unshare.start(&sandbox, "padq drain").exits(75).says("pid namespace");
    assert_eq!(sandbox.trace(), "+a");
    unshare.start(&sandbox, "sh -c 'padq cancel 1 --kill --force && padq drain'").exits(0);
    assert_eq!(sandbox.trace(), "+a +b -b");
}

#[test]
#[ignore = "needs a pid namespace"]
fn an_orphan_is_stopped_from_an_enclosing_namespace_whatever_it_has_closed_or_cleared() {
    for unshare in Unshare::both() {
        let sandbox = Sandbox::new();
        let _namespace = unshare.orphan(&sandbox, &ORPHAN_WITHOUT_DESCRIPTORS.replace("bash", "env -i bash"));
        sandbox.exits(124, "run --lock x --priority 1 --max-wait 200ms true");
        sandbox.ok("cancel 1 --kill");
        sandbox.ok("drain");
        assert_eq!(sandbox.trace(), "+a +b -b");
    }
}

#[test]
#[ignore = "needs a pid namespace"]
fn the_jobs_of_a_namespace_that_was_killed_are_lost_and_the_next_namespace_goes_on() {
    for unshare in Unshare::both() {
        let sandbox = Sandbox::new();
        sandbox.hold("a");
        sandbox.enqueue("--lock x ./job a");
        sandbox.enqueue("--lock x ./job b");
        let first = unshare.start(&sandbox, "padq drain");
        sandbox.await_trace("+a");
        first.kill();
        unshare.start(&sandbox, "padq drain").exits(1).says("lost");
        assert_eq!((sandbox.starts(), sandbox.column("failure")), ("a b".into(), json!(["lost", null])));
    }
}

#[test]
#[ignore = "needs a pid namespace"]
fn as_pid_1_a_drain_leaves_no_zombies() {
    for unshare in Unshare::both() {
        let sandbox = Sandbox::new();
        sandbox.hold("daemon");
        sandbox.enqueue("-c 'setsid ./job daemon & until grep -qs daemon trace; do sleep 0.01; done'");
        for _ in 0..4 {
            sandbox.enqueue("-c 'sleep 600 & true & exit 0'");
        }
        let namespace = unshare.start(&sandbox, "padq drain --follow");
        until("the jobs have succeeded", || sandbox.count("succeeded") == 5);
        let [drain] = children(namespace.pid()).try_into().unwrap();
        until("only the dispatcher, the daemon and its log copier are left", || children(drain).len() == 3);
        sandbox.release("daemon");
        sandbox.await_trace("-daemon");
        until("the daemon is collected", || children(drain).len() == 1);
        signal(drain, Signal::TERM);
        namespace.exits(0);
    }
}

/// `timeout` waits for its own child alone, so under it as pid 1 what a job leaves behind stays a zombie.
#[test]
#[ignore = "needs a pid namespace"]
fn a_job_ends_although_nobody_collects_what_it_left_behind() {
    for unshare in Unshare::both() {
        let sandbox = Sandbox::new();
        sandbox.enqueue("--lock x -c 'sleep 600 & exit 0'");
        sandbox.enqueue("--lock x --timeout 200ms -c 'sleep 600 & sleep 600'");
        sandbox.enqueue("--lock x true");
        unshare.start(&sandbox, "timeout 600 padq drain").exits(1);
        assert_eq!(sandbox.column("failure"), json!([null, "timeout", null]));
    }
}

#[test]
#[ignore = "needs a pid namespace"]
fn a_timeout_is_enforced_beside_processes_whose_session_is_outside_the_namespace() {
    for unshare in Unshare::both() {
        let sandbox = Sandbox::new();
        sandbox.enqueue("--timeout 100ms sleep 600");
        let drain = unshare.start(&sandbox, "padq drain").exits(1);
        assert_eq!(sandbox.job(1)["failure"], "timeout");
        assert!(!drain.stderr.contains("panicked"), "{}", drain.stderr);
    }
}

#[test]
#[ignore = "needs a pid namespace"]
fn an_orphan_that_closed_its_descriptors_is_found_in_its_own_namespace() {
    for unshare in Unshare::both() {
        let sandbox = Sandbox::new();
        sandbox.hold("a");
        sandbox.enqueue(ORPHAN_WITHOUT_DESCRIPTORS);
        let script = "padq drain; echo dead; until [ -e go ]; do sleep 0.01; done; exec padq drain";
        let namespace = unshare.start(&sandbox, &format!("sh -c '{script}'"));
        namespace.await_stdout("dead");
        sandbox.await_trace("+a");
        sandbox.enqueue("--lock x ./job b");
        waits_for_the_orphan(&sandbox, || (sandbox.write("go", ""), namespace).1);
    }
}

#[test]
#[ignore = "needs a pid namespace"]
fn what_a_run_leaves_behind_is_stopped_before_its_padlock_is_freed() {
    for unshare in Unshare::both() {
        let sandbox = Sandbox::new();
        sandbox.script(
            "check",
            "padq run --lock x -c 'sleep 600 & echo $! > pid'\nexec padq run -c '! kill -0 $(cat pid)'",
        );
        unshare.start(&sandbox, "sh -e check").exits(0);
    }
}

/// Starts a session without a leader under the pid after `$1`, and drains beside it.
const RESTART: &str = r#"
[ "$(readlink /proc/self/ns/pid)" = "$(cat namespace)" ] || [ $2 = 0 ] || exit
until [ $(exec sh -c 'echo $$') -ge $1 ]; do :; done
setsid sh -c './job bystander &'
padq drain
rm bystander.hold
until grep -qe -bystander trace; do sleep 0.01; done
"#;

/// A restarted container often gets the number of its predecessor's namespace, and counts its pids from 1 again.
#[test]
#[ignore = "needs a pid namespace"]
fn a_session_in_a_new_namespace_is_not_taken_for_the_orphan_of_an_old_one() {
    for unshare in Unshare::both() {
        let sandbox = Sandbox::new();
        sandbox.enqueue("-c 'readlink /proc/self/ns/pid > namespace; echo $$ > pid; exec sleep 600'");
        let first = unshare.start(&sandbox, "padq drain");
        let pid = sandbox.await_pid("pid");
        let [drain] = children(first.pid()).try_into().unwrap();
        signal(drain, Signal::KILL);
        first.finish();

        sandbox.hold("bystander");
        sandbox.write("restart", RESTART);
        // The number is free only a moment later, and another namespace may get it first.
        for tries_left in (0..40).rev() {
            let mut second = unshare.start(&sandbox, &format!("sh restart {} {tries_left}", pid - 1));
            until("the bystander has ended by itself", || !second.is_running());
            if sandbox.trace().ends_with("-bystander") {
                break;
            }
        }
        assert_eq!((sandbox.trace(), &sandbox.job(1)["failure"]), ("+bystander -bystander".into(), &json!("lost")));
    }
}
