//! Random `kill -9` and STOP/CONT of drains and their dispatchers, `run` callers, enqueuers and publishers over a mixed workload.

mod checker;
mod workload;

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use checker::Evidence;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use workload::{Dice, Plan};

use crate::support::{Sandbox, Started, children, signal, until};

const DISPATCHERS: usize = 2;
const MOST_PROCESSES: usize = 8;
/// After this many blows the backlog is let down, so that jobs run among the blows on a slow machine too.
const BOUT: usize = 10;
/// About how long an enqueuer lives. A blow must come within this, and be aimed, to hit one.
const ENQUEUE_MICROS: usize = 8_000;

enum Role {
    Drain,
    Caller,
    /// With the names of its jobs.
    Enqueuer(Vec<String>),
    Publisher(u64),
}

struct Victim {
    process: Started,
    role: Role,
    /// The process that has had STOP: this one, or its dispatcher.
    stopped: Option<i32>,
}

struct Torture {
    // Before the sandbox, so that they are gone when its folder is removed.
    victims: Vec<Victim>,
    sandbox: Sandbox,
    dice: Dice,
    evidence: Evidence,
    events: u64,
    blows: BTreeMap<String, usize>,
}

impl Role {
    fn name(&self) -> &'static str {
        match self {
            Self::Drain => "drain",
            Self::Caller => "caller",
            Self::Enqueuer(_) => "enqueuer",
            Self::Publisher(_) => "publisher",
        }
    }
}

impl Victim {
    fn resume(&mut self) {
        if let Some(pid) = self.stopped.take().and_then(Pid::from_raw) {
            // It may just have been killed.
            let _ = kill_process(pid, Signal::CONT);
        }
    }
}

impl Torture {
    fn start(&mut self, role: Role, arguments: &str, stdin: &str) {
        let process = self.sandbox.padq(arguments).stdin(stdin).start();
        self.victims.push(Victim { process, role, stopped: None });
    }

    fn add_work(&mut self) {
        let kind = self.dice.below(8);
        if kind < 2 {
            self.events += 1;
            return self.start(Role::Publisher(self.events), &format!("publish c --payload {}", self.events), "");
        }
        let (first, count) = (self.evidence.plans.len(), if kind == 2 { 3 } else { 1 });
        let names = Vec::from_iter((first..first + count).map(|number| format!("j{number}")));
        let is_run = matches!(kind, 3 | 4);
        for name in &names {
            self.evidence
                .plans
                .insert(name.clone(), Plan { is_run, batch: names.clone(), ..Plan::random(&mut self.dice) });
        }
        let (plans, dice) = (&self.evidence.plans, &mut self.dice);
        if count > 1 {
            let batch: Value = names.iter().map(|name| plans[name].entry(name, dice)).collect();
            return self.start(Role::Enqueuer(names), "enqueue --batch -", &batch.to_string());
        }
        let arguments = plans[&names[0]].arguments(&names[0], dice);
        let (role, verb) = if is_run { (Role::Caller, "run") } else { (Role::Enqueuer(names), "enqueue") };
        self.start(role, &format!("{verb} {arguments}"), "");
    }

    /// Notes what a process that has ended, or is about to, told its caller.
    fn collect(&mut self, Victim { process, role, .. }: Victim, was_killed: bool) {
        let finished = process.finish();
        let is_expected = match (&role, finished.code) {
            (_, 137) => was_killed,
            (Role::Drain, _) => false,
            (Role::Caller, code) => code <= 1,
            (_, code) => code == 0,
        };
        assert!(is_expected, "a {} exited with {}: {}", role.name(), finished.code, finished.stderr);
        match role {
            Role::Enqueuer(names) => {
                self.evidence.acknowledged.extend(finished.stdout.lines().map(|id| id.parse().unwrap()).zip(names));
            }
            Role::Publisher(event) if !finished.stdout.is_empty() => self.evidence.published.push(event),
            _ => {}
        }
    }

    fn collect_ended(&mut self) {
        for victim in Vec::from_iter(self.victims.extract_if(.., |victim| !victim.process.is_running())) {
            self.collect(victim, false);
        }
    }

    fn replace_dispatchers(&mut self) {
        for _ in self.victims.iter().filter(|victim| matches!(victim.role, Role::Drain)).count()..DISPATCHERS {
            self.start(Role::Drain, "drain --follow -q", "");
        }
    }

    fn resume(&mut self, one_in: usize) {
        for victim in &mut self.victims {
            if victim.stopped.is_some() && self.dice.below(one_in) == 0 {
                victim.resume();
            }
        }
    }

