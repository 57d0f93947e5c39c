//! The promises on full disks, damaged files and hostile input.
