//! Calling padq as other users.

use super::{Call, PADQ, Sandbox};

/// Numbers that need no account.
pub const OWNER: u32 = 61001;
pub const MEMBER: u32 = 61002;
pub const STRANGER: u32 = 61003;
pub const TEAM: u32 = 61000;

/// A sandbox that other users can enter, with a padq that they can run and a folder `home` for the queue.
pub fn shared_sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(
        "padq.toml",
        "retry_limit = 0\ncopy_dir = 'copies'\nfailure_dir = 'bad'\n[handler.s]\ncommand = 'false'",
    );
    sandbox.write("payload", "x".repeat(5000));
    let script = "mkdir bin home; ln \"$PADQ\" bin 2> /dev/null || cp \"$PADQ\" bin
                  chmod 755 . bin; chmod 644 padq.toml payload; chmod 777 home";
    sandbox.shell(script).env("PADQ", PADQ).exits(0);
    sandbox
}

/// `None` stays the user who runs the tests.
pub fn as_user(sandbox: &Sandbox, user: Option<u32>, queue: &str, script: &str) -> Call {
    let become_user = user.map_or(String::new(), |user| {
        format!("setpriv --reuid {user} --regid {user} --groups {}", if user == STRANGER { user } else { TEAM })
    });
    let call = sandbox.shell(&format!("PATH=$PWD/bin:$PATH; exec {become_user} sh -ec \"$SCRIPT\""));
    call.env("SCRIPT", script).env("PADQ_QUEUE", sandbox.path(queue))
}
