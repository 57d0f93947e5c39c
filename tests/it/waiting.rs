use serde_json::json;

use crate::support::Sandbox;

#[test]
fn a_pipeline_gets_its_own_log_and_exit_code_without_a_service() {
    let sandbox = Sandbox::new();
    let pipelines = [0, 3, 4].map(|code| {
        (code, sandbox.start(&format!("enqueue --wait --drain --lock x -c 'echo log{code}; exit {code}'")))
    });
    for (code, pipeline) in pipelines {
        let finished = pipeline.exits(code).says(&format!("log{code}\n"));
        assert_eq!(finished.stderr.matches("log").count(), 1);
    }
    assert_eq!(sandbox.json("status")["dispatchers"], 0);
}

#[test]
fn a_waiter_that_dispatches_starts_nothing_once_its_own_job_runs() {
    let sandbox = Sandbox::new();
    for job in ["./job earlier", "./job mine", "./job later"] {
        sandbox.enqueue(&format!("--lock x {job}"));
    }
    sandbox.ok("wait 2 --drain");
    assert_eq!(sandbox.starts(), "earlier mine");
}

#[test]
fn a_cancelled_pipeline_does_not_deploy_later_and_loses_nobody_elses_job() {
    for is_killed in [false, true] {
        let sandbox = Sandbox::new();
        sandbox.hold("other");
        sandbox.enqueue("--lock x ./job other");
        let pipeline = sandbox.start("enqueue --wait --drain --lock x ./job deploy");
        sandbox.await_trace("+other");
        if is_killed {
            pipeline.kill()
        } else {
            drop(pipeline.terminate(143).says("job 2 had not started"))
        }
        sandbox.release("other");
        sandbox.ok("drain");
        assert_eq!(sandbox.column("state"), json!(["succeeded", "cancelled"]));
    }
}

#[test]
fn wait_exits_by_its_own_jobs_alone() {
    let sandbox = Sandbox::new();
    for job in ["--label good true", "--label good true", "--label bad -c 'exit 9'", "-c 'kill -TERM $$'"] {
        sandbox.enqueue(job);
    }
    sandbox.exits(1, "wait --all --drain");
    assert_eq!(sandbox.json_lines("wait --label good").len(), 2);
    for (code, selection) in [(9, "3"), (143, "4"), (1, "1 3"), (1, "--label bad"), (1, "99"), (2, "")] {
        sandbox.exits(code, &format!("wait {selection}"));
    }
}

#[test]
fn wait_says_that_no_dispatcher_is_live_and_gives_up_when_told_to() {
    let sandbox = Sandbox::new();
    sandbox.enqueue("true");
    sandbox.exits(124, "wait 1 --max-wait 50ms").says("no dispatcher is live");
    sandbox.exits(124, "enqueue --wait --max-wait 50ms true");
    assert_eq!(sandbox.column("state"), json!(["pending", "cancelled"]));
}

#[test]
fn logs_follow_a_job_through_its_retries() {
    let sandbox = Sandbox::new();
    sandbox.hold("a");
    sandbox.enqueue("--retries 1 -c 'echo try $PADQ_ATTEMPT; ./job a; test $PADQ_ATTEMPT = 2'");
    let (logs, drain) = (sandbox.start("logs 1 -f"), sandbox.start("drain"));
    logs.await_stdout("try 1");
    sandbox.release("a");
    assert_eq!(logs.exits(0).stdout, "try 1\ntry 2\n");
    drain.exits(0);
    assert_eq!(
        (sandbox.ok("logs 1"), &sandbox.json("logs 1 --attempt 1")["output"]),
        ("try 2\n".into(), &json!("try 1\n"))
    );
    sandbox.exits(1, "logs 1 --attempt 3");
}

#[test]
fn a_job_that_pipelines_share_under_a_key_is_cancelled_with_the_last_of_them() {
    for is_killed in [false, true] {
        let sandbox = Sandbox::new();
        let start =
            |()| Some(sandbox.start("enqueue --wait --key k ./job deploy")).inspect(|waiter| waiter.await_stdout("1"));
        for (waiter, state) in [(); 2].map(start).into_iter().flatten().zip(["pending", "cancelled"]) {
            if is_killed {
                waiter.kill()
            } else {
                drop(waiter.terminate(143))
            }
            sandbox.ok("drain --max-jobs 0");
            assert_eq!(sandbox.job(1)["state"], state);
        }
    }
}

#[test]
fn a_waiter_says_why_it_stays_for_other_jobs_and_leaves_when_told_to() {
    let sandbox = Sandbox::new();
    sandbox.ok("config set locks.x 2");
    sandbox.hold("other");
    sandbox.enqueue("--lock x ./job other");
    sandbox.enqueue("--lock x true");
    let waiter = sandbox.start("enqueue --wait --drain --lock x -c 'exit 3'");
    waiter.await_stderr("staying for the other jobs");
    waiter.terminate(3);
    sandbox.enqueue("./job later");
    sandbox.exits(0, "drain --unless-running --max-jobs 1");
    sandbox.release("other");
    sandbox.exits(1, "wait --all");
    assert_eq!(sandbox.column("state"), json!(["succeeded", "succeeded", "failed", "succeeded"]));
}

