//! Refuses a platform on which padq cannot work, and links the release binary statically where the C library allows it.
//!
//! Most calls of padq are over in two milliseconds, and loading shared libraries takes a fifth of that. The usual
//! switch, `-C target-feature=+crt-static`, cannot be set by a package, so the same is arranged here: each shared
//! library that Rust asks for is shadowed by a linker script that names its static archive.
//! `PADQ_LINK=dynamic` turns this off.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

const SHARED: [&str; 7] = ["gcc_s", "util", "rt", "pthread", "m", "dl", "c"];
const ARCHIVES: [&str; 4] = ["libm.a", "libc.a", "libgcc.a", "libgcc_eh.a"];

fn main() {
    println!("cargo::rerun-if-env-changed=PADQ_LINK");
    let var = |name| env::var(name).unwrap_or_default();
    // Who is alive is told by locks at 64-bit offsets of a file, which `fcntl` does not reach with 32 bits.
    if var("CARGO_CFG_TARGET_OS") != "linux" || var("CARGO_CFG_TARGET_POINTER_WIDTH") != "64" {
        println!("cargo::error=padq needs 64-bit Linux, which {} is not; see docs/limits.md", var("TARGET"));
        return;
    }

    let is_wanted = var("PROFILE") == "release" && var("PADQ_LINK") != "dynamic";
    let is_native_glibc = var("TARGET") == var("HOST") && var("TARGET").ends_with("-linux-gnu");
    if !is_wanted || !is_native_glibc || var("CARGO_CFG_TARGET_FEATURE").contains("crt-static") {
        return;
    }

    let folder = PathBuf::from(var("OUT_DIR"));
    let group = format!("GROUP({})", ARCHIVES.map(|archive| format!("-l:{archive}")).join(" "));
    for library in SHARED {
        fs::write(folder.join(format!("lib{library}.so")), &group).expect("OUT_DIR is writable");
    }
    let flags = [format!("-L{}", folder.display()), "-static-pie".into()];

    // Some distributions ship the archives separately, and before glibc 2.34 threads were not in `libc.a`.
    let source = "#include <pthread.h>\nint main(void) { return pthread_detach(pthread_self()); }\n";
    fs::write(folder.join("probe.c"), source).expect("OUT_DIR is writable");
    let mut probe = Command::new("cc");
    probe.current_dir(&folder).args([
        "probe.c",
        "-o",
        "probe",
        "-fPIE",
        "-nodefaultlibs",
        "-Wl,-Bdynamic",
        "-lc",
        "-pie",
    ]);
    let works = |command: &mut Command| command.output().is_ok_and(|output| output.status.success());
    if works(probe.args(&flags)) && works(&mut Command::new(folder.join("probe"))) {
        flags.iter().for_each(|flag| println!("cargo::rustc-link-arg-bins={flag}"));
    }
}
