//! What `stats` shows to people.

use std::fmt::Display;

use super::style::BOLD;
use super::table::{Table, or_dash, terminal_size};
use crate::model::{Size, Span};
use crate::queue::{Group, Stats};

const ROWS_SHOWN: usize = 20;
/// A narrower terminal gets two tables in place of one.
const WIDE_TERMINAL: u16 = 130;

/// A heading, and how to get the cell of one group.
type Column = (&'static str, fn(&Group) -> String);

const COUNTS: &[Column] = &[
    ("PENDING#", |group| group.pending.to_string()),
    ("RUNNING#", |group| group.running.to_string()),
    ("BYTES#", |group| Size(group.payload_bytes).to_string()),
    ("OLDEST#", |group| duration(group.oldest_pending_seconds)),
    ("DONE#", |group| group.succeeded.to_string()),
    ("FAILED#", |group| group.failed.to_string()),
];

const SPEEDS: &[Column] = &[
    ("PER HOUR#", |group| format!("{:.1}", group.finished_per_hour)),
    ("WAIT P50#", |group| duration(group.wait_seconds.map(|wait| wait.median))),
    ("WAIT P95#", |group| duration(group.wait_seconds.map(|wait| wait.p95))),
    ("RUN P50#", |group| duration(group.run_seconds.map(|run| run.median))),
    ("RUN P95#", |group| duration(group.run_seconds.map(|run| run.p95))),
];

pub fn render(stats: &Stats, period: Span) -> String {
    let is_narrow = terminal_size().is_some_and(|(width, _)| width < WIDE_TERMINAL);
    let mut sections = if is_narrow {
        vec![table(stats, COUNTS), table(stats, SPEEDS)]
    } else {
        vec![table(stats, &[COUNTS, SPEEDS].concat())]
    };
    let more = stats.groups.len().saturating_sub(ROWS_SHOWN);
    if more > 0 {
        sections.push(format!("and {more} more with fewer pending and failed jobs; --json has all\n"));
    }
    sections.push(chart(stats, period));
    sections.join("\n")
}

fn table(stats: &Stats, columns: &[Column]) -> String {
    let name_heading = format!("{}*", stats.by.to_string().to_uppercase());
    let mut headings = vec![name_heading.as_str()];
    headings.extend(columns.iter().map(|(heading, _)| heading));
    let mut table = Table::new(&headings);
    for group in stats.groups.iter().take(ROWS_SHOWN) {
        let mut cells = vec![group.name.as_deref().unwrap_or("(none)").to_owned()];
        cells.extend(columns.iter().map(|(_, cell)| cell(group)));
        let cells: Vec<&dyn Display> = cells.iter().map(|cell| cell as &dyn Display).collect();
        table.row(&cells);
    }
    table.render()
}

fn duration(seconds: Option<f64>) -> String {
    or_dash(seconds.map(|seconds| Span((seconds * 1e6) as i64).brief()))
}

/// How many jobs finished in each part of the period, as bars that are two characters wide.
fn chart(stats: &Stats, period: Span) -> String {
    const BARS: [char; 9] = ['·', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let parts = &stats.finished_over_time;
    let most = parts.iter().copied().max().unwrap_or(0);
    let mut bars = String::new();
    for count in parts {
        let height = (count * 8).div_ceil(most.max(1));
        bars.extend([BARS[height as usize]; 2]);
    }
    let part = Span(period.0 / parts.len() as i64).brief();
    format!("{BOLD}FINISHED{BOLD:#} in each {part} (most: {most})\n{} ago {bars} now\n", period.brief())
}
