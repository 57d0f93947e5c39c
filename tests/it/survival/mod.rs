//! The promises under crashes and signals.
