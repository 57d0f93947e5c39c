//! The `state.json` of pueue 4.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::Read;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::importer::{Importer, Item};
use super::unpack;
use crate::model::{Environment, Error, IoContext, JobSpec, Origin, Parent, Result, Size, Time, limits, text};
use crate::process::current_environment;
use crate::queue::Arrival;

#[derive(Deserialize)]
struct State<'a> {
    /// Parsed one at a time, so that one bad task does not stop the rest.
    #[serde(borrow)]
    tasks: BTreeMap<u64, &'a RawValue>,
    groups: BTreeMap<String, Group>,
}

#[derive(Deserialize)]
struct Group {
    status: String,
    /// 0 is no limit.
    parallel_tasks: u32,
}

#[derive(Deserialize)]
struct Task<'a> {
    created_at: String,
    command: String,
    path: PathBuf,
    #[serde(borrow)]
    envs: &'a RawValue,
    group: String,
    #[serde(default)]
    dependencies: Vec<u64>,
    #[serde(default)]
    priority: i32,
    label: Option<String>,
    status: Status,
}

#[derive(Deserialize)]
enum Status {
    Queued(IgnoredAny),
    Stashed { enqueue_at: Option<String> },
    Running(IgnoredAny),
    Paused(IgnoredAny),
    Locked(IgnoredAny),
    Done { result: Ending },
}

#[derive(Deserialize, PartialEq)]
enum Ending {
    Success,
    Failed(i64),
    FailedToSpawn(String),
    Killed,
    Errored,
    DependencyFailed,
}

impl Task<'_> {
    /// pueue gives a task's id out again after `pueue clean`.
    fn origin(&self, id: u64) -> Origin {
        Origin::of(&[b"pueue", &id.to_le_bytes(), self.created_at.as_bytes()])
    }

    fn has_succeeded(&self) -> bool {
        matches!(self.status, Status::Done { result: Ending::Success })
    }
}

/// With a prefix, so that a group's limit never loosens a padlock that the queue's own jobs use.
fn padlock(group: &str) -> String {
    format!("pueue:{group}")
}

pub fn state_file(path: &Path) -> PathBuf {
    let inside = ["state.json", "state.json.gz"].map(|name| path.join(name));
    // Switching compression on or off leaves the other file behind, out of date.
    let newest = inside.iter().filter_map(|file| Some((file.metadata().ok()?.modified().ok()?, file))).max();
    if path.is_dir() { newest.map_or(&inside[0], |(_, file)| file).clone() } else { path.into() }
}

pub fn import(path: &Path, importer: &mut Importer<'_>) -> Result<()> {
    let path = state_file(path);
    let mut json = String::new();
    let content = std::fs::File::open(&path).and_then(unpack::content).on_input(&path)?;
    text::decode(content).take(limits::PUEUE_STATE + 1).read_to_string(&mut json).on_input(&path)?;
    let invalid = |why: String| Error::Invalid(format!("{} is not the state.json of pueue 4: {why}", path.display()));
    let too_large =
        |most: String| Error::Invalid(format!("{} has more than {most}; run `pueue clean` first", path.display()));
    if json.len() as u64 > limits::PUEUE_STATE {
        return Err(too_large(Size(limits::PUEUE_STATE).to_string()));
    }
    let state: State<'_> = serde_json::from_str(&json).map_err(|error| invalid(error.to_string()))?;
    if state.tasks.len() > limits::PUEUE_TASKS {
        return Err(too_large(format!("{} tasks", limits::PUEUE_TASKS)));
    }
    let mut tasks = BTreeMap::new();
    for (&id, task) in &state.tasks {
        match serde_json::from_str::<Task<'_>>(task.get()) {
            Ok(task) => drop(tasks.insert(id, task)),
            Err(error) => importer.problem(format_args!("task {id}"), error),
        }
    }
    if !importer.options.dry_run {
        let limits = state
            .groups
            .iter()
            .filter_map(|(name, group)| Some((padlock(name), NonZeroU32::new(group.parallel_tasks)?)));
        importer.queue.suggest_capacities(&limits.collect())?;
    }

    // All in one chunk, so that a task can name any earlier one. A state file is small enough for that.
    let mut reading =
        Reading { tasks: &tasks, groups: &state.groups, parents: HashMap::new(), umask: current_environment().umask };
    for (done, id) in in_dependency_order(&tasks).into_iter().enumerate() {
        reading.add(id, importer)?;
        importer.advance(done + 1, tasks.len());
    }
    importer.commit()?;
    if importer.report.problems.is_empty() {
        importer.remove(&path);
    }
    Ok(())
}

