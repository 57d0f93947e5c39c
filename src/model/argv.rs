use std::borrow::Cow;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use serde::{Deserialize, Serialize};

use super::{Error, Result};

/// A command's exact arguments, each closed by a NUL.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Argv(pub(crate) Vec<u8>);

impl Argv {
    pub fn new(words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<Self> {
        let mut bytes = Vec::new();
        for word in words {
            let word = word.as_ref().as_bytes();
            if word.contains(&0) {
                return Err(Error::Invalid(
                    "an argument contains a NUL character, which no command can receive".into(),
                ));
            }
            bytes.extend_from_slice(word);
            bytes.push(0);
        }
        if bytes.first().is_none_or(|first| *first == 0) {
            return Err(Error::Invalid("the command is empty".into()));
        }
        Ok(Self(bytes))
    }

    pub fn words(&self) -> impl Iterator<Item = &[u8]> {
        self.0.split_inclusive(|byte| *byte == 0).map(|word| &word[..word.len() - 1])
    }

    /// For JSON and for people. Bytes that are not UTF-8 become U+FFFD.
    pub fn lossy(&self) -> Vec<String> {
        self.words().map(String::from_utf8_lossy).map(Cow::into_owned).collect()
    }

    /// For people: the words as they would be typed.
    pub fn quote(words: &[String]) -> String {
        shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default()
    }

    /// The index of the word that a shell in this command would read as its `-c` script.
    pub fn script_position(words: &[impl AsRef<OsStr>]) -> Option<usize> {
        const SHELLS: [&[u8]; 10] =
            [b"sh", b"bash", b"dash", b"ash", b"ksh", b"mksh", b"zsh", b"fish", b"csh", b"tcsh"];
        let words: Vec<&[u8]> = words.iter().map(|word| word.as_ref().as_bytes()).collect();
        let is_shell =
            |word: &[u8]| word.rsplit(|byte| *byte == b'/').next().is_some_and(|name| SHELLS.contains(&name));
        (0..words.len()).filter(|&at| is_shell(words[at])).find_map(|shell| script_of_shell(&words, shell))
    }
}

/// Skips the options of the shell at this index. If `-c` is among them, the next word is the script.
fn script_of_shell(words: &[&[u8]], shell: usize) -> Option<usize> {
    let mut at = shell + 1;
    let mut reads_script = false;
    while let Some([b'-' | b'+', flags @ ..]) = words.get(at) {
        at += 1;
        let is_long = flags.starts_with(b"-");
        if is_long {
            continue;
        }
        reads_script |= flags.contains(&b'c');
        // `-o pipefail` takes the next word with it.
        if matches!(flags.last(), Some(b'o' | b'O')) {
            at += 1;
        }
    }
    if reads_script && at < words.len() { Some(at) } else { None }
}

/// A command as JSON and TOML give it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, expecting = "a command is an array of strings, or one string for the shell")]
pub enum CommandText {
    Words(Vec<String>),
    Script(String),
}

impl CommandText {
    pub fn words(&self) -> Vec<&str> {
        match self {
            Self::Words(words) => words.iter().map(String::as_str).collect(),
            Self::Script(script) => vec!["sh", "-c", script],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_script_of_a_shell_behind_options_and_wrappers() {
        assert_eq!(Argv::script_position(&["sh", "-c", "x", "y"]), Some(2));
        assert_eq!(Argv::script_position(&["env", "/bin/bash", "-euo", "pipefail", "-lc", "x"]), Some(5));
        assert_eq!(Argv::script_position(&["sh", "script.sh", "-c", "x"]), None);
        assert_eq!(Argv::script_position(&["gzip", "-c", "x"]), None);
    }
}
