//! Times padq beside each peer that is installed, in one run and on the same work. `docs/performance.md` has the method.
//!
//! `cargo bench` runs every section, and `cargo bench -- NAME…` only those. The tables are Markdown.

mod crowds;
mod features;
mod measure;
mod peers;
mod place;
mod queues;
mod scale;

const SECTIONS: [(&str, fn()); 10] = [
    ("throughput", peers::throughput),
    ("calls", peers::calls),
    ("handoff", peers::handoff),
    ("follow", peers::follow),
    ("parked", crowds::parked),
    ("crowds", crowds::crowds),
    ("features", features::features),
    ("shapes", scale::shapes),
    ("commands", scale::commands),
    // Last, because it raises this process's peak memory, which its children inherit.
    ("library", features::library),
];

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    // `cargo test --all-targets` runs this too, without the flag and on a debug build.
    if !arguments.iter().any(|argument| argument == "--bench") {
        return;
    }
    let chosen: Vec<&str> =
        arguments.iter().map(String::as_str).filter(|argument| !argument.starts_with('-')).collect();
    let names = SECTIONS.map(|(name, _)| name);
    assert!(chosen.iter().all(|name| names.contains(name)), "the sections are {names:?}");
    for (name, section) in SECTIONS.into_iter().filter(|(name, _)| chosen.is_empty() || chosen.contains(name)) {
        println!("\n## {name}");
        section();
    }
    std::fs::remove_dir_all(place::root()).unwrap();
}
