//! Who holds and who waits for padlocks, sources and the instance mutex.

use std::ops::RangeInclusive;

use super::tally::Tally;
use super::transaction::Tx;
use crate::model::{Cutoff, Lane, Line, Mode, Need, Result, Stage, Turn};
use crate::store::working_set::{Change, Excerpt};

impl Tx<'_> {
    pub fn join_line(&self, need: &Need, turn: Turn) -> Result<()> {
        self.add_to(Tally::Sharers, (need.mode == Mode::Shared).into());
        self.change(Change::JoinLine(need.clone(), turn))
    }

    pub(super) fn insert_place(&self, need: &Need, turn: Turn) -> Result<()> {
        self.run("INSERT OR FAIL INTO lines (line, mode, turn) VALUES (?, ?, ?)", (&need.line, need.mode, turn))
            .map(drop)
    }

    pub fn leave_line(&self, need: &Need, turn: Turn) -> Result<()> {
        self.add_to(Tally::Sharers, -i64::from(need.mode == Mode::Shared));
        self.change(Change::LeaveLine(need.clone(), turn))
    }

    pub(super) fn delete_place(&self, need: &Need, turn: Turn) -> Result<()> {
        self.run("DELETE FROM lines WHERE line = ? AND mode = ? AND turn = ?", (&need.line, need.mode, turn)).map(drop)
    }

    /// The first holders and waiters in this mode that stand before `turn`.
    pub fn ahead_in_line(&self, line: &Line, mode: Mode, turn: Turn, limit: usize) -> Result<Vec<Turn>> {
        if mode == Mode::Shared && self.tally(Tally::Sharers) == 0 {
            return Ok(Vec::new());
        }
        if let Some(turns) = self.loaded_places(line, mode, Turn::FIRST..=turn.previous(), limit) {
            return Ok(turns);
        }
        self.some(
            "SELECT turn FROM lines WHERE line = ? AND mode = ? AND turn < ? ORDER BY turn",
            (line, mode, turn),
            limit,
        )
    }

    /// The first holders and waiters after `turn` that do not share the line.
    pub fn takers_after(&self, line: &Line, turn: Turn, limit: u32) -> Result<Vec<Turn>> {
        if let Some(turns) = self.loaded_places(line, Mode::Exclusive, turn.next()..=Turn::LAST, limit as usize) {
            return Ok(turns);
        }
        let sql = "SELECT turn FROM lines WHERE line = ? AND mode = ? AND turn > ? ORDER BY turn";
        self.some(sql, (line, Mode::Exclusive, turn), limit as usize)
    }

    /// Among those that do not share the line, the one that stands this many places before `turn`.
    pub fn taker_before(&self, line: &Line, turn: Turn, places: u32) -> Result<Option<Turn>> {
        let ask = |takers: &Excerpt<Turn>| {
            Some(takers.last(Turn::FIRST..=turn.previous(), places as usize)?.first().copied())
        };
        if let Some(taker) = self.loaded(|set| set.lines.get(line)?.ask(Mode::Exclusive, ask)) {
            return Ok(taker);
        }
        let sql = "SELECT turn FROM lines WHERE line = ? AND mode = ? AND turn < ? ORDER BY turn DESC";
        Ok(self.some(sql, (line, Mode::Exclusive, turn), places as usize)?.pop())
    }

    pub fn is_in_line(&self, line: &Line, mode: Mode, turn: Turn) -> Result<bool> {
        if let Some(is_in_line) = self.loaded(|set| set.lines.get(line)?.ask(mode, |places| places.contains(turn))) {
            return Ok(is_in_line);
        }
        let sql = "SELECT turn FROM lines WHERE line = ? AND mode = ? AND turn = ?";
        Ok(self.value::<Turn>(sql, (line, mode, turn))?.is_some())
    }

    fn loaded_places(&self, line: &Line, mode: Mode, turns: RangeInclusive<Turn>, limit: usize) -> Option<Vec<Turn>> {
        self.loaded(|set| Some(set.lines.get(line)?.ask(mode, |places| places.first(turns.clone(), limit))?.into()))
    }

    pub fn cutoff(&self, line: &Line) -> Result<Cutoff> {
        if let Some(cutoff) = self.loaded(|set| set.lines.get(line)?.cutoff) {
            return Ok(cutoff);
        }
        let sql = "SELECT units, last_turn FROM cutoffs WHERE line = ?";
        let cutoff = self.first(sql, [line], |row| Ok(Cutoff { units: row.get(0)?, last: row.get(1)? }))?;
        Ok(cutoff.unwrap_or(Cutoff::EMPTY))
    }

    pub fn save_cutoff(&self, line: &Line, cutoff: Cutoff) -> Result<()> {
        self.change(Change::SaveCutoff(line.clone(), if cutoff.units == 0 { Cutoff::EMPTY } else { cutoff }))
    }

    pub(super) fn write_cutoff(&self, line: &Line, cutoff: Cutoff) -> Result<()> {
        if cutoff.units == 0 {
            self.run("DELETE FROM cutoffs WHERE line = ?", [line])?;
        } else {
            let sql = "REPLACE INTO cutoffs (line, units, last_turn) VALUES (?, ?, ?)";
            self.run(sql, (line, cutoff.units, cutoff.last))?;
        }
        Ok(())
    }

    pub fn lines_with_cutoffs(&self) -> Result<Vec<Line>> {
        self.values("SELECT line FROM cutoffs", [])
    }

    /// The first job on this line's wait list in the first lane from `lane` on that has one.
    pub fn next_waiter(&self, line: &Line, lane: Lane) -> Result<Option<(Lane, Turn, Stage)>> {
        if let Some(waiter) = self.loaded(|set| set.next_waiter(line, lane)) {
            return Ok(waiter);
        }
        let sql = "SELECT lane, turn, stage FROM jobs INDEXED BY parked WHERE parked_on = ? AND lane >= ? ORDER BY lane, turn";
        self.first(sql, (line, lane), |row| row.try_into())
    }

    /// The first jobs of one lane on this line's wait list.
    pub fn wait_list(&self, line: &Line, lane: Lane, limit: usize) -> Result<Vec<(Turn, Stage)>> {
        let sql = "SELECT turn, stage FROM jobs INDEXED BY parked WHERE parked_on = ? AND lane = ? ORDER BY turn";
        self.first_rows(sql, (line, lane), |row| row.try_into(), limit)
    }

    /// The padlock after this one, by name, that anybody holds or waits for.
    pub fn next_padlock(&self, after: &Line) -> Result<Option<Line>> {
        self.value("SELECT line FROM lines WHERE line > ? AND line < 'q' ORDER BY line", [after])
    }
}

