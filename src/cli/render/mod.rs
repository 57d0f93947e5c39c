//! Showing results to people and to programs.

pub mod drain_display;
pub mod log_text;
pub mod output;
pub mod prometheus;
pub mod status_view;
pub mod table;
