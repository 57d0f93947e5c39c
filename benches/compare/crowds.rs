//! Many jobs in the way, and many processes at once.

use crate::measure::{compare, heading, in_turns, millis, per_second, row, seconds, side};
use crate::peers::{JOBS, list_rate};
use crate::place::{Background, Place, until};

pub fn parked() {
    let blocked = |flag: &str, jobs| {
        let place = Place::with_queue();
        let holder = place.background(&format!("padq run {flag} sleep 3600"));
        until(|| place.status()["counts"]["running"] == 1);
        place.fill(jobs, flag);
        (holder, place)
    };
    let queues = [
        ("nothing", blocked("--lock x", 0)),
        ("a padlock", blocked("--lock x", 200_000)),
        ("a source", blocked("--source x", 200_000)),
    ];
    let drain = |place: &Place| {
        (place.fill(JOBS, ""), JOBS as f64 / place.time(&format!("padq drain -q -j 4 --max-jobs {JOBS}"))).1
    };
    let mut sides: Vec<_> = queues.iter().map(|(name, (_, place))| side(name, || drain(place))).collect();
    sides.push(side("(xargs)", || list_rate(&queues[0].1.1, JOBS, "xargs -P4 -n1 -a list /bin/true")));
    compare("free jobs, beside 200,000 that wait for", &in_turns(5, sides), "nothing", per_second);
}

fn finish(processes: Vec<Background>) {
    processes.into_iter().for_each(|mut process| assert!(process.0.wait().unwrap().success()));
}

pub fn crowds() {
    let place = &Place::with_queue();
    let drains = |count, slots| {
        move || {
            place.fill(JOBS, "");
            JOBS as f64
                / seconds(|| {
                    finish((0..count).map(|_| place.background(&format!("padq drain -q -j {slots}"))).collect())
                })
        }
    };
    let waited_for = || {
        place.fill(JOBS, "");
        let ids = place.output("padq list --state pending --ids");
        let waiters = ids.lines().step_by(JOBS / 100).map(|id| place.background(&format!("padq wait {id}"))).collect();
        JOBS as f64 / seconds(|| (place.time("padq drain -q -j 4"), finish(waiters)))
    };
    let sides = vec![
        side("one drain, 4 slots", drains(1, 4)),
        side("one drain, 256 slots", drains(1, 256)),
        side("eight drains, 4 slots", drains(8, 4)),
        side("one drain and a hundred `wait` callers", waited_for),
    ];
    compare("3,000 jobs", &in_turns(3, sides), "", per_second);

    place.make_gate();
    let line = |lock: &'static str| {
        move || {
            let first = place.background(&format!("{lock} /bin/cat gate"));
            let gate = place.meet();
            let callers = (0..100).map(|_| place.background(&format!("{lock} /bin/true"))).chain([first]).collect();
            std::thread::sleep(std::time::Duration::from_secs(1));
            seconds(|| (drop(gate), finish(callers))) / 100.0
        }
    };
    compare(
        "each of a hundred waiting callers",
        &in_turns(3, vec![side("padq run", line("padq run --lock x")), side("flock", line("flock x"))]),
        "flock",
        millis,
    );

    heading(&["a million jobs", "takes", "the longest enqueue beside it"]);
    let place = Place::with_queue();
    place.write_lines("list", 1..=1_000_000);
    for bulk in ["enqueue --each list --source {} /bin/true", "cancel --all", "prune --older-than 0s"] {
        let (mut process, mut waits) = (place.background(&format!("padq {bulk}")), Vec::new());
        let took = seconds(|| {
            until(|| (waits.push(place.time("padq enqueue /bin/true")), process.0.try_wait().unwrap()).1.is_some())
        });
        let longest = waits.iter().copied().fold(0.0, f64::max);
        row(&format!("`{}`", bulk.split(' ').next().unwrap()), [millis(took), millis(longest)]);
    }
}
