//! Two users share a queue, and `/proc` hides the processes of each from the other.

use crate::support::users::{MEMBER, OWNER, TEAM, as_user, shared_sandbox};
use crate::support::{Call, Sandbox, until};

/// Only this call sees that `/proc`.
fn as_member_with_hidepid(sandbox: &Sandbox, command: &str) -> Call {
    let become_member = format!("setpriv --reuid {MEMBER} --regid {MEMBER} --groups {TEAM}");
    let script = format!("mount -t proc -o hidepid=2 proc /proc; exec {become_member} bin/padq {command}");
    let call = sandbox.shell("exec unshare --mount sh -ec \"$SCRIPT\"");
    call.env("SCRIPT", script).env("PADQ_QUEUE", sandbox.path("home/q.db"))
}

#[test]
#[ignore = "needs root"]
fn an_orphan_that_proc_hides_keeps_its_padlock_until_it_has_ended() {
    let job = "--lock x bash -c 'kill -9 $PPID; exec 63<&- >&- 2>&- ./job a'";
    for start in [format!("padq enqueue {job}; padq drain"), "exec setsid -w sh -c \"$RUN\"".into()] {
        let sandbox = shared_sandbox();
        sandbox.hold("a");
        sandbox.shell("touch trace; chmod 666 trace").exits(0);
        let share = format!("padq config set parallel 2; chgrp {TEAM} home/q.db; chmod g+rw home/q.db; {start}");
        as_user(&sandbox, Some(OWNER), "home/q.db", &share).env("RUN", format!("padq run {job}")).finish();
        sandbox.await_trace("+a");

        as_member_with_hidepid(&sandbox, "enqueue --lock x ./job b").exits(0);
        as_member_with_hidepid(&sandbox, "drain").exits(75).says("/proc hides");
        as_member_with_hidepid(&sandbox, "status 2").exits(0).prints("cannot tell");
        assert_eq!(sandbox.trace(), "+a");
        sandbox.release("a");
        until("a drain finds it gone", || as_member_with_hidepid(&sandbox, "drain").finish().code == 1);
        assert_eq!(sandbox.trace(), "+a -a +b -b");
    }
}
