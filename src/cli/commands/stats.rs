use clap::Args;
use strum::VariantArray;

use crate::cli::context::Context;
use crate::cli::input::parsers::{one_of, since};
use crate::cli::render::output::{BOLD, Status};
use crate::cli::render::prometheus;
use crate::cli::render::table::{Table, or_dash, terminal_size};
use crate::model::{Size, Span, Time};
use crate::queue::{self, Grouping, Quantiles};

#[derive(Args)]
#[command(after_help = "\
Examples:
  padq stats --since 1h
  padq stats --by source
  padq stats --prometheus > padq.prom.new && mv padq.prom.new padq.prom")]
pub struct Stats {
    /// Count the jobs that finished within this duration, or since this time
    #[arg(long, value_name = "WHEN", default_value = "24h", value_parser = since)]
    since: Time,
    /// What each row stands for
    #[arg(long, default_value = "lane", ignore_case = true, value_parser = one_of(Grouping::VARIANTS))]
    by: Grouping,
    /// Print Prometheus's text format, as node_exporter's textfile collector reads it
    #[arg(long, conflicts_with = "json")]
    prometheus: bool,
}

const ROWS_SHOWN: usize = 20;

impl Stats {
    pub fn run(self, context: &mut Context) -> Status {
        let period = Time::now() - self.since;
        let stats = context.find()?.stats(self.by, period)?;
        match (context.json, self.prometheus) {
            (true, _) => context.print_json(&stats)?,
            (_, true) => prometheus::write(&mut context.out, &stats)?,
            _ => context.print(&(tables(&stats) + &chart(&stats, period)))?,
        }
        Ok(0)
    }
}

/// One wide table, or two where the terminal is narrow.
fn tables(stats: &queue::Stats) -> String {
    let name = format!("{}*", stats.by.to_string().to_uppercase());
    let headings = [
        &name,
        "PENDING#",
        "RUNNING#",
        "BYTES#",
        "OLDEST#",
        "DONE#",
        "FAILED#",
        "PER HOUR#",
        "WAIT P50#",
        "WAIT P95#",
        "RUN P50#",
        "RUN P95#",
    ];
    let brief = |seconds: f64| Span((seconds * 1e6) as i64).brief();
    let both = |quantiles: Option<Quantiles>| {
        [quantiles.map(|q| q.median), quantiles.map(|q| q.p95)].map(|seconds| or_dash(seconds.map(brief)))
    };
    let is_narrow = terminal_size().is_some_and(|(width, _)| width < 130);
    let parts: &[&[usize]] = if is_narrow {
        &[&[0, 1, 2, 3, 4, 5, 6], &[0, 7, 8, 9, 10, 11]]
    } else {
        &[&[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]]
    };
    let mut text = String::new();
    for columns in parts {
        let mut table = Table::new(&columns.iter().map(|&column| headings[column]).collect::<Vec<_>>());
        for group in stats.groups.iter().take(ROWS_SHOWN) {
            let ([wait_median, wait_p95], [run_median, run_p95]) = (both(group.wait_seconds), both(group.run_seconds));
            let cells: [&dyn std::fmt::Display; 12] = [
                &group.name.as_deref().unwrap_or("(none)"),
                &group.pending,
                &group.running,
                &Size(group.payload_bytes),
                &or_dash(group.oldest_pending_seconds.map(brief)),
                &group.succeeded,
                &group.failed,
                &format!("{:.1}", group.finished_per_hour),
                &wait_median,
                &wait_p95,
                &run_median,
                &run_p95,
            ];
            table.row(&columns.iter().map(|&column| cells[column]).collect::<Vec<_>>());
        }
        text = text + &table.render() + "\n";
    }
    match stats.groups.len().saturating_sub(ROWS_SHOWN) {
        0 => text,
        more => format!("{text}and {more} more with fewer pending and failed jobs; --json has all\n\n"),
    }
}

fn chart(stats: &queue::Stats, period: Span) -> String {
    const BARS: [char; 9] = ['·', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let parts = &stats.finished_over_time;
    let most = parts.iter().copied().max().unwrap_or(0);
    let bars: String = parts.iter().flat_map(|count| [BARS[(count * 8).div_ceil(most.max(1)) as usize]; 2]).collect();
    let part = Span(period.0 / parts.len() as i64).brief();
    format!("{BOLD}FINISHED{BOLD:#} in each {part} (most: {most})\n{} ago {bars} now\n", period.brief())
}
