//! Imports, clocks, large payloads and the library.

use std::fs;
use std::io::Write;

use padq::{Drain, DrainOptions, JobSpec, Queue};

use crate::measure::{Usage, heading, median_of, millis, per_second, row, seconds, usage};
use crate::peers::JOBS;
use crate::place::{Place, until};

fn report(name: &str, count: usize, Usage { seconds, megabytes }: Usage) {
    row(
        name,
        [
            millis(seconds),
            if count > 1 { per_second(count as f64 / seconds) } else { "-".into() },
            format!("{megabytes:.0} MB"),
        ],
    );
}

pub fn features() {
    heading(&["work", "takes", "rate", "peak memory"]);
    let place = Place::new();
    let toml = [
        "[handler.'*']",
        "command = ['wc', '-c']",
        "[clock.c]",
        "quantum = '1s'",
        "[[clock.c.chronicle]]",
        "command = ['wc', '-l']",
    ];
    place.write_lines("padq.toml", toml);
    place.time("padq config apply padq.toml");
    let run = |line: &str| usage(&mut place.command(line));

    let mut file = fs::File::create(place.path("payload")).unwrap();
    (0..4000).for_each(|_| file.write_all(&[b'x'; 100_000]).unwrap());
    report("a payload of 400 MB, enqueued", 1, run("padq enqueue --subject s --payload-file payload"));
    report("and handled", 1, run("padq drain"));

    place.write_lines(
        "events",
        (0..1_000_000).map(|number| format!(r#"{{"symbol": "S{}", "price": {number}}}"#, number % 500)),
    );
    report("`publish --batch` of a million events", 1_000_000, run("padq publish c --batch events"));
    until(|| place.output("padq clock --json").contains("\"lag_quanta\":2"));
    report("their quantum, through its rule", 1_000_000, run("padq drain"));
    assert_eq!(place.output("padq logs 2"), "1000000\n");

    fs::create_dir(place.path("EvtQueue")).unwrap();
    for number in 0..30_000 {
        let (guid, body) = (number % 2000, "x".repeat(1000 + number * 7919 % 19_000));
        let event = format!("<message><to>t</to><from><resource guid=\"{guid}\"/></from><body>{body}</body></message>");
        fs::write(place.path(format!("EvtQueue/{number}.nse")), event).unwrap();
    }
    rustix::fs::sync();
    report("`migrate-legacy` of 30,000 events of 1 to 20 KB", 30_000, run("padq migrate-legacy EvtQueue"));
}

pub fn library() {
    heading(&["the library", "each", "rate"]);
    let place = Place::new();
    let mut queue = Queue::open(place.path("q.db")).unwrap();
    let show = |name, each: f64| row(name, [format!("{:.0} µs", each * 1e6), per_second(1.0 / each)]);
    let job = || JobSpec::command(["/bin/true"]);
    show("`enqueue`", median_of(JOBS, || seconds(|| queue.enqueue(job()).unwrap())));
    let options = DrainOptions::default();
    show(
        "a job under `Drain`, 2 slots",
        seconds(|| Drain::new(&mut queue, options).run(|_, _| {}).unwrap()) / JOBS as f64,
    );
    let mut ids = Vec::new();
    let fill = || {
        let mut batch = queue.batch().unwrap();
        (0..100_000).for_each(|_| _ = batch.push(job()).unwrap());
        ids = batch.commit().unwrap();
    };
    show("a job of a `Batch`", seconds(fill) / 100_000.0);
    show("`tracker` of the first of 100,000", median_of(1000, || seconds(|| queue.tracker(ids[0]).unwrap())));
    show("`summary`", median_of(1000, || seconds(|| queue.summary().unwrap())));
}
