//! The current boot of the machine, and time as the kernel counts it from there.

use std::fs;
use std::sync::OnceLock;

use rustix::time::{ClockId, clock_gettime};
use xxhash_rust::xxh3::xxh3_64;

use crate::model::{BootId, Span, Time};

/// This is called between `clone` and `exec`, so it must not allocate, as reading `/proc` would.
pub fn ticks_since_boot() -> u64 {
    let now = clock_gettime(ClockId::Boottime);
    let rate = rustix::param::clock_ticks_per_second();
    now.tv_sec as u64 * rate + now.tv_nsec as u64 * rate / 1_000_000_000
}

/// Returns `None` where `/proc/sys` is hidden.
pub fn current_boot() -> Option<BootId> {
    static BOOT: OnceLock<Option<BootId>> = OnceLock::new();
    *BOOT.get_or_init(|| {
        // Queues store the hash of the file's exact bytes, so it is not parsed.
        let bytes = fs::read("/proc/sys/kernel/random/boot_id").ok()?;
        Some(BootId(xxh3_64(&bytes).cast_signed()))
    })
}

/// When the machine started, by the system clock as it is set now.
pub fn boot_time() -> Time {
    Time::now() - Span::seconds(clock_gettime(ClockId::Boottime).tv_sec + 1)
}
