use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use crate::model::{
    Argv, Environment, EnvironmentId, Error, Firing, Handler, IoContext, Job, JobId, Result, Settings, Unit,
};
use crate::queue::transaction::Transaction;
use crate::store::PayloadSource;

/// All that is needed to run a job, taken out of the database so that no transaction is open meanwhile.
pub struct Task {
    pub job: Job,
    pub settings: Arc<Settings>,
    payload: Option<PayloadSource>,
    /// What it inherits from its enqueuer. `None` for a job that inherits from whoever runs it.
    pub inherited: Option<Arc<Environment>>,
    overrides: Option<Arc<Environment>>,
    /// Whether a stored environment of it could not be read as it was written.
    is_damaged: bool,
    /// Those of its attempt. A preview has none.
    pub(crate) units: Vec<Unit>,
}

const ENVIRONMENTS_CACHED: usize = 8;

impl Transaction<'_> {
    pub(crate) fn task(&self, job: Job) -> Result<Task> {
        let firing = if job.is_firing() { self.store.firing(job.id)? } else { None };
        let events = firing.map(|firing| PayloadSource::Events { queue: self.queue.path().into(), firing });
        let (inherited, overrides) = (self.environment(job.environment)?, self.environment(job.overrides)?);
        let is_damaged =
            inherited.is_some() != job.environment.is_some() || overrides.is_some() != job.overrides.is_some();
        let payload = events.or(self.store.payload(&job)?);
        Ok(Task { payload, inherited, overrides, is_damaged, units: Vec::new(), settings: self.settings.clone(), job })
    }

    /// `None` also if it is damaged.
    fn environment(&self, id: Option<EnvironmentId>) -> Result<Option<Arc<Environment>>> {
        let Some(id) = id else { return Ok(None) };
        let mut cache = self.queue.environments.borrow_mut();
        if let Some((_, environment)) = cache.iter().find(|(cached, _)| *cached == id) {
            return Ok(Some(environment.clone()));
        }
        let Some(environment) = self.store.environment(id)?.map(Arc::new) else { return Ok(None) };
        cache.truncate(ENVIRONMENTS_CACHED - 1);
        cache.insert(0, (id, environment.clone()));
        Ok(Some(environment))
    }
}

impl Task {
    fn handler(&self) -> Option<&Handler> {
        self.settings.handler_for(self.job.subject.as_deref()?)
    }

    fn firing(&self) -> Option<&Firing> {
        if let Some(PayloadSource::Events { firing, .. }) = &self.payload { Some(firing) } else { None }
    }

    /// The job's own command, or its handler's with the payload's fields put in.
    pub fn command(&self) -> Result<Argv> {
        self.check_environment()?;
        self.job.command.clone().map_or_else(|| self.handler_argv(false), Ok)
    }

    pub fn preview_command(&self) -> Result<Argv> {
        self.check_environment()?;
        self.handler_argv(true)
    }

    fn check_environment(&self) -> Result<()> {
        if self.is_damaged {
            return Err(Error::Refused(
                "its stored environment is damaged; enqueue it again, and run `padq doctor`".into(),
            ));
        }
        Ok(())
    }

    fn handler_argv(&self, preview: bool) -> Result<Argv> {
        let unhandled = || Error::Refused(self.settings.no_handler(self.job.subject.as_deref().unwrap_or_default()));
        let handler = self.handler().ok_or_else(unhandled)?;
        let fields = handler.fields(self.stdin()?)?;
        // If its payload could not be read when its padlocks were worked out, it has none of them.
        if !handler.needs(&fields)?.iter().all(|need| self.job.needs.contains(need)) {
            return Err(Error::Refused("it lacks a padlock that its handler asks for; a replay gives it that".into()));
        }
        Handler::argv(handler.preview.as_ref().filter(|_| preview).unwrap_or(&handler.command), &fields)
    }

    pub fn has_payload(&self) -> bool {
        self.payload.is_some()
    }

    /// The payload from its start, or nothing.
    pub fn stdin(&self) -> Result<File> {
        let nothing = Path::new("/dev/null");
        self.payload.as_ref().map_or_else(|| File::open(nothing).on_queue("open", nothing), PayloadSource::open)
    }

    /// Whether it keeps only `PATH` and `HOME` of the environment of whoever runs it.
    pub fn wants_clean_environment(&self) -> bool {
        self.handler().is_some_and(|handler| handler.clean_env) || self.firing().is_some_and(|firing| firing.clean_env)
    }

    /// What is laid over the inherited environment: the handler's settings, the job's, and padq's variables.
    pub fn additions(&self, queue: &Path) -> Environment {
        let mut added = self.handler().map(Handler::overrides).unwrap_or_default();
        self.overrides.iter().for_each(|overrides| added.overlay(overrides));
        if let Some(cwd) = &added.cwd {
            added.variables.insert(0, ("PWD".into(), cwd.into()));
        }
        added.overlay(&Self::identity(queue, self.job.id, self.job.attempts));
        for (name, value) in [("PADQ_SOURCE", &self.job.source), ("PADQ_SUBJECT", &self.job.subject)] {
            value.iter().for_each(|value| added.set(name, value));
        }
        for unit in &self.units {
            unit.set_variables(&mut added);
        }
        if let Some(Firing { clock, quantum, .. }) = self.firing() {
            added.set("PADQ_CLOCK", clock);
            added.set("PADQ_QUANTUM_START", quantum.start.to_string());
            added.set("PADQ_QUANTUM_END", quantum.end.to_string());
        }
        added
    }

    /// The variables by which the processes of one attempt can be told from all others.
    pub fn identity(queue: &Path, job: JobId, attempt: u32) -> Environment {
        let mut identity = Environment::default();
        let [queue_name, job_name, attempt_name] = Environment::IDENTITY;
        identity.set(queue_name, queue);
        identity.set(job_name, job.to_string());
        identity.set(attempt_name, attempt.to_string());
        identity
    }
}
