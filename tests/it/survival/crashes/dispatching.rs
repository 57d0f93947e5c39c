//! The commands that run jobs.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{FILED, at_every_point, contents, recover};
use crate::support::{Sandbox, until};

const SPAWN: [&str; 4] = ["spawn: claimed", "spawn: started", "spawn: ended", "spawn: ending noted"];

/// For clocks with a quantum of 10 ms.
pub fn await_quantum_end() {
    let began = jiff::Timestamp::now();
    until("the quantum has ended", || jiff::Timestamp::now().duration_since(began).as_millis() > 10);
}

#[test]
fn draining() {
    let prepare = || {
        let sandbox = Sandbox::configured(FILED);
        let job = "--source s --payload 'in a file of its own' --retries 1 --retry-delay 0";
        for name in ["a", "b"] {
            sandbox.enqueue(&format!("{job} -c 'grep -q \"of its own\" && ./job {name}'"));
        }
        sandbox
    };
    at_every_point("drain", &[&SPAWN[..], &["payload: deleted"]].concat(), prepare, |sandbox, _| {
        recover(sandbox, 0);
        assert_eq!(sandbox.column("state"), json!(["succeeded", "succeeded"]));
        let trace = sandbox.trace();
        assert!(["+a -a +b -b", "+a -a +a -a +b -b", "+a -a +b -b +b -b"].contains(&trace.as_str()), "{trace}");
    });
}

#[test]
fn a_command_without_retries_never_runs_twice_and_its_loss_is_recorded() {
    let prepare = || {
        let sandbox = Sandbox::new();
        sandbox.enqueue("./job a");
        sandbox
    };
    at_every_point("drain", &SPAWN, prepare, |sandbox, _| {
        recover(sandbox, 0);
        let (job, trace) = (sandbox.job(1), sandbox.trace());
        assert!(trace == "+a -a" || trace.is_empty() && job["state"] == "failed", "{trace}");
        assert!(job["state"] == "succeeded" || job["failure"] == "lost", "{job}");
    });
}

/// The job outlives the crash, and closes the descriptor that would otherwise vouch for it.
#[test]
fn a_padlock_outlasts_a_crash_just_after_the_spawn() {
    let job = "--lock x bash -c 'exec 63<&- ./job a'";
    for (arguments, is_enqueued) in [("drain".into(), true), (format!("run {job}"), false)] {
        let sandbox = Sandbox::new();
        sandbox.hold("a");
        sandbox.ok(&if is_enqueued { format!("enqueue {job}") } else { "drain".into() });
        sandbox.padq(&arguments).env("PADQ_CRASH_AT", "4").exits(137).says("spawn: started");
        sandbox.await_trace("+a");
        sandbox.enqueue("--lock x ./job b");
        sandbox.enqueue("./job free");
        let drain = sandbox.start("drain");
        sandbox.await_trace("-free");
        sandbox.release("a");
        drain.exits(1).says("lost");
        assert_eq!(sandbox.trace(), "+a +free -free -a +b -b");
    }
}

#[test]
fn a_result_that_was_noted_but_not_committed_is_not_lost() {
    for (verb, arguments) in [("enqueue", "drain"), ("enqueue --delay 1h", "run -c 'exit 7'")] {
        let sandbox = Sandbox::new();
        sandbox.ok(&format!("{verb} -c 'exit 7'"));
        sandbox.padq(arguments).env("PADQ_CRASH_AT", "6").exits(137).says("spawn: ending noted");
        sandbox.exits(1, "drain").says("exit code 7");
    }
}

#[test]
fn running_in_the_foreground() {
    let run = "run --lock x --payload 'in a file of its own' ./job a";
    let expected = [&SPAWN[..], &["payload: written", "payload: deleted"]].concat();
    at_every_point(
        run,
        &expected,
        || Sandbox::configured(FILED),
        |sandbox, run| {
            let next = sandbox.enqueue("--lock x ./job b");
            recover(sandbox, 0);
            assert_eq!(sandbox.job(next)["state"], "succeeded");
            let trace = sandbox.trace();
            assert!(trace == "+a -a +b -b" || trace == "+b -b" && run.code != 0, "{trace}");
        },
    );
}

#[test]
fn filing_a_failed_message() {
    let prepare = || {
        let sandbox = Sandbox::configured(&format!("{FILED}failure_dir = 'bad'\n[handler.m]\ncommand = 'false'"));
        sandbox.enqueue("--subject m --retries 0 --payload 'a malformed message'");
        sandbox
    };
    at_every_point("drain", &["copy: written"], prepare, |sandbox, _| {
        recover(sandbox, 1);
        let [log, payload] = contents(sandbox, "q.db.d/bad").try_into().unwrap();
        assert!(log.starts_with("job 1 (m) failed") && payload == "a malformed message", "{log} {payload}");
    });
}

#[test]
fn firing_a_clock() {
    let rule = |kind| {
        format!(
            "[[clock.c.{kind}]]\nlabel = '{kind}'\nretries = 1\nretry_delay = '0s'\n\
             command = 'echo $PADQ_JOB_ID $PADQ_QUANTUM_START $(cat) >> fired'\n"
        )
    };
    let clock = "[clock.c]\nquantum = '10ms'\nchronicle_limit = 0\nsubscription_limit = 0\n";
    let prepare = || {
        let sandbox = Sandbox::configured(&[clock.into(), rule("chronicle"), rule("subscription")].concat());
        for payload in [1, 2] {
            sandbox.ok(&format!("publish c --payload {payload}"));
            await_quantum_end();
        }
        sandbox
    };
    at_every_point("drain", &SPAWN, prepare, |sandbox, _| {
        recover(sandbox, 0);
        assert_eq!(sandbox.column("label"), json!(["chronicle", "subscription", "chronicle", "subscription"]));
        // A firing whose attempt was lost runs again as the same job, and writes the same line.
        let fired = sandbox.read("fired");
        let lines = BTreeSet::from_iter(fired.lines());
        let payload = |line: &&str| line.splitn(3, ' ').last().unwrap().parse::<Value>().unwrap()["payload"].take();
        assert_eq!(lines.iter().map(payload).collect::<Value>(), json!([1, 1, 2, 2]));
    });
}

/// Such an orphan is known only by its variables, which `/proc` does not show while a process is in `exec`.
#[test]
fn an_orphan_whose_note_is_lost_is_not_given_up_in_the_middle_of_an_exec() {
    let sandbox = Sandbox::new();
    sandbox.hold("a");
    sandbox.script("spin", "#!/bin/sh\n[ ! -e a.hold ] || exec ./spin");
    sandbox.enqueue("--lock x bash -c 'exec 63<&- ./spin'");
    sandbox.padq("drain").env("PADQ_CRASH_AT", "4").exits(137).says("spawn: started");
    sandbox.remove("q.db.d/signals");
    for _ in 0..40 {
        assert!(!sandbox.ok("status 1").contains("cannot tell"));
    }
    sandbox.ok("cancel 1 --kill");
}
