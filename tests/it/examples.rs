//! The README's examples and the folders under `examples/` do what they say.

use std::path::Path;

use crate::support::{Call, Sandbox};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn demo(sandbox: &Sandbox, name: &str) -> Call {
    sandbox.shell("\"$DEMO\"").env("DEMO", Path::new(ROOT).join("examples").join(name))
}

#[test]
fn the_readmes_examples_run() {
    let sandbox = Sandbox::new();
    let readme = std::fs::read_to_string(Path::new(ROOT).join("README.md")).unwrap();
    let blocks = readme.split("```sh\n").skip(1).filter_map(|rest| rest.split("```").next());
    let usage: String = blocks.filter(|block| !block.contains("cargo ")).collect();
    sandbox.shell(&usage).exits(0).prints("waiting for padlock db").prints("migrating\n").says("deploying\n");
    assert_eq!(sandbox.count("pending") + sandbox.count("failed"), 0);
}

#[test]
fn the_demo_shows_order_a_padlock_and_a_retry() {
    let shown = demo(&Sandbox::new(), "demo.sh").exits(0).prints("waiting for padlock db").stdout;
    let at = |text| shown.find(text).unwrap();
    assert!(at("users migrated\n") < at("orders migrated\n"));
    assert!(at("upload, try 1") < at("upload, try 2") && at("upload, try 2") < at("\nactivated"));
}

#[test]
fn the_event_queue_keeps_each_agents_order_through_a_merge_a_bad_event_and_an_outage() {
    demo(&Sandbox::new(), "event-queue/demo.sh")
        .exits(0)
        .prints("drain exited with 1\nbad/malformed/3-")
        .prints("drain exited with 75")
        .prints("agent-2 heartbeat\nagent-2 after the outage\nagent-9 full scan\nagent-9 delta 1\nagent-9 delta 2\n");
}

#[test]
fn application_operations_overlap_only_where_they_may() {
    let finished = demo(&Sandbox::new(), "app-operations/demo.sh").exits(0).says("app_install search is done");
    let marks = finished.stdout.lines().last().unwrap();
    let alone =
        "+rollback:portal -rollback:portal +batch_install: -batch_install: +app_install:search -app_install:search";
    assert!(marks.starts_with("+app_install:hotfix -app_install:hotfix") && marks.ends_with(alone), "{marks}");
    assert!(marks.find("-app_install:hr").unwrap() < marks.find("+app_install:billing").unwrap(), "{marks}");
    assert!(finished.stdout.contains("operation=plugin_activation plugin_id=portal"));
}

#[test]
fn the_price_alerts_see_their_chronicle() {
    assert!(
        demo(&Sandbox::new(), "price-alerts/demo.sh").exits(0).stdout.ends_with("alerts\nACME has a new high of 43\n")
    );
}

#[test]
fn the_nightly_job_makes_up_for_missed_times_once() {
    let finished = demo(&Sandbox::new(), "nightly-job/demo.sh").exits(0).prints("./report.sh").says("(coalesce)");
    assert_eq!(finished.stdout.matches("the report for").count(), 1);
}

#[test]
fn the_manuals_configuration_is_valid_and_shows_the_defaults() {
    let manual = std::fs::read_to_string(Path::new(ROOT).join("docs/configuration.md")).unwrap();
    let sandbox = Sandbox::configured("");
    let defaults = sandbox.json("config show");
    let mut blocks = manual.split("```toml\n").skip(1).filter_map(|rest| rest.split("```").next());
    sandbox.configure(blocks.next().unwrap());
    assert_eq!(sandbox.json("config show"), defaults);
    blocks.for_each(|block| sandbox.configure(block));
}
