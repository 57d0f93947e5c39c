//! Prints lists of jobs for scripts.

use std::io::Write;

use serde::Serialize;

use crate::cli::context::Context;
use crate::cli::exit::Printed;
use crate::model::JobId;
use crate::model::text::counted;
use crate::queue::Queue;

/// Prints one id a line.
pub fn print_ids(context: &mut Context, ids: &[JobId]) -> Printed {
    for id in ids {
        writeln!(context.out, "{id}")?;
    }
    context.flush()
}

/// Prints trackers as JSON. Each part is read before it is written, so a slow reader keeps no transaction open.
pub fn print_trackers(context: &mut Context, queue: &Queue, ids: &[JobId]) -> Printed {
    for part in ids.chunks(500) {
        if context.is_closed() {
            break;
        }
        for tracker in queue.trackers(part)? {
            context.print_json(&tracker)?;
        }
    }
    Ok(())
}

/// Prints `result` as JSON, or else the ids for a script and their number for a person.
pub fn print_changed(context: &mut Context, result: &impl Serialize, ids: &[JobId], verb: &str) -> Printed {
    if !context.json {
        print_ids(context, ids)?;
    }
    context.confirm(result, format_args!("{verb} {}", counted(ids.len() as u64, "job")))
}
