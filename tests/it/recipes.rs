//! The recipes in `docs/recipes.md`, each started and stopped as its tool would.

use std::fs;

use rustix::process::Signal;
use serde_json::json;

use crate::support::users::{MEMBER, OWNER, STRANGER, TEAM, as_user, shared_sandbox};
use crate::support::{PADQ, Sandbox, Started};

const RECIPES: &str = include_str!("../../docs/recipes.md");

/// The code block that has this text, with its paths moved into the sandbox.
fn recipe(sandbox: &Sandbox, text: &str) -> String {
    let block = RECIPES.split("```").skip(1).step_by(2).find(|block| block.contains(text)).unwrap();
    let (_language, code) = block.split_once('\n').unwrap();
    code.replace("/usr/local/bin/padq", PADQ).replace("/var/lib/", sandbox.path("").to_str().unwrap())
}

/// What follows `start` on a line of a recipe.
fn value<'a>(recipe: &'a str, start: &str) -> &'a str {
    recipe.lines().find_map(|line| line.trim().strip_prefix(start)).unwrap()
}

/// Starts a step as GitHub's runner does: a script for bash, with a variable by which to find what it leaves behind.
fn start_step(sandbox: &Sandbox, script: &str) -> Started {
    sandbox.write("step", script);
    sandbox.script("deploy.sh", "#!/bin/sh\nexec ./job deploy");
    sandbox.shell("exec bash -e step").env("RUNNER_TRACKING_ID", sandbox.path("")).start()
}

/// The processes that GitHub's runner would kill as the pipeline ends.
fn tracked(sandbox: &Sandbox) -> Vec<i32> {
    let variable = format!("RUNNER_TRACKING_ID={}\0", sandbox.path("").display());
    let is_tracked = |pid: &i32| {
        let environment = fs::read(format!("/proc/{pid}/environ")).unwrap_or_default();
        String::from_utf8_lossy(&environment).contains(&variable)
    };
    let pids = fs::read_dir("/proc").unwrap().flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    pids.filter(is_tracked).collect()
}

#[test]
fn a_github_step_that_is_cancelled_while_it_waits_never_deploys() {
    let sandbox = Sandbox::new();
    sandbox.hold("other");
    let other = sandbox.start("run --lock production ./job other");
    sandbox.await_trace("+other");
    let step = start_step(&sandbox, value(&recipe(&sandbox, "# GitHub"), "- run: "));
    step.await_stderr("padlock production");
    // The runner signals the step's first process, and no other.
    step.signal(Signal::INT);
    step.exits(130);
    sandbox.release("other");
    other.exits(0);
    assert_eq!((sandbox.column("state"), sandbox.starts()), (json!(["succeeded", "cancelled"]), "other".into()));
}

#[test]
fn a_runner_that_cleans_up_kills_neither_a_queued_job_nor_the_dispatcher_behind_drain() {
    let sandbox = Sandbox::new();
    sandbox.hold("deploy");
    let step = start_step(&sandbox, &format!("exec {}", value(&recipe(&sandbox, "# GitLab"), "- ")));
    sandbox.await_trace("+deploy");
    assert_eq!(tracked(&sandbox), [step.pid()]);
    step.kill();
    sandbox.release("deploy");
    sandbox.await_job(1, "state", "succeeded");
}

#[test]
fn the_command_of_a_run_stays_the_runners_to_kill() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.padq("run printenv RUNNER_TRACKING_ID").env("RUNNER_TRACKING_ID", "7").exits(0).stdout, "7\n");
}

/// A crontab's one command as a script for `sh`, after the table's variables.
fn cron_script(crontab: &str) -> String {
    assert!(!crontab.contains('%'), "cron reads % as the end of the command");
    let command = value(crontab, "* * * * * ");
    format!("export PADQ_QUEUE={}; PATH=/usr/bin:/bin; {command}", value(crontab, "PADQ_QUEUE="))
}

