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
        assert_eq!(payloads(&sandbox, name), (1..=15).collect::<Value>());
    }
}

#[test]
fn a_bad_schedule_is_refused_when_it_is_applied_and_names_its_rule_and_field() {
    let sandbox = Sandbox::new();
    for (keys, cause) in [
        ("schedule = 'daily'", "not a cron expression: write five fields"),
        ("schedule = '@reboot'", "@hourly"),
        ("schedule = ''", "write five fields"),
        ("schedule = '60 0 0 * * *'", "its second cannot be '60'"),
        ("schedule = '5/10 * * * *'", "its minute cannot be '5/10'"),
        ("schedule = '0 25 * * *'", "its hour cannot be '25'; write 0 to 23"),
        ("schedule = '0 0 0 * *'", "its day of month cannot be '0'"),
        ("schedule = '0 0 * MON *'", "its month cannot be 'MON'"),
        ("schedule = '0 0 * * FRI-MON'", "its day of week cannot be 'FRI-MON'"),
        ("schedule = '0 0 30 2 *'", "'0 0 30 2 *' never falls due"),
        ("schedule = '0 8 * * *'\ntimezone = 'Mars/Olympus'", "not a time zone"),
        ("schedule = '0 8 * * *'\ntimezone = 'Etc/Unknown'", "not a time zone"),
        ("coalesce = true", "need a schedule"),
    ] {
        sandbox.write("bad.toml", format!("[[clock.c.subscription]]\ncommand = ['true']\n{keys}"));
        sandbox.exits(2, "config apply bad.toml").says("clock \"c\": subscription 1: ").says(cause);
    }
}

#[test]
fn a_clock_of_the_wrong_shape_is_explained_in_the_manuals_words() {
    let sandbox = Sandbox::new();
    for (toml, advice) in [
        ("[clock]\nquantum = '5m'", "such as [clock.nightly]"),
        ("[clock.c.subscription]\ncommand = 'true'", "double brackets"),
        ("[clock.c]\nchronicle_limit = -1", "a number of quanta"),
        ("[clock.c]\nquantum = '1ms'", "10ms or longer"),
    ] {
        sandbox.write("bad.toml", toml);
        sandbox.exits(2, "config apply bad.toml").says(advice);
    }
}

/// A clock whose quantum never ends within a test, with a rule that falls due every second.
fn every_second(clock: &str, keys: &str) -> String {
    format!("[clock.{clock}]\nquantum = '1d'\n[[clock.{clock}.subscription]]\nschedule = '* * * * * *'\n{keys}\n")
}

fn payloads(sandbox: &Sandbox, file: &str) -> Value {
    sandbox.read(file).lines().map(|line| line.parse::<Value>().unwrap()["payload"].take()).collect()
}

#[test]
fn a_schedule_does_not_wait_for_the_quantum_and_follows_the_chronicle_of_all_that_it_sees() {
    let rules = "command = 'cat >> seen; cmp seen history'\n[[clock.c.chronicle]]\ncommand = 'cat >> history'";
    let sandbox = Sandbox::configured(&every_second("c", rules));
    sandbox.write("history", "");
    sandbox.ok("publish c --payload 1");
    until("a plain drain has fired it", || (sandbox.ok("drain"), sandbox.read("seen").lines().count()).1 == 1);
    let drain = sandbox.start("drain --follow");
    sandbox.ok("publish c --payload 2 --payload 3");
    until("a service has fired it", || sandbox.read("seen").lines().count() >= 3);
    drain.terminate(0);
    assert_eq!(payloads(&sandbox, "seen"), json!([1, 2, 3]));
}

#[test]
fn clock_names_the_rule_that_holds_it_up() {
    let sandbox = Sandbox::configured(&every_second("c", "command = './job slow'\nhold_on_failure = true"));
    sandbox.hold("slow");
    let drain = sandbox.start("drain --follow");
    sandbox.await_trace("+slow");
    until("it lags", || sandbox.ok("clock").contains("held up by subscription 1 (job 1, running)"));
    let firing = &sandbox.json("clock c")["current_firing"];
    assert_eq!((&firing["job"], &firing["rule"]), (&json!(1), &json!("subscription 1")));

    sandbox.write("slow.fail", "");
    sandbox.release("slow");
    sandbox.await_job(1, "state", "failed");
    sandbox.exits(0, "clock").prints("subscription 1 (job 1, failed)");
    drain.kill_with_dispatcher();
}

#[test]
fn a_machine_whose_zone_has_no_name_must_name_one() {
    let sandbox = Sandbox::new();
    sandbox.shell("cp /usr/share/zoneinfo/Asia/Tokyo localtime; cp /usr/share/zoneinfo/UTC utc").exits(0);
    let copy = |name| sandbox.path(name).display().to_string();
    sandbox.write("local.toml", every_second("c", "command = 'true'"));
    sandbox.write("named.toml", every_second("c", "command = 'true'\ntimezone = 'Asia/Tokyo'"));
    for zone in ["CET-1CEST,M3.5.0,M10.5.0/3", "GMT0BST,M3.5.0/1,M10.5.0", "JST-9", "Mars/Olympus", &copy("localtime")]
    {
        sandbox.padq("config apply local.toml").env("TZ", zone).exits(2).says("timezone = ");
        sandbox.padq("--queue named.db config apply named.toml").env("TZ", zone).exits(0);
    }
    for (zone, stored) in [("Asia/Tokyo", "Asia/Tokyo"), ("UTC0", "UTC"), (&copy("utc"), "UTC")] {
        sandbox.configure("parallel = 2");
        sandbox.padq("config apply local.toml").env("TZ", zone).exits(0);
        sandbox.exits(0, "clock").prints(&format!("* * * * * * ({stored})"));
    }
}

