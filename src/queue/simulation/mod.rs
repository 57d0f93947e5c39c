//! Drives the rules with random requests, and compares every start and every state with a naive scheduler's.

mod reference;

use std::num::NonZeroU32;
use std::path::Path;

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::Queue;
use super::control::pause::PauseTarget;
use super::schedule::claimant::Claimant;
use super::schedule::finish::Report;
use crate::model::{Ending, JobId, JobSpec, Lane, Parent, Selection, Span, State, Time};
use crate::queue::{ReplayOptions, ReprioritizeOptions};
use reference::{Job, Reference};

#[derive(Clone, Debug)]
enum Request {
    Enqueue(Job, Vec<Index>),
    Claim { limit: u32, only: Option<Lane> },
    Finish(Index, bool),
    Cancel(Index),
    Replay(Index, bool),
    Reprioritize(Index, i32),
    PauseJob(Index, bool),
    PauseSource(u8, bool),
    PauseQueue(bool),
    Merge(u8, u8),
    SetCapacity(u8, Option<usize>),
    Tick,
}

fn job() -> impl Strategy<Value = Job> {
    let (chance, maybe) = (prop::bool::weighted, prop::option::weighted);
    let lane = select(&[Lane::Normal, Lane::Normal, Lane::Slow, Lane::Fast]);
    let order =
        (select(&[0, 0, 0, 1, -1]), maybe(0.5, 0..3u8), btree_map(0..3u8, any::<bool>(), 0..3), chance(0.07), lane);
    let time = (0..2u32, chance(0.2), select(&[0, 0, 0, 2]), prop::option::weighted(0.1, 3..6i64));
    (order, time).prop_map(|((priority, source, padlocks, is_exclusive, lane), (retries, holds, due, expiry))| Job {
        priority,
        source,
        padlocks,
        is_exclusive,
        lane,
        parents: Vec::new(),
        retries,
        holds_on_failure: holds && source.is_some(),
        due,
        expiry,
        state: State::Pending,
        failures: 0,
        is_paused: false,
        can_return: false,
    })
}

/// Jobs that mostly share several of the same few padlocks, so that groups form and their leaders change.
fn job_in_crowd() -> impl Strategy<Value = Job> {
    let padlocks = prop_oneof![
        4 => btree_map(0..3u8, prop::bool::weighted(0.85), 2..4),
        1 => btree_map(0..4u8, prop::bool::weighted(0.2), 1..3),
    ];
    (job(), padlocks, prop::bool::weighted(0.3)).prop_map(|(mut job, padlocks, keeps_ties)| {
        job.padlocks = padlocks;
        // Sources and the instance mutex let so few jobs through that no crowd would gather.
        if !keeps_ties {
            job.source = None;
            job.holds_on_failure = false;
            job.is_exclusive = false;
        }
        job
    })
}

fn request(job: impl Strategy<Value = Job> + 'static) -> impl Strategy<Value = Request> {
    let (index, chance) = (any::<Index>, prop::bool::weighted);
    prop_oneof![
        10 => (job, prop_oneof![3 => Just(Vec::new()), 1 => vec(index(), 1..3)]).prop_map(|(job, parents)| Request::Enqueue(job, parents)),
        10 => (1..6u32, prop::option::weighted(0.1, Just(Lane::Fast))).prop_map(|(limit, only)| Request::Claim { limit, only }),
        12 => (index(), chance(0.6)).prop_map(|(job, has_succeeded)| Request::Finish(job, has_succeeded)),
        2 => index().prop_map(Request::Cancel),
        3 => (index(), chance(0.3)).prop_map(|(job, out_of_order)| Request::Replay(job, out_of_order)),
        1 => (index(), -1..2).prop_map(|(job, priority)| Request::Reprioritize(job, priority)),
        2 => (index(), chance(0.3)).prop_map(|(job, is_paused)| Request::PauseJob(job, is_paused)),
        2 => (0..3u8, chance(0.3)).prop_map(|(source, is_paused)| Request::PauseSource(source, is_paused)),
        1 => chance(0.2).prop_map(Request::PauseQueue),
        1 => (0..4u8, 0..4u8).prop_map(|(old, new)| Request::Merge(old, new)),
        2 => (0..3u8, select(&[None, Some(1), Some(2), Some(3), Some(100)])).prop_map(|(padlock, capacity)| Request::SetCapacity(padlock, capacity)),
        4 => Just(Request::Tick),
    ]
}

