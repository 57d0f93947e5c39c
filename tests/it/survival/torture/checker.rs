//! Judges a torture by what the jobs themselves logged and what padq's callers were told. It shares no code with padq.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::workload::{COUNTED, PARALLEL, Plan, RULES};

#[derive(Clone, Default)]
pub struct Evidence {
    /// By the job's name, which is its label.
    pub plans: BTreeMap<String, Plan>,
    /// The ids that enqueuers printed, with their names.
    pub acknowledged: Vec<(u64, String)>,
    /// The payloads of the events that `publish` acknowledged.
    pub published: Vec<u64>,
    /// `+ ID ATTEMPT NAME BYTES` and `- ID ATTEMPT NAME CODE`.
    pub log: String,
    /// `RULE QUANTUM ID EVENTS`.
    pub fired: String,
    /// Every tracker, after the last drain.
    pub jobs: Vec<Value>,
}

struct Line<'a> {
    is_start: bool,
    id: u64,
    attempt: u64,
    name: &'a str,
    figure: usize,
}

impl Evidence {
    /// Each begins with its kind.
    pub fn violations(&self) -> Vec<String> {
        [self.overlaps(), self.disorder(), self.repeats(), self.losses(), self.misfirings()].concat()
    }

    fn lines(&self) -> impl Iterator<Item = Line<'_>> {
        self.log.lines().map(|line| {
            let [sign, id, attempt, name, figure] = Vec::from_iter(line.split(' ')).try_into().unwrap();
            let (id, attempt, figure) = (id.parse().unwrap(), attempt.parse().unwrap(), figure.parse().unwrap());
            Line { is_start: sign == "+", id, attempt, name, figure }
        })
    }

    fn overlaps(&self) -> Vec<String> {
        let mut found = Vec::new();
        let mut running = BTreeMap::<(u64, u64), &Plan>::new();
        for Line { is_start, id, attempt, name, .. } in self.lines() {
            if !is_start {
                running.remove(&(id, attempt));
                continue;
            }
            let plan = &self.plans[name];
            let mut allow = |most: usize, what: &str, conflicts: &dyn Fn(&Plan) -> bool| {
                let others = Vec::from_iter(running.iter().filter(|(_, other)| conflicts(other)).map(|(key, _)| key));
                if others.len() > most {
                    found.push(format!("overlap on {what}: job {id} started beside {others:?}"));
                }
            };
            for &(lock, is_shared) in &plan.locks {
                let conflicts = |other: &Plan| other.locks.iter().any(|held| held.0 == lock && !(held.1 && is_shared));
                allow(usize::from(lock == COUNTED), &format!("padlock {lock}"), &conflicts);
            }
            allow(0, "a source", &|other| plan.source.is_some() && other.source == plan.source);
            allow(0, "the instance", &|other| plan.is_exclusive || other.is_exclusive);
            allow(PARALLEL - 1, "the slots", &|other| !plan.is_run && !other.is_run);
            running.insert((id, attempt), plan);
        }
        found.extend(running.keys().map(|(id, _)| format!("cut short: job {id} never logged its end")));
        found
    }

    fn disorder(&self) -> Vec<String> {
        let mut latest = BTreeMap::new();
        let overtaken = |line: Line<'_>| {
            let before = latest.insert(self.plans[line.name].source?, line.id)?;
            (before > line.id).then(|| format!("order: job {} started after job {before}", line.id))
        };
        self.lines().filter(|line| line.is_start).filter_map(overtaken).collect()
    }

    fn repeats(&self) -> Vec<String> {
        let mut latest = BTreeMap::new();
        let repeated = |Line { id, attempt, name, .. }| {
            let is_again = latest.insert(id, attempt) >= Some(attempt);
            (is_again || attempt > self.plans[name].retries + 1)
                .then(|| format!("repeat: attempt {attempt} of job {id} should not have started"))
        };
        self.lines().filter(|line| line.is_start).filter_map(repeated).collect()
    }

    fn losses(&self) -> Vec<String> {
        let mut found = Vec::new();
        let mut ids = BTreeMap::new();
        let codes: BTreeMap<_, _> =
            self.lines().filter(|line| !line.is_start).map(|line| ((line.id, line.attempt), line.figure)).collect();
        for job in &self.jobs {
            let (id, name) = (job["id"].as_u64().unwrap(), job["label"].as_str().unwrap());
            let (plan, attempts) = (&self.plans[name], job["attempts"].as_u64().unwrap());
            if ids.insert(name, id).is_some() && !RULES.contains(&name) {
                found.push(format!("repeat: {name} was stored twice"));
            }
            let (code, is_lost) = (codes.get(&(id, attempts)), job["failure"] == "lost");
            let is_accounted_for = match job["state"].as_str().unwrap() {
                "succeeded" => code == Some(&0),
                "failed" => (is_lost || code == Some(&1)) && (attempts > plan.retries || is_lost && plan.is_run),
                "cancelled" => plan.is_run,
                _ => false,
            };
            if !is_accounted_for {
                found.push(format!("loss: the log does not bear out {job}"));
            }
        }
        let missing = self.acknowledged.iter().filter(|(id, name)| ids.get(name.as_str()) != Some(id));
        found.extend(missing.map(|(id, name)| format!("loss: {name} was acknowledged as job {id}")));
        let torn = ids.keys().flat_map(|name| &self.plans[*name].batch).filter(|name| !ids.contains_key(name.as_str()));
        found.extend(torn.map(|name| format!("loss: the batch of {name} was stored without it")));
        let garbled = |line: &Line<'_>| self.plans[line.name].payload.is_some_and(|size| size != line.figure);
        let garbled = self.lines().filter(|line| line.is_start).filter(garbled);
        found.extend(garbled.map(|line| format!("payload: job {} read {} bytes", line.id, line.figure)));
        found
    }

    fn misfirings(&self) -> Vec<String> {
        let mut found = Vec::new();
        let (mut quanta, mut seen) = (BTreeSet::new(), BTreeMap::new());
        // The attempts of one firing write the same line.
        for line in BTreeSet::from_iter(self.fired.lines()) {
            let [rule, quantum, _, events] = Vec::from_iter(line.splitn(4, ' ')).try_into().unwrap();
            if !quanta.insert((rule, quantum)) {
                found.push(format!("clock: {rule} fired twice for {quantum}"));
            }
            for event in serde_json::from_str::<Vec<Value>>(events).unwrap() {
                *seen.entry((rule, event["payload"].as_u64().unwrap())).or_insert(0) += 1;
            }
        }
        for key in RULES.iter().flat_map(|&rule| self.published.iter().map(move |&event| (rule, event))) {
            seen.entry(key).or_insert(0);
        }
        let wrong = seen.iter().filter(|(_, times)| **times != 1);
        found.extend(wrong.map(|((rule, event), times)| format!("clock: {rule} saw event {event} {times} times")));
        found
    }
}

