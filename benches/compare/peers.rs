//! padq against the tools that it replaces.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::thread;
use std::time::{Duration, Instant};

use crate::measure::{compare, heading, in_turns, median, median_of, millis, per_second, row, seconds, side};
use crate::place::{Place, find};
use crate::queues::Kind;

pub const JOBS: usize = 3000;

/// The rate of a command that reads a list of so many items from the file `list`.
pub fn list_rate(place: &Place, jobs: usize, line: &str) -> f64 {
    place.write_lines("list", 1..=jobs);
    jobs as f64 / place.time(line)
}

pub fn throughput() {
    let place = &Place::new();
    let fresh = |work: &dyn Fn(&Place) -> f64| work(&Place::new());
    let mut sides =
        vec![side("padq", || fresh(&|place| JOBS as f64 / (place.fill(JOBS, "") + place.time("padq drain -q -j 4"))))];
    for kind in Kind::installed() {
        let name = if kind == Kind::Padq { "padq, one enqueue a job" } else { kind.name() };
        sides.push(side(name, move || {
            let (server, jobs) = (kind.start(4), kind.scale(if kind == Kind::Nq { JOBS / 10 } else { JOBS }));
            jobs as f64
                / seconds(|| {
                    ((1..=jobs).map(|number| server.add(&format!("/bin/true {number}"))).count(), server.wait())
                })
        }));
    }
    sides.extend(
        find("parallel").map(|_| {
            side("GNU parallel", || list_rate(place, JOBS / 10, "parallel --will-cite -j4 -a list /bin/true"))
        }),
    );
    compare("from a list to done, 4 slots", &in_turns(5, sides), "task-spooler", per_second);

    let drain = |program: &'static str| {
        move || {
            fresh(&|place| {
                list_rate(place, JOBS, &format!("padq enqueue --each list -- {program}"));
                JOBS as f64 / place.time("padq drain -q -j 4")
            })
        }
    };
    let sides = vec![
        side("padq drain", drain("/bin/true")),
        side("xargs", || list_rate(place, JOBS, "xargs -P4 -n1 -a list /bin/true")),
        side("padq drain, `true` from PATH", drain("true")),
        side("xargs, `true` from PATH", || list_rate(place, JOBS, "xargs -P4 -n1 -a list true")),
        side("bare spawning", || {
            let spawn = || {
                let mut command = place.command("true 1");
                (0..JOBS / 4).for_each(|_| assert!(command.status().unwrap().success()));
            };
            JOBS as f64 / seconds(|| thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(spawn))))
        }),
    ];
    compare("the drain alone, 4 slots", &in_turns(7, sides), "xargs", per_second);
}

pub fn calls() {
    // Each queue's one slot is taken, so that only the call is timed.
    let servers: Vec<_> = Kind::installed().map(|kind| (kind, kind.start(1))).collect();
    let block = |(_, server): &(_, crate::queues::Server)| {
        (server.place.make_gate(), server.add("/bin/cat gate"), server.place.meet()).2
    };
    let gates: Vec<File> = servers.iter().map(block).collect();
    let alone = Place::with_queue();
    let mut sides = vec![side("padq, no dispatcher", || alone.time("padq enqueue -- /bin/true"))];
    sides.extend(servers.iter().map(|(kind, server)| side(kind.name(), || server.add("/bin/true"))));
    compare("one enqueue", &in_turns(200, sides), "task-spooler", millis);
    drop(gates);
    drop(servers);

    let (alone, attached) = (&Place::with_queue(), &Kind::Padq.start(1));
    let call = "padq run --lock x -- /bin/true";
    let mut sides =
        vec![side("padq run, no dispatcher", || alone.time(call)), side("padq run", || attached.place.time(call))];
    sides.extend(find("flock").map(|_| side("flock", || alone.time("flock x /bin/true"))));
    let mut results = in_turns(300, sides);
    results.extend(
        find("sem").map(|_| ("sem".into(), median_of(9, || alone.time("sem --will-cite --fg --id x /bin/true")))),
    );
    compare("one uncontended call", &results, "flock", millis);
}

/// The time that a chain of jobs takes for each, less that of running the command directly.
pub fn handoff() {
    const CHAIN: usize = 400;
    let place = Place::new();
    let file = File::create(place.path("synced")).unwrap();
    let direct = || median_of(CHAIN, || place.time("true"));
    let mut sides = Vec::new();
    for (name, flag) in [("padq, on a padlock", "--lock x"), ("padq, on a source", "--source x")] {
        sides.push(side(name, move || {
            let server = Kind::Padq.start(4);
            server.place.make_gate();
            server.place.time(&format!("padq enqueue {flag} /bin/cat gate"));
            server.place.fill(CHAIN, flag);
            let gate = server.place.meet();
            seconds(|| (drop(gate), server.place.time(&format!("padq wait {}", CHAIN + 1)))) / CHAIN as f64 - direct()
        }));
    }
    for kind in Kind::installed().filter(|kind| *kind != Kind::Padq) {
        sides.push(side(kind.name(), move || {
            let (server, jobs) = (kind.start(1), kind.scale(if kind == Kind::Nq { CHAIN / 4 } else { CHAIN }));
            server.place.make_gate();
            server.add("/bin/cat gate");
            (0..jobs).for_each(|_| _ = server.add("/bin/true"));
            let gate = server.place.meet();
            seconds(|| (drop(gate), server.wait())) / jobs as f64 - direct()
        }));
    }
    sides.push(side("one sync", || {
        median_of(CHAIN, || seconds(|| file.write_all_at(&[1; 4096], 0).and_then(|()| file.sync_data()).unwrap()))
    }));
    compare("from one job's end to the next one's start", &in_turns(5, sides), "task-spooler", millis);
}

pub fn follow() {
    heading(&["an idle queue", "to the job's start from calling enqueue", "from its return", "idle CPU"]);
    for kind in Kind::installed() {
        let server = kind.start(1);
        server.place.make_gate();
        let latency = |_| {
            thread::sleep(Duration::from_millis(10));
            let began = Instant::now();
            let (returned, started) = thread::scope(|scope| {
                let started = scope.spawn(|| (server.place.meet(), began.elapsed()).1);
                server.add("/bin/cat gate");
                (began.elapsed(), started.join().unwrap())
            });
            server.wait();
            (started.as_secs_f64(), started.saturating_sub(returned).as_secs_f64())
        };
        let (from_call, from_return) = (0..kind.scale(100)).map(latency).unzip();
        let idle = server.pid().map(|pid| {
            thread::sleep(Duration::from_secs(2));
            let before = cpu_seconds(pid);
            thread::sleep(Duration::from_secs(10));
            format!("{:.3}%", (cpu_seconds(pid) - before) * 10.0)
        });
        row(kind.name(), [millis(median(from_call)), millis(median(from_return)), idle.unwrap_or("-".into())]);
    }
}

fn cpu_seconds(pid: u32) -> f64 {
    let nanoseconds = |thread: fs::DirEntry| {
        fs::read_to_string(thread.path().join("schedstat")).ok()?.split(' ').next()?.parse::<f64>().ok()
    };
    fs::read_dir(format!("/proc/{pid}/task")).unwrap().flatten().filter_map(nanoseconds).sum::<f64>() / 1e9
}