fn id(index: usize) -> JobId {
    JobId(index as i64 + 1)
}

fn time(seconds: i64) -> Time {
    Time(0) + Span::seconds(seconds)
}

struct Both {
    queue: Queue,
    reference: Reference,
}

impl Both {
    fn new() -> Self {
        let queue = Queue::empty(Path::new("/nowhere/queue.db")).unwrap();
        queue.set_config("retry_delay", "1s").unwrap();
        let mut both = Self { queue, reference: Reference::default() };
        both.set_capacity(0, Some(2));
        both
    }

    /// `None` takes the padlock out of the configuration.
    fn set_capacity(&mut self, padlock: u8, capacity: Option<usize>) {
        let value = capacity.map(|capacity| capacity.to_string()).unwrap_or_default();
        self.queue.set_config(&format!("locks.{padlock}"), &value).unwrap();
        self.reference.capacities.insert(padlock, capacity.unwrap_or(1));
    }

    fn pick(&self, index: Index, is_candidate: impl Fn(&Job) -> bool) -> Option<usize> {
        let candidates: Vec<usize> =
            (0..self.reference.jobs.len()).filter(|&job| is_candidate(&self.reference.jobs[job])).collect();
        (!candidates.is_empty()).then(|| *index.get(&candidates))
    }

    fn enqueue(&mut self, mut job: Job, parents: Vec<Index>) {
        job.parents = parents.into_iter().filter_map(|parent| self.pick(parent, |_| true)).collect();
        job.due += self.reference.now;
        job.expiry = job.expiry.map(|expiry| expiry + self.reference.now);
        let mut spec = JobSpec::command(["true"]);
        (spec.priority, spec.exclusive, spec.lane) = (Some(job.priority), job.is_exclusive, Some(job.lane));
        (spec.not_before, spec.expires_at) = (Some(time(job.due)), job.expiry.map(time));
        (spec.policy.retries, spec.policy.hold_on_failure) = (Some(job.retries), job.holds_on_failure);
        spec.source = job.source.map(|source| source.to_string());
        spec.after = job.parents.iter().map(|&parent| Parent::Job(id(parent))).collect();
        for (padlock, &is_shared) in &job.padlocks {
            if is_shared { &mut spec.shared_locks } else { &mut spec.locks }.push(padlock.to_string());
        }
        self.queue.enqueue(spec).unwrap();
        self.reference.jobs.push(job);
        self.reference.cascade();
    }

    fn claim(&mut self, limit: u32, lanes: &[Lane]) {
        let claimant = Claimant { limit: NonZeroU32::new(limit), lanes, ..Claimant::default() };
        let claims = self.queue.round(&[], &[], &claimant).unwrap().claims;
        let mut running = self.reference.in_state(State::Running);
        let expected = self.reference.claim(limit as usize, lanes);
        assert_eq!(
            claims.iter().map(|claim| claim.running.job).collect::<Vec<_>>(),
            expected.iter().copied().map(id).collect::<Vec<_>>()
        );
        for job in expected {
            assert!(self.reference.fits(job, &running), "job {} overlaps", id(job));
            running.push(job);
        }
    }

    fn pause(&self, target: &PauseTarget, is_paused: bool) {
        if is_paused { self.queue.pause(target, None, None).map(drop) } else { self.queue.resume(target).map(drop) }
            .unwrap();
    }

