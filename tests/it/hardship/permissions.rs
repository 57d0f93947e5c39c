use std::fs;
use std::os::unix::fs::MetadataExt;

use crate::support::Sandbox;
use crate::support::users::{MEMBER, OWNER, STRANGER, TEAM, as_user, shared_sandbox};

/// Makes every kind of file that a queue has. A job lists the folder while the write-ahead log is there.
const WORK: &str = "
    padq config apply padq.toml
    padq enqueue --subject s --payload-file payload
    padq enqueue -c 'stat -c %a \"$PADQ_QUEUE\"-wal \"$PADQ_QUEUE\"-shm' > /dev/null
    echo junk | (umask 077; cat > \"$PADQ_QUEUE.d/inbox/junk.nse\"; touch -d 2020-01-01 \"$PADQ_QUEUE.d/inbox/junk.nse\")
    padq drain -q || [ $? = 1 ]";

/// Everything inside `home` has these modes, and this group if one is given.
#[track_caller]
fn assert_modes(sandbox: &Sandbox, file: u32, folder: u32, group: Option<u32>) {
    for entry in walkdir::WalkDir::new(sandbox.path("home")).min_depth(1).into_iter().map(Result::unwrap) {
        let found = entry.path().metadata().unwrap();
        let expected = if found.is_dir() { folder } else { file };
        assert_eq!(format!("{:o}", found.mode() & 0o777), format!("{expected:o}"), "{entry:?}");
        assert!(group.is_none_or(|group| group == found.gid()), "{entry:?}");
    }
}

#[test]
fn everything_is_owner_only_whatever_the_umask() {
    for umask in ["000", "277", "777"] {
        let sandbox = shared_sandbox();
        // Root would not notice a file that its owner cannot use.
        let user = rustix::process::geteuid().is_root().then_some(OWNER);
        let script = format!("umask {umask}; {WORK}; padq backup home/new/copy.db; padq logs 2");
        as_user(&sandbox, user, "home/state/padq/q.db", &script).exits(0).prints("600\n600\n");
        for folder in ["payloads", "copies", "bad", "logs", "inbox/Bad"] {
            assert!(!sandbox.files(&format!("home/state/padq/q.db.d/{folder}")).is_empty(), "{folder}");
        }
        assert_modes(&sandbox, 0o600, 0o700, None);
    }
}

#[test]
fn the_other_files_follow_the_queue_file_but_nobody_may_only_read() {
    let sandbox = shared_sandbox();
    let run = |script: &str| as_user(&sandbox, None, "home/q.db", script).exits(0);
    run(WORK);
    run("chmod 644 home/q.db; padq status");
    assert_modes(&sandbox, 0o600, 0o700, None);
    run(&format!("chmod 664 home/q.db; umask 077; padq status; {}", WORK.replace("umask 077", "umask 007")));
    run("padq logs 4").prints("660\n660\n");
    assert_modes(&sandbox, 0o660, 0o770, None);
    run("chmod g-w home/q.db; padq status");
    assert_modes(&sandbox, 0o600, 0o700, None);
}

#[test]
#[ignore = "needs root"]
fn members_of_the_group_share_a_queue_and_nobody_else_does() {
    let sandbox = shared_sandbox();
    let call = |user: u32, script: &str| as_user(&sandbox, Some(user), "home/q.db", &format!("umask 077; {script}"));
    call(OWNER, "padq enqueue --payload-file payload -c 'cmp - payload; id -u'").exits(0);
    call(MEMBER, "padq status").exits(74).says("q.db");
    call(OWNER, &format!("chgrp {TEAM} home/q.db; chmod g+rw home/q.db")).exits(0);
    call(MEMBER, "padq status").exits(74).says("its owner");
    call(OWNER, "padq status").exits(0);

    call(MEMBER, "padq enqueue --payload-file payload -c 'cmp - payload'; padq drain").exits(0);
    call(OWNER, "padq logs 1").exits(0).prints(&MEMBER.to_string());
    let drain = call(MEMBER, "exec padq drain --follow").start();
    call(MEMBER, "padq enqueue --wait -- true").exits(0);
    call(OWNER, "padq enqueue --wait --payload-file payload -c 'cmp - payload'; padq run --lock db -- true").exits(0);
    call(STRANGER, "padq status").exits(74);
    call(STRANGER, "cat home/q.db-wal || ls home/q.db.d || exit 9").exits(9);
    assert_modes(&sandbox, 0o660, 0o770, Some(TEAM));
    drain.terminate(0);
    call(OWNER, "padq prune --older-than 0s; padq doctor").exits(0);
    assert!(sandbox.files("home/q.db.d/logs").is_empty());
}

#[test]
#[ignore = "needs root"]
fn members_who_open_an_idle_queue_at_the_same_moment_all_get_in() {
    let sandbox = shared_sandbox();
    let call = |user: u32, script: &str| as_user(&sandbox, Some(user), "home/q.db", &format!("umask 077; {script}"));
    call(OWNER, &format!("padq enqueue -- true; chgrp {TEAM} home/q.db; chmod g+rw home/q.db; padq status")).exits(0);
    let racers = [OWNER, MEMBER].map(|user| call(user, "for n in $(seq 100); do padq enqueue -- true; done").start());
    for racer in racers {
        racer.exits(0);
    }
    call(MEMBER, "padq status").exits(0).prints("201 pending");
}

#[test]
#[ignore = "needs root"]
fn root_leaves_nothing_in_a_users_queue_that_the_user_cannot_use() {
    let sandbox = shared_sandbox();
    as_user(&sandbox, Some(OWNER), "home/q.db", "padq enqueue -- true").exits(0);
    as_user(&sandbox, None, "home/q.db", WORK).exits(0);
    for file in sandbox.files("home").iter().filter(|file| !file.ends_with("junk.nse")) {
        assert_eq!(fs::metadata(file).unwrap().uid(), OWNER, "{file:?}");
    }
    as_user(&sandbox, Some(OWNER), "home/q.db", "padq cancel --state failed; padq prune --older-than 0s").exits(0);
}

#[test]
#[ignore = "needs root"]
fn root_gives_a_user_nothing_through_a_link_in_their_queue() {
    let sandbox = shared_sandbox();
    sandbox.write("roots/secret", "");
    as_user(&sandbox, Some(OWNER), "home/q.db", "padq pause; rm -r home/q.db.d; ln -s ../roots home/q.db.d").exits(0);
    as_user(&sandbox, None, "home/q.db", "padq status").exits(0);
    for file in sandbox.files("roots").into_iter().chain([sandbox.path("roots")]) {
        assert_eq!(fs::metadata(&file).unwrap().uid(), 0, "{file:?}");
    }
}
