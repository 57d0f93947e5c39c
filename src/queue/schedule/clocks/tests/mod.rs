//! Clocks under an injected time. The firings are claimed and finished here, without processes.

mod resets;

use std::io::Read;
use std::path::Path;

use serde_json::Value;
use serde_json::value::to_raw_value;
use tempfile::TempDir;

use super::schedule::Schedule;
use crate::model::{Ending, Event, Settings, Skip, Span, State, Time};
use crate::queue::Queue;
use crate::queue::control::pause::PauseTarget;
use crate::queue::inspect::clocks::ClockStatus;
use crate::queue::schedule::claimant::Claimant;
use crate::queue::schedule::finish::Report;

struct Fixture {
    queue: Queue,
    start: Time,
    _folder: TempDir,
}

const RULES: &str = "[[clock.c.chronicle]]\ncommand = ['history']\n[[clock.c.subscription]]\ncommand = ['alert']\n";

impl Fixture {
    fn new(start: &str, toml: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let queue = Queue::open(folder.path().join("q.db")).unwrap();
        let fixture = Self { queue, start: Time::parse(start, Time(0)).unwrap(), _folder: folder };
        fixture.at(0).configure(toml);
        fixture
    }

    fn with(toml: &str) -> Self {
        Self::new("2027-01-01T00:00:00Z", toml)
    }

    fn at(&self, seconds: i64) -> &Self {
        self.queue.set_time(self.start + Span::seconds(seconds));
        self
    }

    fn configure(&self, toml: &str) {
        self.queue
            .configure(Settings::parse(&format!("[clock.c]\n{toml}"), Path::new("/")).unwrap(), Default::default())
            .unwrap();
    }

    fn publish(&self, payloads: &[i64]) {
        let mut batch = self.queue.publish("c").unwrap();
        payloads.iter().for_each(|payload| batch.push(&to_raw_value(payload).unwrap()).unwrap());
        batch.commit().unwrap();
    }

    /// Each firing as its program, the second at which its quantum starts, and its payloads.
    fn drain_to(&self, horizon: Time, exit_code: u8) -> String {
        let (mut fired, mut reports) = (Vec::new(), Vec::new());
        loop {
            let claims = self.queue.round(&reports, &[], &Claimant { horizon, ..Claimant::default() }).unwrap().claims;
            let [claim] = claims.as_slice() else {
                assert!(claims.is_empty() && self.queue.doctor().unwrap().is_empty());
                return fired.join(" ");
            };
            let mut stdin = String::new();
            if let Some(payload) = &claim.task.payload {
                payload.open().unwrap().read_to_string(&mut stdin).unwrap();
            }
            let payloads = payloads(&stdin);
            let start =
                claim.task.additions(Path::new("q")).get("PADQ_QUANTUM_START").unwrap().to_str().unwrap().to_owned();
            let second = (Time::parse(&start, Time(0)).unwrap() - self.start).duration().as_secs();
            fired.push(format!("{}@{second}{payloads}", claim.task.job.title()));
            reports = vec![Report {
                job: claim.running.job,
                attempt: claim.running.attempt,
                ending: Ending::exited(exit_code),
            }];
        }
    }

    fn drain(&self) -> String {
        self.drain_to(Time::NEVER, 0)
    }

    fn status(&self) -> ClockStatus {
        self.queue.clocks(Some("c")).unwrap().remove(0)
    }

    fn warnings(&self) -> Vec<String> {
        let mut warnings = Vec::new();
        for event in self.queue.take_events() {
            if let Event::Warning { message } = event {
                warnings.push(message);
            }
        }
        warnings
    }

    fn skipped_payloads(&self) -> String {
        let mut events = Vec::new();
        self.queue.write_skipped_events("c", &mut events).unwrap();
        payloads(str::from_utf8(&events).unwrap()).to_string()
    }

    fn reset(&self) -> &Self {
        self.queue.reset_clock("c").unwrap();
        self
    }

    fn replay(&self) -> &Self {
        self.queue.replay_failed(&crate::model::Selection::Matching(Default::default()), Default::default()).unwrap();
        self
    }

    fn skips(&self) -> Vec<(String, u64, u64, u64)> {
        let brief = |skip: &Skip| (skip.cause.clone(), skip.quanta, skip.events, skip.missed_times);
        let reported = self
            .queue
            .take_events()
            .into_iter()
            .filter_map(|event| if let Event::Skipped(skip) = event { Some(brief(&skip)) } else { None });
        let recorded: Vec<_> = self.queue.clocks(None).unwrap()[0].skips.iter().map(brief).collect();
        assert_eq!(reported.collect::<Vec<_>>(), recorded);
        recorded
    }
}

