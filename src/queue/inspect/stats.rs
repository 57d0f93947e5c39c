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

/// Of finished jobs, only those that finished in the period count.
#[derive(Debug, Default, Serialize)]
pub struct Group {
    /// `None` for the jobs without a source or subject.
    pub name: Option<String>,
    pub pending: u64,
    pub running: u64,
    pub succeeded: u64,
    pub failed: u64,
    pub cancelled: u64,
    /// In the payloads of unfinished jobs.
    pub payload_bytes: u64,
    pub oldest_pending_seconds: Option<f64>,
    pub finished_per_hour: f64,
    /// From the enqueue to the first start.
    pub wait_seconds: Option<Quantiles>,
    /// From the first start to the end, retries included.
    pub run_seconds: Option<Quantiles>,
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
                if let Some(at) = job.finished_at.filter(|_| job.stage.state() != State::Cancelled) {
                    let part = seconds(at - since) / seconds(period) * PARTS as f64;
                    finished_over_time[(part as usize).min(PARTS - 1)] += 1;
                }
                groups.entry(name).or_default().add(&job, tx.now);
            })?;

            let mut groups: Vec<Group> = if by == Grouping::Lane {
                let names = Lane::VARIANTS.iter().map(|lane| Some(lane.to_string()));
                names.map(|name| groups.remove(&name).unwrap_or_default().close(name, period)).collect()
            } else {
                groups.into_iter().map(|(name, group)| group.close(name, period)).collect()
            };
            if by != Grouping::Lane {
                let weight = |group: &Group| std::cmp::Reverse((group.pending + group.failed, group.succeeded));
                groups.sort_by(|a, b| (weight(a), &a.name).cmp(&(weight(b), &b.name)));
            }
            let (state, dispatchers, counts) =
                (tx.state()?, self.presence.other_dispatchers(), tx.counts(Lane::VARIANTS));
            let claiming_dispatchers = self.presence.other_claiming_dispatchers();
            Ok(Stats {
                by,
                since,
                until: tx.now,
                state,
                dispatchers,
                claiming_dispatchers,
                counts,
                groups,
                finished_over_time,
            })
        })
    }
}

impl Group {
    fn add(&mut self, job: &Measure, now: Time) {
        let state = job.stage.state();
        *match state {
            State::Pending => &mut self.pending,
            State::Running => &mut self.running,
            State::Succeeded => &mut self.succeeded,
            State::Failed => &mut self.failed,
            State::Cancelled => &mut self.cancelled,
        } += 1;
        if !state.is_finished() {
            self.payload_bytes += job.payload_size.unwrap_or(0);
        }
        if state == State::Pending {
            self.oldest_pending_seconds =
                Some(seconds(now - job.enqueued_at).max(self.oldest_pending_seconds.unwrap_or(0.0)));
        }
        if let (Some(started), Some(finished), false) = (job.started_at, job.finished_at, state == State::Cancelled) {
            self.samples.push((seconds(started - job.enqueued_at), seconds(finished - started)));
        }
    }

    fn close(mut self, name: Option<String>, period: Span) -> Self {
        let (waits, runs) = std::mem::take(&mut self.samples).into_iter().unzip();
        let finished_per_hour = (self.succeeded + self.failed) as f64 * 3600.0 / seconds(period).max(1e-6);
        Self { name, finished_per_hour, wait_seconds: Quantiles::of(waits), run_seconds: Quantiles::of(runs), ..self }
    }
}

impl Quantiles {
    /// By nearest rank.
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
