use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::{Environment, Job, Running};

/// A number that one holder of a padlock has to itself for as long as its attempt runs.
///
/// Only the padlocks of pueue's groups give out numbers, because a task of pueue may pick a GPU or a port by its own.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unit {
    pub padlock: String,
    /// From 0.
    pub number: u32,
}

impl Unit {
    /// Before a group's name, so that its limit never loosens a padlock that the queue's own jobs use.
    pub const PUEUE_PREFIX: &str = "pueue:";

    /// For a job that is about to start: the lowest free unit of each of its padlocks that gives out numbers.
    pub fn choose(job: &Job, running: &[Running]) -> Vec<Self> {
        let mut units: Vec<Self> = Vec::new();
        for padlock in job.needs.iter().filter_map(|need| need.line.padlock_name()) {
            let is_repeated = units.iter().any(|unit| unit.padlock == padlock);
            if padlock.starts_with(Self::PUEUE_PREFIX) && !is_repeated {
                units.push(Self::lowest_free(padlock, running));
            }
        }
        units
    }

    fn lowest_free(padlock: &str, running: &[Running]) -> Self {
        let held = running.iter().flat_map(|attempt| &attempt.units).filter(|unit| unit.padlock == padlock);
        let taken: HashSet<u32> = held.map(|unit| unit.number).collect();
        let mut number = 0;
        while taken.contains(&number) {
            number += 1;
        }
        Self { padlock: padlock.into(), number }
    }

    /// Sets the variables from which its holder learns of it.
    pub fn set_variables(&self, environment: &mut Environment) {
        if let Some(group) = self.padlock.strip_prefix(Self::PUEUE_PREFIX) {
            environment.set("PUEUE_GROUP", group);
            environment.set("PUEUE_WORKER_ID", self.number.to_string());
        }
    }
}
