use std::fs;

use serde_json::json;

use super::connect;
use crate::support::Sandbox;

const PAGE: usize = 4096;
const COMMANDS: [&str; 9] = [
    "status",
    "list",
    "doctor",
    "backup copy.db",
    "enqueue -- ./job new",
    "run -- ./job new",
    "drain",
    "cancel --all",
    "prune --older-than 0s",
];

/// A queue with one pending job, and the bytes of its file.
fn sound_queue() -> (Sandbox, Vec<u8>) {
    let sandbox = Sandbox::new();
    sandbox.enqueue("-- ./job a");
    let bytes = fs::read(sandbox.path("q.db")).unwrap();
    (sandbox, bytes)
}

#[track_caller]
fn refuse(sandbox: &Sandbox, commands: &[&str], reason: &str) {
    // The index of a write-ahead log is not content: whoever opens the file first builds it anew.
    let content = || ["q.db", "q.db-wal", "q.db-journal"].map(|name| fs::read(sandbox.path(name)).ok());
    let before = content();
    for command in commands {
        let refused = sandbox.exits(74, command).says("/q.db ").says(reason);
        assert!(content() == before, "{command} has changed the file, and said: {}", refused.stderr);
    }
    assert!(sandbox.trace().is_empty() && !sandbox.path("copy.db").exists() && !sandbox.path("copy.db.d").exists());
}

/// Leaves the files of a program that died after these statements at `q.db`.
fn crash_after(sandbox: &Sandbox, sql: &str) {
    let connection = connect(sandbox, "live.db");
    connection.execute_batch(sql).unwrap();
    sandbox.shell("for file in live.db*; do cp $file q${file#live}; done").exits(0);
}

fn zero_table(sandbox: &Sandbox, sound: &str, table: &str) {
    let sql = "SELECT rootpage FROM sqlite_schema WHERE name = ?";
    let page: usize = connect(sandbox, sound).query_row(sql, [table], |row| row.get(0)).unwrap();
    let mut bytes = fs::read(sandbox.path("q.db")).unwrap();
    bytes[(page - 1) * PAGE..][..PAGE].fill(0);
    sandbox.write("q.db", bytes);
}

#[test]
fn a_truncated_file_is_refused_and_left_untouched() {
    let (sandbox, sound) = sound_queue();
    for length in [0, 50, 512, PAGE, 9 * PAGE, sound.len() - PAGE, sound.len() - 512, sound.len() - 1] {
        sandbox.write("q.db", &sound[..length]);
        refuse(&sandbox, &COMMANDS, if length == 0 { "is empty" } else { "damaged" });
    }
}

#[test]
fn a_zeroed_file_is_refused_and_left_untouched() {
    let (sandbox, sound) = sound_queue();
    for range in [0..sound.len(), 0..100, 100..PAGE, PAGE..sound.len()] {
        let mut bytes = sound.clone();
        bytes[range].fill(0);
        sandbox.write("q.db", bytes);
        refuse(&sandbox, &COMMANDS, "damaged");
    }
}

#[test]
fn one_zeroed_page_stops_each_command_that_needs_it() {
    let (sandbox, sound) = sound_queue();
    sandbox.write("sound.db", &sound);
    zero_table(&sandbox, "sound.db", "jobs");
    refuse(&sandbox, &COMMANDS[..8], "damaged");
}

#[test]
fn an_altered_environment_fails_only_its_own_job() {
    let (sandbox, mut bytes) = sound_queue();
    let at = bytes.windows(6).position(|found| found == b"TZ=UTC").unwrap();
    bytes[at..][..6].fill(0);
    sandbox.write("q.db", bytes);
    refuse(&sandbox, &["doctor"], "altered");
    sandbox.padq("enqueue ./job other").env("OTHER", "1").exits(0);
    sandbox.exits(1, "drain").says("environment is damaged");
    assert_eq!(sandbox.starts(), "other");
}

#[test]
fn doctor_finds_any_zeroed_page() {
    let (sandbox, sound) = sound_queue();
    for page in 0..sound.len() / PAGE {
        let mut bytes = sound.clone();
        bytes[page * PAGE..][..PAGE].fill(0);
        sandbox.write("q.db", bytes);
        refuse(&sandbox, &["doctor"], "damaged");
    }
}