/// By id, except that a task follows its dependencies: `pueue switch` can give it a lower id than theirs.
fn in_dependency_order(tasks: &BTreeMap<u64, Task<'_>>) -> Vec<u64> {
    let (mut order, mut seen) = (Vec::new(), BTreeSet::new());
    let mut stack: Vec<(u64, bool)> = tasks.keys().rev().map(|&id| (id, false)).collect();
    while let Some((id, is_expanded)) = stack.pop() {
        if is_expanded {
            order.push(id);
        } else if let Some(task) = tasks.get(&id).filter(|_| seen.insert(id)) {
            stack.push((id, true));
            stack.extend(task.dependencies.iter().map(|&parent| (parent, false)));
        }
    }
    order
}

struct Reading<'a> {
    tasks: &'a BTreeMap<u64, Task<'a>>,
    groups: &'a BTreeMap<String, Group>,
    /// What the tasks so far have become.
    parents: HashMap<u64, Parent>,
    umask: Option<u32>,
}

impl Reading<'_> {
    fn add(&mut self, id: u64, importer: &mut Importer<'_>) -> Result<()> {
        let task = &self.tasks[&id];
        if task.has_succeeded() {
            importer.skip("succeeded already");
            return Ok(());
        }
        let (name, origin) = (format!("task {id}"), task.origin(id));
        let added = match self.convert(task) {
            Ok((spec, arrival)) => {
                importer.add(Item { name, origin, spec, payload_size: 0, arrival, files: Vec::new() })?
            }
            Err(reason) => {
                importer.problem(name, reason);
                None
            }
        };
        let parent = added.map_or_else(|| importer.earlier(origin), |entry| Ok(Some(entry)))?;
        self.parents.extend(parent.map(|parent| (id, parent)));
        Ok(())
    }

    fn convert(&self, task: &Task<'_>) -> Result<(JobSpec, Arrival), String> {
        // The parser's message could quote a value, and these are secrets.
        let variables: BTreeMap<String, String> =
            serde_json::from_str(task.envs.get()).map_err(|_| "its envs are not names and texts")?;
        let variables = variables.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
        let group = self.groups.get(&task.group);
        let mut spec = JobSpec::command(["sh", "-c", &task.command]);
        spec.environment = Some(Arc::new(Environment { cwd: Some(task.path.clone()), umask: self.umask, variables }));
        spec.label.clone_from(&task.label);
        spec.priority = Some(task.priority.clamp(-limits::PRIORITY, limits::PRIORITY));
        spec.locks.extend(group.is_none_or(|group| group.parallel_tasks > 0).then(|| padlock(&task.group)));

        let mut unknown = None;
        for parent in task.dependencies.iter().filter(|parent| !self.tasks.get(parent).is_some_and(Task::has_succeeded))
        {
            match self.parents.get(parent) {
                Some(&parent) => spec.after.push(parent),
                None => unknown = Some(parent),
            }
        }
        let held = |why: &str| Arrival::Held(format!("in pueue {why}"));
        let failed = |why: &str| Arrival::Failed(format!("in pueue {why}"));
        if let Status::Stashed { enqueue_at: Some(at) } = &task.status {
            spec.not_before = Some(Time::parse(at, Time::now())?);
        }
        let arrival = match &task.status {
            Status::Done { result: Ending::Failed(code) } => failed(&format!("it ended with exit code {code}")),
            Status::Done { result: Ending::FailedToSpawn(why) } => failed(&format!("it could not start: {why}")),
            Status::Done { result: Ending::Killed } => failed("it was killed"),
            Status::Done { result: Ending::Errored } => failed("it ended with an error of the daemon"),
            // With a parent that has failed it is cancelled, and returns when that is replayed.
            Status::Done { .. } if !task.dependencies.iter().any(|parent| self.has_failed(parent)) => {
                failed("a dependency failed")
            }
            Status::Running(_) | Status::Paused(_) => held("it had started, and it may still be running"),
            Status::Stashed { enqueue_at: None } => held("it was stashed"),
            Status::Locked(_) => held("it was being edited"),
            _ if let Some(parent) = unknown => held(&format!("it waited for task {parent}, which was not imported")),
            _ if group.is_some_and(|group| group.status != "Running") => held("its group was paused"),
            _ => Arrival::Pending,
        };
        Ok((spec, arrival))
    }

    fn has_failed(&self, id: &u64) -> bool {
        self.parents.contains_key(id) && matches!(self.tasks[id].status, Status::Done { .. })
    }
}
