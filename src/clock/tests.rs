//! Clocks under an injected time. The firings are claimed and finished here, without processes.

use std::io::Read;
use std::path::Path;

use serde_json::Value;
use serde_json::value::to_raw_value;
use tempfile::TempDir;

use crate::model::{Ending, Event, Settings, Skip, Span, State, Time};
use crate::queue::{Claimant, PauseTarget, Queue, Report};

struct Bench {
    queue: Queue,
    start: Time,
    _folder: TempDir,
}

const RULES: &str = "[[clock.c.chronicle]]\ncommand = ['history']\n[[clock.c.subscription]]\ncommand = ['alert']\n";

impl Bench {
    fn new(start: &str, toml: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let queue = Queue::open(folder.path().join("q.db")).unwrap();
        let bench = Self { queue, start: Time::parse(start, Time(0)).unwrap(), _folder: folder };
        bench.at(0).configure(toml);
        bench
    }

    fn with(toml: &str) -> Self {
        Self::new("2027-01-01T00:00:00Z", toml)
    }

    fn at(&self, seconds: i64) -> &Self {
        self.queue.set_time(self.start + Span::seconds(seconds));
        self
    }

    fn configure(&self, toml: &str) {
        self.queue.configure(Settings::parse(&format!("[clock.c]\n{toml}"), Path::new("/")).unwrap()).unwrap();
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
            claim.task.stdin().unwrap().read_to_string(&mut stdin).unwrap();
            let payloads: Value = stdin.lines().map(|line| line.parse::<Value>().unwrap()["payload"].take()).collect();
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

fn scheduled(expression: &str, more: &str) -> String {
    format!(
        "[[clock.c.subscription]]\ncommand = ['cron']\nschedule = '{expression}'\ntimezone = 'Europe/Berlin'\n{more}\n"
    )
}

fn eight_behind(limits: &str) -> Bench {
    let bench = Bench::with(&format!("{limits}\n{RULES}"));
    (1..=8).for_each(|quantum| bench.at(quantum * 60 - 30).publish(&[quantum]));
    bench.at(8 * 60 + 1);
    bench
}

#[test]
fn a_lagging_clock_skips_what_is_past_its_limits_and_says_so() {
    let bench = eight_behind("chronicle_limit = 4\nsubscription_limit = '2m'");
    assert_eq!(bench.queue.clocks(None).unwrap()[0].lag_quanta, 8);
    assert_eq!(bench.drain(), "history@240[5] history@300[6] history@360[7] alert@360[7] history@420[8] alert@420[8]");
    assert_eq!(bench.skips(), [("chronicle_limit".into(), 4, 4, 0), ("subscription_limit".into(), 6, 6, 0)]);
    let skipped = || {
        let mut events = Vec::new();
        bench.queue.write_skipped_events("c", &mut events).unwrap();
        events.iter().filter(|byte| **byte == b'\n').count()
    };
    assert_eq!(skipped(), 6);
    bench.queue.prune(Span::ZERO, &[State::Succeeded], false).unwrap();
    assert_eq!(skipped(), 0);
}

#[test]
fn with_limits_of_zero_everything_fires() {
    let bench = eight_behind("chronicle_limit = 0\nsubscription_limit = 0");
    bench.at(1_000_000);
    assert_eq!((bench.drain().split(' ').count(), bench.skips()), (16, vec![]));
}

#[test]
fn an_event_at_a_boundary_or_after_a_step_back_is_in_exactly_one_quantum() {
    let bench = Bench::with("[[clock.c.chronicle]]\ncommand = ['h']");
    bench.at(59).publish(&[1]);
    bench.at(60).publish(&[2]);
    assert_eq!(bench.drain(), "h@0[1]");
    bench.at(10).publish(&[3]);
    assert_eq!(bench.drain(), "");
    assert_eq!(bench.at(120).drain(), "h@60[2,3]");
}

#[test]
fn in_order_fires_for_each_batch_and_a_schedule_sees_only_what_came_before_it() {
    for (in_order, fired) in [
        (false, "history@0[1,2,3] alert@0[1,2,3] cron@0[1,2,3]"),
        (true, "history@0[1,2] alert@0[1,2] cron@0[1,2] history@0[3] alert@0[3]"),
    ] {
        let bench = Bench::with(&format!(
            "quantum = '5m'\nin_order = {in_order}\n{}{RULES}",
            scheduled("2 * * * *", "priority = 3")
        ));
        bench.at(10).publish(&[1, 2]);
        bench.at(120).publish(&[3]);
        assert_eq!(bench.at(900).drain(), fired);
    }
}

#[test]
fn a_daily_rule_fires_once_on_each_day_on_which_the_clocks_change() {
    // From midnight UTC. In spring 02:30 does not exist, and in autumn it comes at 00:30 and at 01:30 UTC.
    for (day, fired) in [("2027-03-28T00:00:00Z", "cron@3600[]"), ("2027-10-31T00:00:00Z", "cron@1800[]")] {
        for (coalesce, step) in [("", 300), ("", 10_800), ("coalesce = true", 300), ("coalesce = true", 10_800)] {
            let bench = Bench::new(day, &scheduled("30 2 * * *", coalesce));
            let all: String = (1..=10_800 / step).map(|number| bench.at(number * step).drain()).collect();
            assert_eq!((all.as_str(), bench.skips()), (fired, vec![]), "{coalesce} {step}");
        }
    }
}

#[test]
fn coalesce_fires_only_the_latest_missed_time() {
    let bench = Bench::with(&(scheduled("30 * * * *", "coalesce = true") + &scheduled("30 * * * *", "label = 'all'")));
    assert_eq!(bench.at(3 * 3600).drain(), "all@1800[] all@5400[] cron@9000[] all@9000[]");
    assert_eq!(bench.skips(), [("coalesce".into(), 150, 0, 2)]);
}

#[test]
fn a_year_of_idle_quanta_is_crossed_in_one_step() {
    let bench = Bench::with(&format!("quantum = '1s'\nchronicle_limit = 0\n{RULES}{}", scheduled("0 0 1 7 *", "")));
    bench.at(365 * 86_400).queue.round(&[], &[], &Claimant::default()).unwrap();
    assert_eq!(bench.queue.clocks(None).unwrap()[0].lag_quanta, 0);
    assert_eq!(bench.skips(), [("subscription_limit".into(), 365 * 86_400 - 1440, 0, 1)]);
}

#[test]
fn changing_the_quantum_or_the_rules_loses_no_event_and_fires_none_twice() {
    let bench = Bench::with(&format!("subscription_limit = 1\n{RULES}"));
    (1..=4).for_each(|quantum| bench.at(quantum * 60 - 30).publish(&[quantum]));
    assert_eq!(bench.at(180).drain_to(bench.start + Span::seconds(60), 0), "history@0[1]");
    bench.at(240).configure(&format!("quantum = '100s'\n{RULES}{}", scheduled("* * * * *", "")));
    assert_eq!(bench.at(270).drain(), "history@60[2,3] alert@60[2,3] history@160[4] alert@160[4] cron@160[4]");
}

#[test]
fn a_paused_clock_lags_and_a_failed_firing_keeps_its_events_for_a_replay() {
    let bench = Bench::with("[[clock.c.chronicle]]\ncommand = ['h']");
    let clock = PauseTarget::Clock("c".into());
    bench.publish(&[1]);
    bench.queue.pause(&clock, None, None).unwrap();
    assert_eq!(bench.at(60).drain(), "");
    bench.queue.resume(&clock).unwrap();
    assert_eq!(bench.drain_to(Time::NEVER, 1), "h@0[1]");
    bench.at(600).queue.prune(Span::ZERO, &[State::Succeeded], false).unwrap();
    bench.queue.replay_failed(&crate::model::Selection::Matching(Default::default()), false, false).unwrap();
    assert_eq!(bench.drain(), "h@0[1]");
}

#[test]
fn a_schedule_that_is_replaced_while_it_lags_has_its_missed_times_recorded() {
    let bench = Bench::with(&scheduled("30 * * * *", ""));
    bench.at(7200).configure(&scheduled("30 * * * *", "").replace("timezone", "# timezone"));
    assert_eq!(bench.skips(), []);
    bench.configure(&scheduled("45 * * * *", ""));
    assert_eq!(
        (bench.skips(), bench.at(10_800).drain().as_str()),
        (vec![("schedule".into(), 120, 0, 2)], "cron@9900[]")
    );
}