#[test]
fn cron_has_something_to_mail_only_when_a_job_fails() {
    let sandbox = Sandbox::new();
    let script = cron_script(&recipe(&sandbox, "--unless-running"));
    sandbox.ok("--queue padq/batch.db enqueue echo chatter");
    let quiet = sandbox.shell(&script).exits(0);
    assert_eq!(quiet.stdout + &quiet.stderr, "");
    sandbox.ok("--queue padq/batch.db enqueue false");
    let failed = sandbox.shell(&script).exits(1);
    assert!((failed.stdout + &failed.stderr).contains("exit code 1"));
}

#[test]
fn the_metrics_line_leaves_one_whole_file_for_the_exporter() {
    let sandbox = Sandbox::new();
    sandbox.shell("mkdir node_exporter; padq --queue padq/queue.db enqueue true").exits(0);
    sandbox.shell(&cron_script(&recipe(&sandbox, "--prometheus"))).exits(0);
    assert_eq!(sandbox.files("node_exporter"), [sandbox.path("node_exporter/padq.prom")]);
    assert!(sandbox.read("node_exporter/padq.prom").contains("# TYPE padq_"));
}

#[test]
fn stopping_the_service_lets_its_jobs_finish_and_counts_as_success() {
    for trouble in ["enqueue --wait false", "pause --source held"] {
        let sandbox = Sandbox::new();
        let unit = recipe(&sandbox, "ExecStart=");
        sandbox.hold("a");
        sandbox.enqueue("./job a");
        let service = sandbox.shell(&format!("exec {}", value(&unit, "ExecStart="))).start();
        sandbox.await_trace("+a");
        sandbox.padq(trouble).finish();
        sandbox.enqueue("--source held true");

        assert_eq!(value(&unit, "KillMode="), "mixed");
        service.signal(Signal::TERM);
        service.await_stderr("letting running jobs finish");
        sandbox.release("a");
        let code = service.finish().code.to_string();
        assert!(code == "0" || value(&unit, "SuccessExitStatus=").split(' ').any(|good| good == code), "{code}");
        assert_eq!(sandbox.job(1)["state"], "succeeded");
    }
}

#[test]
#[ignore = "needs root"]
fn a_queue_that_is_shared_by_the_recipe_serves_the_group_and_nobody_else() {
    let sandbox = shared_sandbox();
    // Numbers stand in for the accounts, so that the test adds none to the machine.
    let script = recipe(&sandbox, "usermod")
        .replace("usermod", ": usermod")
        .replace("-o padq -g deployers", &format!("-o {OWNER} -g {TEAM}"))
        .replace("sudo -u padq", &format!("setpriv --reuid {OWNER} --regid {OWNER} --groups {TEAM}"));
    as_user(&sandbox, None, "unused", &script).exits(0);
    let by = |user, script| as_user(&sandbox, Some(user), "padq/queue.db", script);
    by(MEMBER, "padq enqueue --payload-file payload wc -c").exits(0);
    by(OWNER, "padq drain").exits(0);
    by(MEMBER, "padq logs 1").exits(0).prints("5000");
    by(STRANGER, "padq status").exits(74);
}

#[test]
fn a_poisoned_source_runs_again_in_its_order() {
    let sandbox = Sandbox::new();
    sandbox.write("a.fail", "");
    sandbox.enqueue("--source agent-7 ./job a");
    sandbox.exits(1, "drain");
    sandbox.remove("a.fail");
    sandbox.enqueue("--source agent-7 ./job b");
    sandbox.shell(&recipe(&sandbox, "agent-7")).exits(0);
    sandbox.ok("drain");
    assert_eq!(sandbox.starts(), "a a b");
}

#[test]
fn every_command_in_the_text_and_the_tables_is_one_that_padq_takes() {
    let prose: String = RECIPES.split("```").step_by(2).collect();
    let commands: Vec<&str> = prose.split('`').skip(1).step_by(2).filter(|code| code.starts_with("padq ")).collect();
    assert!(commands.len() > 10);
    for command in commands {
        let parsed = padq::cli::command().try_get_matches_from(shlex::split(command).unwrap());
        assert!(parsed.is_ok(), "{command}");
    }
}
