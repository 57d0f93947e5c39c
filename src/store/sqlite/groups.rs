//! The leaders of groups. Their followers are found through the group's wait list.

use super::tally::Tally;
use super::transaction::Tx;
use crate::model::{Group, JobId, Lane, Line, Result, Turn};

impl Tx<'_> {
    pub fn leader(&self, group: &Group, lane: Lane) -> Result<Option<Turn>> {
        self.value("SELECT turn FROM leaders WHERE wait_list = ? AND lane = ?", (group.wait_list(), lane))
    }

    pub fn group_led_by(&self, turn: Turn) -> Result<Option<Group>> {
        if self.tally(Tally::Groups) == 0 {
            return Ok(None);
        }
        Ok(self.value("SELECT wait_list FROM leaders WHERE turn = ?", [turn])?.map(Group))
    }

    pub fn add_leader(&self, group: &Group, lane: Lane, turn: Turn) -> Result<()> {
        self.run(
            "INSERT OR FAIL INTO leaders (turn, wait_list, lane) VALUES (?, ?, ?)",
            (turn, group.wait_list(), lane),
        )?;
        self.add_to(Tally::Groups, 1);
        Ok(())
    }

    pub fn remove_leader(&self, turn: Turn) -> Result<()> {
        self.run("DELETE FROM leaders WHERE turn = ?", [turn])?;
        self.add_to(Tally::Groups, -1);
        Ok(())
    }

    pub fn first_follower(&self, group: &Group, lane: Lane) -> Result<Option<Turn>> {
        Ok(self.wait_list(group.wait_list(), lane, 1)?.pop().map(|(turn, _)| turn))
    }

    /// Moves a parked job to another wait list.
    pub fn move_to_wait_list(&self, job: JobId, wait_list: &Line) -> Result<()> {
        self.run("UPDATE OR FAIL jobs SET parked_on = ? WHERE id = ?", (wait_list, job))?;
        Ok(())
    }

    pub(super) fn leaders(&self) -> Result<Vec<(Group, Lane, Turn)>> {
        self.all("SELECT wait_list, lane, turn FROM leaders", [], |row| {
            Ok((Group(row.get(0)?), row.get(1)?, row.get(2)?))
        })
    }
}
