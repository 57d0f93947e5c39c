use serde_json::{Value, json};

use crate::support::{Sandbox, until};

fn await_lag(sandbox: &Sandbox, quanta: u64) {
    until("the clock lags", || sandbox.json_lines("clock")[0]["lag_quanta"].as_u64() >= Some(quanta));
}

#[test]
fn a_rule_gets_its_quantums_events_as_json_lines_in_the_configurations_folder() {
    let sandbox = Sandbox::new();
    let rule = "cat >> seen; echo $PADQ_CLOCK $PADQ_QUANTUM_START $PADQ_QUANTUM_END >> quanta";
    sandbox.write(
        "app/padq.toml",
        format!("[clock.c]\nquantum = '100ms'\n[[clock.c.chronicle]]\ncommand = '{rule}'\nlocks = ['db']"),
    );
    sandbox.ok("config apply app/padq.toml");
    sandbox
        .padq("publish c --batch -")
        .stdin("\u{feff}[\r\n{\"a\":\r\n 1.50},\r\n\"two\"]")
        .exits(0)
        .prints("2 events");
    sandbox.padq("publish c --batch -").stdin("1\n{oops}\n").exits(2).says("line 2");
    sandbox.exits(2, "publish d --payload x").says("configured: c");
    sandbox.ok("publish c --payload plain");
    until("all are seen", || (sandbox.ok("drain"), sandbox.read("app/seen").lines().count()).1 == 3);

    let events: Vec<Value> = sandbox.read("app/seen").lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!(
        events.iter().map(|event| json!([event["id"], event["payload"]])).collect::<Value>(),
        json!([[1, {"a": 1.5}], [2, "two"], [3, "plain"]])
    );
    let quanta = sandbox.read("app/quanta");
    let [clock, start, end] = quanta.lines().next().unwrap().split(' ').collect::<Vec<_>>().try_into().unwrap();
    assert!(clock == "c" && (start..end).contains(&events[0]["published_at"].as_str().unwrap()));
    assert_eq!(sandbox.job(1)["locks"], json!(["db"]));
}

#[test]
fn a_drain_reports_a_skip_and_clock_shows_it_with_its_events() {
    let sandbox = Sandbox::configured(
        "[clock.c]\nquantum = '20ms'\nchronicle_limit = 0\nsubscription_limit = 2\n\
         [[clock.c.chronicle]]\ncommand = './job history'\n[[clock.c.subscription]]\ncommand = './job alert'",
    );
    let published =
        sandbox.json("publish c --payload 7")["published_at"].as_str().unwrap().parse::<jiff::Timestamp>().unwrap();
    until("it is past the limit", || jiff::Timestamp::now().duration_since(published).as_millis() > 80);
    sandbox.exits(0, "drain -q").says("clock c skipped subscription 1").says("1 event");
    assert_eq!(sandbox.starts(), "history");
    sandbox.exits(0, "clock").prints("(subscription_limit): 1 event");
    sandbox.exits(0, "clock c --skipped-events").prints("\"payload\":7}");
}

#[test]
fn a_one_shot_drain_ends_although_its_rule_keeps_the_clock_busy() {
    let sandbox = Sandbox::configured(
        "[clock.c]\nquantum = '10ms'\n[[clock.c.chronicle]]\ncommand = 'padq publish c --payload again; sleep 0.02'",
    );
    sandbox.ok("publish c --payload first");
    until("it has fired", || (sandbox.ok("drain"), sandbox.count("succeeded")).1 > 0);
    assert_eq!(sandbox.count("succeeded"), 1);
}

#[test]
fn a_paused_or_slow_clock_holds_no_other_up_and_two_drains_fire_each_event_once() {
    let clock = |name| {
        format!(
            "[clock.{name}]\nquantum = '10ms'\nchronicle_limit = 0\n[[clock.{name}.chronicle]]\ncommand = './job {name}; cat >> {name}'\n"
        )
    };
    let sandbox = Sandbox::configured(&["paused", "quick", "slow"].map(clock).concat());
    sandbox.hold("slow");
    sandbox.ok("pause --clock paused");
    let drains = [(); 2].map(|()| sandbox.start("drain --follow"));
    sandbox
        .shell("for n in $(seq 15); do for c in paused quick slow; do padq publish $c --payload $n; done; done")
        .exits(0);
    until("the quick clock is through", || sandbox.read("quick").lines().count() >= 15);
    await_lag(&sandbox, 1);
    sandbox.release("slow");
    sandbox.ok("resume --clock paused");
    until("all are through", || ["paused", "slow"].iter().all(|name| sandbox.read(name).lines().count() >= 15));
    for drain in drains {
        drain.terminate(0);
    }
    for name in ["paused", "quick", "slow"] {
        let payloads: Value =
            sandbox.read(name).lines().map(|line| line.parse::<Value>().unwrap()["payload"].take()).collect();
        assert_eq!(payloads, (1..=15).collect::<Value>());
    }
}

#[test]
fn a_bad_schedule_is_refused_when_it_is_applied() {
    let sandbox = Sandbox::new();
    for (keys, cause) in [
        ("schedule = 'daily'", "not a cron expression"),
        ("schedule = '0 0 30 2 *'", "never falls due"),
        ("schedule = '0 8 * * *'\ntimezone = 'Mars/Olympus'", "not a time zone"),
        ("coalesce = true", "need a schedule"),
    ] {
        sandbox.write("bad.toml", format!("[[clock.c.subscription]]\ncommand = ['true']\n{keys}"));
        sandbox.exits(2, "config apply bad.toml").says("clock \"c\"").says(cause);
    }
}
