//! The leaders of groups. Their followers are found through the group's bench.

use super::tallies::Tally;
use super::transaction::Tx;
use crate::model::{Group, JobId, Lane, Line, Result, Turn};

impl Tx<'_> {
    pub fn leader(&self, group: &Group, lane: Lane) -> Result<Option<Turn>> {
        self.value("SELECT turn FROM leaders WHERE bench = ? AND lane = ?", (group.bench(), lane))
    }

    pub fn group_led_by(&self, turn: Turn) -> Result<Option<Group>> {
        if self.tally(Tally::Groups) == 0 {
            return Ok(None);
        }
        Ok(self.value("SELECT bench FROM leaders WHERE turn = ?", [turn])?.map(Group))
    }

    pub fn add_leader(&self, group: &Group, lane: Lane, turn: Turn) -> Result<()> {
        self.run("INSERT OR FAIL INTO leaders (turn, bench, lane) VALUES (?, ?, ?)", (turn, group.bench(), lane))?;
        self.add_to(Tally::Groups, 1);
        Ok(())
    }

    pub fn remove_leader(&self, turn: Turn) -> Result<()> {
        self.run("DELETE FROM leaders WHERE turn = ?", [turn])?;
        self.add_to(Tally::Groups, -1);
        Ok(())
    }

    pub fn first_follower(&self, group: &Group, lane: Lane) -> Result<Option<Turn>> {
        let sql = "SELECT turn FROM jobs INDEXED BY benched WHERE bench = ? AND lane = ? ORDER BY turn";
        self.value(sql, (group.bench(), lane))
    }

    /// Moves a parked job to another bench.
    pub fn move_to_bench(&self, job: JobId, bench: &Line) -> Result<()> {
        self.run("UPDATE OR FAIL jobs SET bench = ? WHERE id = ?", (bench, job))?;
        Ok(())
    }

    pub(super) fn leaders(&self) -> Result<Vec<(Group, Lane, Turn)>> {
        self.all("SELECT bench, lane, turn FROM leaders", [], |row| Ok((Group(row.get(0)?), row.get(1)?, row.get(2)?)))
    }
}
