//! Jobs that need the same several shared or counted padlocks wait as one.
//!
//! Such padlocks admit many jobs at once. If each job waited by itself, all would move from one wait list to the next
//! whenever one padlock became free while another was busy. But a padlock that stops a job stops every later job in
//! its line, so only the earliest of a [`Group`] in each lane, its *leader*, needs to wait for the padlocks. The others,
//! its *followers*, are parked on the group's own wait list, which is never woken.
//!
//! The invariant is that each follower has an earlier leader, which is on the wait list of one of the group's padlocks.
//! When the leader leaves the group, the first follower takes its place on that wait list.

use crate::model::{Group, Job, Line, Need, Result, Stage, Turn};
use crate::queue::transaction::Transaction;

impl Transaction<'_> {
    /// Those of a job's lines in which a crowd can wait with it. The job stands in them already.
    pub(crate) fn crowd_lines(&self, needs: &[Need]) -> Result<Vec<Line>> {
        let candidates: Vec<&Need> = needs.iter().filter(|need| self.admits_many(need)).collect();
        if let [only] = candidates[..] {
            return Ok(vec![only.line.clone()]);
        }
        let mut lines = Vec::new();
        for need in candidates {
            // A padlock that only this job wants would set it apart from jobs that are otherwise the same.
            let has_company = self.store.ahead_in_line(&need.line, need.mode, Turn::LAST, 2)?.len() == 2;
            if has_company {
                lines.push(need.line.clone());
            }
        }
        Ok(lines)
    }

    /// Makes a job that has just been given a wait list the leader or a follower of its group, if it belongs in one.
    /// The caller stores it.
    pub(crate) fn join_group(&self, job: &mut Job, crowd_lines: &[Line]) -> Result<()> {
        // A job that waits for something of its own must not hold the others up.
        let waits_with_crowd = job.parked_on.as_ref().is_some_and(|wait_list| crowd_lines.contains(wait_list));
        // No claim ever moves a `run` between wait lists, so it would gain nothing.
        if crowd_lines.len() < 2 || !waits_with_crowd || job.is_run_by_caller() {
            return Ok(());
        }
        let group = Group::of(crowd_lines);
        match self.store.leader(&group, job.lane)? {
            Some(leader) if leader < job.turn => {
                job.stage = Stage::Parked;
                job.parked_on = Some(group.wait_list().clone());
                Ok(())
            }
            Some(overtaken) => {
                // That job now waits by itself, and becomes a follower when it is next parked.
                self.store.remove_leader(overtaken)?;
                self.store.add_leader(&group, job.lane, job.turn)
            }
            None => self.store.add_leader(&group, job.lane, job.turn),
        }
    }

    /// Whether the job leads a group all of which needs this line.
    pub(crate) fn leads_group_in(&self, job: &Job, line: &Line) -> Result<bool> {
        let group = self.store.group_led_by(job.turn)?;
        Ok(group.is_some_and(|group| group.lines().contains(line)))
    }

    /// If the job leads a group, gives its place to the first follower. The caller then wakes the job's wait list.
    pub(crate) fn hand_over_group(&self, job: &Job) -> Result<()> {
        let Some(wait_list) = &job.parked_on else { return Ok(()) };
        let Some(group) = self.store.group_led_by(job.turn)? else { return Ok(()) };
        self.store.remove_leader(job.turn)?;
        if let Some(follower) = self.store.first_follower(&group, job.lane)? {
            self.store.move_to_wait_list(follower.job(), wait_list)?;
            self.store.add_leader(&group, job.lane, follower)?;
        }
        Ok(())
    }
}
