//! The tasks of pueue, turned into jobs.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::Read;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::de::IgnoredAny;

use super::importer::{Importer, Item};
use super::pueue_state::{Ending, Group, State, Status, Task};
use super::unpack;
use crate::model::{Environment, Error, IoContext, JobSpec, Parent, Result, Size, Time, Unit, json, limits, text};
use crate::process::current_environment;
use crate::queue::Arrival;

fn padlock(group: &str) -> String {
    format!("{}{group}", Unit::PUEUE_PREFIX)
}

const STATE_NAMES: [&str; 2] = ["state.json", "state.json.gz"];

/// The state file that a path means. Switching compression on or off leaves a second one behind, out of date, so in a
/// folder the newer one counts.
pub fn state_file(path: &Path) -> PathBuf {
    if !path.is_dir() {
        return path.into();
    }
    let mut found = Vec::new();
    for file in STATE_NAMES.map(|name| path.join(name)) {
        if let Ok(modified) = file.metadata().and_then(|metadata| metadata.modified()) {
            found.push((modified, file));
        }
    }
    match found.into_iter().max() {
        Some((_, newest)) => newest,
        None => path.join(STATE_NAMES[0]),
    }
}

pub fn import(given: &Path, importer: &mut Importer<'_>) -> Result<()> {
    let path = state_file(given);
    let content = read(&path)?;
    let state = parse(&path, &content)?;
    let tasks = parse_tasks(&state, importer);
    if !importer.options.dry_run {
        importer.queue.suggest_capacities(&capacities(&state.groups))?;
    }

    // All tasks go in one chunk, so that each can name any earlier one. A state file is small enough for that.
    let mut converter =
        Converter { tasks: &tasks, groups: &state.groups, parents: HashMap::new(), umask: current_environment().umask };
    for (done, id) in in_dependency_order(&tasks).into_iter().enumerate() {
        converter.add(id, importer)?;
        importer.advance(done + 1, tasks.len());
    }
    importer.commit()?;
    remove_state(given, &path, importer);
    Ok(())
}

/// An out-of-date state file goes first. If it outlived the current one, the next import would take it for the state.
fn remove_state(given: &Path, current: &Path, importer: &mut Importer<'_>) {
    let mut files: Vec<PathBuf> = STATE_NAMES.iter().map(|name| given.join(name)).collect();
    files.retain(|file| file != current && file.exists());
    files.push(current.into());
    for file in files {
        if !importer.report.problems.is_empty() {
            return;
        }
        importer.remove(&file);
    }
}

fn read(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    let content = std::fs::File::open(path).and_then(unpack::content).on_input(path)?;
    text::decode(content).take(limits::PUEUE_STATE + 1).read_to_end(&mut bytes).on_input(path)?;
    if bytes.len() as u64 > limits::PUEUE_STATE {
        return Err(too_large(path, &Size(limits::PUEUE_STATE).to_string()));
    }
    String::from_utf8(bytes).map_err(|_| not_a_state(path, "it is neither UTF-8 nor UTF-16 with a byte-order mark"))
}

fn parse<'a>(path: &Path, content: &'a str) -> Result<State<'a>> {
    let state: State<'_> = json::parse_object(content).map_err(|cause| match serde_json::from_str(content) {
        Ok(IgnoredAny) => not_a_state(path, &cause),
        Err(error) => not_a_state(path, &format!("line {}: {cause}", error.line())),
    })?;
    if state.tasks.len() > limits::PUEUE_TASKS {
        return Err(too_large(path, &format!("{} tasks", limits::PUEUE_TASKS)));
    }
    Ok(state)
}

/// A task that cannot be parsed is reported, and does not stop the rest.
fn parse_tasks<'a>(state: &State<'a>, importer: &mut Importer<'_>) -> BTreeMap<u64, Task<'a>> {
    let mut tasks = BTreeMap::new();
    for (&id, json) in &state.tasks {
        match json::parse_object(json.get()) {
            Ok(task) => {
                tasks.insert(id, task);
            }
            Err(cause) => importer.problem(format_args!("task {id}"), cause),
        }
    }
    tasks
}

/// The capacity of the padlock of each group that has a limit.
fn capacities(groups: &BTreeMap<String, Group>) -> BTreeMap<String, NonZeroU32> {
    let mut capacities = BTreeMap::new();
    for (name, group) in groups {
        if let Some(limit) = NonZeroU32::new(group.parallel_tasks) {
            capacities.insert(padlock(name), limit);
        }
    }
    capacities
}

fn not_a_state(path: &Path, cause: &str) -> Error {
    Error::Invalid(format!("{} is not the state.json of pueue 2, 3 or 4: {cause}", path.display()))
}

fn too_large(path: &Path, limit: &str) -> Error {
    Error::Invalid(format!("{} has more than {limit}; run `pueue clean` first", path.display()))
}