fn payloads(events: &str) -> Value {
    events.lines().map(|line| line.parse::<Value>().unwrap()["payload"].take()).collect()
}

fn scheduled(expression: &str, more: &str) -> String {
    format!(
        "[[clock.c.subscription]]\ncommand = ['cron']\nschedule = '{expression}'\ntimezone = 'Europe/Berlin'\n{more}\n"
    )
}

fn eight_behind(limits: &str) -> Fixture {
    let fixture = Fixture::with(&format!("{limits}\n{RULES}"));
    (1..=8).for_each(|quantum| fixture.at(quantum * 60 - 30).publish(&[quantum]));
    fixture.at(8 * 60 + 1);
    fixture
}

#[test]
fn a_lagging_clock_skips_what_is_past_its_limits_and_says_so() {
    let fixture = eight_behind("chronicle_limit = 4\nsubscription_limit = '2m'");
    assert_eq!(fixture.queue.clocks(None).unwrap()[0].lag_quanta, 8);
    assert_eq!(
        fixture.drain(),
        "history@240[5] history@300[6] history@360[7] alert@360[7] history@420[8] alert@420[8]"
    );
    assert_eq!(fixture.skips(), [("chronicle_limit".into(), 4, 4, 0), ("subscription_limit".into(), 6, 6, 0)]);
    assert_eq!(fixture.skipped_payloads(), "[1,2,3,4,5,6]");
    fixture.queue.prune(Span::ZERO, &[State::Succeeded], Default::default()).unwrap();
    assert_eq!(fixture.skipped_payloads(), "[]");
}

#[test]
fn with_limits_of_zero_everything_fires() {
    let fixture = eight_behind("chronicle_limit = 0\nsubscription_limit = 0");
    fixture.at(1_000_000);
    assert_eq!((fixture.drain().split(' ').count(), fixture.skips()), (16, vec![]));
}

#[test]
fn an_event_at_a_boundary_or_after_a_step_back_is_in_exactly_one_quantum() {
    let fixture = Fixture::with("[[clock.c.chronicle]]\ncommand = ['h']");
    fixture.at(59).publish(&[1]);
    fixture.at(60).publish(&[2]);
    assert_eq!(fixture.drain(), "h@0[1]");
    fixture.at(10).publish(&[3]);
    assert_eq!(fixture.drain(), "");
    assert_eq!(fixture.at(120).drain(), "h@60[2,3]");
}

#[test]
fn in_order_fires_for_each_batch_and_a_schedule_sees_only_what_came_before_it() {
    for (in_order, fired) in [
        (false, "history@0[1,2] alert@0[1,2] cron@0[1,2] history@120[3] alert@120[3]"),
        (true, "history@0[1] alert@0[1] history@0[2] alert@0[2] cron@0[1,2] history@120[3] alert@120[3]"),
    ] {
        let fixture = Fixture::with(&format!(
            "quantum = '5m'\nin_order = {in_order}\n{}{RULES}",
            scheduled("2 * * * *", "priority = 3")
        ));
        fixture.at(10).publish(&[1]);
        fixture.at(20).publish(&[2]);
        fixture.at(120).publish(&[3]);
        assert_eq!(fixture.at(900).drain(), fired);
    }
}

#[test]
fn a_daily_rule_fires_once_on_each_day_on_which_the_clocks_change() {
    // From midnight UTC. In spring 02:30 does not exist, and in autumn it comes at 00:30 and at 01:30 UTC.
    for (day, fired) in [("2027-03-28T00:00:00Z", "cron@3540[]"), ("2027-10-31T00:00:00Z", "cron@1740[]")] {
        for (coalesce, step) in [("", 300), ("", 10_800), ("coalesce = true", 300), ("coalesce = true", 10_800)] {
            let fixture = Fixture::new(day, &scheduled("30 2 * * *", coalesce));
            let all: String = (1..=10_800 / step).map(|number| fixture.at(number * step).drain()).collect();
            assert_eq!((all.as_str(), fixture.skips()), (fired, vec![]), "{coalesce} {step}");
        }
    }
}

#[test]
fn coalesce_fires_only_the_latest_missed_time() {
    let fixture =
        Fixture::with(&(scheduled("30 * * * *", "coalesce = true") + &scheduled("30 * * * *", "label = 'all'")));
    assert_eq!(fixture.at(3 * 3600).drain(), "all@1740[] all@5340[] cron@8940[] all@8940[]");
    assert_eq!(fixture.skips(), [("coalesce".into(), 150, 0, 2)]);
}

