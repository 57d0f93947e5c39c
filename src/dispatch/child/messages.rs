//! What a dispatcher process and its parent tell each other.
//!
//! The parent gives it a [`Request`] as its stdin. Its stdout is a socket, on which it sends [`Update`]s and gets the
//! parent's signals. When the parent closes its side, or dies, the dispatcher claims no more.

use std::io::{self, Read};

use serde::{Deserialize, Serialize};

use crate::dispatch::options::{DrainOptions, DrainReport};
use crate::model::{Error, Event, JobEvent, Skip, Span, Time};

#[derive(Serialize, Deserialize)]
pub struct Request {
    pub options: DrainOptions,
    /// Whether to tell only of failures, skips and warnings, which spares the parent a wake-up for each job.
    pub only_trouble: bool,
}

#[derive(Serialize, Deserialize)]
pub enum Update {
    Round {
        #[serde(with = "events")]
        events: Vec<Event>,
        report: DrainReport,
        /// See [`Progress::left`](crate::Progress::left).
        left: u64,
        /// No later event is older than this.
        at: Time,
    },
    Notice(Notice),
    /// The last update.
    End(Result<DrainReport, Error>),
}

/// What a signal has made the dispatcher do.
#[derive(Serialize, Deserialize)]
pub enum Notice {
    Finishing,
    Stopping,
}

impl Update {
    /// Encodes the update, with its length in front.
    pub(super) fn to_bytes(&self) -> Vec<u8> {
        let content = postcard::to_stdvec(self).expect("every update can be written to memory");
        [&(content.len() as u64).to_ne_bytes()[..], &content].concat()
    }

    pub(super) fn read(mut reader: impl Read) -> io::Result<Self> {
        let mut length = [0; 8];
        reader.read_exact(&mut length)?;
        let mut content = Vec::new();
        reader.take(u64::from_ne_bytes(length)).read_to_end(&mut content)?;
        postcard::from_bytes(&content).map_err(io::Error::other)
    }
}

/// An event's own serialized form is the JSON that users see, which cannot be read back whole.
mod events {
    use serde::{Deserializer, Serializer};

    use super::*;

    #[derive(Serialize, Deserialize)]
    enum Sent {
        Warning(String),
        Skipped(Skip),
        Job(JobEvent, Option<Span>),
    }

    pub fn serialize<S: Serializer>(events: &[Event], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(events.iter().map(|event| match event {
            Event::Warning { message } => Sent::Warning(message.clone()),
            Event::Skipped(skip) => Sent::Skipped(skip.clone()),
            Event::Job(job) => Sent::Job(job.clone(), job.took),
        }))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Event>, D::Error> {
        let events = Vec::deserialize(deserializer)?.into_iter().map(|sent| match sent {
            Sent::Warning(message) => Event::Warning { message },
            Sent::Skipped(skip) => Event::Skipped(skip),
            Sent::Job(job, took) => Event::Job(JobEvent { took, ..job }),
        });
        Ok(events.collect())
    }
}
