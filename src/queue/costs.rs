//! The hot paths cost the same whatever the backlog, and whatever the capacity of a padlock.
//!
//! This counts SQLite's instructions, which the machine's load cannot change. It also counts a round's calls to the
//! store, each of which would be a round trip over a network.

use std::num::NonZeroU32;
use std::path::Path;

use super::Queue;
use super::control::pause::PauseTarget;
use super::schedule::claimant::Claimant;
use super::schedule::finish::Report;
use crate::model::{Ending, Filter, JobId, JobSpec, Lane, Parent, Payload, Selection, Span, State, Time};
use crate::store::{CALLS, STEPS};

/// Makes entry N of a backlog.
type Shape = (&'static str, fn(usize, &mut JobSpec));

const SHAPES: [Shape; 11] = [
    ("free", |_, _| ()),
    ("one padlock", |_, job| job.locks.push("x".into())),
    ("one source", |_, job| job.source = Some("x".into())),
    ("a source each", |n, job| job.source = Some(n.to_string())),
    ("three padlocks of twenty", |n, job| job.locks = [n, n * 7 / 3, n * 13 / 11].map(|n| (n % 20).to_string()).into()),
    ("sharers", |_, job| job.shared_locks.push("x".into())),
    ("shared and exclusive", |n, job| if n % 5 == 0 { &mut job.locks } else { &mut job.shared_locks }.push("x".into())),
    ("exclusive", |_, job| job.exclusive = true),
    ("a chain", |n, job| job.after.extend(n.checked_sub(1).map(Parent::Entry))),
    ("delayed", |_, job| job.not_before = Some(Time::now() + Span::seconds(3600))),
    ("a capped lane", |_, job| job.lane = Some(Lane::Slow)),
];

/// Backlogs of which many jobs could run at once. The padlocks `nx` and `ny` are counted.
const CROWDS: [Shape; 10] = [
    ("units of one padlock", |_, job| job.locks = names(["nx"])),
    ("units of two padlocks", |_, job| job.locks = names(["nx", "ny"])),
    ("units and a share", |_, job| (job.locks, job.shared_locks) = (names(["nx"]), names(["y"]))),
    ("units among sharers", |n, job| if n % 5 == 0 { &mut job.shared_locks } else { &mut job.locks }.push("nx".into())),
    ("two shared padlocks", |_, job| job.shared_locks = names(["x", "y"])),
    ("two shared padlocks and a source each", |n, job| {
        (job.shared_locks, job.source) = (names(["x", "y"]), Some(n.to_string()))
    }),
    ("two shared padlocks and a third each", |n, job| job.shared_locks = names(["x", "y", &n.to_string()])),
    ("two shared padlocks and one of five", |n, job| job.shared_locks = names(["x", "y", &(n % 5).to_string()])),
    ("a shared padlock and another each", |n, job| job.shared_locks = names(["y", &n.to_string()])),
    ("a shared padlock and a plain one", |_, job| (job.shared_locks, job.locks) = (names(["x"]), names(["z"]))),
];

/// How many of the first crowds take units.
const COUNTED_CROWDS: usize = 4;

/// The instructions that each named call took.
type Costs = Vec<(&'static str, i32)>;

fn names<const N: usize>(names: [&str; N]) -> Vec<String> {
    names.map(String::from).into()
}

fn empty_queue() -> Queue {
    Queue::empty(Path::new("/nowhere/queue.db")).unwrap()
}

fn instructions(call: impl FnOnce()) -> i32 {
    STEPS.set(0);
    call();
    STEPS.get()
}

fn enqueue_backlog(queue: &Queue, (_, make_entry): Shape, size: usize) -> Vec<JobId> {
    let mut batch = queue.batch().unwrap();
    for entry in 0..size {
        let mut job = JobSpec::command(["true"]);
        make_entry(entry, &mut job);
        batch.push(job).unwrap();
    }
    batch.commit().unwrap()
}

/// One round of a dispatcher with four slots, in which these jobs have succeeded. Returns the jobs that it started.
fn round(queue: &Queue, succeeded: &[JobId]) -> Vec<JobId> {
    let reports: Vec<Report> =
        succeeded.iter().map(|&job| Report { job, attempt: 1, ending: Ending::exited(0) }).collect();
    let claimant = Claimant { limit: NonZeroU32::new(4), ..Claimant::default() };
    let claims = queue.round(&reports, &[], &claimant).unwrap().claims;
    claims.iter().map(|claim| claim.running.job).collect()
}

/// Records that these jobs have succeeded, and starts no other.
fn finish(queue: &Queue, succeeded: &[JobId]) {
    for &job in succeeded {
        queue.finish_own(&Report { job, attempt: 1, ending: Ending::exited(0) }).unwrap();
    }
}

/// Leaves nothing running.
fn ten_rounds(queue: &Queue) {
    let mut running = Vec::new();
    for _ in 0..10 {
        running = round(queue, &running);
    }
    finish(queue, &running);
}

fn assert_flat(shape: &str, small: Costs, large: Costs) {
    for ((call, small), (_, large)) in small.into_iter().zip(large) {
        assert!(small > 0 && large <= small + small / 10, "{call} on '{shape}': {small} instructions, then {large}");
    }
}

fn costs(shape: Shape, size: usize, is_finished: bool) -> Costs {
    let queue = empty_queue();
    let batch = instructions(|| drop(enqueue_backlog(&queue, shape, size)));
    if is_finished {
        queue.cancel(&Selection::Matching(Filter::default()), Default::default()).unwrap();
    }

    let urgent = || {
        let mut job = JobSpec::command(["true"]);
        (job.locks, job.source, job.priority, job.key) =
            (vec!["x".into()], Some("x".into()), Some(1), Some("k".into()));
        queue.enqueue(job).unwrap();
    };
    let work = || {
        let mut running = Vec::new();
        for _ in 0..10 {
            running = round(&queue, &running);
        }
    };
    let source = PauseTarget::Source("x".into());
    let failed = Filter { states: vec![State::Failed], ..Filter::default() };
    let calls: [(&str, &dyn Fn()); 9] = [
        ("enqueue", &urgent),
        ("ten rounds", &work),
        ("summary", &|| drop(queue.summary().unwrap())),
        ("tracker", &|| drop(queue.trackers(&[JobId(size as i64)]).unwrap())),
        ("padlocks", &|| drop(queue.padlocks("", 50, 10).unwrap())),
        ("list", &|| drop([&failed, &Filter::default()].map(|filter| queue.list(filter, 50).unwrap()))),
        ("pause and resume", &|| {
            assert!(queue.pause(&source, None, None).and_then(|_| queue.resume(&source)).unwrap())
        }),
        ("cancel", &|| drop(queue.cancel(&Selection::Ids(vec![JobId(size as i64)]), Default::default()).unwrap())),
        ("survey", &|| drop(queue.survey().unwrap())),
    ];
    let mut costs = vec![("each job of a batch", batch / size as i32)];
    costs.extend(calls.map(|(name, call)| (name, instructions(call))));
    costs
}

/// Starts an urgent job that keeps every other from the padlock `name` and from its counted namesake.
fn start_blocker(queue: &Queue, name: &str) -> JobId {
    let mut job = JobSpec::command(["true"]);
    job.priority = Some(1);
    job.locks = names([name]);
    job.shared_locks = names([&format!("n{name}")]);
    let id = queue.enqueue(job).unwrap();
    let mut started = round(queue, &[]);
    assert_eq!(started.remove(0), id);
    finish(queue, &started);
    id
}

/// Blockers of `x` and `y` relieve each other, so that each padlock is free at times but both only at the end.
fn relay(queue: &Queue, mut blocker: JobId) {
    for name in ["y", "x", "y", "x"] {
        let next = start_blocker(queue, name);
        let started = round(queue, &[blocker]);
        finish(queue, &started);
        blocker = next;
    }
    finish(queue, &[blocker]);
}

fn crowd_costs(shape: Shape, size: usize, capacity: usize, arrives_blocked: bool) -> Costs {
    let queue = empty_queue();
    let set_capacity = |capacity: usize| {
        for key in ["locks.nx", "locks.ny"] {
            queue.set_config(key, &capacity.to_string()).unwrap();
        }
    };
    set_capacity(capacity);
    let early_blocker = arrives_blocked.then(|| start_blocker(&queue, "x"));
    let mut ids = Vec::new();
    let batch = instructions(|| ids = enqueue_backlog(&queue, shape, size));

    let cancel = |id| drop(queue.cancel(&Selection::Ids(vec![id]), Default::default()).unwrap());
    let blockers = || relay(&queue, early_blocker.unwrap_or_else(|| start_blocker(&queue, "x")));
    let calls: [(&str, &dyn Fn()); 10] = [
        ("blockers in turn", &blockers),
        ("ten rounds", &|| ten_rounds(&queue)),
        ("blockers in turn again", &|| relay(&queue, start_blocker(&queue, "x"))),
        ("enqueue", &|| drop(enqueue_backlog(&queue, shape, 1))),
        ("tracker", &|| drop(queue.trackers(&ids[size - 1..]).unwrap())),
        ("summary", &|| drop(queue.summary().unwrap())),
        ("cancel", &|| cancel(ids[size - 1])),
        ("one more unit", &|| set_capacity(capacity + 1)),
        ("two units in all", &|| set_capacity(2)),
        ("ten rounds with two units", &|| ten_rounds(&queue)),
    ];
    let mut costs = vec![("each job of a batch", batch / size as i32)];
    costs.extend(calls.map(|(name, call)| (name, instructions(call))));
    assert_eq!(queue.read(|tx| tx.examine()).unwrap().0, [""; 0]);
    costs
}

#[test]
fn ten_times_the_backlog_costs_no_more() {
    for (shape, is_finished) in SHAPES.map(|shape| (shape, false)).into_iter().chain([(SHAPES[3], true)]) {
        assert_flat(shape.0, costs(shape, 300, is_finished), costs(shape, 3000, is_finished));
    }
}

#[test]
fn ten_times_the_crowd_costs_no_more_when_all_have_room() {
    for shape in CROWDS {
        for arrives_blocked in [false, true] {
            let costs = |size| crowd_costs(shape, size, 1_000_000, arrives_blocked);
            assert_flat(shape.0, costs(150), costs(1500));
        }
    }
}

#[test]
fn ten_times_the_crowd_and_the_capacity_cost_no_more() {
    for &shape in &CROWDS[..COUNTED_CROWDS] {
        for arrives_blocked in [false, true] {
            let costs = |size| crowd_costs(shape, size, size / 10, arrives_blocked);
            assert_flat(shape.0, costs(150), costs(1500));
        }
    }
}

/// Backlogs of which 256 jobs can run at once. The padlocks `nx` and `ny` are counted.
const WIDE: [Shape; 9] = [
    ("free", |_, _| ()),
    ("a payload each", |n, job| job.payload = Some(Payload::Bytes(n.to_string().into()))),
    ("a variable each", |n, job| job.overrides.set("N", n.to_string())),
    ("many sources", |n, job| job.source = Some((n % 300).to_string())),
    ("many padlocks", |n, job| job.locks.push((n % 300).to_string())),
    ("many chains", |n, job| job.after.extend(n.checked_sub(300).map(Parent::Entry))),
    ("sharers", |_, job| job.shared_locks.push("x".into())),
    ("units of a padlock that is full", |_, job| job.locks = names(["nx"])),
    ("units of a padlock with room", |_, job| job.locks = names(["ny"])),
];

/// The calls of a round that ends and starts `size` jobs, in a queue that has a pause.
fn calls_of_round(shape: Shape, size: u32, exit_code: u8) -> u32 {
    let queue = empty_queue();
    queue.set_config("locks.nx", &size.to_string()).unwrap();
    queue.set_config("locks.ny", "1000").unwrap();
    queue.pause(&PauseTarget::Source("other".into()), None, None).unwrap();
    enqueue_backlog(&queue, shape, 1500);
    let claimant = Claimant { limit: NonZeroU32::new(size), ..Claimant::default() };
    let mut reports = Vec::new();
    for _ in 0..3 {
        CALLS.set(0);
        let claims = queue.round(&reports, &[], &claimant).unwrap().claims;
        assert_eq!(claims.len(), size as usize, "{}", shape.0);
        let report = |job| Report { job, attempt: 1, ending: Ending::exited(exit_code) };
        reports = claims.iter().map(|claim| report(claim.running.job)).collect();
    }
    CALLS.get()
}

#[test]
fn a_round_of_256_makes_no_more_calls_than_a_round_of_4() {
    let failing = [WIDE[0], WIDE[3], WIDE[4]].map(|shape| (shape, 1));
    for (shape, exit_code) in WIDE.map(|shape| (shape, 0)).into_iter().chain(failing) {
        let [small, large] = [4, 256].map(|size| calls_of_round(shape, size, exit_code));
        assert!(large <= small && small <= 25, "'{}': {small} calls, then {large}", shape.0);
    }
}