/// Orders the tasks by id, except that a task follows its dependencies: `pueue switch` can give it a lower id than theirs.
fn in_dependency_order(tasks: &BTreeMap<u64, Task<'_>>) -> Vec<u64> {
    let mut order = Vec::new();
    let mut seen = BTreeSet::new();
    // A task is popped twice: first to push its dependencies, and again when those are in the order.
    let mut stack: Vec<(u64, bool)> = tasks.keys().rev().map(|&id| (id, false)).collect();
    while let Some((id, is_expanded)) = stack.pop() {
        if is_expanded {
            order.push(id);
        } else if let Some(task) = tasks.get(&id)
            && seen.insert(id)
        {
            stack.push((id, true));
            stack.extend(task.dependencies.iter().map(|&parent| (parent, false)));
        }
    }
    order
}

/// Turns tasks into jobs, one after another.
struct Converter<'a> {
    tasks: &'a BTreeMap<u64, Task<'a>>,
    groups: &'a BTreeMap<String, Group>,
    /// What the tasks so far have become.
    parents: HashMap<u64, Parent>,
    umask: Option<u32>,
}

impl Converter<'_> {
    fn add(&mut self, id: u64, importer: &mut Importer<'_>) -> Result<()> {
        let task = &self.tasks[&id];
        if task.has_succeeded() {
            importer.skip("succeeded already");
            return Ok(());
        }
        let item = match self.convert(id, task) {
            Ok(item) => item,
            Err(reason) => {
                importer.problem(format_args!("task {id}"), reason);
                return Ok(());
            }
        };
        let origin = item.origin;
        if let Some(entry) = importer.add(item)? {
            self.parents.insert(id, entry);
        } else if let Some(job) = importer.earlier(origin)? {
            self.parents.insert(id, job);
        }
        Ok(())
    }

    fn convert(&self, id: u64, task: &Task<'_>) -> Result<Item, String> {
        let variables = task.variables()?;
        let origin = task.origin(id, &variables);
        let variables = variables.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
        let group = self.groups.get(&task.group);
        let mut spec = JobSpec::command(["sh", "-c", &task.command]);
        spec.environment = Some(Arc::new(Environment { cwd: Some(task.path.clone()), umask: self.umask, variables }));
        spec.label.clone_from(&task.label);
        spec.priority = Some(task.priority.unwrap_or(0).clamp(-limits::PRIORITY, limits::PRIORITY));
        if group.is_some_and(|group| group.parallel_tasks == 0) {
            // Sharing sets no limit, and still gives each task a worker number of its own.
            spec.shared_locks.push(padlock(&task.group));
        } else {
            spec.locks.push(padlock(&task.group));
        }

        for dependency in self.unmet_dependencies(task) {
            if let Some(&parent) = self.parents.get(dependency) {
                spec.after.push(parent);
            }
        }
        if let Status::Stashed { enqueue_at: Some(at) } = &task.status {
            spec.not_before = Some(Time::parse(at, Time::now())?);
        }
        let arrival = if let Some(why) = self.why_failed(task) {
            Arrival::Failed(format!("in pueue {why}"))
        } else if let Some(why) = self.why_held(task) {
            Arrival::Held(format!("in pueue {why}"))
        } else {
            Arrival::Pending
        };
        Ok(Item { name: format!("task {id}"), origin, spec, payload_size: 0, arrival, files: Vec::new() })
    }

    fn unmet_dependencies<'t>(&self, task: &'t Task<'_>) -> impl Iterator<Item = &'t u64> {
        task.dependencies.iter().filter(|id| !self.tasks.get(id).is_some_and(Task::has_succeeded))
    }

    /// Why the task arrives as a failed job, if it does.
    fn why_failed(&self, task: &Task<'_>) -> Option<String> {
        let Status::Done(ending) = &task.status else { return None };
        match ending {
            Ending::Success => None,
            Ending::Failed(code) => Some(format!("it ended with exit code {code}")),
            Ending::FailedToSpawn(why) => Some(format!("it could not start: {why}")),
            Ending::Killed => Some("it was killed".into()),
            Ending::Errored => Some("it ended with an error of the daemon".into()),
            // If its failed parent was imported, the queue cancels it, and brings it back when that is replayed.
            Ending::DependencyFailed if task.dependencies.iter().any(|parent| self.has_failed(parent)) => None,
            Ending::DependencyFailed => Some("a dependency failed".into()),
        }
    }

    /// Why the task arrives paused, if it does.
    fn why_held(&self, task: &Task<'_>) -> Option<String> {
        match task.status {
            Status::Running | Status::Paused => return Some("it had started, and it may still be running".into()),
            Status::Stashed { enqueue_at: None } => return Some("it was stashed".into()),
            Status::Locked => return Some("it was being edited".into()),
            _ => {}
        }
        if let Some(parent) = self.unmet_dependencies(task).filter(|id| !self.parents.contains_key(id)).last() {
            return Some(format!("it waited for task {parent}, which was not imported"));
        }
        if self.groups.get(&task.group).is_some_and(|group| group.status != "Running") {
            return Some("its group was paused".into());
        }
        None
    }

    /// Whether this task has been imported, and had ended without success.
    fn has_failed(&self, id: &u64) -> bool {
        self.parents.contains_key(id) && matches!(self.tasks[id].status, Status::Done(_))
    }
}
