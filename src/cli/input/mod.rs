//! Reading flags and input files.

pub mod batch_file;
pub mod each;
pub mod filters;
pub mod job_flags;
pub mod parsers;
pub mod records;
pub mod slips;
