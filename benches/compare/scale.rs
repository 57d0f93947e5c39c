//! What a call costs as the backlog grows.

use crate::measure::{heading, in_turns, median_of, millis, per_second, row, side, usage};
use crate::place::Place;

/// The keys of entry N of so many, which gets the id N.
type Shape = (&'static str, fn(usize, usize) -> String);

/// How often to make it, and its arguments given the last id and the round.
type Call = (usize, fn(usize, usize) -> String);

const SHAPES: [Shape; 11] = [
    ("a source and a padlock each", |n, _| format!(r#""source": "s{n}", "locks": ["l{n}"]"#)),
    ("one padlock", |_, _| r#""locks": ["x"]"#.into()),
    ("one source", |_, _| r#""source": "x""#.into()),
    ("100,000 sources", |n, _| format!(r#""source": "s{}""#, n * 7919 % 100_000)),
    ("three padlocks of twenty", |n, _| {
        format!(r#""locks": ["l{}", "l{}", "l{}"]"#, n % 20, n * 7 / 3 % 20, n * 13 / 11 % 20)
    }),
    ("shared and exclusive", |n, _| format!(r#""{}": ["x"]"#, if n % 10 == 0 { "locks" } else { "shared_locks" })),
    ("a chain", |n, _| format!(r#""after": [{}]"#, if n > 1 { (n - 1).to_string() } else { String::new() })),
    ("fan-ins of 200,000", |n, all| {
        format!(
            r#""after": {:?}"#,
            Vec::from_iter(if n % all.min(200_000) == 0 { n + 1 - all.min(200_000)..n } else { 0..0 })
        )
    }),
    ("mostly delayed", |n, all| format!(r#""delay": "{}""#, if n > all - 600 { "0" } else { "1d" })),
    ("mostly in a capped lane", |n, all| format!(r#""lane": "{}""#, if n > all - 600 { "fast" } else { "slow" })),
    ("all finished", |_, _| r#""label": "old""#.into()),
];

const SIZES: [usize; 3] = [1000, 100_000, 1_000_000];

fn build((name, keys): Shape, size: usize) -> (Place, String) {
    let place = Place::with_queue();
    place.write_lines(
        "batch",
        (1..=size).map(|number| format!(r#"{{"command": ["/bin/true"], {}}}"#, keys(number, size))),
    );
    let batch = usage(&mut place.command("padq enqueue --batch batch"));
    if name == "all finished" {
        place.time("padq cancel --all");
        place.fill(1000, "");
    }
    (place, format!("{}, {:.0} MB", per_second(size as f64 / batch.seconds), batch.megabytes))
}

/// For each shape, each call at a million jobs, and that over its time at a thousand.
pub fn shapes() {
    heading(&[
        "a million jobs",
        "`--batch`",
        "`enqueue`",
        "`status`",
        "`status ID` of the last",
        "`locks`",
        "`cancel ID`",
        "100 claims",
    ]);
    for shape in SHAPES {
        let queues = [SIZES[0], SIZES[2]].map(|size| build(shape, size));
        let mut cells = vec![queues[1].1.clone()];
        let calls: [Call; 6] = [
            (21, |_, _| "enqueue --lock x --source x /bin/true".into()),
            (21, |_, _| "status".into()),
            (5, |last, _| format!("status {last}")),
            (21, |_, _| "locks".into()),
            (21, |last, round| format!("cancel {}", last - round)),
            (5, |_, _| "drain -q -j 4 --max-jobs 100".into()),
        ];
        for (rounds, call) in calls {
            let sides = queues.iter().zip([SIZES[0], SIZES[2]]).map(|((place, _), size)| {
                let (last, mut round) = (if shape.0 == "all finished" { size + 1000 } else { size }, 0);
                side("", move || (round += 1, place.time(&format!("padq {}", call(last, round)))).1)
            });
            let times = in_turns(rounds, sides.collect());
            cells.push(format!("{} ({:.1}x)", millis(times[1].1), times[1].1 / times[0].1));
        }
        row(shape.0, cells);
    }
}

/// Every other subcommand, at each size.
pub fn commands() {
    let queues = SIZES.map(|size| build(SHAPES[3], size).0);
    heading(&["100,000 sources", "1,000 jobs", "100,000", "a million", "peak memory there"]);
    for (times, line) in [
        (9, "drain -q --max-jobs 1"),
        (9, "run --priority 1 --lock y /bin/true"),
        (9, "wait 1"),
        (9, "logs 1"),
        (9, "list"),
        (9, "list --state failed"),
        (9, "list --state pending --source s7919"),
        (3, "list --label none"),
        (9, "reprioritize 999 --priority -1 --out-of-order"),
        (9, "pause --source s7919"),
        (9, "resume --source s7919"),
        (9, "window add --at +30d"),
        (9, "config set parallel 2"),
        (1, "source merge s7919 s15838"),
        (9, "replay-failed"),
        (9, "prune --older-than 1d"),
        (1, "stats --by source"),
        (1, "list --json"),
        (1, "doctor"),
        (1, "backup copy.db"),
        (1, "cancel --all"),
        (1, "prune --older-than 0s"),
    ] {
        let mut megabytes = 0.0;
        let mut time = |place: &Place| {
            let usage = usage(&mut place.command(&format!("padq {line}")));
            megabytes = usage.megabytes;
            usage.seconds
        };
        let cells: Vec<String> = queues.iter().map(|place| millis(median_of(times, || time(place)))).collect();
        row(&format!("`{line}`"), cells.into_iter().chain([format!("{megabytes:.0} MB")]));
    }
}
