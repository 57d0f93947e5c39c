use serde::{Deserialize, Serialize};

use super::Environment;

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

    /// Sets the variables from which its holder learns of it.
    pub fn set_variables(&self, environment: &mut Environment) {
        if let Some(group) = self.padlock.strip_prefix(Self::PUEUE_PREFIX) {
            environment.set("PUEUE_GROUP", group);
            environment.set("PUEUE_WORKER_ID", self.number.to_string());
        }
    }
}
