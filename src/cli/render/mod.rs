//! Showing results to people and to programs.

pub mod drain_display;
pub mod jobs;
mod live_bar;
pub mod log_text;
pub mod messages;
pub mod prometheus;
pub mod stats_view;
pub mod status_view;
pub mod stdout;
pub mod style;
pub mod table;
