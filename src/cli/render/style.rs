//! Colours, and text that is safe for a terminal.

use std::fmt::Display;

use anstyle::{AnsiColor, Style};

use crate::model::{State, text};

pub const BOLD: Style = Style::new().bold();
pub const ALERT: Style = AnsiColor::Yellow.on_default();

pub fn colour_of(state: State) -> Style {
    match state {
        State::Pending => Style::new(),
        State::Running => AnsiColor::Cyan.on_default(),
        State::Succeeded => AnsiColor::Green.on_default(),
        State::Failed => AnsiColor::Red.on_default(),
        State::Cancelled => ALERT,
    }
}

/// Anything that may hold users' text goes through this on its way to a terminal.
pub fn safe(value: &impl Display) -> String {
    text::printable(&value.to_string()).into_owned()
}