#[test]
fn a_year_of_idle_quanta_is_crossed_in_one_step() {
    let fixture = Fixture::with(&format!("quantum = '1s'\nchronicle_limit = 0\n{RULES}{}", scheduled("0 0 1 7 *", "")));
    fixture.at(365 * 86_400).queue.round(&[], &[], &Claimant::default()).unwrap();
    assert_eq!(fixture.queue.clocks(None).unwrap()[0].lag_quanta, 0);
    assert_eq!(fixture.skips(), [("subscription_limit".into(), 365 * 86_400 - 1440, 0, 1)]);
}

#[test]
fn changing_the_quantum_or_the_rules_loses_no_event_and_fires_none_twice() {
    let fixture = Fixture::with(&format!("subscription_limit = 1\n{RULES}"));
    (1..=4).for_each(|quantum| fixture.at(quantum * 60 - 30).publish(&[quantum]));
    assert_eq!(fixture.at(180).drain_to(fixture.start + Span::seconds(60), 0), "history@0[1]");
    fixture.at(240).configure(&format!("quantum = '100s'\n{RULES}{}", scheduled("* * * * *", "")));
    assert_eq!(fixture.at(270).drain(), "history@60[2,3] alert@60[2,3] history@160[4] alert@160[4] cron@160[2,3,4]");
}

#[test]
fn a_paused_clock_lags_and_a_failed_firing_keeps_its_events_for_a_replay() {
    let fixture = Fixture::with("[[clock.c.chronicle]]\ncommand = ['h']");
    let clock = PauseTarget::Clock("c".into());
    fixture.publish(&[1]);
    fixture.queue.pause(&clock, None, None).unwrap();
    assert_eq!(fixture.at(60).drain(), "");
    fixture.queue.resume(&clock).unwrap();
    assert_eq!(fixture.drain_to(Time::NEVER, 1), "h@0[1]");
    fixture.at(600).queue.prune(Span::ZERO, &[State::Succeeded], Default::default()).unwrap();
    assert_eq!(fixture.replay().drain(), "h@0[1]");
}

#[test]
fn a_schedule_that_is_replaced_while_it_lags_has_its_missed_times_recorded() {
    let fixture = Fixture::with(&scheduled("30 * * * *", ""));
    fixture.at(7200).configure(&scheduled("30 * * * *", "").replace("timezone", "# timezone"));
    assert_eq!(fixture.skips(), []);
    fixture.configure(&scheduled("45 * * * *", ""));
    assert_eq!(
        (fixture.skips(), fixture.at(10_800).drain().as_str()),
        (vec![("schedule".into(), 120, 0, 2)], "cron@9840[]")
    );
}

/// The first three times of a schedule from the start of 2027, which is a Friday.
fn first_times(expression: &str) -> Vec<String> {
    let start = Time::parse("2027-01-01T00:00:01Z", Time(0)).unwrap();
    let schedule = Schedule::parse(expression, "UTC").unwrap();
    schedule.times(start, Time::NEVER).take(3).map(|time| time.timestamp().strftime("%m-%d").to_string()).collect()
}

#[test]
fn both_day_fields_must_match_if_either_starts_with_a_star() {
    for (expression, days) in [
        ("0 0 1-7 * */7", ["01-03", "02-07", "03-07"]),
        ("0 0 0 1-7 * */7", ["01-03", "02-07", "03-07"]),
        ("0 0 */2 * MON", ["01-11", "01-25", "02-01"]),
        ("0 0 *,10 * MON", ["01-04", "01-11", "01-18"]),
        ("0 0 13 * *", ["01-13", "02-13", "03-13"]),
        ("@weekly", ["01-03", "01-10", "01-17"]),
        // With no star in front, either field will do.
        ("0 0 1-31/2 * MON", ["01-03", "01-04", "01-05"]),
        ("0 0 13 * FRI", ["01-08", "01-13", "01-15"]),
    ] {
        assert_eq!(first_times(expression), days, "{expression}");
    }
}

#[test]
fn only_a_time_that_starts_with_a_star_is_left_out_when_daylight_saving_jumps_over_it() {
    let start = Time::parse("2027-03-28T00:30:00Z", Time(0)).unwrap();
    for (expression, next) in [("0 0-23/2 * * *", "01:00"), ("0 */2 * * *", "02:00")] {
        let due = Schedule::parse(expression, "Europe/Berlin").unwrap().next(start).unwrap();
        assert_eq!(due.timestamp().strftime("%H:%M").to_string(), next, "{expression}");
    }
}

