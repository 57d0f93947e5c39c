//! The flags that pick jobs.

use clap::Args;
use strum::VariantArray;

use super::parsers::{not_empty, one_of, since};
use crate::model::{Error, Filter, JobId, Lane, Result, Selection, State, Time};
use crate::queue::Queue;

#[derive(Args)]
#[command(next_help_heading = "Filters")]
pub struct Filters {
    /// Jobs in this state; may be repeated
    #[arg(long, value_delimiter = ',', ignore_case = true, value_parser = one_of(State::VARIANTS))]
    state: Vec<State>,
    /// Jobs in this lane; may be repeated
    #[arg(long, value_delimiter = ',', ignore_case = true, value_parser = one_of(Lane::VARIANTS))]
    lane: Vec<Lane>,
    /// Jobs of this source
    #[arg(long, value_parser = not_empty)]
    source: Option<String>,
    /// Jobs that name this padlock
    #[arg(long, value_name = "NAME", value_parser = not_empty)]
    lock: Option<String>,
    /// Messages with this subject
    #[arg(long, value_parser = not_empty)]
    subject: Option<String>,
    /// Jobs with exactly this label
    #[arg(long, value_name = "TEXT", value_parser = not_empty)]
    label: Option<String>,
    /// Jobs enqueued since this time, or within this duration
    #[arg(long, value_name = "WHEN", value_parser = since)]
    since: Option<Time>,
}

impl Filters {
    pub fn into_filter(self) -> Filter {
        let Self { state, lane, source, lock, subject, label, since } = self;
        Filter { states: state, lanes: lane, source, lock, subject, label, since }
    }

    /// Selects by ids or by filters. With neither, every job is meant, but only if `all` says so.
    pub fn select(self, ids: Vec<JobId>, all: bool) -> Result<Selection> {
        let filter = self.into_filter();
        let has_filter = filter != Filter::default();
        if !ids.is_empty() {
            if has_filter {
                return Err(Error::Invalid("give either ids or filters, not both".into()));
            }
            return Ok(Selection::Ids(ids));
        }
        if !has_filter && !all {
            return Err(Error::Invalid("say which jobs: give ids, a filter such as --source, or --all".into()));
        }
        Ok(Selection::Matching(filter))
    }
}

// Refuses a name that no job has, in the commands where a mistyped one would otherwise look like success.
// This is not a doc comment, because clap would show that as the description of each of those commands.
#[derive(Args)]
pub struct KnownNames {
    /// Exit with 0 even if no stored job has that label, source, subject or padlock
    #[arg(long, help_heading = "Filters")]
    allow_empty: bool,
}

impl KnownNames {
    pub fn check(&self, queue: &Queue, selection: &Selection) -> Result<()> {
        if !self.allow_empty
            && let Selection::Matching(filter) = selection
            && let Some(name) = queue.unknown_name(filter)?
        {
            return Err(Error::Refused(format!("no job has {name}; check the spelling, or add --allow-empty")));
        }
        Ok(())
    }
}
