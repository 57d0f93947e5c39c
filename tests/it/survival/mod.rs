//! The promises under crashes and signals.

#[cfg(feature = "crash-points")]
mod crashes;
mod hidden;
mod namespaces;
mod power_loss;
mod signals;
mod torture;