    /// Says whether it hit a live process.
    fn strike(&mut self, at_newest: bool) -> bool {
        let index = if at_newest { self.victims.len() - 1 } else { self.dice.below(self.victims.len()) };
        let (kills, aim) = (self.dice.below(3) > 0, self.dice.below(3));
        let victim = &mut self.victims[index];
        if !victim.process.is_running() || victim.stopped.is_some() && !kills {
            return false;
        }
        let own = victim.process.pid();
        let dispatcher = if matches!(victim.role, Role::Drain) { children(own).pop() } else { None };
        let (target, pids) = match (dispatcher, aim) {
            (Some(dispatcher), 1) if kills => ("drain and dispatcher", vec![dispatcher, own]),
            (Some(dispatcher), 1 | 2) => ("dispatcher", vec![dispatcher]),
            _ => (victim.role.name(), vec![own]),
        };
        *self.blows.entry(format!("{} {target}", if kills { "kill" } else { "stop" })).or_default() += 1;
        if !kills {
            signal(pids[0], Signal::STOP);
            victim.stopped = Some(pids[0]);
            return true;
        }
        pids.into_iter().for_each(|pid| signal(pid, Signal::KILL));
        victim.resume();
        let victim = self.victims.remove(index);
        self.collect(victim, true);
        true
    }

    fn bout(&mut self) {
        let mut blows = 0;
        while blows < BOUT {
            if self.victims.len() < MOST_PROCESSES {
                self.add_work();
            }
            // This waits for nothing. It spreads the blows over short lives and long ones.
            let longest = self.dice.pick(&[ENQUEUE_MICROS, 30_000, 100_000]);
            std::thread::sleep(Duration::from_micros(self.dice.below(longest) as u64));
            self.collect_ended();
            self.resume(2);
            blows += usize::from(self.strike(longest == ENQUEUE_MICROS));
            self.replace_dispatchers();
        }
        self.resume(1);
        until("the backlog is short", || self.sandbox.count("pending") < 12);
    }

    /// Lets the callers finish, kills the dispatchers, and leaves the rest to one plain drain.
    fn finish(&mut self) {
        until("only dispatchers are left", || {
            self.collect_ended();
            self.victims.len() == DISPATCHERS
        });
        self.victims.drain(..).for_each(|victim| victim.process.kill_with_dispatcher());
        let ended = Instant::now();
        until("the last quantum has ended", || ended.elapsed() > Duration::from_millis(200));
        let drain = self.sandbox.padq("drain -q").finish();
        assert!(drain.code <= 1, "{}", drain.stderr);
        self.sandbox.ok("doctor");
        self.evidence.jobs = self.sandbox.json_lines("list");
        (self.evidence.log, self.evidence.fired) = (self.sandbox.read("log"), self.sandbox.read("fired"));
    }
}

/// `TORTURE_SEED` chooses another seed than 1.
fn torture(blows: usize) {
    let seed = std::env::var("TORTURE_SEED").map_or(1, |seed| seed.parse().unwrap());
    let sandbox = Sandbox::configured(&workload::configuration());
    sandbox.script("work", workload::WORK);
    let evidence = Evidence { plans: Plan::of_rules(), ..Evidence::default() };
    let mut torture =
        Torture { victims: Vec::new(), sandbox, dice: Dice(seed), evidence, events: 0, blows: BTreeMap::new() };
    torture.replace_dispatchers();
    (0..blows / BOUT).for_each(|_| torture.bout());
    torture.finish();

    let Torture { sandbox, evidence, blows, .. } = &torture;
    let jobs = |test: &dyn Fn(&Value, &Plan) -> bool| {
        evidence.jobs.iter().filter(|job| test(job, &evidence.plans[job["label"].as_str().unwrap()])).count()
    };
    let starts = evidence.log.matches('+').count();
    println!("seed {seed}: {blows:?}");
    println!(
        "{} jobs ({} acknowledged, {} runs, {} firings for {} acknowledged events), {starts} starts, {} failed as lost",
        evidence.jobs.len(),
        evidence.acknowledged.len(),
        jobs(&|_, plan| plan.is_run),
        jobs(&|_, plan| plan.payload.is_none()),
        evidence.published.len(),
        jobs(&|job, _| job["state"] == "failed" && job["failure"] == "lost"),
    );
    assert_eq!(evidence.violations(), [""; 0]);
    assert!(starts > 0, "nothing ran");
    let replayable = jobs(&|job, plan| job["state"] == "failed" && !plan.is_run && plan.payload > Some(3000));
    assert_eq!(sandbox.files("q.db.d/payloads").len(), replayable, "payload files are orphaned or missing");
}

#[test]
fn eighty_blows() {
    torture(80);
}

#[test]
#[ignore = "takes about a minute"]
fn a_thousand_blows() {
    torture(1000);
}
