//! What the `state.json` of pueue 2, 3 and 4 holds. The three differ mostly in how a task's status is written.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::de::{Error as _, IgnoredAny};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::model::{Origin, json};

#[derive(Deserialize)]
pub struct State<'a> {
    /// Parsed one at a time, so that one bad task does not stop the rest.
    #[serde(borrow)]
    pub tasks: BTreeMap<u64, &'a RawValue>,
    pub groups: BTreeMap<String, Group>,
}

#[derive(Deserialize)]
pub struct Group {
    pub status: String,
    /// 0 is no limit.
    pub parallel_tasks: u32,
}

#[derive(Deserialize)]
pub struct Task<'a> {
    /// pueue 2 does not have it.
    created_at: Option<String>,
    pub command: String,
    pub path: PathBuf,
    /// Parsed only when needed, since they are most of the file.
    #[serde(borrow)]
    envs: &'a RawValue,
    pub group: String,
    #[serde(default)]
    pub dependencies: Vec<u64>,
    pub priority: Option<i32>,
    pub label: Option<String>,
    #[serde(deserialize_with = "status_of_any_version")]
    pub status: Status,
}

/// As pueue 2 and 3 write it.
#[derive(Deserialize)]
pub enum Status {
    Queued,
    Stashed { enqueue_at: Option<String> },
    Running,
    Paused,
    Locked,
    Done(Ending),
}

/// pueue 4 keeps a task's times in its status.
#[derive(Deserialize)]
enum StatusWithTimes {
    Queued(IgnoredAny),
    Stashed { enqueue_at: Option<String> },
    Running(IgnoredAny),
    Paused(IgnoredAny),
    Locked(IgnoredAny),
    Done { result: Ending },
}

#[derive(Deserialize)]
pub enum Ending {
    Success,
    Failed(i64),
    FailedToSpawn(String),
    Killed,
    Errored,
    DependencyFailed,
}

fn status_of_any_version<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Status, D::Error> {
    let json = <&RawValue>::deserialize(deserializer)?.get();
    if let Ok(status) = serde_json::from_str::<Status>(json) {
        return Ok(status);
    }
    match serde_json::from_str(json) {
        Ok(StatusWithTimes::Queued(_)) => Ok(Status::Queued),
        Ok(StatusWithTimes::Stashed { enqueue_at }) => Ok(Status::Stashed { enqueue_at }),
        Ok(StatusWithTimes::Running(_)) => Ok(Status::Running),
        Ok(StatusWithTimes::Paused(_)) => Ok(Status::Paused),
        Ok(StatusWithTimes::Locked(_)) => Ok(Status::Locked),
        Ok(StatusWithTimes::Done { result }) => Ok(Status::Done(result)),
        Err(_) => {
            let start: String = json.chars().filter(|character| !character.is_whitespace()).take(60).collect();
            Err(D::Error::custom(format!("{start} is not a status of pueue 2, 3 or 4")))
        }
    }
}

impl Task<'_> {
    /// Its variables, less the two that pueue adds as it starts a task. padq sets those anew for each attempt.
    pub fn variables(&self) -> Result<BTreeMap<String, String>, String> {
        let mut variables: BTreeMap<String, String> =
            json::parse_object(self.envs.get()).map_err(|cause| format!("'envs': {cause}"))?;
        variables.remove("PUEUE_GROUP");
        variables.remove("PUEUE_WORKER_ID");
        Ok(variables)
    }

    /// pueue gives a task's id out again after `pueue clean`, so the id alone does not tell two tasks apart.
    pub fn origin(&self, id: u64, variables: &BTreeMap<String, String>) -> Origin {
        let id = id.to_le_bytes();
        let mut parts: Vec<&[u8]> = vec![b"pueue", &id];
        if let Some(created_at) = &self.created_at {
            parts.push(created_at.as_bytes());
        } else {
            let label = self.label.as_deref().unwrap_or_default();
            parts.extend([&self.command, &self.group, label].map(str::as_bytes));
            parts.push(self.path.as_os_str().as_encoded_bytes());
            parts.extend(variables.iter().flat_map(|(name, value)| [name.as_bytes(), value.as_bytes()]));
        }
        Origin::of(&parts)
    }

    pub fn has_succeeded(&self) -> bool {
        matches!(self.status, Status::Done(Ending::Success))
    }
}
