//! Making a task's command line and its stdin, both of which may need its payload to be read.

use std::fs::File;
use std::path::Path;

use crate::model::{Argv, Fields, Handler, IoContext, Result};
use crate::queue::Task;

/// The job's own command, or its handler's with the payload's fields put in.
pub fn attempt_command(task: &Task) -> Result<Argv> {
    task.check_environment()?;
    if let Some(command) = &task.job.command {
        return Ok(command.clone());
    }
    let handler = task.require_handler()?;
    Handler::argv(&handler.command, &read_fields(task, handler)?)
}

pub fn preview_command(task: &Task) -> Result<Argv> {
    task.check_environment()?;
    let handler = task.require_handler()?;
    let command = handler.preview.as_ref().unwrap_or(&handler.command);
    Handler::argv(command, &read_fields(task, handler)?)
}

fn read_fields(task: &Task, handler: &Handler) -> Result<Fields> {
    let fields = handler.fields(open_stdin(task)?)?;
    task.check_padlocks(&handler.needs(&fields)?)?;
    Ok(fields)
}

/// Opens the payload at its start. A task without one reads nothing.
pub fn open_stdin(task: &Task) -> Result<File> {
    if let Some(payload) = &task.payload {
        return payload.open();
    }
    let nothing = Path::new("/dev/null");
    File::open(nothing).on_queue("open", nothing)
}
