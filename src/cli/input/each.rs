//! `enqueue --each`: one job for each item of a list.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use super::job_flags::JobFlags;
use super::records::Input;
use crate::model::{Argv, Error, Result, Time};
use crate::queue::Batch;

const HOLE: &str = "{}";

/// Refuses a template through which an item could become code.
pub fn check(template: &JobFlags) -> Result<()> {
    let own_shell = Argv::script_position(&template.command).map(|at| &template.command[at]);
    if template.script.iter().chain(own_shell).any(|script| has_hole(script)) {
        return Err(Error::Invalid(
            "{} inside a shell script would run items as code; with -c the item is \"$1\", as in -c 'gzip \"$1\"'"
                .into(),
        ));
    }
    if let Some(subject) = &template.subject {
        if template.payload.is_some() || template.payload_file.is_some() {
            return Err(Error::Invalid(
                "with --each and --subject the item is the payload; leave --payload and --payload-file out, or use --batch"
                    .into(),
            ));
        }
        if subject.contains(HOLE) {
            return Err(Error::Invalid("{} is not filled in a subject; use --batch to give each job its own".into()));
        }
    }
    check_payload(template)?;
    if template.replace == Some(true) && template.key.as_ref().is_some_and(|key| !key.contains(HOLE)) {
        return Err(Error::Invalid(
            "with one key and --replace each item would cancel the last; put {} in the key".into(),
        ));
    }
    template.check_for_many()?;
    template.clone().into_single_spec().map(drop)
}

/// Items are not filled into payloads, because JSON is full of braces. This refuses what can only have meant an item.
fn check_payload(template: &JobFlags) -> Result<()> {
    if template.payload.as_ref().is_some_and(|payload| payload == HOLE) {
        return Err(Error::Invalid(
            "{} is not filled in a payload; use --batch to give each job its own, or write '{ }' for an empty JSON object"
                .into(),
        ));
    }
    if let Some(path) = &template.payload_file
        && has_hole(path.as_os_str())
        && !path.exists()
    {
        return Err(Error::Invalid("{} is not filled in --payload-file; use --batch to give each job its own".into()));
    }
    Ok(())
}

pub fn read(path: &Path, is_nul_separated: bool, template: &JobFlags, batch: &mut Batch<'_>) -> Result<()> {
    let now = Time::now();
    let in_arguments = template.command.iter().any(|word| has_hole(word));
    let in_names = names(&mut template.clone()).any(|name| name.contains(HOLE));
    Input::open(path, !is_nul_separated)?.each_item(if is_nul_separated { 0 } else { b'\n' }, |item| {
        let mut job = template.clone();
        job.command.iter_mut().chain(&mut job.env).for_each(|word| *word = fill(word, item));
        job.cwd = job.cwd.map(|cwd| fill(cwd.as_os_str(), item).into());
        if in_names {
            let not_text =
                |_| Error::Invalid("this item is not UTF-8, so it cannot be part of a name or a label".into());
            let text = str::from_utf8(item).map_err(not_text)?;
            names(&mut job).for_each(|name| *name = name.replace(HOLE, text));
        }
        let item = OsStr::from_bytes(item).to_owned();
        if job.subject.is_some() {
            job.payload = Some(item);
        } else if job.script.is_some() && !in_arguments {
            job.command.insert(0, item);
        } else if !in_arguments {
            job.command.push(item);
        }
        batch.push(job.into_spec(now, |_| None)?).map(drop)
    })
}

fn names(job: &mut JobFlags) -> impl Iterator<Item = &mut String> {
    let padlocks = job.locks.iter_mut().chain(&mut job.shared_locks).flatten();
    padlocks.chain(&mut job.source).chain(&mut job.key).chain(&mut job.label)
}

fn has_hole(word: &OsStr) -> bool {
    word.as_bytes().windows(HOLE.len()).any(|pair| pair == HOLE.as_bytes())
}

fn fill(word: &OsStr, item: &[u8]) -> OsString {
    let (mut rest, mut filled) = (word.as_bytes(), Vec::new());
    while let Some(at) = rest.windows(HOLE.len()).position(|pair| pair == HOLE.as_bytes()) {
        filled.extend_from_slice(&rest[..at]);
        filled.extend_from_slice(item);
        rest = &rest[at + HOLE.len()..];
    }
    filled.extend_from_slice(rest);
    OsString::from_vec(filled)
}
