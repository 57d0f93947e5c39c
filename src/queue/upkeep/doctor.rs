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
            findings.extend(self.read(|tx| tx.store.find_job(id)?.map_or(Ok(None), |job| tx.payload_problem(&job)))?);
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
                findings.extend(self.scheduling_problem(&job)?.map(|problem| format!("job {id} {problem}")));
                unreadable.extend(self.payload_problem(&job)?.map(|_| id));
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
        let expected = self.ineligibility(job)?;
        if job.stage.is_pending() && expected.map_or(!job.stage.is_eligible(), |stage| stage != job.stage) {
            return Ok(Some("waits for something other than what it should"));
        }
        if job.stage.is_pending() && !job.stage.is_eligible() {
            return Ok(None);
        }
        let (turn, lines) = (if job.stage == Stage::Running { Turn::holding(job.id) } else { job.turn }, job.lines());
        for need in &lines {
            if !self.store.is_in_line(&need.line, need.mode, turn)? {
                return Ok(Some("is missing from the line of a padlock or source"));
            }
        }
        if job.stage == Stage::Running {
            let is_crowded = job.is_exclusive()
                && job.enclosing_job.is_none()
                && self.store.count_in([Stage::Running], &Lane::DISPATCHED) > u64::from(!job.is_run_by_caller());
            return Ok(is_crowded.then_some("is exclusive but does not run alone"));
        }
        if let Some(group) = Group::followed_by(job) {
            return self.store.follower_problem(job, &group);
        }
        let wait_list =
            lines.iter().find(|need| Some(&need.line) == job.parked_on.as_ref()).filter(|_| job.stage == Stage::Parked);
        let Some(wait_list) = wait_list else {
            return Ok((job.stage == Stage::Parked).then_some("is parked on a line that it does not need"));
        };
        let is_first =
            self.store.next_waiter(&wait_list.line, job.lane as u8)?.is_some_and(|(_, first, _)| first == job.turn);
        let fits = is_first && self.first_conflict(job, std::slice::from_ref(wait_list))?.is_none();
        Ok(fits.then_some("could take its padlock but was not woken"))
    }

    fn payload_problem(&self, job: &Job) -> Result<Option<String>> {
        if job.payload.is_none() || job.stage.is_finished() && !job.is_replayable() {
            return Ok(None);
        }
        let problem = self
            .store
            .payload(job)?
            .map_or(Some("its payload is missing".into()), |payload| Some(payload.open().err()?.to_string()));
        Ok(problem.map(|problem| format!("job {}: {problem}", job.id)))
    }
}
