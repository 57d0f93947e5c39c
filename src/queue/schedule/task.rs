//! A task is the plain data that an executor needs to run a job.

use std::path::Path;
use std::sync::Arc;

use crate::model::{Environment, EnvironmentId, Error, Firing, Handler, Job, Need, Result, Settings, Unit};
use crate::presence::attempt_identity;
use crate::queue::transaction::Transaction;
use crate::store::PayloadSource;

/// All that is needed to run a job, taken out of the database so that no transaction is open meanwhile.
pub struct Task {
    pub job: Job,
    pub settings: Arc<Settings>,
    pub payload: Option<PayloadSource>,
    /// What it inherits from its enqueuer. `None` for a job that inherits from whoever runs it.
    pub inherited: Option<Arc<Environment>>,
    overrides: Option<Arc<Environment>>,
    /// Whether a stored environment of it could not be read as it was written.
    is_damaged: bool,
    /// The units of counted padlocks that its attempt holds. A preview has none.
    pub(crate) units: Vec<Unit>,
}

const ENVIRONMENTS_CACHED: usize = 8;

impl Transaction<'_> {
    pub(crate) fn task(&self, job: Job) -> Result<Task> {
        let inherited = self.environment(job.environment)?;
        let overrides = self.environment(job.overrides)?;
        let lacks_inherited = job.environment.is_some() && inherited.is_none();
        let lacks_overrides = job.overrides.is_some() && overrides.is_none();
        Ok(Task {
            payload: self.payload_of_task(&job)?,
            inherited,
            overrides,
            is_damaged: lacks_inherited || lacks_overrides,
            units: Vec::new(),
            settings: self.settings.clone(),
            job,
        })
    }

    /// The payload of a clock's firing is its events.
    fn payload_of_task(&self, job: &Job) -> Result<Option<PayloadSource>> {
        if job.is_firing()
            && let Some(firing) = self.store.firing(job.id)?
        {
            return Ok(Some(PayloadSource::Events { queue: self.queue.path().into(), firing }));
        }
        self.store.payload(job)
    }

    /// Returns `None` if there is no such environment, or if it is damaged.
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

    pub fn check_environment(&self) -> Result<()> {
        if self.is_damaged {
            return Err(Error::Refused(
                "its stored environment is damaged; enqueue it again, and run `padq doctor`".into(),
            ));
        }
        Ok(())
    }

    /// The handler of a message. It is an error if its subject has none.
    pub fn require_handler(&self) -> Result<&Handler> {
        let subject = self.job.subject.as_deref().unwrap_or_default();
        self.handler().ok_or_else(|| Error::Refused(self.settings.no_handler(subject)))
    }

    /// Checks that the job holds the padlocks that its handler asks for. It has none of them if its payload could not
    /// be read when they were worked out.
    pub fn check_padlocks(&self, needs: &[Need]) -> Result<()> {
        if needs.iter().all(|need| self.job.needs.contains(need)) {
            return Ok(());
        }
        Err(Error::Refused("it lacks a padlock that its handler asks for; a replay gives it that".into()))
    }

    /// Whether it keeps only `PATH` and `HOME` of the environment of whoever runs it.
    pub fn wants_clean_environment(&self) -> bool {
        self.handler().is_some_and(|handler| handler.clean_env) || self.firing().is_some_and(|firing| firing.clean_env)
    }

    /// What is laid over the inherited environment: the handler's settings, the job's, and padq's variables.
    pub fn additions(&self, queue: &Path) -> Environment {
        let mut added = self.handler().map(Handler::overrides).unwrap_or_default();
        if let Some(overrides) = &self.overrides {
            added.overlay(overrides);
        }
        if let Some(cwd) = &added.cwd {
            added.variables.insert(0, ("PWD".into(), cwd.into()));
        }
        added.overlay(&attempt_identity(queue, self.job.id, self.job.attempts));
        if let Some(source) = &self.job.source {
            added.set("PADQ_SOURCE", source);
        }
        if let Some(subject) = &self.job.subject {
            added.set("PADQ_SUBJECT", subject);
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
}
