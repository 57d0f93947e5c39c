use super::{Job, Line};

/// Names the jobs that all need the same set of padlocks, and so can wait as one.
///
/// The name is also that of the wait list on which they wait: `g`, and then their lines as a JSON array.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Group(pub(crate) Line);

impl Group {
    const PREFIX: char = 'g';

    /// The same lines in the same order give the same group.
    pub fn of(lines: &[Line]) -> Self {
        let names = serde_json::Value::from_iter(lines.iter().map(|line| line.0.as_str()));
        Self(Line(format!("{}{names}", Self::PREFIX)))
    }

    /// The group on whose wait list this job waits.
    pub fn followed_by(job: &Job) -> Option<Self> {
        let wait_list = job.parked_on.as_ref()?;
        if wait_list.0.starts_with(Self::PREFIX) { Some(Self(wait_list.clone())) } else { None }
    }

    pub fn wait_list(&self) -> &Line {
        &self.0
    }

    /// The lines that every member needs. A damaged name has none.
    pub fn lines(&self) -> Vec<Line> {
        let names = self.wait_list().0.strip_prefix(Self::PREFIX).unwrap_or_default();
        serde_json::from_str(names).unwrap_or_default()
    }
}
