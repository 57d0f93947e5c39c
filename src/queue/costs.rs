//! The hot paths cost the same whatever the backlog. This counts SQLite's instructions, which load cannot change.

use std::num::NonZeroU32;
use std::path::Path;

use super::{Claimant, PauseTarget, Queue, Report};
use crate::model::{Ending, Filter, JobId, JobSpec, Lane, Parent, Selection, Span, State, Time};
use crate::store::STEPS;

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

fn costs(shape: Shape, size: usize, is_finished: bool) -> Vec<(&'static str, i32)> {
    let queue = Queue::empty(Path::new("/nowhere/queue.db")).unwrap();
    let mut batch = queue.batch().unwrap();
    for entry in 0..size {
        let mut job = JobSpec::command(["true"]);
        shape.1(entry, &mut job);
        batch.push(job).unwrap();
    }
    batch.commit().unwrap();
    if is_finished {
        queue.cancel(&Selection::Matching(Filter::default()), false, false).unwrap();
    }

    let urgent = || {
        let mut job = JobSpec::command(["true"]);
        (job.locks, job.source, job.priority, job.key) =
            (vec!["x".into()], Some("x".into()), Some(1), Some("k".into()));
        queue.enqueue(job).unwrap();
    };
    let work = || {
        let mut reports = Vec::new();
        for _ in 0..10 {
            let claims = queue
                .round(&reports, &[], &Claimant { limit: NonZeroU32::new(4), ..Claimant::default() })
                .unwrap()
                .claims;
            reports = claims
                .iter()
                .map(|claim| Report { job: claim.running.job, attempt: 1, ending: Ending::exited(0) })
                .collect();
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
        ("cancel", &|| drop(queue.cancel(&Selection::Ids(vec![JobId(size as i64)]), false, false).unwrap())),
        ("survey", &|| drop(queue.survey().unwrap())),
    ];
    calls.map(|(name, call)| (name, (STEPS.set(0), call(), STEPS.get()).2)).into()
}

#[test]
fn ten_times_the_backlog_costs_no_more() {
    for (shape, is_finished) in SHAPES.map(|shape| (shape, false)).into_iter().chain([(SHAPES[3], true)]) {
        for ((call, small), (_, large)) in
            costs(shape, 300, is_finished).into_iter().zip(costs(shape, 3000, is_finished))
        {
            assert!(
                small > 0 && large <= small + small / 10,
                "{call} on '{}': {small} instructions, then {large}",
                shape.0
            );
        }
    }
}
