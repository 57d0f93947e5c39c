//! Clocks, medians and tables.

use std::process::Command;
use std::time::Instant;

pub fn seconds<T>(work: impl FnOnce() -> T) -> f64 {
    let began = Instant::now();
    work();
    began.elapsed().as_secs_f64()
}

pub fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

pub fn median_of(times: usize, mut sample: impl FnMut() -> f64) -> f64 {
    median((0..times).map(|_| sample()).collect())
}

/// One side of a comparison: its name, and how to take one sample.
pub type Side<'a> = (String, Box<dyn FnMut() -> f64 + 'a>);

pub fn side<'a>(name: &str, sample: impl FnMut() -> f64 + 'a) -> Side<'a> {
    (name.into(), Box::new(sample))
}

/// The sides take turns, so that a slow moment of the machine hits all alike.
pub fn in_turns(rounds: usize, mut sides: Vec<Side<'_>>) -> Vec<(String, f64)> {
    let mut samples = vec![Vec::new(); sides.len()];
    for _ in 0..rounds {
        sides.iter_mut().zip(&mut samples).for_each(|((_, sample), samples)| samples.push(sample()));
    }
    sides.into_iter().zip(samples).map(|((name, _), samples)| (name, median(samples))).collect()
}

pub struct Usage {
    pub seconds: f64,
    pub megabytes: f64,
}

/// Runs a command that must succeed. The kernel counts this process's own peak into the child's, so that stays small.
#[expect(unsafe_code, clippy::zombie_processes, reason = "only wait4 tells one child's peak memory")]
pub fn usage(command: &mut Command) -> Usage {
    let began = Instant::now();
    let child = command.spawn().unwrap();
    let mut status = 0;
    // SAFETY: zeroes are a valid `rusage`, and both pointers outlive the call.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::wait4(child.id().cast_signed(), &raw mut status, 0, &raw mut usage);
        usage
    };
    assert_eq!(status, 0, "{command:?}");
    Usage { seconds: began.elapsed().as_secs_f64(), megabytes: usage.ru_maxrss as f64 / 1000.0 }
}

pub fn heading(columns: &[&str]) {
    println!("\n| {} |\n|{}", columns.join(" | "), " --- |".repeat(columns.len()));
}

pub fn row(name: &str, cells: impl IntoIterator<Item = String>) {
    println!("| {name} | {} |", cells.into_iter().collect::<Vec<_>>().join(" | "));
}

pub fn millis(seconds: f64) -> String {
    format!("{:.*} ms", if seconds < 0.01 { 2 } else { usize::from(seconds < 0.1) }, seconds * 1000.0)
}

pub fn per_second(rate: f64) -> String {
    format!("{rate:.0}/s")
}

/// Each result, and its ratio to the one named `base`, or to the first if that peer is not installed.
pub fn compare(title: &str, results: &[(String, f64)], base: &str, show: fn(f64) -> String) {
    let (base, unit) = results.iter().find(|(name, _)| name == base).unwrap_or(&results[0]);
    heading(&[title, "median", &format!("against {base}")]);
    for (name, value) in results {
        row(name, [show(*value), format!("{:.2}x", value / unit)]);
    }
}
