//! Checks of the file and of what its tables say about each other.

use std::collections::BTreeSet;

use const_format::formatcp;
use strum::VariantArray;

use super::sql::{CANCELLED, FAILED, FAILURE_SCOPE, IS_FINISHED, IS_UNFINISHED, JOB_SCOPE, RUNNING, SUCCEEDED};
use super::tally::Tally;
use super::transaction::Tx;
use crate::model::{Cutoff, Group, Job, JobId, Lane, Line, Result, Stage, Turn};

/// What must never be found, and the query that would find it.
const INVARIANTS: &[(&str, &str)] = &[
    (
        "is running without an attempt",
        formatcp!("SELECT id FROM jobs WHERE stage = {RUNNING} AND id NOT IN (SELECT job FROM running)"),
    ),
    (
        "has an attempt under way but is not running",
        formatcp!("SELECT job FROM running WHERE NOT EXISTS (SELECT 1 FROM jobs WHERE id = job AND stage = {RUNNING})"),
    ),
    ("shares its record", "SELECT min(job) FROM running GROUP BY record HAVING count(*) > 1"),
    (
        "lacks a record of an attempt",
        formatcp!(
            "SELECT id FROM jobs WHERE attempts - (stage = {RUNNING}) != (SELECT count(*) FROM attempts WHERE job = id)"
        ),
    ),
    ("is gone but has attempts", "SELECT job FROM attempts WHERE job NOT IN (SELECT id FROM jobs)"),
    ("is gone but has a payload", "SELECT job FROM payloads WHERE job NOT IN (SELECT id FROM jobs)"),
    (
        "is gone or has succeeded but is still a firing",
        formatcp!(
            "SELECT job FROM firings WHERE NOT EXISTS (SELECT 1 FROM jobs WHERE id = job AND stage != {SUCCEEDED})"
        ),
    ),
    ("is gone but is owed a copy", "SELECT job FROM copies WHERE job NOT IN (SELECT id FROM jobs)"),
    (
        "is gone or finished but is paused",
        formatcp!(
            "SELECT job FROM pauses WHERE scope = {JOB_SCOPE} AND NOT EXISTS (SELECT 1 FROM jobs WHERE id = job AND ({IS_UNFINISHED} OR stage = {CANCELLED} AND has_parents))"
        ),
    ),
    (
        "holds its source but has not failed",
        formatcp!(
            "SELECT job FROM pauses WHERE scope = {FAILURE_SCOPE} AND NOT EXISTS (SELECT 1 FROM jobs WHERE id = job AND stage = {FAILED})"
        ),
    ),
    (
        "depends on a job that is gone or has succeeded",
        formatcp!(
            "SELECT child FROM dependencies WHERE NOT EXISTS (SELECT 1 FROM jobs WHERE id = parent AND stage != {SUCCEEDED})"
        ),
    ),
    (
        "is pending but depends on a job that did not succeed",
        formatcp!(
            "SELECT child FROM dependencies JOIN jobs p ON p.id = parent JOIN jobs c ON c.id = child WHERE p.{IS_FINISHED} AND c.{IS_UNFINISHED}"
        ),
    ),
    (
        "has lost its environment",
        "SELECT id FROM jobs WHERE environment NOT IN (SELECT id FROM environments) AND environment IS NOT NULL OR overrides NOT IN (SELECT id FROM environments) AND overrides IS NOT NULL",
    ),
    (
        "has succeeded but keeps its environment",
        formatcp!("SELECT id FROM jobs WHERE stage = {SUCCEEDED} AND coalesce(environment, overrides) IS NOT NULL"),
    ),
    ("has an id that was not given out", "SELECT id FROM jobs WHERE id > (SELECT value FROM tallies WHERE name = 0)"),
];

const RECOUNTS: &[(Tally, &str, &str)] = &[
    (
        Tally::PayloadBytes,
        "payload bytes",
        formatcp!("SELECT sum(payload_size) FROM jobs WHERE payload_file IS NOT NULL AND {IS_UNFINISHED}"),
    ),
    (Tally::Pauses, "pauses", "SELECT count(*) FROM pauses"),
    (Tally::Aliases, "merged sources", "SELECT count(*) FROM aliases"),
    (Tally::Sharers, "sharers", "SELECT count(*) FROM lines WHERE mode = 1"),
    (Tally::Groups, "groups", "SELECT count(*) FROM leaders"),
    (Tally::Copies, "owed copies", "SELECT count(*) FROM copies"),
];

const MISCOUNTED_ENVIRONMENTS: &str = "
    SELECT count(*) FROM (SELECT 1 FROM (
        SELECT environment AS id, 1 AS users FROM jobs UNION ALL SELECT overrides, 1 FROM jobs
        UNION ALL SELECT id, -users FROM environment_users
        UNION ALL SELECT id, -1 FROM environments WHERE id NOT IN (SELECT id FROM environment_users WHERE users > 0)
    ) WHERE id IS NOT NULL GROUP BY id HAVING sum(users) != 0)";

