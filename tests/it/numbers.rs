//! A number in JSON reaches a job as it was written.

use serde_json::json;

use crate::support::Sandbox;

const NUMBERS: [&str; 7] = ["3.10", "123456789012345678901234567890", "1E5", "1e999", "-0", "100.0", "0.000001"];

#[test]
fn a_payloads_number_keeps_its_text_wherever_a_handler_puts_it() {
    let sandbox = Sandbox::configured(
        "[handler.s]\ncommand = ['echo', '{v}']\nlocks = ['v-{v}']\nsource = 'from-{v}'\nlabel = '{v}'
         exclusive_unless = { v = ['3.10', '1E5'] }",
    );
    for number in NUMBERS {
        let id = sandbox.enqueue(&format!(r#"--subject s --payload '{{"list": [1], "v": {number} , "w":{number}}}'"#));
        sandbox.ok("drain");
        assert_eq!(sandbox.ok(&format!("logs {id}")), format!("{number}\n"));
        let is_exclusive = !["3.10", "1E5"].contains(&number);
        // As text, since a parser here would round the number too.
        sandbox
            .exits(0, &format!("status {id} --json"))
            .prints(&format!(r#""details":{{"v":{number},"w":{number}}}"#))
            .prints(&format!(r#""label":"{number}","source":"from-{number}""#))
            .prints(&format!(r#""locks":["v-{number}"]"#))
            .prints(&format!(r#""exclusive":{is_exclusive}"#));
        sandbox.exits(0, &format!("status {id}")).prints(&format!("v={number} w={number}"));
    }
}

#[test]
fn a_batchs_variable_keeps_its_text() {
    let sandbox = Sandbox::new();
    for number in NUMBERS {
        let entry = format!(r#"{{"command": "echo $V $B > got", "env": {{"V": {number} , "B": true}}}}"#);
        sandbox.padq("enqueue --batch - --wait --drain").stdin(entry).exits(0);
        assert_eq!(sandbox.read("got"), format!("{number} true\n"));
    }
}

#[test]
fn text_among_the_details_is_still_escaped_for_a_terminal() {
    let sandbox = Sandbox::configured("[handler.s]\ncommand = 'true'");
    sandbox.enqueue("--subject s --payload '{\"a\": \"\u{9b}\", \"b\": null, \"c\": false}'");
    sandbox.exits(0, "list --json").prints(r#""details":{"a":"\u009b","b":null,"c":false}"#);
}

#[test]
fn neither_a_huge_number_nor_a_huge_array_is_held_in_memory() {
    let sandbox = Sandbox::configured("[handler.s]\ncommand = ['true', '{v}']\nlabel = '{v}'");
    let script = r#"fill() { head -c 12000000 /dev/zero | tr '\0' "$1"; }
        { printf '{"n": '; fill 7; printf ', "list": ['; fill ' '; printf '], "v": 1.50}'; } > huge
        ulimit -d 10000; padq enqueue --subject s --payload-file huge"#;
    sandbox.shell(script).exits(0);
    assert_eq!(sandbox.column("label"), json!(["1.50"]));
    let long = format!(r#"{{"v": {}}}"#, "7".repeat(500_000));
    sandbox.padq("enqueue --subject s --payload-file -").stdin(long).exits(2).says("'v' is longer than");
}
