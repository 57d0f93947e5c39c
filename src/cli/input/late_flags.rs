//! Catches flags of padq's that stand after the command, where the job's program would get them.

use std::ffi::{OsStr, OsString};
use std::ops::Range;

use clap::{Arg, Args, Command};

use super::job_flags::JobFlags;
use crate::cli::render::messages::say;
use crate::model::{Argv, Error, Result};

/// A job that misses one of these runs when it must not, or on another queue. Programs rarely have them.
const REFUSED: [&str; 4] = ["lock", "shared-lock", "after", "queue"];

/// A flag of padq's that stands among a command's arguments.
struct LateFlag<'a> {
    name: &'a str,
    /// Where the flag and its value are in the command.
    words: Range<usize>,
}

/// Everything after a command's first word belongs to the command, even what looks like a flag of padq's.
pub fn check<Flags: Args>(job: &JobFlags) -> Result<()> {
    let command = job.command.as_slice();
    if !command.iter().any(|word| flag_name(word).is_some()) {
        return Ok(());
    }
    // The command is the end of padq's own command line.
    let mut before: Vec<OsString> = std::env::args_os().skip(1).collect();
    before.truncate(before.len().saturating_sub(command.len()));
    if before.last().is_some_and(|word| word == "--") {
        return Ok(());
    }

    let late = find::<Flags>(command);
    let program = if job.script.is_some() { "the script".into() } else { command[0].to_string_lossy() };
    if let Some(LateFlag { name, .. }) = late.iter().find(|flag| REFUSED.contains(&flag.name)) {
        let for_padq = rewrite(&before, command, &late);
        let for_program = rewrite(&before, command, &[]);
        return Err(Error::Invalid(format!(
            "--{name} comes after the command, so {program} would get it; if it is for padq, write `{for_padq}`, and \
             if it is for {program}, `{for_program}`"
        )));
    }
    if let Some(LateFlag { name, .. }) = late.first() {
        say(format_args!(
            "--{name} comes after the command, so {program} gets it; padq's flags go first, and `--` before the \
             command ends this warning"
        ));
    }
    Ok(())
}

/// Finds padq's long flags among a command's arguments, up to a `--`.
fn find<Flags: Args>(command: &[OsString]) -> Vec<LateFlag<'_>> {
    let known = Flags::augment_args(Command::new("padq")).arg(Arg::new("queue").long("queue"));
    let length = command.iter().position(|word| word == "--").unwrap_or(command.len());
    let mut late = Vec::new();
    for (start, word) in command[..length].iter().enumerate() {
        let Some(name) = flag_name(word) else { continue };
        let Some(flag) = known.get_arguments().find(|flag| flag.get_long() == Some(name)) else { continue };
        let value_follows = flag.get_action().takes_values() && !word.as_encoded_bytes().contains(&b'=');
        let end = if value_follows { start + 2 } else { start + 1 };
        late.push(LateFlag { name, words: start..end.min(length) });
    }
    late
}

fn flag_name(word: &OsStr) -> Option<&str> {
    word.to_str()?.strip_prefix("--")?.split('=').next()
}

/// The user's command line with a `--` before the command, and with the flags in `moved` in front of that.
fn rewrite(before: &[OsString], command: &[OsString], moved: &[LateFlag<'_>]) -> String {
    let mut line = vec!["padq".to_owned()];
    line.extend(before.iter().map(|word| word.to_string_lossy().into_owned()));
    let mut rest = vec!["--".to_owned()];
    for (index, word) in command.iter().enumerate() {
        let word = word.to_string_lossy().into_owned();
        if moved.iter().any(|flag| flag.words.contains(&index)) {
            line.push(word);
        } else {
            rest.push(word);
        }
    }
    line.extend(rest);
    Argv::quote(&line)
}