#[test]
fn a_job_can_wait_for_its_own_child_unless_every_slot_does() {
    let sandbox = Sandbox::new();
    sandbox.ok("enqueue --wait --drain padq enqueue --wait true");
    sandbox.hold("parent");
    for _ in 0..2 {
        sandbox.enqueue("-c './job parent; padq enqueue --wait true'");
    }
    let drain = sandbox.start("drain --output");
    sandbox.await_job(4, "state", "running");
    sandbox.release("parent");
    drain.exits(1).prints("deadlock");
}

#[test]
fn whoever_comes_across_another_jobs_failure_reports_it() {
    let sandbox = Sandbox::new();
    sandbox.enqueue("--expire 1ms true");
    sandbox.exits(0, "run true").says("meanwhile job 1 expired");
    sandbox.enqueue("--lock x false");
    sandbox.exits(0, "enqueue --wait --drain --lock x true").says("meanwhile job 3 failed");
    sandbox.shell("padq cancel 3; ! padq run false; padq wait --all").exits(0);
}

#[test]
fn a_job_is_not_pruned_before_its_waiter_has_seen_it() {
    let sandbox = Sandbox::new();
    sandbox.hold("slow");
    let waiter = sandbox.padq("enqueue --wait --each - ./job").stdin("slow\nquick\n").start();
    waiter.await_stderr("no dispatcher is live");
    let drain = sandbox.start("drain");
    sandbox.await_job(2, "state", "succeeded");
    assert_eq!(sandbox.json("prune --older-than 0s")["pruned"], 0);
    sandbox.release("slow");
    waiter.exits(0);
    drain.exits(0);
}

#[test]
fn a_nested_wait_is_judged_by_the_limits_of_all_live_dispatchers() {
    let sandbox = Sandbox::new();
    sandbox.enqueue("padq enqueue --wait --drain true");
    sandbox.ok("drain -j 1");
    sandbox.ok("config set parallel 1");
    let drains = [(); 2].map(|()| sandbox.start("drain --follow"));
    sandbox.await_dispatchers(2);
    sandbox.exits(1, "enqueue --wait padq enqueue --wait true").says("deadlock");
    drop(drains);
}

#[test]
fn a_waiters_dispatcher_starts_what_is_in_its_way_and_nothing_else() {
    for (before, mine, expected) in [
        (&["./job unrelated", "--lock x ./job a"][..], "--lock x", "a mine"),
        (&["--source s ./job a", "--priority 9 ./job unrelated", "--source s ./job b"], "--source s", "a b mine"),
        (&["--lock y ./job a", "--lock y ./job b", "./job unrelated", "--after 2 ./job c"], "--after 4", "a b c mine"),
        (&["--shared-lock x ./job unrelated", "--shared-lock x ./job unrelated"], "--shared-lock x", "mine"),
        (&["--lock y ./job a", "--exclusive ./job b", "./job unrelated"], "", "a b mine"),
        (&["--lock y ./job a", "--lock y ./job b"], "--exclusive", "a b mine"),
    ] {
        let sandbox = Sandbox::new();
        before.iter().for_each(|job| _ = sandbox.enqueue(job));
        sandbox.ok(&format!("enqueue --wait --drain {mine} ./job mine"));
        assert_eq!(sandbox.starts(), expected, "{before:?}");
        sandbox.ok("doctor");
    }
}

#[test]
fn a_waiters_dispatcher_finds_its_way_through_long_chains_and_many_unrelated_jobs() {
    let sandbox = Sandbox::new();
    let pair = "{\"command\": [\"false\"]}\n{\"command\": [\"true\"], \"source\": \"s\"}\n";
    sandbox.padq("enqueue --batch -").stdin(pair.repeat(150)).exits(0);
    sandbox.ok("enqueue --wait --drain --source s true");
    assert_eq!((sandbox.count("succeeded"), sandbox.count("pending")), (151, 150));
}

#[test]
fn a_waiters_secrets_reach_no_message_preview_or_clock_rule_of_others() {
    let sandbox = Sandbox::configured(
        r#"
        [handler.theirs]
        command = 'echo "message:$TOKEN" >> seen'
        preview = 'echo "preview:$TOKEN" >> seen'
        [handler.mine]
        command = 'echo "mine:$TOKEN" >> seen'
        [clock.c]
        quantum = "10ms"
        [[clock.c.chronicle]]
        command = 'echo "rule:$TOKEN" >> seen'
        "#,
    );
    sandbox.ok("publish c --payload 1");
    sandbox.enqueue("--subject theirs --source s");
    sandbox.padq("enqueue --wait --drain --subject mine").env("TOKEN", "secret").exits(0);
    let waiter = sandbox.padq("enqueue --wait --drain --source s true").env("TOKEN", "secret").start();
    waiter.await_stderr("job 1 goes first");
    waiter.await_stderr("no dispatcher is live");
    assert_eq!(sandbox.read("seen"), "mine:secret\n");
    sandbox.ok("drain");
    waiter.exits(0);
    let mut seen: Vec<String> = sandbox.read("seen").lines().map(String::from).collect();
    seen.sort();
    assert_eq!(seen, ["message:", "mine:secret", "preview:", "rule:"]);
}