#[cfg(test)]
mod tests {
    use rusqlite::Connection;

    #[test]
    fn the_step_from_format_1_gives_each_counted_padlock_in_use_its_cutoff() {
        let connection = Connection::open_in_memory().unwrap();
        connection.execute_batch(include_str!("schema/1.sql")).unwrap();
        let format_1 = r#"
            INSERT INTO settings (id, content)
            VALUES (1, '{"locks": {"full": 2, "half.full": 4, "plain": 1, "unused": 3}}');
            INSERT INTO lines (line, mode, turn) VALUES
                ('pfull', 0, -9), ('pfull', 1, 1), ('pfull', 0, 2), ('pfull', 0, 3),
                ('phalf.full', 0, 4), ('phalf.full', 0, 5),
                ('pplain', 0, 6), ('pother', 0, 7), ('sfull', 0, 8)"#;
        connection.execute_batch(format_1).unwrap();
        connection.execute_batch(include_str!("schema/2.sql")).unwrap();

        let mut query = connection.prepare("SELECT line, units, last_turn FROM cutoffs ORDER BY line").unwrap();
        let rows = query.query_map([], |row| row.try_into()).unwrap();
        let cutoffs: Vec<(String, u32, i64)> = rows.map(Result::unwrap).collect();
        assert_eq!(cutoffs, [("pfull".into(), 2, 2), ("phalf.full".into(), 2, 5)]);
    }
}
