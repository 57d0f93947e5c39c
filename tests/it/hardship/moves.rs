//! A queue's files are moved, linked, removed or replaced.

use serde_json::json;

use crate::support::Sandbox;

#[test]
fn a_drain_whose_folder_is_removed_keeps_its_result_fails_nothing_and_stops_with_75() {
    let sandbox = Sandbox::new();
    sandbox.hold("a");
    sandbox.padq("enqueue --each - ./job").stdin("a\nb\nc\n").exits(0);
    let drain = sandbox.start("drain -j 1");
    sandbox.await_trace("+a");
    std::fs::remove_dir_all(sandbox.path("q.db.d")).unwrap();
    sandbox.release("a");
    drain.exits(75).says("moved or removed");
    assert_eq!(sandbox.column("state"), json!(["succeeded", "pending", "pending"]));
    sandbox.ok("drain -j 1");
    assert_eq!(sandbox.starts(), "a b c");
}

#[test]
fn a_drain_whose_folder_is_moved_leaves_a_whole_queue_in_the_new_place() {
    let sandbox = Sandbox::new();
    sandbox.hold("a");
    sandbox.enqueue("--queue old/q.db -c './job a; echo after the move'");
    sandbox.enqueue(&format!("--queue old/q.db --payload {} ./job b", "x".repeat(5000)));
    let drain = sandbox.start("--queue old/q.db drain -j 1");
    sandbox.await_trace("+a");
    std::fs::rename(sandbox.path("old"), sandbox.path("new")).unwrap();
    sandbox.release("a");
    drain.exits(75).says("was moved");
    assert!(!sandbox.path("old").exists());
    sandbox.ok("--queue new/q.db drain");
    assert_eq!((sandbox.starts(), sandbox.ok("--queue new/q.db logs 1")), ("a b".into(), "after the move\n".into()));
}

#[test]
fn a_drain_and_a_waiter_notice_that_their_queue_is_deleted_or_replaced() {
    for change in ["rm q.db", "rm q.db; padq enqueue ./job new", "padq --queue other.db enqueue true; mv other.db q.db"]
    {
        let sandbox = Sandbox::new();
        sandbox.enqueue("--delay 1h true");
        let waiter = sandbox.start("wait 1");
        waiter.await_stderr("no dispatcher is live");
        let drain = sandbox.start("drain --follow");
        sandbox.await_dispatchers(1);
        sandbox.shell(change).exits(0);
        for process in [drain, waiter] {
            process.exits(74).says("deleted or replaced");
        }
        if change.ends_with("new") {
            sandbox.ok("drain");
            assert_eq!(sandbox.starts(), "new");
        }
    }
}

/// A queue with two jobs, of which the second is only in the write-ahead log.
fn crashed_queue() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.enqueue("--delay 1h true");
    let waiter = sandbox.start("wait 1");
    waiter.await_stderr("no dispatcher is live");
    sandbox.enqueue("true");
    waiter.kill();
    sandbox
}

#[test]
fn a_queue_that_is_moved_without_its_write_ahead_log_is_refused_until_that_follows() {
    let sandbox = crashed_queue();
    sandbox.shell("mv q.db new.db; mv q.db.d new.db.d").exits(0);
    for command in ["status", "doctor", "enqueue true", "drain"] {
        sandbox.exits(74, &format!("--queue new.db {command}")).says("/q.db-wal was left behind");
    }
    sandbox.shell("mv q.db-wal new.db-wal").exits(0);
    assert_eq!(sandbox.ok("--queue new.db list --ids"), "1\n2\n");
}

#[test]
fn a_removed_write_ahead_log_is_named_and_its_loss_can_be_accepted() {
    let sandbox = crashed_queue();
    sandbox.remove("q.db-wal");
    sandbox.exits(74, "doctor").says("lacks its last 1 commit").says("q.db.d/last-commit");
    sandbox.remove("q.db.d/last-commit");
    assert_eq!(sandbox.ok("list --ids"), "1\n");
}

#[test]
fn a_write_ahead_log_that_another_program_has_folded_in_is_not_missed() {
    let sandbox = crashed_queue();
    super::connect(&sandbox, "q.db").execute_batch("SELECT * FROM jobs").unwrap();
    assert!(!sandbox.path("q.db-wal").exists());
    assert_eq!(sandbox.ok("list --ids"), "1\n2\n");
}

#[test]
fn a_backup_can_be_copied_over_its_queue() {
    let sandbox = Sandbox::new();
    sandbox.shell("padq enqueue true; padq backup copy.db; padq enqueue true; cp copy.db q.db").exits(0);
    assert_eq!(sandbox.enqueue("true"), 2);
}

#[test]
fn a_hard_link_is_refused_while_the_queues_own_name_goes_on_working() {
    let sandbox = Sandbox::new();
    sandbox.enqueue("true");
    sandbox.shell("ln q.db link.db; mkdir copy; cp -al q.db q.db.d copy; ln -s q.db symbolic.db").exits(0);
    for link in ["link.db", "copy/q.db"] {
        sandbox.exits(74, &format!("--queue {link} run ./job overlap")).says("hard link");
    }
    sandbox.ok("--queue symbolic.db drain");
    sandbox.exits(1, "doctor").prints("hard link");
    assert_eq!(sandbox.trace(), "");
}

#[test]
fn a_queue_file_is_not_used_under_a_second_name_while_it_is_in_use_under_the_first() {
    let sandbox = Sandbox::new();
    sandbox.hold("a");
    let holder = sandbox.start("run --lock x ./job a");
    sandbox.await_trace("+a");
    sandbox.shell("mv q.db new.db").exits(0);
    sandbox.exits(75, "--queue new.db run --lock x ./job b").says("in use under another name");
    sandbox.release("a");
    holder.exits(0);
}

#[test]
fn a_log_that_a_move_left_behind_is_missed_and_is_not_deleted() {
    for (moved, log) in [("mv q.db new", "q.db-wal"), ("mv q.db q.db.d new; padq enqueue true", "q.db-wal-left")] {
        let sandbox = Sandbox::new();
        let drain = sandbox.start("drain --follow");
        sandbox.await_dispatchers(1);
        sandbox.enqueue("--delay 1h true");
        drain.signal(rustix::process::Signal::STOP);
        drain.kill_with_dispatcher();
        sandbox.shell(&format!("mkdir new; {moved}")).exits(0);
        sandbox.exits(74, "--queue new/q.db list").says(&format!("{log} was left behind"));
        sandbox.shell(&format!("mv {log} new/q.db-wal")).exits(0);
        assert_eq!(sandbox.ok("--queue new/q.db list --ids"), "1\n");
    }
}