impl Tx<'_> {
    /// What SQLite's own check of every page and index finds, or else what the environments' hashes show.
    pub fn damage(&self) -> Result<Vec<String>> {
        let mut findings: Vec<String> = self.values("PRAGMA integrity_check(20)", [])?;
        findings.retain(|finding| finding != "ok");
        if findings.is_empty() && !self.are_environments_intact()? {
            findings.push("an environment is altered".into());
        }
        if !findings.is_empty() {
            super::open::leave_untouched(&self.store.connection, &self.store.path);
        }
        Ok(findings)
    }

    pub fn inconsistencies(&self) -> Result<Vec<String>> {
        let mut findings = Vec::new();
        for (finding, sql) in INVARIANTS {
            findings.extend(self.some::<JobId>(sql, [], 10)?.iter().map(|job| format!("job {job} {finding}")));
        }
        for &(tally, what, sql) in RECOUNTS {
            let (kept, found) = (self.tally(tally), self.value::<i64>(sql, [])?.unwrap_or(0));
            if kept != found {
                findings.push(format!("the kept total of {what} is {kept}, but there are {found}"));
            }
        }
        let counts: Vec<(Stage, Lane, u64)> =
            self.all("SELECT stage, lane, count(*) FROM jobs GROUP BY 1, 2", [], |row| row.try_into())?;
        for (&stage, &lane) in
            Stage::VARIANTS.iter().flat_map(|stage| Lane::VARIANTS.iter().map(move |lane| (stage, lane)))
        {
            let found = counts.iter().find(|count| (count.0, count.1) == (stage, lane)).map_or(0, |count| count.2);
            let kept = self.count(stage, lane);
            if kept != found {
                let state = stage.state();
                findings
                    .push(format!("the kept count of {state} jobs in lane {lane} is {kept}, but there are {found}"));
            }
        }
        if self.value(MISCOUNTED_ENVIRONMENTS, [])? != Some(0) {
            findings.push("an environment is kept for the wrong number of jobs".into());
        }
        let sql = "SELECT (SELECT count(*) FROM events) - total(last_event - first_event + 1) != 0 FROM batches";
        if self.value(sql, [])? == Some(true) {
            findings.push("the clocks' batches do not add up to their events".into());
        }
        if self.value::<i64>("SELECT 1 FROM aliases WHERE source IN (SELECT alias FROM aliases)", [])?.is_some() {
            findings.push("a merged source leads to another merged source".into());
        }
        findings.extend(self.misplaced_cutoffs()?);
        findings.extend(self.unfit_leaders()?);
        Ok(findings)
    }

    fn misplaced_cutoffs(&self) -> Result<Vec<String>> {
        let settings = self.settings()?;
        let mut lines = BTreeSet::from_iter(self.lines_with_cutoffs()?);
        lines.extend(settings.locks.keys().map(|name| Line::padlock(name)));
        let mut findings = Vec::new();
        for line in lines {
            let capacity = settings.capacity(&line);
            let takers = self.takers_after(&line, Turn::FIRST, capacity)?;
            let expected = match takers.last() {
                Some(&last) if capacity > 1 => Cutoff { units: takers.len() as u32, last },
                _ => Cutoff::EMPTY,
            };
            if self.cutoff(&line)? != expected {
                findings.push(format!("the kept count of the units of {line} does not match its line"));
            }
        }
        Ok(findings)
    }

    fn unfit_leaders(&self) -> Result<Vec<String>> {
        let mut findings = Vec::new();
        for (group, lane, turn) in self.leaders()? {
            let is_fit = self.find_job(turn.job())?.is_some_and(|job| {
                let is_in_place = job.stage.is_eligible() && job.lane == lane && job.turn == turn;
                let waits_for_group = job.parked_on.as_ref().is_some_and(|wait_list| group.lines().contains(wait_list));
                is_in_place && waits_for_group && needs_all_of(&job, &group)
            });
            if !is_fit {
                findings
                    .push(format!("job {} leads a group of waiters but does not wait for its padlocks", turn.job()));
            }
        }
        Ok(findings)
    }

    /// What is wrong with a job that is on this group's wait list.
    pub fn follower_problem(&self, job: &Job, group: &Group) -> Result<Option<&'static str>> {
        if job.stage != Stage::Parked || !needs_all_of(job, group) {
            return Ok(Some("is in a group of waiters to which it does not belong"));
        }
        let has_leader = self.leader(group, job.lane)?.is_some_and(|leader| leader < job.turn);
        Ok(if has_leader { None } else { Some("is in a group of waiters that no earlier job leads") })
    }

    pub fn places_in_lines(&self) -> Result<u64> {
        Ok(self.value("SELECT count(*) FROM lines", [])?.unwrap_or(0))
    }
}

fn needs_all_of(job: &Job, group: &Group) -> bool {
    let needs = job.lines();
    group.lines().iter().all(|line| needs.iter().any(|need| need.line == *line))
}
