//! Depth, throughput and latency, by lane, source or subject.

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;
use strum::VariantArray;

use super::summary::QueueState;
use crate::model::{Lane, Result, Span, State, Time};
use crate::queue::Queue;
use crate::store::Measure;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, strum::Display, strum::EnumString, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Grouping {
    Lane,
    Source,
    Subject,
}

#[derive(Debug, Serialize)]
pub struct Stats {
    pub by: Grouping,
    pub since: Time,
    pub until: Time,
    pub state: QueueState,
    pub dispatchers: usize,
    /// How many of them claim jobs. The others are stopping or suspended.
    pub claiming_dispatchers: usize,
    /// All jobs in the queue, whenever they finished.
    pub counts: BTreeMap<State, u64>,
    /// Lanes in their usual order; sources and subjects with the deepest and most failing first.
    pub groups: Vec<Group>,
    /// Jobs that succeeded or failed in each equal part of the period.
    pub finished_over_time: Vec<u64>,
}

/// The figures of one lane, source or subject. A finished job counts only if it finished in the period.
#[derive(Debug, Default, Serialize)]
pub struct Group {
    /// `None` for the jobs without a source or subject.
    pub name: Option<String>,
    pub pending: u64,
    pub running: u64,
    pub succeeded: u64,
    pub failed: u64,
    pub cancelled: u64,
    /// The size of the payloads of its unfinished jobs.
    pub payload_bytes: u64,
    pub oldest_pending_seconds: Option<f64>,
    pub finished_per_hour: f64,
    /// From the enqueue to the first start.
    pub wait_seconds: Option<Quantiles>,
    /// From the first start to the end, retries included.
    pub run_seconds: Option<Quantiles>,
    /// The wait and the run time of each finished job.
    #[serde(skip)]
    samples: Vec<(f64, f64)>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Quantiles {
    pub median: f64,
    pub p95: f64,
}

const PARTS: usize = 24;

impl Queue {
    /// Reads each unfinished job, and each that finished in the last `period`, once.
    pub(crate) fn stats(&self, by: Grouping, period: Span) -> Result<Stats> {
        self.read(|tx| {
            let since = tx.now - period;
            let mut groups = HashMap::<Option<String>, Group>::new();
            let mut finished_over_time = vec![0; PARTS];
            tx.store.measure(since, |mut job| {
                let name = match by {
                    Grouping::Lane => Some(job.lane.to_string()),
                    Grouping::Source => job.source.take(),
                    Grouping::Subject => job.subject.take(),
                };
                if let Some(at) = job.finished_at
                    && job.stage.state() != State::Cancelled
                {
                    let part = seconds(at - since) / seconds(period) * PARTS as f64;
                    finished_over_time[(part as usize).min(PARTS - 1)] += 1;
                }
                groups.entry(name).or_default().add(&job, tx.now);
            })?;

            let groups = match by {
                Grouping::Lane => in_lane_order(groups, period),
                Grouping::Source | Grouping::Subject => busiest_first(groups, period),
            };
            Ok(Stats {
                by,
                since,
                until: tx.now,
                state: tx.state()?,
                dispatchers: self.presence.other_dispatchers(),
                claiming_dispatchers: self.presence.other_claiming_dispatchers(),
                counts: tx.counts(Lane::VARIANTS),
                groups,
                finished_over_time,
            })
        })
    }
}

/// Every lane is listed, even one without jobs.
fn in_lane_order(mut groups: HashMap<Option<String>, Group>, period: Span) -> Vec<Group> {
    let mut ordered = Vec::new();
    for lane in Lane::VARIANTS {
        let name = Some(lane.to_string());
        let group = groups.remove(&name).unwrap_or_default();
        ordered.push(group.close(name, period));
    }
    ordered
}

fn busiest_first(groups: HashMap<Option<String>, Group>, period: Span) -> Vec<Group> {
    let mut ordered: Vec<Group> = groups.into_iter().map(|(name, group)| group.close(name, period)).collect();
    let weight = |group: &Group| (group.pending + group.failed, group.succeeded);
    ordered.sort_by(|a, b| weight(b).cmp(&weight(a)).then_with(|| a.name.cmp(&b.name)));
    ordered
}

impl Group {
    fn add(&mut self, job: &Measure, now: Time) {
        let state = job.stage.state();
        match state {
            State::Pending => self.pending += 1,
            State::Running => self.running += 1,
            State::Succeeded => self.succeeded += 1,
            State::Failed => self.failed += 1,
            State::Cancelled => self.cancelled += 1,
        }
        if !state.is_finished() {
            self.payload_bytes += job.payload_size.unwrap_or(0);
        }
        if state == State::Pending {
            let age = seconds(now - job.enqueued_at);
            self.oldest_pending_seconds = Some(age.max(self.oldest_pending_seconds.unwrap_or(0.0)));
        }
        if state != State::Cancelled
            && let (Some(started), Some(finished)) = (job.started_at, job.finished_at)
        {
            self.samples.push((seconds(started - job.enqueued_at), seconds(finished - started)));
        }
    }

    /// Works out the rate and the quantiles, once all jobs are added.
    fn close(mut self, name: Option<String>, period: Span) -> Self {
        let (waits, runs) = std::mem::take(&mut self.samples).into_iter().unzip();
        let finished_per_hour = (self.succeeded + self.failed) as f64 * 3600.0 / seconds(period).max(1e-6);
        Self { name, finished_per_hour, wait_seconds: Quantiles::of(waits), run_seconds: Quantiles::of(runs), ..self }
    }
}

impl Quantiles {
    /// Uses the nearest-rank method.
    fn of(mut samples: Vec<f64>) -> Option<Self> {
        let mut at = |percent: usize| {
            let rank = (samples.len() * percent).div_ceil(100).checked_sub(1)?;
            Some(*samples.select_nth_unstable_by(rank, f64::total_cmp).1)
        };
        Some(Self { median: at(50)?, p95: at(95)? })
    }
}

fn seconds(span: Span) -> f64 {
    span.duration().as_secs_f64()
}
