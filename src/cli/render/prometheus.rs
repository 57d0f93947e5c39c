//! Statistics in Prometheus's text format. All are gauges: pruning makes any total fall.

use std::io::{self, Write};

use crate::model::text;
use crate::queue::{Group, Quantiles, QueueState, Stats};

/// Further labels, and the value.
type Samples = Vec<(&'static str, f64)>;
/// A name, a help text, and how to get the samples of one group.
type Metric = (&'static str, &'static str, fn(&Group) -> Samples);

const BY_GROUP: [Metric; 8] = [
    ("pending_jobs", "Jobs that wait.", |group| vec![("", group.pending as f64)]),
    ("running_jobs", "Jobs that run.", |group| vec![("", group.running as f64)]),
    ("payload_bytes", "Bytes in the payloads of unfinished jobs.", |group| vec![("", group.payload_bytes as f64)]),
    ("oldest_pending_seconds", "Age of the oldest pending job.", |group| {
        vec![("", group.oldest_pending_seconds.unwrap_or(0.0))]
    }),
    ("finished_jobs", "Jobs that finished in the period.", |group| {
        let counts = [
            (",state=\"succeeded\"", group.succeeded),
            (",state=\"failed\"", group.failed),
            (",state=\"cancelled\"", group.cancelled),
        ];
        counts.map(|(label, count)| (label, count as f64)).into()
    }),
    ("finished_per_hour", "Jobs that succeeded or failed, per hour of the period.", |group| {
        vec![("", group.finished_per_hour)]
    }),
    ("wait_seconds", "From enqueue to first start, in the period.", |group| quantiles(group.wait_seconds)),
    ("run_seconds", "From first start to finish, in the period.", |group| quantiles(group.run_seconds)),
];

fn quantiles(quantiles: Option<Quantiles>) -> Samples {
    let Some(quantiles) = quantiles else { return Vec::new() };
    vec![(",percentile=\"50\"", quantiles.median), (",percentile=\"95\"", quantiles.p95)]
}

pub fn write(out: &mut impl Write, stats: &Stats) -> io::Result<()> {
    let head = |out: &mut dyn Write, name: &str, help: &str| {
        writeln!(out, "# HELP padq_{name} {help}\n# TYPE padq_{name} gauge")
    };
    head(out, "dispatchers", "Live dispatchers.")?;
    writeln!(out, "padq_dispatchers {}", stats.dispatchers)?;
    head(out, "claiming_dispatchers", "Live dispatchers that are neither stopping nor suspended.")?;
    writeln!(out, "padq_claiming_dispatchers {}", stats.claiming_dispatchers)?;
    head(out, "paused", "Whether a pause or an upgrade window stops claims.")?;
    writeln!(out, "padq_paused {}", u8::from(stats.state != QueueState::Running))?;
    head(out, "jobs", "All jobs in the queue, by state.")?;
    for (state, count) in &stats.counts {
        writeln!(out, "padq_jobs{{state=\"{state}\"}} {count}")?;
    }
    for (name, help, samples) in BY_GROUP {
        head(out, name, help)?;
        for group in &stats.groups {
            let value = escape(group.name.as_deref().unwrap_or_default());
            for (labels, sample) in samples(group) {
                writeln!(out, "padq_{name}{{{}=\"{value}\"{labels}}} {sample}", stats.by)?;
            }
        }
    }
    Ok(())
}

/// The format knows three escapes. Any other control character is spelled out, behind an escaped backslash.
fn escape(name: &str) -> String {
    let escaped = |character: char| match character {
        '\\' | '"' | '\n' => character.escape_default().to_string(),
        _ if text::is_unsafe(character) => format!("\\{}", character.escape_unicode()),
        _ => character.into(),
    };
    name.chars().map(escaped).collect()
}
