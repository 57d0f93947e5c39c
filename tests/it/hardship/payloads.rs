//! Payloads whose bytes have changed, though their size has not.

use serde_json::json;

use super::connect;
use crate::support::Sandbox;

const CHANGED: &str = "checksum does not match";

/// Overwrites the last byte of the oldest payload file.
fn alter_payload_file(sandbox: &Sandbox) {
    let path = &sandbox.files("q.db.d/payloads")[0];
    let mut content = std::fs::read(path).unwrap();
    *content.last_mut().unwrap() = b'!';
    std::fs::write(path, content).unwrap();
}

#[test]
fn a_changed_payload_fails_only_its_job_and_uses_no_retry() {
    let sandbox = Sandbox::new();
    // Longer than the buffer in which it is hashed.
    sandbox.write("large", "x".repeat(200_000));
    sandbox.enqueue("--retries 3 --payload-file large ./job filed");
    alter_payload_file(&sandbox);
    sandbox.enqueue("--retries 3 --payload small ./job inline");
    connect(&sandbox, "q.db").execute("UPDATE payloads SET content = CAST('smell' AS BLOB)", []).unwrap();
    sandbox.enqueue("--payload-file large cmp - large");
    sandbox.enqueue("--payload small grep -qx small");

    sandbox.exits(1, "doctor").prints("job 1: cannot read the payload").prints("job 2: cannot read").prints(CHANGED);
    sandbox.exits(1, "drain").says(CHANGED);
    assert_eq!(sandbox.column("state"), json!(["failed", "failed", "succeeded", "succeeded"]));
    assert_eq!((sandbox.column("attempts"), sandbox.starts()), (json!([1, 1, 1, 1]), String::new()));
}

#[test]
fn a_changed_payload_is_neither_previewed_nor_copied() {
    let handler = "[handler.event]\ncommand = './job handler'\npreview = './job preview'";
    let settings = "inline_limit = 1\nretry_delay = '0s'\ncopy_dir = 'copies'\nfailure_dir = 'bad'";
    let sandbox = Sandbox::configured(&format!("{settings}\n{handler}"));
    sandbox.write("q.db.d/copies", "a file in the folder's way");
    sandbox.exits(0, "enqueue --subject event --payload message").says("keeps its payload");
    sandbox.remove("q.db.d/copies");
    alter_payload_file(&sandbox);

    sandbox.exits(1, "drain").says("the payload of job 1 was not copied");
    assert_eq!((sandbox.column("state"), sandbox.starts()), (json!(["failed"]), String::new()));
    assert!(sandbox.files("q.db.d/copies").is_empty());
    let [log] = sandbox.files("q.db.d/bad").try_into().unwrap();
    assert!(sandbox.read(log).contains(CHANGED));
}

#[test]
fn a_payload_without_a_checksum_is_checked_by_its_size() {
    let sandbox = Sandbox::configured("inline_limit = 1");
    sandbox.enqueue("--payload old? grep -qx old!");
    connect(&sandbox, "q.db").execute("UPDATE jobs SET payload_hash = NULL", []).unwrap();
    alter_payload_file(&sandbox);
    sandbox.ok("doctor");
    sandbox.ok("drain");
}
