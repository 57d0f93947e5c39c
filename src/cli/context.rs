//! What every subcommand is given.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use serde::Serialize;

use crate::cli::exit::{Failure, Printed};
use crate::cli::render::messages::say;
use crate::cli::render::stdout::{Stdout, write_json};
use crate::cli::render::style::safe;
use crate::model::Error;
use crate::queue::Queue;

/// The way to the queue, and stdout.
pub struct Context {
    /// `None` is the default queue.
    named: Option<PathBuf>,
    pub json: bool,
    pub out: BufWriter<Stdout>,
}

impl Context {
    pub fn new(queue: Option<PathBuf>, json: bool) -> Result<Self, Failure> {
        let named = queue.or_else(|| std::env::var_os("PADQ_QUEUE").map(PathBuf::from));
        if named.as_ref().is_some_and(|path| path.as_os_str().is_empty()) {
            return Err(Error::Invalid(
                "PADQ_QUEUE is empty; name a queue file, or unset it for the default one".into(),
            )
            .into());
        }
        Ok(Self { named, json, out: BufWriter::new(Stdout::default()) })
    }

    fn path(&self) -> Result<PathBuf, Error> {
        match &self.named {
            Some(path) => Ok(path.clone()),
            None => Queue::default_path(),
        }
    }

    /// Opens the queue for a command that adds something, and creates it if there is none.
    pub fn open(&self) -> Result<Queue, Error> {
        let queue = Queue::open(self.path()?)?;
        if queue.was_created() {
            say(format_args!("created the queue {}", queue.path().display()));
        }
        Ok(queue)
    }

    /// Opens the queue for any other command. A mistyped name is an error, but the default queue is just empty until it
    /// is first used.
    pub fn find(&self) -> Result<Queue, Error> {
        if self.named.is_some() { self.find_existing() } else { self.find_or_empty() }
    }

    /// Treats a missing queue as an empty one, whether or not it was named.
    pub fn find_or_empty(&self) -> Result<Queue, Error> {
        let path = self.path()?;
        match Queue::find(&path)? {
            Some(queue) => Ok(queue),
            None => Queue::empty(&path),
        }
    }

    /// Treats a missing queue as an error, even the default one.
    pub fn find_existing(&self) -> Result<Queue, Error> {
        Queue::open_existing(self.path()?)
    }

    /// Prints one JSON value on a line of its own.
    pub fn print_json(&mut self, value: &impl Serialize) -> Printed {
        write_json(&mut self.out, value).map_err(Failure::from)
    }

    /// Prints text that has been made safe, with its colours if stdout takes them.
    pub fn print(&mut self, text: &str) -> Printed {
        let has_colour = anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never;
        if has_colour {
            write!(self.out, "{text}")?;
        } else {
            write!(self.out, "{}", anstream::adapter::strip_str(text))?;
        }
        Ok(())
    }

    /// Prints lines that may hold users' text.
    pub fn print_lines(&mut self, lines: impl IntoIterator<Item = impl std::fmt::Display>) -> Printed {
        for line in lines {
            writeln!(self.out, "{}", safe(&line))?;
        }
        Ok(())
    }

    /// Prints the result as JSON, or else one line for people.
    pub fn report(&mut self, value: &impl Serialize, line: impl std::fmt::Display) -> Printed {
        if self.json { self.print_json(value) } else { self.print_lines([line]) }
    }

    /// Says that a command has worked: as JSON if that was asked for, or else as a message on stderr.
    pub fn confirm(&mut self, value: &impl Serialize, message: impl std::fmt::Display) -> Printed {
        if self.json {
            return self.print_json(value);
        }
        say(message);
        Ok(())
    }

    /// Copies what may be gigabytes to stdout, and stops as soon as that is closed.
    pub fn copy(&mut self, copy: impl FnOnce(&mut io::Stdout) -> io::Result<()>) -> Printed {
        self.flush()?;
        let copied = copy(&mut io::stdout());
        self.out.get_mut().ignore_closed(copied)?;
        self.flush()
    }

    /// Whether nobody reads stdout any more.
    pub fn is_closed(&self) -> bool {
        self.out.get_ref().is_closed
    }

    pub fn flush(&mut self) -> Printed {
        Ok(self.out.flush()?)
    }
}