#[test]
fn a_schedule_fires_at_its_time_and_gets_each_event_once_whatever_the_quantum() {
    for quantum in ["7s", "1m", "61s", "1h"] {
        let toml = format!("quantum = '{quantum}'\n{}", scheduled("* * * * *", ""));
        let fixture = Fixture::new("2027-01-01T00:00:56Z", &toml);
        let mut fired = Vec::new();
        for second in 0..=124 {
            if second % 20 == 4 {
                fixture.at(second).publish(&[second]);
            }
            if let Some((_, events)) = fixture.at(second).drain().split_once('[') {
                fired.push(format!("{second}[{events}"));
            }
        }
        assert_eq!(fired, ["4[]", "64[4,24,44]", "124[64,84,104]"], "{quantum}");
    }
}

#[test]
fn a_dispatcher_is_woken_at_a_scheduled_time_and_the_clock_lags_from_then_on() {
    let fixture = Fixture::with(&format!("quantum = '1h'\n{RULES}{}", scheduled("5 * * * *", "")));
    let due = fixture.start + Span::seconds(300);
    fixture.publish(&[1]);
    assert_eq!(fixture.queue.round(&[], &[], &Claimant::default()).unwrap().next_timer, Some(due));
    assert!(fixture.status().next_firings.iter().all(|firing| firing.fires_at == due));
    assert_eq!(fixture.at(299).status().message, "up to date");
    assert!(fixture.at(300).status().message.contains("no dispatcher is live"));
    assert_eq!(fixture.drain_to(due - Span::TICK, 0), "");
    assert_eq!(fixture.drain_to(due, 0), "history@0[1] alert@0[1] cron@0[1]");
    assert_eq!(fixture.drain(), "");
}

#[test]
fn a_schedule_keeps_its_events_through_other_schedules_skips_a_prune_and_a_change_of_its_times() {
    let rules = |hourly: &str| {
        let often = scheduled("10,20 0 * * *", "label = 'often'").replace("Europe/Berlin", "UTC").replace("cron", "x");
        format!("subscription_limit = '2h'\n{often}{}", scheduled(hourly, "coalesce = true"))
    };
    let fixture = Fixture::with(&rules("30 * * * *"));
    fixture.at(100).publish(&[1]);
    fixture.at(700).publish(&[2]);
    assert_eq!(fixture.at(1300).drain(), "often@540[1] often@1140[2]");
    fixture.queue.prune(Span::ZERO, &[State::Succeeded], Default::default()).unwrap();
    fixture.configure(&rules("40 * * * *"));
    fixture.at(5000).publish(&[3]);
    assert_eq!(fixture.at(5 * 3600).drain(), "cron@16740[1,2,3]");
    assert_eq!(fixture.skipped_payloads(), "[]");
}

#[test]
fn a_rule_without_a_zone_does_not_take_that_of_another_with_the_same_schedule() {
    let rule = |zone: &str| scheduled("0 8 * * *", "").replace("Europe/Berlin", zone);
    let fixture = Fixture::with(&(rule("Asia/Tokyo") + &rule("Europe/Berlin")));
    fixture.configure(&(rule("Asia/Tokyo") + &rule("").replace("timezone", "# timezone")));
    let zones: Vec<_> = fixture.status().next_firings.into_iter().filter_map(|firing| firing.timezone).collect();
    assert_eq!(zones, ["Europe/Berlin", "Asia/Tokyo"]);
}

#[test]
fn replacing_an_unknown_zone_records_its_gap_and_lets_the_other_rules_catch_up() {
    let rules = format!("{RULES}{}{}", scheduled("1 * * * *", ""), scheduled("2 * * * *", "label = 'lost'"));
    let fixture = Fixture::with(&rules);
    let mut settings = fixture.queue.read(|tx| tx.store.settings()).unwrap();
    settings.clock.get_mut("c").unwrap().subscription[2].timezone = Some("Mars/Olympus".into());
    fixture.queue.write(|tx| tx.store.save_settings(&settings)).unwrap();
    fixture.publish(&[1]);
    assert_eq!(fixture.at(600).drain() + &fixture.drain(), "");
    assert_eq!(fixture.warnings().len(), 1);

    fixture.configure(&rules);
    assert_eq!(fixture.skips(), [("schedule".into(), 10, 1, 0)]);
    assert_eq!(fixture.drain(), "history@0[1] alert@0[1] cron@0[1]");
    assert_eq!(fixture.skipped_payloads(), "[]");
}

const YEAR: i64 = 365 * 86_400;
