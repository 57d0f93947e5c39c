use serde_json::json;

use crate::support::Sandbox;

#[test]
fn what_is_shown_can_be_applied_again() {
    let sandbox = Sandbox::configured(
        "\u{feff}parallel = 3\r\nmax_queue_size = '1MB'\r\nkeep_finished = '30d'\r\n[lanes]\r\nfast = 2\r\n\
         [handler.'a.b']\r\ncommand = ['./x', '{f}']\r\ntimeout = '30m'\r\n",
    );
    let shown = sandbox.json("config show");
    assert_eq!(
        json!([shown["parallel"], shown["lanes"]["fast"], shown["lanes"]["slow"], shown["max_queue_size"]]),
        json!([3, 2, 1, 1_000_000])
    );
    sandbox.write("elsewhere/again.toml", sandbox.ok("config show"));
    sandbox.ok("config apply elsewhere/again.toml");
    assert_eq!(sandbox.json("config show"), shown);
}

#[test]
fn a_mistake_is_named_and_changes_nothing() {
    let sandbox = Sandbox::configured("parallel = 5");
    for (toml, cause) in [
        ("parallel = 3\n\nparalel = 4", "line 3: unknown key `paralel`"),
        ("[handler.x]\ncommand = ['a']\ntimeot = '1s'", "line 3: unknown key `timeot`"),
        ("parallel = 0", "line 1"),
        ("\nretry_delay = 'soon'", "line 2: 'soon' is not a duration"),
        ("[lanes]\nhuge = 1", "line 2: unknown key `huge`"),
        ("[failure_folders]\ntimeout = '../out'", "not a folder inside"),
        ("copy_dir = 'payloads/x'", "that padq cleans"),
    ] {
        sandbox.write("bad.toml", toml);
        sandbox.exits(2, "config apply bad.toml").says(cause);
    }
    sandbox.write("bad.toml", b"parallel = 1\n# caf\xe9");
    sandbox.exits(2, "config apply bad.toml").says("line 2: this is not UTF-8");
    for setting in ["paralel 1", "parallel -1", "parallel.x 1", "locks.gpu 0"] {
        sandbox.exits(2, &format!("config set {setting}"));
    }
    assert_eq!(sandbox.json("config show")["parallel"], 5);
}

#[test]
fn set_changes_one_key_and_an_empty_value_restores_its_default() {
    let sandbox = Sandbox::configured("parallel = 5\nretry_limit = 7");
    for setting in ["kill_grace 1m", "'locks.\"a.b\"' 4", "parallel ''"] {
        sandbox.ok(&format!("config set {setting}"));
    }
    let shown = sandbox.json("config show");
    assert_eq!(
        json!([shown["kill_grace"], shown["locks"], shown["parallel"], shown["retry_limit"]]),
        json!(["1m", {"a.b": 4}, 2, 7])
    );
}