#[test]
fn utc_needs_no_time_zone_database() {
    for zone in ["UTC", "Etc/UTC"] {
        let sandbox = Sandbox::new();
        // An empty folder would be passed over for the machine's own database.
        sandbox.shell("mkdir zones; cp /usr/share/zoneinfo/Asia/Tokyo zones/Other").exits(0);
        let without_database = |arguments| sandbox.padq(arguments).env("TZDIR", sandbox.path("zones"));
        sandbox.write("padq.toml", every_second("c", &format!("command = './job c'\ntimezone = '{zone}'")));
        without_database("config apply padq.toml").exits(0);
        until("the clock has fired", || {
            without_database("drain").exits(0);
            sandbox.starts().contains('c')
        });
    }
}

#[test]
fn an_unknown_zone_stops_only_its_own_clock_which_catches_up_once_the_zone_is_there() {
    let sandbox = Sandbox::new();
    sandbox.shell("mkdir -p zones/Mars; cp /usr/share/zoneinfo/Asia/Tokyo zones/Mars/Olympus").exits(0);
    let with_zone = |arguments| sandbox.padq(arguments).env("TZDIR", sandbox.path("zones"));
    let mars = every_second("mars", "command = './job mars'\ntimezone = 'Mars/Olympus'");
    sandbox.write("padq.toml", mars + &every_second("earth", "command = './job earth'"));
    with_zone("config apply padq.toml").exits(0);

    sandbox.ok("config set parallel 3");
    sandbox.enqueue("./job plain");
    until("the other clock has fired", || {
        let warnings = sandbox.exits(75, "drain -q").stderr;
        assert_eq!(warnings.matches("clock mars: stopped by subscription 1: 'Mars/Olympus'").count(), 1, "{warnings}");
        sandbox.starts().contains("earth")
    });
    assert!(sandbox.starts().contains("plain") && !sandbox.starts().contains("mars"));
    sandbox.exits(0, "clock").prints("'Mars/Olympus' is not a time zone");
    sandbox.exits(0, "status").prints("clock mars: stopped by subscription 1");
    assert_eq!(sandbox.json("clock earth")["problem"], Value::Null);

    with_zone("drain").exits(0);
    assert!(sandbox.starts().contains("mars"));
}

#[test]
fn a_clock_that_is_a_year_ahead_says_so_until_it_is_reset() {
    let sandbox = Sandbox::configured(
        "[clock.c]\nquantum = '10ms'\nchronicle_limit = 0\n[[clock.c.chronicle]]\ncommand = 'cat >> seen'",
    );
    // What a drain leaves behind while the system clock is a year ahead.
    let position = jiff::Timestamp::from_second(jiff::Timestamp::now().as_second() + 365 * 86_400).unwrap();
    let state = json!({"position": position.to_string(), "ahead": {}}).to_string();
    rusqlite::Connection::open(sandbox.path("q.db")).unwrap().execute("UPDATE clocks SET state = ?", [state]).unwrap();

    let advice = "`padq clock c --reset`";
    sandbox.exits(0, "publish c --payload 1").says(advice);
    sandbox.exits(0, "drain -q").says("the system clock has jumped back").says(advice);
    sandbox.exits(0, "clock").prints(advice);
    sandbox.exits(0, "status").prints(advice);

    assert_eq!(sandbox.json("clock c --reset")["problem"], Value::Null);
    assert_eq!(sandbox.json("status")["stalled_clocks"], json!([]));
    sandbox.ok("publish c --payload 2");
    until("both are seen", || (sandbox.ok("drain"), sandbox.read("seen").lines().count()).1 >= 2);
    assert_eq!(payloads(&sandbox, "seen"), json!([1, 2]));
    sandbox.ok("doctor");
}

#[test]
fn clock_and_publish_refuse_what_they_would_have_to_ignore_or_guess() {
    let sandbox = Sandbox::configured("[clock.bare]\n[[clock.c.chronicle]]\ncommand = 'true'");
    sandbox.write("empty", "\n");
    sandbox.write("lines", "1\n2\n");
    for (arguments, cause) in [
        ("clock --reset", "NAME"),
        ("clock d --reset", "no clock 'd'"),
        ("clock d --skipped-events", "no clock 'd'"),
        ("clock c --reset --skipped-events", "cannot be used with"),
        ("publish c --payload 1 --batch lines", "cannot be used with"),
        ("publish c --payload 1 --payload ''", "--payload: the event is empty"),
        ("publish c --payload-file empty", "--payload-file empty: the event is empty"),
        (r#"publish c --payload '[{"a": 1},'"#, "not valid JSON"),
        ("publish c --payload-file lines", "--batch"),
    ] {
        sandbox.exits(2, arguments).says(cause);
    }
    sandbox.ok(r#"publish c --payload '[INFO] started' --payload '""' --payload '404 500 are codes'"#);
    assert_eq!(sandbox.json("clock c")["events_waiting"], 3);
    sandbox.exits(0, "publish bare --payload 1").says("it has no rules");
}