    fn apply(&mut self, request: Request) -> Option<()> {
        self.queue.set_time(time(self.reference.now));
        match request {
            Request::Enqueue(job, parents) => self.enqueue(job, parents),
            Request::Claim { limit, only } => {
                self.claim(limit, if only.is_some() { only.as_slice() } else { &Lane::DISPATCHED })
            }
            Request::Finish(index, has_succeeded) => {
                let job = self.pick(index, |job| job.state == State::Running)?;
                let attempt = self.queue.attempts_started(id(job)).unwrap();
                self.queue
                    .finish_own(&Report { job: id(job), attempt, ending: Ending::exited((!has_succeeded).into()) })
                    .unwrap();
                self.reference.finish(job, has_succeeded);
            }
            Request::Cancel(index) => {
                let job = self.pick(index, |job| job.state != State::Succeeded)?;
                self.queue.cancel(&Selection::Ids(vec![id(job)]), Default::default()).unwrap();
                self.reference.cancel(job);
            }
            Request::Replay(index, out_of_order) => {
                let job = self.pick(index, |job| matches!(job.state, State::Failed | State::Cancelled))?;
                self.queue
                    .replay_failed(&Selection::Ids(vec![id(job)]), ReplayOptions { out_of_order, dry_run: false })
                    .unwrap();
                self.reference.replay(job, out_of_order);
            }
            Request::Reprioritize(index, priority) => {
                let job = self.pick(index, |job| job.state == State::Pending)?;
                self.queue.reprioritize(&[id(job)], priority, ReprioritizeOptions { out_of_order: true }).unwrap();
                self.reference.jobs[job].priority = priority;
            }
            Request::PauseJob(index, is_paused) => {
                let job = self.pick(index, |job| !job.state.is_finished() && job.is_paused != is_paused)?;
                self.pause(&PauseTarget::Jobs(vec![id(job)]), is_paused);
                self.reference.jobs[job].is_paused = is_paused;
            }
            Request::PauseSource(source, is_paused) => {
                self.pause(&PauseTarget::Source(source.to_string()), is_paused);
                let (source, paused) = (self.reference.resolve(source), &mut self.reference.paused_sources);
                _ = if is_paused { paused.insert(source) } else { paused.remove(&source) };
            }
            Request::PauseQueue(is_paused) => {
                self.pause(&PauseTarget::Queue, is_paused);
                self.reference.is_paused = is_paused;
            }
            Request::Merge(old, new) => {
                let (from, to) = (self.reference.resolve(old), self.reference.resolve(new));
                assert_eq!(self.queue.merge_sources(&old.to_string(), &new.to_string()).is_err(), old == to);
                if from == to {
                    return None;
                }
                self.reference.merged.insert(from, to);
                if self.reference.paused_sources.remove(&from) {
                    self.reference.paused_sources.insert(to);
                }
            }
            Request::SetCapacity(padlock, capacity) => self.set_capacity(padlock, capacity),
            Request::Tick => self.reference.now += 1,
        }
        Some(())
    }

    fn compare(&self) {
        let stored = self.queue.read(|tx| {
            let (findings, _) = tx.examine()?;
            assert_eq!(findings, [""; 0]);
            (0..self.reference.jobs.len()).map(|job| Ok(tx.store.job(id(job))?.stage.state())).collect()
        });
        assert_eq!(stored.ok(), Some(self.reference.jobs.iter().map(|job| job.state).collect::<Vec<_>>()));
    }
}

fn compare_after_each(requests: impl IntoIterator<Item = Request>) {
    let mut both = Both::new();
    for request in requests {
        if both.apply(request).is_some() {
            both.compare();
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_scheduler_agrees_with_a_naive_one(requests in vec(request(job()), 1..120)) {
        compare_after_each(requests);
    }

    #[test]
    fn it_agrees_on_crowds_that_share_several_padlocks(
        backlog in vec(job_in_crowd(), 0..20),
        requests in vec(request(job_in_crowd()), 1..80),
    ) {
        let enqueues = backlog.into_iter().map(|job| Request::Enqueue(job, Vec::new()));
        compare_after_each(enqueues.chain(requests));
    }
}
