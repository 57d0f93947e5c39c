use std::path::PathBuf;

use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use strum::VariantArray;

use crate::cli::context::Context;
use crate::cli::exit::{Exit, TRY_LATER};
use crate::cli::input::parsers::{not_empty, one_of};
use crate::cli::render::messages::{say, say_some};
use crate::cli::render::table::Table;
use crate::import::{self, Format, MigrateOptions, Migration};
use crate::model::{Error, IoContext, Result, limits};

#[derive(Args)]
#[command(after_help = "\
Running it again imports nothing twice. It exits with 1 if a file could not be imported, and with 75 if the queue \
filled up first.

Examples:
  padq migrate-legacy /srv/old/EventQueue --dry-run
  padq migrate-legacy ~/.local/share/pueue/state.json
  padq migrate-legacy \"$NQDIR\" --from nq --remove")]
pub struct MigrateLegacy {
    /// An Altiris event queue folder, pueue's state.json, or an nq folder
    path: PathBuf,
    /// The format [default: told from the names in PATH]
    #[arg(long, value_name = "FORMAT", ignore_case = true, value_parser = one_of(Format::VARIANTS))]
    from: Option<Format>,
    /// The subject of Altiris events [default: nse]
    #[arg(long, value_parser = not_empty)]
    subject: Option<String>,
    /// Only show what would be imported
    #[arg(long)]
    dry_run: bool,
    /// Delete each original once its job is on disk
    #[arg(long)]
    remove: bool,
}

const PROBLEMS_SHOWN: usize = 50;

impl MigrateLegacy {
    pub fn run(self, context: &mut Context) -> Exit {
        let options = self.options()?;
        let queue = if self.dry_run { context.find_or_empty()? } else { context.open()? };
        let style = ProgressStyle::with_template("{wide_bar} {pos}/{len}  ETA {eta}");
        let bar = ProgressBar::new(0).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
        let migration = import::migrate(&queue, &self.path, &options, &mut |done, total| {
            if done == 1 {
                bar.set_length(total as u64);
            }
            bar.set_position(done as u64);
        });
        bar.finish_and_clear();
        let migration = migration?;

        let printed = if context.json { context.print_json(&migration) } else { context.print(&table(&migration)) };
        // A failed write is returned last, so that it hides neither the problems nor their exit code.
        let printed = printed.and_then(|()| context.flush());
        say_some(migration.problems.iter().map(|problem| format!("{}: {}", problem.item, problem.reason)));
        say_some(migration.warnings.iter().chain(&migration.stopped));
        if self.dry_run {
            say("this was a dry run, and nothing was written");
        }
        if !migration.problems.is_empty() {
            return Ok(1);
        }
        if migration.stopped.is_some() {
            return Ok(TRY_LATER);
        }
        printed?;
        Ok(0)
    }

    fn options(&self) -> Result<MigrateOptions> {
        self.path.metadata().on_input(&self.path)?;
        let format = match self.from {
            Some(format) => {
                format.check(&self.path)?;
                format
            }
            None => Format::detect(&self.path)?,
        };
        if self.subject.is_some() && format != Format::Altiris {
            return Err(Error::Invalid(format!(
                "--subject is for Altiris events; the jobs of {format} are commands, which have no subject"
            )));
        }
        let subject = self.subject.clone().unwrap_or_else(|| "nse".into());
        limits::check_name("subject", &subject)?;
        Ok(MigrateOptions { format, subject, dry_run: self.dry_run, remove: self.remove })
    }
}

fn table(migration: &Migration) -> String {
    let mut table = Table::new(&["RESULT", "COUNT#", "WHAT*"]);
    if migration.imported.is_empty() {
        table.row(&[&"imported", &0, &format_args!("nothing new from {}", migration.format)]);
    }
    for (result, counts) in [("imported", &migration.imported), ("skipped", &migration.skipped)] {
        for (what, count) in counts {
            table.row(&[&result, count, what]);
        }
    }
    for problem in migration.problems.iter().take(PROBLEMS_SHOWN) {
        let name = problem.item.rsplit('/').next().unwrap_or_default();
        table.row(&[&"problem", &1, &format_args!("{name}: {}", problem.reason)]);
    }
    if migration.problems.len() > PROBLEMS_SHOWN {
        table.row(&[&"problem", &(migration.problems.len() - PROBLEMS_SHOWN), &"more; --json lists all"]);
    }
    if migration.removed > 0 {
        table.row(&[&"removed", &migration.removed, &"original files"]);
    }
    table.render()
}
