//! The environments that the commands of one batch inherit. Each is encoded once, however many commands share it.

use std::collections::HashMap;
use std::sync::Arc;

use crate::model::{Environment, Result};
use crate::process::current_environment;

#[derive(Default)]
pub(super) struct Environments {
    list: Vec<Inherited>,
    /// Indexes into `list`, by the address of the environment. `None` is this process's own.
    indexes: HashMap<Option<usize>, usize>,
}

pub(super) struct Inherited {
    /// Holding it keeps its address from being used for another.
    pub environment: Arc<Environment>,
    pub encoded: Vec<u8>,
    pub exec_size: usize,
}

impl Environments {
    /// Adds an environment unless it is there already, and returns its index. `None` is this process's own.
    pub fn add(&mut self, environment: Option<Arc<Environment>>) -> Result<usize> {
        let address = environment.as_ref().map(|environment| Arc::as_ptr(environment).addr());
        if let Some(&index) = self.indexes.get(&address) {
            return Ok(index);
        }
        let environment = environment.unwrap_or_else(|| Arc::new(current_environment()));
        let encoded = environment.encode()?;
        let exec_size = Environment::exec_size(&encoded)?;
        let index = self.list.len();
        self.list.push(Inherited { environment, encoded, exec_size });
        self.indexes.insert(address, index);
        Ok(index)
    }

    pub fn get(&self, index: usize) -> &Inherited {
        &self.list[index]
    }

    pub fn len(&self) -> usize {
        self.list.len()
    }
}
