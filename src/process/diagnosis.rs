//! Why a program that is there cannot be run. The kernel answers "no such file" for its interpreter too.

use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use rustix::io::Errno;

/// The kernel reads no more of a script's first line.
const FIRST_LINE: u64 = 256;

/// In plain words, where there is more to say than `errno` does.
pub fn why_not_runnable(program: &Path, errno: Errno) -> Option<String> {
    let is_folder = program.metadata().ok()?.is_dir();
    match errno {
        Errno::ACCESS if is_folder => Some("it is a folder".into()),
        Errno::ACCESS if rustix::fs::access(program, rustix::fs::Access::EXEC_OK).is_err() => {
            Some("permission denied: it is not executable, which `chmod +x` mends".into())
        }
        Errno::ACCESS => {
            Some(format!("its interpreter {} is not executable", interpreter(&interpreter_line(program)?)))
        }
        Errno::NOENT => Some(has_crlf(program).unwrap_or_else(|| match interpreter_line(program) {
            Some(line) => format!("its interpreter {} does not exist", interpreter(&line)),
            None => "the loader that it was linked for does not exist; was it built for another system?".into(),
        })),
        _ => None,
    }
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

fn interpreter(line: &[u8]) -> String {
    String::from_utf8_lossy(line.split(u8::is_ascii_whitespace).next().unwrap_or_default()).into()
}
