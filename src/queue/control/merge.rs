//! Joining two sources into one.

use crate::model::{Error, Job, Pause, Result, Stage, Turn};
use crate::queue::Queue;
use crate::queue::transaction::Step;

impl Queue {
    /// From now on `old` means `new`. The unfinished jobs of both form one line, by id.
    ///
    /// Returns the name that both go by, which is not `new` if that was itself merged into another.
    pub fn merge_sources(&self, old: &str, new: &str) -> Result<String> {
        [old, new].into_iter().try_for_each(crate::queue::enqueue::draft::check_source)?;
        self.write(|step| {
            let (from, to) = (step.tx.resolve_source(old.into())?, step.tx.resolve_source(new.into())?);
            if old == to {
                return Err(Error::Refused(format!("{new} already means {old}, so that merge would make a cycle")));
            }
            if from != to {
                step.merge(&from, &to)?;
                step.refuse_cycles()?;
            }
            Ok(to)
        })
    }
}

impl Step<'_> {
    fn merge(&mut self, from: &str, to: &str) -> Result<()> {
        self.tx.alias_source(from, to)?;
        for hold in self.tx.holds_of_source(from)? {
            self.tx.remove_pause(hold.scope, from, hold.job)?;
            let standing = self.tx.find_pause(hold.scope, to, hold.job)?;
            if standing.is_none_or(|standing| hold.outlasts(&standing)) {
                self.tx.add_pause(&Pause { target: to.into(), ..hold })?;
            }
        }
        for turn in self.tx.in_source(from, Turn::FIRST..=Turn::LAST, usize::MAX)? {
            let mut job = self.tx.job(turn.job())?;
            self.shift(&mut job, |step, job: &mut Job| {
                job.source = Some(to.into());
                if job.stage != Stage::Running {
                    return step.place(job);
                }
                // The line may have two holders now. It is free again when both have ended.
                step.hold_lines(job.id, &job.lines())
            })?;
            self.settle_successor(&job)?;
        }
        self.settle_source(to)
    }
}
