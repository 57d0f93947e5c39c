//! Why a program that is there cannot be run. The kernel answers "no such file" for its interpreter too.

use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use rustix::fs::{Access, access};
use rustix::io::Errno;

/// The kernel reads no more of a script's first line.
const FIRST_LINE: u64 = 256;

/// The kernel follows no longer chain of scripts that are each other's interpreters.
const MOST_INTERPRETERS: u32 = 5;

/// Explains in plain words why `exec` has failed, where there is more to say than `errno` does.
///
/// `directory` is the job's. A relative path counts from there, whether it names the program or an interpreter.
pub fn why_not_runnable(program: &Path, directory: &Path, errno: Errno) -> Option<String> {
    let program = directory.join(program);
    let is_folder = program.metadata().ok()?.is_dir();
    match errno {
        Errno::ACCESS if is_folder => Some("it is a folder".into()),
        Errno::ACCESS if !is_executable(&program) => {
            Some("permission denied: it is not executable, which `chmod +x` mends".into())
        }
        Errno::ACCESS => why_denied(&program, directory, MOST_INTERPRETERS),
        Errno::NOENT => Some(why_not_found(&program, directory, MOST_INTERPRETERS)),
        _ => None,
    }
}

/// Follows the interpreters of an executable file to the first that is not executable.
fn why_denied(program: &Path, directory: &Path, levels_left: u32) -> Option<String> {
    let name = interpreter(program)?;
    let path = directory.join(&name);
    if levels_left > 0
        && is_executable(&path)
        && let Some(cause) = why_denied(&path, directory, levels_left - 1)
    {
        return Some(format!("its interpreter {} cannot run: {cause}", name.display()));
    }
    Some(format!("its interpreter {} is not executable", name.display()))
}

/// Follows the interpreters of a file that exists to the first that is missing.
fn why_not_found(program: &Path, directory: &Path, levels_left: u32) -> String {
    if let Some(cause) = has_crlf(program) {
        return cause;
    }
    let Some(name) = interpreter(program) else {
        return "the loader that it was linked for does not exist; was it built for another system?".into();
    };
    let path = directory.join(&name);
    if levels_left > 0 && path.exists() {
        let cause = why_not_found(&path, directory, levels_left - 1);
        return format!("its interpreter {} cannot run: {cause}", name.display());
    }
    format!("its interpreter {} does not exist", name.display())
}

fn is_executable(path: &Path) -> bool {
    access(path, Access::EXEC_OK).is_ok()
}

/// Says so if it is a script whose line ends spoil its interpreter's name.
pub fn has_crlf(program: &Path) -> Option<String> {
    let line = interpreter_line(program)?;
    let line = OsStr::from_bytes(line.strip_suffix(b"\r")?).display();
    Some(format!(
        "it has CRLF line ends, so its interpreter '{line}' is looked for with a carriage return at its end; save \
         it with LF"
    ))
}

/// What follows `#!`.
fn interpreter_line(program: &Path) -> Option<Vec<u8>> {
    let mut start = Vec::new();
    let file = File::options().read(true).custom_flags(libc::O_NONBLOCK).open(program).ok()?;
    file.take(FIRST_LINE).read_to_end(&mut start).ok()?;
    let line = start.strip_prefix(b"#!")?.split(|byte| *byte == b'\n').next()?;
    Some(line.trim_ascii_start().into())
}

/// The first word after `#!`.
fn interpreter(program: &Path) -> Option<PathBuf> {
    let line = interpreter_line(program)?;
    let word = line.split(u8::is_ascii_whitespace).next()?;
    Some(OsStr::from_bytes(word).into())
}
