use clap::Args;
use strum::VariantArray;

use crate::cli::context::Context;
use crate::cli::exit::Exit;
use crate::cli::input::parsers::{one_of, since};
use crate::cli::render::{prometheus, stats_view};
use crate::model::Time;
use crate::queue::Grouping;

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

impl Stats {
    pub fn run(self, context: &mut Context) -> Exit {
        let period = Time::now() - self.since;
        let stats = context.find()?.stats(self.by, period)?;
        if context.json {
            context.print_json(&stats)?;
        } else if self.prometheus {
            prometheus::write(&mut context.out, &stats)?;
        } else {
            context.print(&stats_view::render(&stats, period))?;
        }
        Ok(0)
    }
}
