use crate::support::Sandbox;

#[test]
fn only_a_command_that_adds_something_creates_a_queue() {
    let sandbox = Sandbox::new();
    for command in
        ["status", "list", "locks", "stats", "doctor", "config show", "window list", "wait --all", "cancel --all"]
    {
        sandbox.exits(74, command).says("there is no queue at");
        sandbox.shell(&format!("unset PADQ_QUEUE; padq {command}")).exits(0);
    }
    sandbox.exits(2, "enqueue");
    assert_eq!(sandbox.files("."), [sandbox.path("job")]);
    let first = sandbox.shell("unset PADQ_QUEUE; XDG_STATE_HOME=$HOME/state padq enqueue true").exits(0);
    assert_eq!(first.says("created the queue").says("state/padq/queue.db").stdout, "1\n");
    sandbox.padq("enqueue true").env("PADQ_QUEUE", "").exits(2);
}

#[test]
fn control_characters_never_reach_the_terminal_raw() {
    let sandbox = Sandbox::new();
    let evil = "\x1b]0;owned\x07\r\u{9b}2J\x7f";
    sandbox
        .padq(&format!("enqueue --label '{evil}' --source '{evil}' --lock '{evil}' -c 'echo \"$1\"; false' '{evil}'"))
        .exits(0);
    sandbox.padq(&format!("pause --source x --reason '{evil}'")).exits(0);
    for command in [
        "locks",
        "status",
        "drain",
        "list",
        "status 1",
        "stats --by source",
        "stats --by source --prometheus",
        "list --json",
    ] {
        let finished = sandbox.padq(command).finish();
        let shown = finished.stdout + &finished.stderr;
        assert!(
            shown.contains("owned") && !shown.contains(|c: char| c.is_control() && c != '\n'),
            "{command}: {shown:?}"
        );
    }
    assert_eq!(sandbox.job(1)["label"], evil);
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let sandbox = Sandbox::new();
    sandbox.shell("seq 3000 | padq enqueue --each - true").exits(0);
    for command in ["list --json", "list --limit 3000", "completions zsh"] {
        let finished = sandbox.shell(&format!("{{ padq {command}; echo $? >&2; }} | head -c 1")).exits(0);
        assert_eq!(finished.stderr.lines().collect::<Vec<_>>(), ["0"], "{command}");
    }
    assert_eq!(sandbox.count("running"), 0);
}

#[test]
fn colour_is_for_terminals_that_want_it() {
    let sandbox = Sandbox::new();
    sandbox.enqueue("true");
    let on_terminal = |variables: &str| {
        sandbox.shell(&format!("TERM=xterm {variables} script -qec 'padq status' /dev/null")).exits(0).stdout
    };
    assert!(on_terminal("").contains('\x1b'));
    assert!(!on_terminal("NO_COLOR=1").contains('\x1b') && !sandbox.ok("status").contains('\x1b'));
}

#[test]
fn tables_fit_the_terminal() {
    let sandbox = Sandbox::new();
    sandbox.enqueue(&format!("--source {0} --lock {0} echo {0}", "long-".repeat(40)));
    for command in ["list", "locks", "stats --by source"] {
        let shown =
            sandbox.shell(&format!("NO_COLOR=1 script -qec 'stty cols 80; padq {command}' /dev/null")).exits(0).stdout;
        assert!(shown.contains("long-") && shown.lines().all(|line| line.chars().count() <= 80), "{shown}");
    }
}

#[test]
fn every_subcommand_has_an_example_in_its_help() {
    fn check(command: &clap::Command) {
        assert!(
            command.get_after_help().is_some_and(|help| help.to_string().contains("  padq ")),
            "{}",
            command.get_name()
        );
        command.get_subcommands().filter(|command| command.get_name() != "help").for_each(check);
    }
    let mut command = padq::cli::command();
    command.build();
    check(&command);
}

#[test]
fn a_command_with_shared_flags_keeps_its_own_description() {
    let sandbox = Sandbox::new();
    for (command, description) in
        [("wait", "Wait for jobs"), ("cancel", "Cancel jobs"), ("replay-failed", "Make failed")]
    {
        sandbox.exits(0, &format!("{command} --help")).prints(description);
    }
}
