//! Tables that fit the terminal.

use std::fmt::Display;

use comfy_table::{CellAlignment, ColumnConstraint, ContentArrangement, Row, presets};

use super::style::{BOLD, safe};
use crate::queue::Tracker;

/// No cell needs more than this to be recognised. `--json` has the rest.
const LONGEST_CELL: usize = 200;
const TALLEST_ROW: usize = 3;

pub struct Table(comfy_table::Table);

/// Columns and rows, if stdout is a terminal.
pub fn terminal_size() -> Option<(u16, u16)> {
    let size = rustix::termios::tcgetwinsize(std::io::stdout()).ok()?;
    if size.ws_col == 0 {
        return None;
    }
    Some((size.ws_col, size.ws_row))
}

impl Table {
    /// A heading that ends in `#` is for numbers, and one that ends in `*` for text that may be wrapped.
    pub fn new(headings: &[&str]) -> Self {
        let mut table = comfy_table::Table::new();
        table.load_style(presets::NOTHING).set_truncation_indicator("…");
        table.set_header(headings.iter().map(|heading| heading.trim_end_matches(['#', '*'])));
        if let Some((width, _)) = terminal_size() {
            table.set_content_arrangement(ContentArrangement::Dynamic).set_width(width);
        }
        for (column, heading) in table.column_iter_mut().zip(headings) {
            column.set_padding((0, 2));
            if heading.ends_with('#') {
                column.set_cell_alignment(CellAlignment::Right);
            }
            if !heading.ends_with('*') {
                column.set_constraint(ColumnConstraint::ContentWidth);
            }
        }
        if let Some(last) = table.column_iter_mut().last() {
            last.set_padding((0, 0));
        }
        Self(table)
    }

    pub fn row(&mut self, cells: &[&dyn Display]) {
        let mut row = Row::from(cells.iter().map(|cell| clip(safe(cell), LONGEST_CELL)));
        row.max_height(TALLEST_ROW);
        self.0.add_row(row);
    }

    pub fn render(&self) -> String {
        let mut text = String::new();
        for (index, line) in self.0.lines().enumerate() {
            let line = line.trim_end();
            if index == 0 {
                text += &format!("{BOLD}{line}{BOLD:#}\n");
            } else {
                text += &format!("{line}\n");
            }
        }
        text
    }
}

/// Cuts text after `most` characters, and marks the cut.
pub fn clip(mut text: String, most: usize) -> String {
    if let Some((at, _)) = text.char_indices().nth(most) {
        text.replace_range(at.., "…");
    }
    text
}

/// A job in one cell.
pub fn title(tracker: &Tracker) -> String {
    tracker.label.clone().unwrap_or_else(|| tracker.work())
}

pub fn or_dash(value: Option<impl Display>) -> String {
    match value {
        Some(value) => value.to_string(),
        None => "-".into(),
    }
}
