use rusqlite::Connection;
use serde_json::json;

use crate::support::Sandbox;

#[test]
fn a_job_on_another_padlock_starts_at_once_while_ten_take_turns_under_two_drains() {
    let sandbox = Sandbox::new();
    sandbox.hold("x0");
    for number in 0..10 {
        sandbox.enqueue(&format!("--lock X ./job x{number}"));
    }
    sandbox.enqueue("--lock Y ./job y");
    let drains = [sandbox.start("drain -j 4"), sandbox.start("drain -j 4")];
    sandbox.await_trace("-y");
    sandbox.release("x0");
    for drain in drains {
        drain.exits(0);
    }
    let in_turn: Vec<String> = (0..10).map(|number| format!("+x{number} -x{number}")).collect();
    assert_eq!(
        sandbox.trace().split(' ').filter(|mark| !mark.ends_with('y')).collect::<Vec<_>>().join(" "),
        in_turn.join(" ")
    );
}

#[test]
fn padlocks_named_in_opposite_orders_do_not_deadlock() {
    let sandbox = Sandbox::new();
    sandbox.enqueue("--lock A --lock B ./job ab");
    sandbox.enqueue("--lock B --lock A --shared-lock A ./job ba");
    sandbox.ok("drain -j 4");
    assert_eq!(sandbox.trace(), "+ab -ab +ba -ba");
}

#[test]
fn a_job_that_wants_two_padlocks_is_not_starved_by_jobs_that_want_one() {
    let sandbox = Sandbox::new();
    sandbox.hold("a");
    sandbox.enqueue("--lock A ./job a");
    sandbox.enqueue("--lock A --lock B ./job both");
    for padlock in ["B", "A", "B", "A"] {
        sandbox.enqueue(&format!("--lock {padlock} ./job later"));
    }
    sandbox.enqueue("./job free");
    let drain = sandbox.start("drain -j 4");
    sandbox.await_trace("-free");
    assert_eq!(sandbox.job(3)["message"], "waiting for padlock B (behind job 2); position 2");
    sandbox.release("a");
    drain.exits(0);
    assert!(sandbox.trace().contains("-a +both -both +later"), "{}", sandbox.trace());
}

#[test]
fn sharers_run_together_and_do_not_pass_a_waiting_exclusive_job() {
    let sandbox = Sandbox::new();
    for name in ["r1", "r2"] {
        sandbox.hold(name);
        sandbox.enqueue(&format!("--shared-lock db ./job {name}"));
    }
    sandbox.enqueue("--lock db ./job w");
    sandbox.enqueue("--shared-lock db ./job r3");
    let drain = sandbox.start("drain -j 4");
    for mark in ["+r1", "+r2"] {
        sandbox.await_trace(mark);
    }
    let padlock = sandbox.json("locks");
    let ids =
        |places: &str| padlock[places].as_array().unwrap().iter().map(|place| place["id"].clone()).collect::<Vec<_>>();
    assert_eq!((ids("holders"), ids("waiters")), (vec![json!(1), json!(2)], vec![json!(3), json!(4)]));
    for name in ["r1", "r2"] {
        sandbox.release(name);
    }
    drain.exits(0);
    assert!(sandbox.trace().ends_with("+w -w +r3 -r3"));
}

#[test]
fn a_counted_padlock_admits_its_capacity_and_follows_a_change_at_once() {
    let sandbox = Sandbox::configured("[locks]\ngpu = 2");
    sandbox.hold("g");
    for _ in 0..4 {
        sandbox.enqueue("--lock gpu ./job g");
    }
    let drain = sandbox.start("drain -j 8");
    sandbox.await_job(2, "state", "running");
    assert_eq!(sandbox.column("waiting_for"), json!([null, null, "lock", "lock"]));
    sandbox.ok("config set locks.gpu 3");
    sandbox.await_job(3, "state", "running");
    assert_eq!(sandbox.job(4)["state"], "pending");
    sandbox.release("g");
    drain.exits(0);
}

#[test]
fn an_exclusive_job_runs_alone_and_in_its_turn() {
    let sandbox = Sandbox::new();
    sandbox.hold("a");
    for job in ["./job a", "--exclusive ./job e", "./job b"] {
        sandbox.enqueue(job);
    }
    let drain = sandbox.start("drain -j 4");
    sandbox.await_trace("+a");
    assert_eq!(sandbox.column("waiting_for"), json!([null, "exclusive", "exclusive"]));
    sandbox.release("a");
    drain.exits(0);
    assert_eq!(sandbox.trace(), "+a -a +e -e +b -b");
}

