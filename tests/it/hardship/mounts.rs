//! Network and FUSE file systems. A test cannot count on mounting one, so strace changes what statfs(2) answers.

use std::fs::File;

use serde_json::json;

use crate::legacy::{event, write_at};
use crate::support::{Call, Sandbox};

const NFS: u64 = 0x6969;
const SMB: u64 = 0xfe53_4d42;
const FUSE: u64 = 0x6573_5546;

/// Calls padq, to which `file` seems to be on a file system with this magic number.
fn padq_with_file_on(sandbox: &Sandbox, magic: u64, file: &str, arguments: &str) -> Call {
    let bytes = magic.to_ne_bytes().map(|byte| format!("{byte:02x}")).concat();
    let pretend = format!("-e trace=statfs,fstatfs -e inject=statfs,fstatfs:poke_exit=@arg2={bytes}");
    sandbox.shell(&format!("exec strace -f -o calls -P \"$PWD/{file}\" {pretend} padq {arguments}"))
}

#[test]
#[ignore = "needs strace"]
fn a_queue_on_a_network_file_system_or_an_unknown_fuse_mount_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.enqueue("true");
    padq_with_file_on(&sandbox, NFS, "q.db", "status").exits(74).says("on a network file system (NFS)");
    padq_with_file_on(&sandbox, FUSE, "q.db", "status").exits(74).says("on a FUSE mount");
}

#[test]
#[ignore = "needs strace"]
fn an_inbox_whose_file_system_refuses_leases_does_not_stall() {
    for magic in [NFS, SMB, FUSE] {
        let sandbox = Sandbox::configured("[inbox]\nwatch = ['share']\n[handler.nse]\ncommand = 'true'");
        write_at(&sandbox, 1, "share/a.nse", event("", ""));
        // This makes the lease call answer EAGAIN, as NFSv4 and SMB do with no writer at all.
        let _writer = File::options().append(true).open(sandbox.path("share/a.nse")).unwrap();
        padq_with_file_on(&sandbox, magic, "share/a.nse", "drain").exits(0);
        assert_eq!(sandbox.column("state"), json!(["succeeded"]));
    }
}
