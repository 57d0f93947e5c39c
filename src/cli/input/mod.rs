//! Reading flags and input files.

pub mod batch_file;
pub mod each;
mod entry_values;
pub mod filters;
pub mod job_flags;
mod json_values;
pub mod late_flags;
pub mod parsers;
pub mod records;
pub mod slips;
