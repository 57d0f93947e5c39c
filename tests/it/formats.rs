//! A queue of each format that was ever released opens whole. `tests/fixtures/formats/make.sh` made them.

use serde_json::json;

use crate::support::{Sandbox, until};

const FORMATS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/formats");
const RELEASED: [u32; 1] = [1];

/// The schema that a queue has once it is open, and its version.
fn schema(sandbox: &Sandbox) -> (u32, String) {
    let sql = "SELECT user_version, (SELECT group_concat(sql, ';' ORDER BY name) FROM sqlite_schema) FROM pragma_user_version";
    rusqlite::Connection::open(sandbox.path("q.db")).unwrap().query_row(sql, [], |row| row.try_into()).unwrap()
}

#[test]
fn a_queue_of_each_format_opens_whole_and_drains() {
    let current = schema(&Sandbox::configured(""));
    for format in RELEASED {
        let sandbox = Sandbox::new();
        sandbox
            .shell("cp -R \"$FROM/.\" .; chmod 600 q.db; padq doctor")
            .env("FROM", format!("{FORMATS}/{format}"))
            .exits(0);
        assert_eq!(schema(&sandbox), current, "a released schema must change through a migration");
        assert_eq!(sandbox.column("waiting_for"), json!([null, null, null, "source", "slot", "slot", "time", "pause"]));
        assert_eq!(sandbox.json("config show")["locks"], json!({"gpu": 2}));
        assert_eq!(
            (sandbox.ok("list --ids --source new"), &sandbox.json("window list")["id"]),
            ("1\n".into(), &json!(1))
        );
        assert_eq!(sandbox.enqueue(r#"--subject event --payload '{"kind": "inline"}' --key k"#), 5);

        assert_eq!(sandbox.ok("replay-failed"), "2\n3\n");
        sandbox.ok("resume 8");
        until("the clock has fired", || (sandbox.ok("drain"), sandbox.count("succeeded")).1 == 8);
        let logs = [1, 3, 4, 5, 6, 8, 9].map(|id| sandbox.ok(&format!("logs {id}"))).concat();
        assert_eq!(logs, "done\ndependent\ninherited named\ninline 18\nfiled 4028\npaused\n2\n");
        sandbox.ok("doctor");
    }
}
