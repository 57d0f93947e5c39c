//! Jobs that need the same several shared or counted padlocks wait as one.
//!
//! Such padlocks admit many jobs at once. If each job waited by itself, all would move from one bench to the next
//! whenever one padlock became free while another was busy. But a padlock that stops a job stops every later job in
//! its line, so only the earliest of a [`Group`] in each lane, its *leader*, needs to wait for the padlocks. The others,
//! its *followers*, are parked on the group's own bench, which is never woken.
//!
//! The invariant is that each follower has an earlier leader, which is on the bench of one of the group's padlocks.
//! When the leader leaves the group, the first follower takes its place on that bench.

use crate::model::{Group, Job, Line, Need, Result, Stage, Turn};
use crate::queue::transaction::Step;

impl Step<'_> {
    /// Those of a job's lines in which a crowd can wait with it. The job stands in them already.
    pub(crate) fn crowd_lines(&self, needs: &[Need]) -> Result<Vec<Line>> {
        let candidates: Vec<&Need> = needs.iter().filter(|need| self.admits_many(need)).collect();
        if let [only] = candidates[..] {
            return Ok(vec![only.line.clone()]);
        }
        let mut lines = Vec::new();
        for need in candidates {
            // A padlock that only this job wants would set it apart from jobs that are otherwise the same.
            let has_company = self.tx.ahead_in_line(&need.line, need.mode, Turn::LAST, 2)?.len() == 2;
            if has_company {
                lines.push(need.line.clone());
            }
        }
        Ok(lines)
    }

    /// Makes a job that has just been given a bench the leader or a follower of its group, if it belongs in one.
    /// The caller stores it.
    pub(crate) fn join_group(&self, job: &mut Job, crowd_lines: &[Line]) -> Result<()> {
        // A job that waits for something of its own must not hold the others up.
        let waits_with_crowd = job.bench.as_ref().is_some_and(|bench| crowd_lines.contains(bench));
        // No claim ever moves a `run` between benches, so it would gain nothing.
        if crowd_lines.len() < 2 || !waits_with_crowd || job.is_run_by_caller() {
            return Ok(());
        }
        let group = Group::of(crowd_lines);
        match self.tx.leader(&group, job.lane)? {
            Some(leader) if leader < job.turn => {
                job.stage = Stage::Parked;
                job.bench = Some(group.bench().clone());
                Ok(())
            }
            Some(overtaken) => {
                // That job now waits by itself, and becomes a follower when it is next parked.
                self.tx.remove_leader(overtaken)?;
                self.tx.add_leader(&group, job.lane, job.turn)
            }
            None => self.tx.add_leader(&group, job.lane, job.turn),
        }
    }

    /// Whether the job leads a group all of which needs this line.
    pub(crate) fn leads_group_in(&self, job: &Job, line: &Line) -> Result<bool> {
        let group = self.tx.group_led_by(job.turn)?;
        Ok(group.is_some_and(|group| group.lines().contains(line)))
    }

    /// If the job leads a group, gives its place to the first follower. The caller then wakes the job's bench.
    pub(crate) fn hand_over_group(&self, job: &Job) -> Result<()> {
        let Some(bench) = &job.bench else { return Ok(()) };
        let Some(group) = self.tx.group_led_by(job.turn)? else { return Ok(()) };
        self.tx.remove_leader(job.turn)?;
        if let Some(follower) = self.tx.first_follower(&group, job.lane)? {
            self.tx.move_to_bench(follower.job(), bench)?;
            self.tx.add_leader(&group, job.lane, follower)?;
        }
        Ok(())
    }
}
