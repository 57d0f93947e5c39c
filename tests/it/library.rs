//! A program can tell errors and refusals apart without reading their text, and gets the command's JSON.

use padq::{
    CancelOptions, Error, JobSpec, Parent, Payload, Queue, RefusalCause, ReplayOptions, ReprioritizeOptions, Selection,
    State,
};
use serde_json::{json, to_value};

use crate::support::Sandbox;

fn job(program: &str, change: impl FnOnce(&mut JobSpec)) -> JobSpec {
    let mut job = JobSpec::command([program]);
    change(&mut job);
    job
}

#[test]
fn errors_name_their_cause_and_know_their_exit_code() {
    let sandbox = Sandbox::configured("max_queue_size = 4000");
    let queue = Queue::open(sandbox.path("q.db")).unwrap();
    let first = queue.enqueue(job("true", |job| job.source = Some("s".into()))).unwrap();
    let second = queue.enqueue(job("true", |job| job.source = Some("s".into()))).unwrap();
    let keyed = queue.enqueue(job("true", |job| job.key = Some("k".into()))).unwrap();

    let error = Queue::open_existing(sandbox.path("none.db")).err().unwrap();
    assert!(matches!(error, Error::NoQueue { .. }) && error.exit_code() == 74);
    let error = queue.tracker("99".parse().unwrap()).unwrap_err();
    assert!(matches!(error, Error::UnknownJob { id, .. } if id.get() == 99) && error.exit_code() == 1);
    let error = queue.enqueue(JobSpec::message("h")).unwrap_err();
    assert!(matches!(&error, Error::NoHandler { subject, .. } if subject == "h") && error.exit_code() == 2);
    let error = queue.enqueue(job("cat", |job| job.payload = Some(Payload::Bytes(vec![0; 5000])))).unwrap_err();
    assert!(matches!(error, Error::QueueFull { .. }) && error.exit_code() == 75);
    let error = queue.enqueue(job("false", |job| job.key = Some("k".into()))).unwrap_err();
    assert!(matches!(error, Error::KeyTaken { holder, .. } if holder == keyed) && error.exit_code() == 1);
    let error = queue.reprioritize(&[second], 1, ReprioritizeOptions::default()).unwrap_err();
    assert!(matches!(error, Error::OutOfOrder { other, .. } if other == first) && error.exit_code() == 1);
    let circular = job("false", |job| {
        job.key = Some("k".into());
        job.replace = true;
        job.after = vec![Parent::Job(keyed)];
    });
    let error = queue.enqueue(circular).unwrap_err();
    assert!(matches!(error, Error::Cycle { .. }) && error.exit_code() == 1);
}

#[test]
fn refusals_name_their_cause_and_results_serialize_as_the_command_prints_them() {
    let sandbox = Sandbox::new();
    let queue = Queue::open(sandbox.path("q.db")).unwrap();
    let failed = queue.enqueue(job("false", |job| job.source = Some("s".into()))).unwrap();
    let later = queue.enqueue(job("true", |job| job.source = Some("s".into()))).unwrap();
    sandbox.exits(1, "drain");

    let replayed = queue.replay_failed(&Selection::Ids(vec![failed]), ReplayOptions::default()).unwrap();
    let refusal = &replayed.refused[0];
    assert_eq!(refusal.cause, RefusalCause::OvertakenBy(later));
    assert_eq!(to_value(refusal).unwrap(), json!({"id": 1, "reason": refusal.reason}));
    let cancelled = queue.cancel(&Selection::Ids(vec![later]), CancelOptions::default()).unwrap();
    assert_eq!(cancelled.refused[0].cause, RefusalCause::WrongState(State::Succeeded));

    assert_eq!(to_value(queue.tracker(failed).unwrap()).unwrap(), sandbox.json("status 1"));
    assert_eq!(to_value(queue.summary().unwrap()).unwrap(), sandbox.json("status"));
}