#[test]
fn the_checker_finds_each_kind_of_violation() {
    let judge = |plan: &Plan, marks: &str, change: &dyn Fn(&mut Evidence)| {
        let line = |mark: &str| format!("{} {id} 1 j{id} 0\n", &mark[..1], id = &mark[1..]);
        let mut evidence = Evidence { log: marks.split(' ').map(line).collect(), ..Evidence::default() };
        for id in marks.split(' ').filter_map(|mark| mark.strip_prefix('+')?.parse::<u64>().ok()) {
            evidence.plans.insert(format!("j{id}"), plan.clone());
            evidence.acknowledged.push((id, format!("j{id}")));
            evidence.jobs.push(json!({"id": id, "label": format!("j{id}"), "state": "succeeded", "attempts": 1}));
        }
        change(&mut evidence);
        evidence.violations().into_iter().next().map(|violation| violation.split(':').next().unwrap().to_owned())
    };
    let free = Plan::default();
    let locked = |lock, is_shared| Plan { locks: vec![(lock, is_shared)], ..Plan::default() };
    let sourced = Plan { source: Some("s"), ..Plan::default() };
    for (plan, marks, expected) in [
        (&locked("a", false), "+1 -1 +2 -2", None),
        (&locked("a", false), "+1 +2 -1 -2", Some("overlap on padlock a")),
        (&locked("a", true), "+1 +2 -1 -2", None),
        (&locked(COUNTED, false), "+1 +2 -1 +3 -2 -3", None),
        (&locked(COUNTED, false), "+1 +2 +3 -1 -2 -3", Some("overlap on padlock pool")),
        (&sourced, "+1 +2 -1 -2", Some("overlap on a source")),
        (&sourced, "+2 -2 +1 -1", Some("order")),
        (&Plan { is_exclusive: true, ..Plan::default() }, "+1 +2 -1 -2", Some("overlap on the instance")),
        (&Plan { payload: Some(5), ..Plan::default() }, "+1 -1", Some("payload")),
        (&Plan { batch: vec!["j2".into()], ..Plan::default() }, "+1 -1", Some("loss")),
        (&free, "+1 +2 +3 +4 +5 -1 -2 -3 -4 -5", Some("overlap on the slots")),
        (&free, "+1 -1 +1 -1", Some("repeat")),
        (&free, "+1", Some("cut short")),
    ] {
        assert_eq!(judge(plan, marks, &|_| ()).as_deref(), expected, "{marks}");
    }
    let finds = |kind, change: &dyn Fn(&mut Evidence)| assert_eq!(judge(&free, "+1 -1", change).as_deref(), Some(kind));
    finds("repeat", &|evidence| evidence.log += "+ 1 2 j1 0\n- 1 2 j1 0\n");
    finds("loss", &|evidence| evidence.jobs.clear());
    finds("loss", &|evidence| evidence.log.clear());
    finds("loss", &|evidence| evidence.jobs[0]["state"] = "pending".into());
    finds("clock", &|evidence| evidence.published.push(1));
    finds("clock", &|evidence| evidence.fired = "chronicle noon 1 []\nchronicle noon 2 []\n".into());
}
