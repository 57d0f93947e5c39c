//! Running a handler's preview.

use std::fs::File;
use std::io::{Read, Seek};
use std::os::fd::AsFd;
use std::thread;

use super::attempt::Site;
use super::supervisor::{Supervisor, Watch};
use crate::model::{Backoff, Error, IoContext, Preview, Result, limits, text};
use crate::process::Spawn;
use crate::queue::Task;

const LONGEST_OUTPUT: usize = limits::PADLOCKS * (limits::NAME + 2);
const ERROR_QUOTED: usize = 500;

impl Site {
    /// The padlock names that it printed.
    pub fn preview(&self, task: &Task, supervisor: &Supervisor) -> Result<Vec<String>> {
        let settings = &task.settings;
        if let Some(Preview::Wanted { failures: failures @ 1.. }) = task.job.preview {
            thread::sleep(
                Backoff::Linear.wait(settings.retry_delay, failures).min(settings.preview_timeout).duration(),
            );
        }
        let (argv, stdin) = (task.preview_command()?, task.stdin()?);
        let (stdout, stderr) = (self.files.scratch()?, self.files.scratch()?);
        let (inherited, additions) = (self.inherited(task), task.additions(&self.queue));
        let spawn = Spawn {
            argv: &argv,
            environment: &[&inherited, &additions],
            streams: [&stdin, &stdout, &stderr].map(|file| Some(file.as_fd())),
            detached: true,
            keepsake: None,
        };
        let timeout = settings
            .policy_for(&task.job)
            .timeout
            .map_or(settings.preview_timeout, |own| own.min(settings.preview_timeout));
        let watch =
            Watch { timeout: Some(timeout), grace: settings.kill_grace, identity: &additions, probe: stdout.as_fd() };
        if let Some(error) = supervisor.run(spawn, &watch, |_| ()).error {
            let said = self.read_back(&stderr, ERROR_QUOTED)?;
            return Err(Error::Refused(if said.trim().is_empty() {
                error
            } else {
                format!("{error}: {}", said.trim())
            }));
        }
        let names = self.read_back(&stdout, LONGEST_OUTPUT + 1)?;
        if names.len() > LONGEST_OUTPUT {
            return Err(Error::Refused(format!("it printed more than {LONGEST_OUTPUT} bytes")));
        }
        Ok(names.lines().map(str::trim).filter(|name| !name.is_empty()).map(String::from).collect())
    }

    fn read_back(&self, mut file: &File, most: usize) -> Result<String> {
        let mut bytes = Vec::new();
        file.rewind()
            .and_then(|()| text::decode(file).take(most as u64).read_to_end(&mut bytes))
            .on_queue("read in", self.files.root())?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}
