use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;

use serde_json::json;

use crate::support::{Sandbox, until};

#[test]
fn arguments_and_variables_arrive_byte_for_byte() {
    let sandbox = Sandbox::new();
    let odd = [&b"a b"[..], b"", b"\n", b"$X", b"\xff"].map(OsStr::from_bytes);
    let call = sandbox
        .padq(r#"enqueue sh -c 'printf "[%s]" "$@" "$ODD" > out' sh"#)
        .env("ODD", OsStr::from_bytes(b"=\n\xff $X"));
    odd.iter().fold(call, |call, word| call.arg(word)).exits(0);
    sandbox.ok("drain");
    assert_eq!(fs::read(sandbox.path("out")).unwrap(), b"[a b][][\n][$X][\xff][=\n\xff $X]");
    assert_eq!(sandbox.job(1)["command"][8], "\u{fffd}");
}

#[test]
fn a_command_runs_where_and_as_it_was_enqueued_and_gets_nothing_of_the_dispatchers() {
    let sandbox = Sandbox::new();
    sandbox.write("sub/keep", "");
    let report = "echo $MINE-$THEIRS-$(umask)-${PWD##*/}-$PADQ_JOB_ID-$PADQ_ATTEMPT-$PADQ_SOURCE-$(cat); test ! -e /dev/fd/7; yes | head -0";
    sandbox.shell("cd sub; umask 027; MINE=m padq enqueue --source s -c \"$REPORT\"").env("REPORT", report).exits(0);
    sandbox.shell("umask 0; THEIRS=t padq drain 7</dev/null").stdin("not for the job").exits(0);
    assert_eq!(sandbox.ok("logs 1"), "m--0027-sub-1-1-s-\n");
}

#[test]
fn a_clean_environment_keeps_path_home_and_what_is_named() {
    let sandbox = Sandbox::new();
    sandbox.padq("enqueue --clean-env --env KEPT --env SET=1 env").env("KEPT", "k").env("DROPPED", "d").exits(0);
    sandbox.ok("drain");
    let log = sandbox.ok("logs 1");
    let names: Vec<&str> = log.lines().filter_map(|line| line.split('=').next()).collect();
    assert_eq!(names, ["HOME", "KEPT", "PADQ_ATTEMPT", "PADQ_JOB_ID", "PADQ_QUEUE", "PATH", "SET"]);
    sandbox.exits(2, "enqueue --env UNSET true").says("not set");
}

#[test]
fn a_program_is_found_on_the_jobs_path_and_needs_no_shebang() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("bin")).unwrap();
    sandbox.script("bin/mine", "echo found $1");
    sandbox.padq("enqueue mine it").env("PATH", "/nowhere:bin").exits(0);
    sandbox.ok("drain");
    assert_eq!(sandbox.ok("logs 1"), "found it\n");
}

#[test]
fn a_missing_directory_or_program_fails_its_own_job_by_name() {
    let sandbox = Sandbox::new();
    sandbox.shell("mkdir gone; cd gone; padq enqueue true; rmdir ../gone").exits(0);
    for job in ["no-such-program", "./job after"] {
        sandbox.enqueue(job);
    }
    sandbox.exits(1, "drain").says("/gone: No such file").says("cannot run no-such-program");
    assert_eq!(sandbox.column("failure"), json!(["spawn", "spawn", null]));
    sandbox.exits(127, "wait 2");
}

fn files_with(sandbox: &Sandbox, secret: &str) -> usize {
    sandbox.files(".").iter().filter(|file| sandbox.read(file).contains(secret)).count()
}

#[test]
fn a_secret_reaches_its_job_is_never_shown_and_is_erased_afterwards() {
    let sandbox = Sandbox::new();
    sandbox.enqueue("--delay 1h true");
    for number in 0..40 {
        let check = "enqueue --env PASSED -c 'test ${#INHERITED} -gt 7 -a ${#PASSED} -gt 7'";
        sandbox
            .padq(check)
            .env("INHERITED", format!("hunter2-{number}"))
            .env("PASSED", "hunter2-".repeat(1 + number * 7 % 30))
            .exits(0);
    }
    for command in ["status", "status 2", "status 2 --json", "list --json", "config show", "drain", "logs 2", "doctor"]
    {
        let finished = sandbox.exits(0, command);
        assert!(!(finished.stdout + &finished.stderr).contains("hunter2"), "{command}");
    }
    assert_eq!(files_with(&sandbox, "hunter2"), 0);
}

#[test]
fn a_following_drain_erases_a_secret_without_having_to_exit() {
    let sandbox = Sandbox::new();
    let drain = sandbox.start("drain --follow");
    sandbox.padq("enqueue --wait true").env("SECRET", "hunter2").exits(0);
    until("the secret is gone", || sandbox.shell("grep -rq hunter2 q.db*").finish().code == 1);
    drain.terminate(0);
}

#[test]
fn an_environment_is_stored_once_and_kept_while_a_replay_could_need_it() {
    let sandbox = Sandbox::new();
    for job in ["false", "--after 1 true", "true"] {
        sandbox.padq(&format!("enqueue {job}")).env("SECRET", "hunter2").exits(0);
    }
    sandbox.exits(1, "drain");
    assert_eq!(sandbox.read("q.db").matches("hunter2").count(), 1);
    sandbox.ok("cancel 1");
    assert_eq!(files_with(&sandbox, "hunter2"), 0);
}

#[test]
fn a_command_runs_at_the_higher_nice_value_and_with_the_limits_that_its_drain_was_given() {
    let sandbox = Sandbox::new();
    let base: i32 = sandbox.shell("nice").exits(0).stdout.trim().parse().unwrap();
    let script = "nice -n 7 padq enqueue nice; padq enqueue nice; padq enqueue -c 'ulimit -n'
                  ulimit -Sn 100; nice -n 3 padq drain";
    sandbox.shell(script).exits(0);
    let logs = [1, 2, 3].map(|id| sandbox.ok(&format!("logs {id}")).trim().parse::<i32>().unwrap());
    assert_eq!(logs, [(base + 7).min(19), (base + 3).min(19), 100]);
}
