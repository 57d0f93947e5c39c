use super::{JobId, Lane, State, Time};

/// Picks jobs. A job must match every field that is set, and any one value of a list.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Filter {
    /// In one of these states.
    pub states: Vec<State>,
    /// In one of these lanes.
    pub lanes: Vec<Lane>,
    /// Of this source, or of one that was merged with it.
    pub source: Option<String>,
    /// Naming this padlock.
    pub lock: Option<String>,
    /// With this subject.
    pub subject: Option<String>,
    /// With exactly this label.
    pub label: Option<String>,
    /// Enqueued at or after this.
    pub since: Option<Time>,
}

/// The jobs that a request is about.
#[derive(Clone, Debug)]
pub enum Selection {
    /// These jobs.
    Ids(Vec<JobId>),
    /// All that match.
    Matching(Filter),
}
