//! Joining two sources into one.

use crate::model::{Error, Job, Pause, Result, Stage, Turn};
use crate::queue::Queue;
use crate::queue::enqueue::draft::check_source;
use crate::queue::transaction::Transaction;

impl Queue {
    /// From now on `old` means `new`. The unfinished jobs of both form one line, by id.
    ///
    /// Returns the name that both go by, which is not `new` if that was itself merged into another.
    pub fn merge_sources(&self, old: &str, new: &str) -> Result<String> {
        check_source(old)?;
        check_source(new)?;
        self.write(|tx| {
            let from = tx.store.resolve_source(old.into())?;
            let to = tx.store.resolve_source(new.into())?;
            if old == to {
                let message = format!("{new} already means {old}, so that merge would make a cycle");
                return Err(Error::Cycle { message });
            }
            if from != to {
                tx.merge(&from, &to)?;
                tx.refuse_cycles()?;
            }
            Ok(to)
        })
    }
}

impl Transaction<'_> {
    fn merge(&mut self, from: &str, to: &str) -> Result<()> {
        self.store.alias_source(from, to)?;
        for hold in self.store.holds_of_source(from)? {
            self.store.remove_pause(hold.scope, from, hold.job)?;
            let standing = self.store.find_pause(hold.scope, to, hold.job)?;
            if standing.is_none_or(|standing| hold.outlasts(&standing)) {
                self.store.add_pause(&Pause { target: to.into(), ..hold })?;
            }
        }
        for turn in self.store.in_source(from, Turn::FIRST..=Turn::LAST, usize::MAX)? {
            let mut job = self.store.job(turn.job())?;
            self.shift(&mut job, |tx, job: &mut Job| {
                job.source = Some(to.into());
                if job.stage != Stage::Running {
                    return tx.place(job);
                }
                // The line may have two holders now. It is free again when both have ended.
                tx.hold_lines(job.id, &job.lines())
            })?;
            self.settle_successor(&job)?;
        }
        self.settle_source(to)
    }
}
