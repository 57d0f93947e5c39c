/// Marks a point between two steps at which the tests kill the process. It is nothing in a normal build.
///
/// With `PADQ_CRASH_AT=N` the process dies at the Nth point that it passes, so a test reaches every
/// point by counting up until the command survives.
#[cfg_attr(not(feature = "crash-points"), expect(unused_variables))]
#[inline]
pub fn crash_point(name: &str) {
    #[cfg(feature = "crash-points")]
    {
        use std::sync::atomic::{AtomicU32, Ordering};

        static PASSED: AtomicU32 = AtomicU32::new(0);
        let number = PASSED.fetch_add(1, Ordering::SeqCst) + 1;
        if std::env::var("PADQ_CRASH_AT").is_ok_and(|wanted| wanted.parse() == Ok(number)) {
            eprintln!("crash point: {name}");
            let _ = signal_hook::low_level::raise(libc::SIGKILL);
        }
    }
}
