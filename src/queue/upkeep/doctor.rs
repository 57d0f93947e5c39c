//! Checking a queue against everything that must be true of it.

use crate::model::{Error, Filter, Group, Job, JobId, Lane, Result, Stage, State, Turn};
use crate::presence::describe_doubt;
use crate::queue::Queue;
use crate::queue::transaction::Transaction;

const MOST_FINDINGS: usize = 100;

impl Queue {
    /// Checks the file and every invariant, and changes nothing. A sound queue has no findings.
    pub fn doctor(&self) -> Result<Vec<String>> {
        let (mut findings, unreadable) = self.read(|tx| {
            if let Some(damage) = tx.store.damage()?.first() {
                let name = self.path().display();
                return Err(Error::Unusable(format!("{name} is damaged ({damage}); restore a backup")));
            }
            tx.examine()
        })?;
        // A job that has finished since has rightly lost its payload, so these are looked at again.
        for id in unreadable {
            let problem = self.read(|tx| match tx.store.find_job(id)? {
                Some(job) => tx.payload_problem(&job),
                None => Ok(None),
            })?;
            if let Some(problem) = problem {
                findings.push(problem);
            }
        }
        findings.extend(self.doubtful_jobs()?.into_iter().map(|(job, doubt)| describe_doubt(job, doubt)));
        findings.extend(self.file_problems());
        findings.truncate(MOST_FINDINGS);
        Ok(findings)
    }

    fn file_problems(&self) -> Vec<String> {
        let mut problems = Vec::new();
        if self.store.links() > 1 {
            let name = self.path().display();
            problems.push(format!("{name} has another hard link, which is no copy and cannot be used; remove it"));
        }
        for (folder, error) in self.files().unwritable_folders() {
            problems.push(format!("the folder {} cannot be written: {error}", folder.display()));
        }
        problems
    }
}

impl Transaction<'_> {
    /// Returns the findings, and the jobs whose payloads could not be read.
    pub(crate) fn examine(&self) -> Result<(Vec<String>, Vec<JobId>)> {
        let mut findings = self.store.inconsistencies()?;
        let mut unreadable = Vec::new();
        let mut places = 0;
        let states = vec![State::Pending, State::Running, State::Failed, State::Cancelled];
        for id in self.matching(Filter { states, ..Filter::default() }, usize::MAX)? {
            let job = self.store.job(id)?;
            if job.stage.is_eligible() || job.stage == Stage::Running {
                places += job.lines().len() as u64;
            }
            if findings.len() + unreadable.len() < MOST_FINDINGS {
                if let Some(problem) = self.scheduling_problem(&job)? {
                    findings.push(format!("job {id} {problem}"));
                }
                if self.payload_problem(&job)?.is_some() {
                    unreadable.push(id);
                }
            }
        }
        if places != self.store.places_in_lines()? {
            findings.push("a padlock is held or awaited for a job that has no need of it".into());
        }
        Ok((findings, unreadable))
    }

    fn scheduling_problem(&self, job: &Job) -> Result<Option<&'static str>> {
        if job.stage.is_finished() {
            return Ok(None);
        }
        if job.stage.is_pending() && !self.is_in_right_stage(job)? {
            return Ok(Some("waits for something other than what it should"));
        }
        if job.stage.is_pending() && !job.stage.is_eligible() {
            return Ok(None);
        }
        if !self.is_in_all_its_lines(job)? {
            return Ok(Some("is missing from the line of a padlock or source"));
        }
        if job.stage == Stage::Running {
            if self.is_exclusive_but_not_alone(job) {
                return Ok(Some("is exclusive but does not run alone"));
            }
            return Ok(None);
        }
        if let Some(group) = Group::followed_by(job) {
            return self.store.follower_problem(job, &group);
        }
        if job.stage == Stage::Parked {
            return self.parking_problem(job);
        }
        Ok(None)
    }

    fn is_in_right_stage(&self, job: &Job) -> Result<bool> {
        Ok(match self.ineligibility(job)? {
            Some(stage) => job.stage == stage,
            None => job.stage.is_eligible(),
        })
    }

    fn is_in_all_its_lines(&self, job: &Job) -> Result<bool> {
        let turn = if job.stage == Stage::Running { Turn::holding(job.id) } else { job.turn };
        for need in job.lines() {
            if !self.store.is_in_line(&need.line, need.mode, turn)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn is_exclusive_but_not_alone(&self, job: &Job) -> bool {
        // A nested `run` shares the instance mutex of its enclosing job.
        if !job.is_exclusive() || job.enclosing_job.is_some() {
            return false;
        }
        let dispatched = self.store.count_in([Stage::Running], &Lane::DISPATCHED);
        let itself = if job.is_run_by_caller() { 0 } else { 1 };
        dispatched > itself
    }

    fn parking_problem(&self, job: &Job) -> Result<Option<&'static str>> {
        let Some(need) = job.lines().into_iter().find(|need| Some(&need.line) == job.parked_on.as_ref()) else {
            return Ok(Some("is parked on a line that it does not need"));
        };
        let next_waiter = self.store.next_waiter(&need.line, job.lane)?;
        let is_first = next_waiter.is_some_and(|(_, first, _)| first == job.turn);
        if is_first && self.first_conflict(job, &[need])?.is_none() {
            return Ok(Some("could take its padlock but was not woken"));
        }
        Ok(None)
    }

    fn payload_problem(&self, job: &Job) -> Result<Option<String>> {
        let can_run = !job.stage.is_finished() || job.is_replayable();
        if job.payload.is_none() || !can_run {
            return Ok(None);
        }
        let Some(payload) = self.store.payload(job)? else {
            return Ok(Some(format!("job {}: its payload is missing", job.id)));
        };
        Ok(payload.open().err().map(|error| format!("job {}: {error}", job.id)))
    }
}
