//! `enqueue --each`: one job for each item of a list.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use super::job_flags::JobFlags;
use super::records::{Input, Separator};
use crate::model::{Argv, Error, Result, Time};
use crate::queue::Batch;

/// Stands for the item in a template.
const PLACEHOLDER: &str = "{}";

/// Refuses a template that cannot do what its author meant, before any item is read.
pub fn check(template: &JobFlags) -> Result<()> {
    check_script(template)?;
    check_subject(template)?;
    check_payload(template)?;
    check_key(template)?;
    template.check_payload_is_reusable()?;
    template.clone().into_single_spec()?;
    Ok(())
}

/// An item must never become code, whether the script is that of `-c` or of a shell in the command.
fn check_script(template: &JobFlags) -> Result<()> {
    let in_script = template.script.as_deref().is_some_and(has_placeholder);
    let in_shell = Argv::script_position(&template.command).is_some_and(|at| has_placeholder(&template.command[at]));
    if in_script || in_shell {
        return Err(Error::Invalid(
            "{} inside a shell script would run items as code; with -c the item is \"$1\", as in -c 'gzip \"$1\"'"
                .into(),
        ));
    }
    Ok(())
}

fn check_subject(template: &JobFlags) -> Result<()> {
    let Some(subject) = &template.subject else { return Ok(()) };
    if template.has_payload() {
        return Err(Error::Invalid(
            "with --each and --subject the item is the payload; leave --payload and --payload-file out, or use --batch"
                .into(),
        ));
    }
    if subject.contains(PLACEHOLDER) {
        return Err(Error::Invalid("{} is not filled in a subject; use --batch to give each job its own".into()));
    }
    Ok(())
}

fn check_key(template: &JobFlags) -> Result<()> {
    let has_one_key = template.key.as_ref().is_some_and(|key| !key.contains(PLACEHOLDER));
    if has_one_key && template.replace == Some(true) {
        return Err(Error::Invalid(
            "with one key and --replace each item would cancel the last; put {} in the key".into(),
        ));
    }
    Ok(())
}

/// Items are not filled into payloads, because JSON is full of braces. This refuses what can only have meant an item.
fn check_payload(template: &JobFlags) -> Result<()> {
    if template.payload.as_ref().is_some_and(|payload| payload == PLACEHOLDER) {
        return Err(Error::Invalid(
            "{} is not filled in a payload; use --batch to give each job its own, or write '{ }' for an empty JSON object"
                .into(),
        ));
    }
    if let Some(path) = &template.payload_file
        && has_placeholder(path.as_os_str())
        && !path.exists()
    {
        return Err(Error::Invalid("{} is not filled in --payload-file; use --batch to give each job its own".into()));
    }
    Ok(())
}

/// Adds a job to the batch for each item of the file.
pub fn read(path: &Path, separator: Separator, template: &JobFlags, batch: &mut Batch<'_>) -> Result<()> {
    let now = Time::now();
    let input = match separator {
        Separator::Newline => Input::open_text(path)?,
        Separator::Nul => Input::open_bytes(path)?,
    };
    input.each_item(separator, |item| {
        let job = job_for(template, item)?;
        batch.push(job.into_spec(now, |_| None)?)?;
        Ok(())
    })
}

fn job_for(template: &JobFlags, item: &[u8]) -> Result<JobFlags> {
    let mut job = template.clone();
    for word in job.command.iter_mut().chain(&mut job.env) {
        *word = fill(word, item);
    }
    if let Some(cwd) = &mut job.cwd {
        *cwd = fill(cwd.as_os_str(), item).into();
    }
    for name in names(&mut job).filter(|name| name.contains(PLACEHOLDER)) {
        let Ok(text) = str::from_utf8(item) else {
            return Err(Error::Invalid("this item is not UTF-8, so it cannot be part of a name or a label".into()));
        };
        *name = name.replace(PLACEHOLDER, text);
    }
    if template.command.iter().any(|word| has_placeholder(word)) {
        return Ok(job);
    }

    // No argument says where the item goes, so it has the default place for this kind of job.
    let item = OsStr::from_bytes(item).to_owned();
    if job.subject.is_some() {
        job.payload = Some(item);
    } else if job.script.is_some() {
        job.command.insert(0, item);
    } else {
        job.command.push(item);
    }
    Ok(job)
}

/// The values that must be text: padlocks, source, key and label.
fn names(job: &mut JobFlags) -> impl Iterator<Item = &mut String> {
    let padlocks = job.locks.iter_mut().chain(&mut job.shared_locks).flatten();
    padlocks.chain(&mut job.source).chain(&mut job.key).chain(&mut job.label)
}

fn has_placeholder(word: &OsStr) -> bool {
    word.as_bytes().windows(PLACEHOLDER.len()).any(|pair| pair == PLACEHOLDER.as_bytes())
}

fn fill(word: &OsStr, item: &[u8]) -> OsString {
    let (mut rest, mut filled) = (word.as_bytes(), Vec::new());
    while let Some(at) = rest.windows(PLACEHOLDER.len()).position(|pair| pair == PLACEHOLDER.as_bytes()) {
        filled.extend_from_slice(&rest[..at]);
        filled.extend_from_slice(item);
        rest = &rest[at + PLACEHOLDER.len()..];
    }
    filled.extend_from_slice(rest);
    OsString::from_vec(filled)
}
