use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use serde::Serialize;

use super::render::output::{self, Done, Failure, Results};
use crate::model::Error;
use crate::queue::Queue;

/// What every subcommand has: a way to its queue, and stdout.
pub struct Context {
    /// `None` is the default queue.
    named: Option<PathBuf>,
    pub json: bool,
    pub out: BufWriter<Results>,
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
        Ok(Self { named, json, out: BufWriter::new(Results::default()) })
    }

    fn path(&self) -> Result<PathBuf, Error> {
        self.named.clone().map_or_else(Queue::default_path, Ok)
    }

    /// For a command that adds something: it creates the queue if there is none.
    pub fn open(&self) -> Result<Queue, Error> {
        let queue = Queue::open(self.path()?)?;
        if queue.was_created() {
            output::say(format_args!("created the queue {}", queue.path().display()));
        }
        Ok(queue)
    }

    /// For any other. A mistyped name is an error, but the default queue is just empty until it is first used.
    pub fn find(&self) -> Result<Queue, Error> {
        if self.named.is_some() { self.find_existing() } else { self.find_or_empty() }
    }

    pub fn find_or_empty(&self) -> Result<Queue, Error> {
        let path = self.path()?;
        Queue::find(&path)?.map_or_else(|| Queue::empty(&path), Ok)
    }

    pub fn find_existing(&self) -> Result<Queue, Error> {
        Queue::open_existing(self.path()?)
    }

    /// One JSON value on a line of its own.
    pub fn print_json(&mut self, value: &impl Serialize) -> Done {
        output::write_json(&mut self.out, value).map_err(Failure::from)
    }

    /// Text that has been made safe, with its colours if stdout takes them.
    pub fn print(&mut self, text: &str) -> Done {
        let has_colour = anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never;
        let plain = anstream::adapter::strip_str(text);
        Ok(if has_colour { write!(self.out, "{text}") } else { write!(self.out, "{plain}") }?)
    }

    /// The result as JSON, or else one line for people.
    pub fn report(&mut self, value: &impl Serialize, line: impl std::fmt::Display) -> Done {
        if self.json { self.print_json(value) } else { self.print(&format!("{}\n", output::safe(&line))) }
    }

    /// For a command whose only result is that it worked: JSON if asked for, or else a message.
    pub fn confirm(&mut self, value: &impl Serialize, message: impl std::fmt::Display) -> Done {
        if self.json {
            return self.print_json(value);
        }
        output::say(message);
        Ok(())
    }

    /// Copies what may be gigabytes to stdout, and stops as soon as that is closed.
    pub fn copy(&mut self, copy: impl FnOnce(&mut io::Stdout) -> io::Result<()>) -> Done {
        self.flush()?;
        let copied = copy(&mut io::stdout());
        self.out.get_mut().tolerate(copied)?;
        self.flush()
    }

    /// Whether nobody reads stdout any more.
    pub fn is_closed(&self) -> bool {
        self.out.get_ref().is_closed
    }

    pub fn flush(&mut self) -> Done {
        Ok(self.out.flush()?)
    }
}