#[test]
fn an_exclusive_job_that_is_not_eligible_blocks_nothing() {
    let sandbox = Sandbox::new();
    sandbox.enqueue("--exclusive --delay 1h ./job delayed");
    sandbox.enqueue("--priority -1 ./job parent");
    sandbox.enqueue("--exclusive --priority 5 --after 2 ./job child");
    sandbox.enqueue("./job free");
    sandbox.ok("drain -j 1");
    assert_eq!(sandbox.starts(), "free parent child");
}

#[test]
fn a_job_that_finds_its_padlock_busy_cools_down_once_and_lets_others_through() {
    let sandbox = Sandbox::configured("lock_cooldown = '1h'");
    sandbox.enqueue("--lock A ./job a");
    sandbox.enqueue("--lock A --lock B ./job cooling");
    sandbox.enqueue("--lock B ./job b");
    sandbox.ok("drain -j 1 --max-jobs 2");
    assert_eq!(sandbox.starts(), "a b");
    assert!(sandbox.job(2)["message"].as_str().unwrap().starts_with("cooling down"));

    let sandbox = Sandbox::configured("lock_cooldown = '20ms'");
    for name in ["a", "b"] {
        sandbox.enqueue(&format!("--lock A ./job {name}"));
    }
    sandbox.ok("drain");
    assert_eq!(sandbox.trace(), "+a -a +b -b");
}

#[test]
fn a_capped_lane_does_not_swallow_the_wake_up_of_a_sharer_in_another_lane() {
    let sandbox = Sandbox::new();
    sandbox.hold("slow");
    sandbox.enqueue("--lane slow ./job slow");
    sandbox.enqueue("--lock db ./job writer");
    sandbox.enqueue("--lane slow --shared-lock db ./job capped");
    sandbox.enqueue("--shared-lock db ./job free");
    let drain = sandbox.start("drain -j 4");
    sandbox.await_trace("-free");
    assert_eq!(sandbox.job(3)["waiting_for"], "slot");
    sandbox.release("slow");
    drain.exits(0);
}

#[test]
fn waiters_gain_and_lose_their_units_as_the_capacity_changes() {
    let sandbox = Sandbox::configured("locks.gpu = 2");
    for _ in 0..4 {
        sandbox.enqueue("--lock gpu -- true");
    }
    assert_eq!(sandbox.column("waiting_for"), json!(["slot", "slot", "lock", "lock"]));
    sandbox.ok("config set locks.gpu 3");
    assert_eq!(sandbox.column("waiting_for"), json!(["slot", "slot", "slot", "lock"]));
    sandbox.configure("");
    assert_eq!(sandbox.column("waiting_for"), json!(["slot", "lock", "lock", "lock"]));
    sandbox.ok("doctor");
}

#[test]
fn sharers_of_two_padlocks_start_in_order_after_the_first_of_them_are_cancelled() {
    let sandbox = Sandbox::new();
    sandbox.enqueue("--lock B ./job writer");
    for name in ["a", "b", "c", "d"] {
        sandbox.enqueue(&format!("--shared-lock A --shared-lock B ./job {name}"));
    }
    sandbox.ok("cancel 2 3");
    assert_eq!(sandbox.job(5)["message"], "waiting for padlock B (behind job 1); position 3");
    sandbox.ok("drain -j 1");
    assert_eq!(sandbox.starts(), "writer c d");
}

#[test]
fn doctor_finds_a_wrong_count_of_units_and_a_broken_group_of_waiters() {
    for (sql, finding) in [
        ("DELETE FROM cutoffs", "the kept count of the units of padlock gpu"),
        ("UPDATE cutoffs SET last_turn = 3", "the kept count of the units of padlock gpu"),
        ("INSERT INTO cutoffs (line, units, last_turn) VALUES ('pdb', 1, 1)", "the units of padlock db"),
        ("DELETE FROM leaders", "job 3 is in a group of waiters that no earlier job leads"),
        ("UPDATE leaders SET turn = 9", "job 9 leads a group of waiters but does not wait"),
        ("UPDATE jobs SET stage = 0 WHERE id = 3", "job 3 is in a group of waiters to which it does not belong"),
    ] {
        let sandbox = Sandbox::configured("locks.gpu = 2");
        for _ in 0..3 {
            sandbox.enqueue("--lock gpu --shared-lock db -- true");
        }
        sandbox.ok("doctor");
        Connection::open(sandbox.path("q.db")).unwrap().execute_batch(sql).unwrap();
        sandbox.exits(1, "doctor").prints(finding);
    }
}
