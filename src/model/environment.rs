use std::ffi::{OsStr, OsString};
use std::fmt;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use super::{Error, Result, limits};

/// A directory, a umask and variables: what a command inherits, or what is laid over that.
#[derive(Clone, Default, PartialEq)]
pub struct Environment {
    /// The working directory, as an absolute path.
    pub cwd: Option<PathBuf>,
    /// The file mode creation mask.
    pub umask: Option<u32>,
    /// Names and values. Of two with one name, the later counts.
    pub variables: Vec<(OsString, OsString)>,
}

/// The number under which an environment is stored, once for all the jobs that share it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EnvironmentId(pub(crate) i64);

impl Environment {
    /// The variables by which the processes of one attempt are known: its queue, its job and its number.
    pub(crate) const IDENTITY: [&str; 3] = ["PADQ_QUEUE", "PADQ_JOB_ID", "PADQ_ATTEMPT"];

    /// The variables that padq sets for a job, and that a job therefore does not hand down.
    pub(crate) const PADQ_VARIABLES: [&str; 8] = [
        "PADQ_QUEUE",
        "PADQ_JOB_ID",
        "PADQ_ATTEMPT",
        "PADQ_SOURCE",
        "PADQ_SUBJECT",
        "PADQ_CLOCK",
        "PADQ_QUANTUM_START",
        "PADQ_QUANTUM_END",
    ];

    /// Sets a variable.
    pub fn set(&mut self, name: impl Into<OsString>, value: impl Into<OsString>) {
        self.variables.push((name.into(), value.into()));
    }

    /// Keeps `PATH` and `HOME` only.
    pub fn clean(&mut self) {
        self.variables.retain(|(name, _)| name == "PATH" || name == "HOME");
    }

    pub(crate) fn get(&self, name: &str) -> Option<&OsStr> {
        self.variables.iter().rfind(|(key, _)| key == name).map(|(_, value)| value.as_os_str())
    }

    /// Lets `over` win wherever it says something.
    pub(crate) fn overlay(&mut self, over: &Self) {
        self.cwd = over.cwd.clone().or(self.cwd.take());
        self.umask = over.umask.or(self.umask);
        self.variables.extend(over.variables.iter().cloned());
    }

    /// Each variable as `NAME=VALUE`.
    pub(crate) fn assignments(&self) -> Vec<Vec<u8>> {
        self.variables.iter().map(|(name, value)| [name.as_bytes(), b"=", value.as_bytes()].concat()).collect()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.cwd.is_none() && self.umask.is_none() && self.variables.is_empty()
    }

    /// The stored form: the directory, the umask in octal, then each `NAME=VALUE`, all closed by a NUL.
    pub(crate) fn encode(&self) -> Result<Vec<u8>> {
        let cwd = self.cwd.as_deref().map_or(&b""[..], |cwd| cwd.as_os_str().as_bytes());
        if cwd.contains(&0) {
            return Err(Error::Invalid("the working directory contains a NUL character".into()));
        }
        let umask = self.umask.map(|umask| format!("{umask:o}")).unwrap_or_default();
        let mut bytes = [cwd, b"\0", umask.as_bytes(), b"\0"].concat();
        for (name, value) in &self.variables {
            let (name, value) = (name.as_bytes(), value.as_bytes());
            if name.is_empty() || name[1..].contains(&b'=') || name.contains(&0) || value.contains(&0) {
                let name = String::from_utf8_lossy(name);
                return Err(Error::Invalid(format!(
                    "the variable '{name}' cannot be set: a name is not empty and has no '=', and nothing has a NUL"
                )));
            }
            for part in [name, b"=", value, b"\0"] {
                bytes.extend_from_slice(part);
            }
        }
        Ok(bytes)
    }

    pub(crate) fn decode(bytes: &[u8]) -> Self {
        let mut parts = bytes.split(|byte| *byte == 0);
        let cwd = parts.next().filter(|cwd| !cwd.is_empty()).map(|cwd| OsStr::from_bytes(cwd).into());
        let umask = parts.next().and_then(|umask| u32::from_str_radix(str::from_utf8(umask).ok()?, 8).ok());
        Self { cwd, umask, variables: parts.filter_map(Self::split_variable).collect() }
    }

    /// Splits `NAME=VALUE`.
    pub(crate) fn split_variable(pair: &[u8]) -> Option<(OsString, OsString)> {
        let at = 1 + pair.iter().skip(1).position(|byte| *byte == b'=')?;
        Some((OsStr::from_bytes(&pair[..at]).into(), OsStr::from_bytes(&pair[at + 1..]).into()))
    }

    /// The room that an encoded environment takes in an `exec` call.
    pub(crate) fn exec_size(encoded: &[u8]) -> Result<usize> {
        limits::exec_size("an environment variable", encoded.split(|byte| *byte == 0))
    }
}

/// Values are secrets, so they stay out of debug output too.
impl fmt::Debug for Environment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Environment").field("cwd", &self.cwd).finish_non_exhaustive()
    }
}
