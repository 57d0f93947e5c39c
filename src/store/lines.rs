//! Who holds and who waits for padlocks, sources and the instance mutex.

use super::{Tally, Tx};
use crate::model::{Lane, Line, Mode, Need, Result, Stage, Turn};

impl Tx<'_> {
    pub fn join_line(&self, need: &Need, turn: Turn) -> Result<()> {
        self.add_to(Tally::Sharers, (need.mode == Mode::Shared).into());
        self.run("INSERT OR FAIL INTO lines VALUES (?, ?, ?)", (&need.line, need.mode, turn)).map(drop)
    }

    pub fn leave_line(&self, need: &Need, turn: Turn) -> Result<()> {
        self.add_to(Tally::Sharers, -i64::from(need.mode == Mode::Shared));
        self.run("DELETE FROM lines WHERE line = ? AND mode = ? AND turn = ?", (&need.line, need.mode, turn)).map(drop)
    }

    /// The first holders and waiters in this mode that stand before `turn`.
    pub fn ahead_in_line(&self, line: &Line, mode: Mode, turn: Turn, limit: usize) -> Result<Vec<Turn>> {
        if mode == Mode::Shared && self.tally(Tally::Sharers) == 0 {
            return Ok(Vec::new());
        }
        self.some(
            "SELECT turn FROM lines WHERE line = ? AND mode = ? AND turn < ? ORDER BY turn",
            (line, mode, turn),
            limit,
        )
    }

    /// The first job on this line's bench in the first lane from `lane` on that has one.
    pub fn next_waiter(&self, line: &Line, lane: u8) -> Result<Option<(Lane, Turn, Stage)>> {
        let sql =
            "SELECT lane, turn, stage FROM jobs INDEXED BY benched WHERE bench = ? AND lane >= ? ORDER BY lane, turn";
        self.first(sql, (line, lane), |row| row.try_into())
    }

    /// The padlock after this one, by name, that anybody holds or waits for.
    pub fn next_padlock(&self, after: &Line) -> Result<Option<Line>> {
        self.value("SELECT line FROM lines WHERE line > ? AND line < 'q' ORDER BY line", [after])
    }
}