#[test]
fn the_log_of_a_crash_is_not_folded_into_a_damaged_file() {
    let (sandbox, sound) = sound_queue();
    sandbox.write("live.db", &sound);
    crash_after(&sandbox, "UPDATE jobs SET label = 'only in the log'");
    zero_table(&sandbox, "live.db", "environments");
    refuse(&sandbox, &["doctor", "backup copy.db", "drain"], "damaged");
}

#[test]
fn a_foreign_file_is_refused_and_left_untouched() {
    let rows = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 50)
                INSERT INTO jobs SELECT zeroblob(4000) FROM n";
    for (sql, reason) in [
        ("CREATE TABLE jobs (a); PRAGMA user_version = 1", "not a padq queue"),
        ("PRAGMA journal_mode = WAL; CREATE TABLE jobs (a); INSERT INTO jobs VALUES (1)", "not a padq queue"),
        (&format!("CREATE TABLE jobs (a); PRAGMA cache_size = 1; BEGIN; {rows}"), "-journal"),
    ] {
        let sandbox = Sandbox::new();
        crash_after(&sandbox, sql);
        refuse(&sandbox, &COMMANDS, reason);
        assert!(!sandbox.path("q.db.d").exists());
    }
    let sandbox = Sandbox::new();
    for text in ["buy milk\n".to_owned(), "a line!\n".repeat(PAGE)] {
        sandbox.write("q.db", text);
        refuse(&sandbox, &COMMANDS, "not a padq queue");
    }
}

#[test]
fn a_foreign_database_in_use_goes_on_working() {
    let sandbox = Sandbox::new();
    let owner = connect(&sandbox, "q.db");
    owner.execute_batch("PRAGMA journal_mode = WAL; CREATE TABLE t (a); INSERT INTO t VALUES (1)").unwrap();
    // Read by another process: closing the file here would drop this connection's locks.
    let sums = || sandbox.shell("cksum q.db q.db-wal").exits(0).stdout;
    let before = sums();
    for command in COMMANDS {
        sandbox.exits(74, command).says("not a padq queue");
    }
    assert_eq!(sums(), before);
    assert_eq!(owner.execute("UPDATE t SET a = 2", []), Ok(1));
}

#[test]
fn a_newer_file_is_refused_even_if_only_its_log_says_so() {
    let (sandbox, sound) = sound_queue();
    sandbox.write("live.db", &sound);
    crash_after(&sandbox, "PRAGMA user_version = 1000");
    refuse(&sandbox, &COMMANDS, "newer padq");
    sandbox.shell("rm q.db-*; cp live.db q.db").exits(0);
    refuse(&sandbox, &COMMANDS, "newer padq");
}

#[test]
fn a_missing_or_shortened_payload_fails_only_its_job() {
    let sandbox = Sandbox::new();
    for (name, size) in [("missing", 10_000), ("shortened", 10_001), ("whole", 10_002)] {
        sandbox.enqueue(&format!("--source s --payload {} -- ./job {name}", "x".repeat(size)));
    }
    sandbox.shell("cd q.db.d/payloads; rm $(find . -size 10000c); truncate -s 5 $(find . -size 10001c)").exits(0);
    sandbox.exits(1, "doctor").prints("job 1: cannot read the payload").prints("5 bytes instead of 10001");
    sandbox.ok("backup copy.db");
    sandbox.exits(1, "drain").says("payload");
    assert_eq!((sandbox.column("state"), sandbox.starts()), (json!(["failed", "failed", "succeeded"]), "whole".into()));
    sandbox.shell("padq cancel 1 2; padq prune --older-than 0s; padq doctor").exits(0);
    assert!(sandbox.files("q.db.d/payloads").is_empty());
}

#[test]
fn a_damaged_job_does_not_stop_a_round_that_has_no_need_of_it() {
    let sandbox = Sandbox::new();
    sandbox.enqueue("--retries 1 --retry-delay 1h false");
    sandbox.enqueue("--after 1 true");
    sandbox.enqueue("./job other");
    super::connect(&sandbox, "q.db").execute("UPDATE jobs SET attempts = 'x' WHERE id = 2", []).unwrap();
    sandbox.ok("drain -j 1");
    assert_eq!(sandbox.starts(), "other");
}
