//! What the binary may ask of the machine.

use crate::support::users::{STRANGER, as_user, shared_sandbox};
use crate::support::{PADQ, Sandbox};

/// The C library answers these through NSS, whose modules a static binary cannot load.
const NSS_CALLS: [&str; 12] = [
    "getpw",
    "getgrnam",
    "getgrgid",
    "getgrent",
    "getgrouplist",
    "initgroups",
    "getlogin",
    "getaddrinfo",
    "getnameinfo",
    "gethostby",
    "getservby",
    "getprotoby",
];

#[test]
#[cfg_attr(not(debug_assertions), ignore = "a release build is static, and so lists no imports")]
fn nothing_in_the_binary_calls_into_nss() {
    let sandbox = Sandbox::new();
    let listing = sandbox.shell("nm --dynamic --undefined-only \"$PADQ\"").env("PADQ", PADQ).exits(0);
    let imports = listing.prints(" execve").stdout;
    for call in NSS_CALLS {
        assert!(!imports.contains(&format!(" {call}")), "it imports {call}");
    }
}

#[test]
#[ignore = "needs root"]
fn a_user_without_an_account_or_a_home_is_told_how_to_name_a_queue() {
    let sandbox = shared_sandbox();
    let homeless =
        |script: &str| as_user(&sandbox, Some(STRANGER), "unused", &format!("unset HOME PADQ_QUEUE; {script}"));
    for script in ["padq status", "HOME= padq enqueue true", "XDG_STATE_HOME=relative padq drain"] {
        homeless(script).exits(2).says("there is no home folder").says("--queue");
    }
    homeless("XDG_STATE_HOME=$PWD/home padq enqueue --wait --drain true").exits(0).says("home/padq/queue.db");
    homeless("padq --queue home/q.db run true").exits(0);
}
