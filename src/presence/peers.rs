//! What the rules may ask about other processes.

use super::activity::Activity;
use super::handle::Presence;
use crate::model::{JobId, Lane, Liveness, Node, Owner, Running, Token};
use crate::process::current_boot;

/// What is known of the processes that use a queue. Like the time, it is an input of each transaction.
pub trait Peers {
    /// The owner of the attempts that this process claims.
    fn this_process(&self) -> Owner;

    fn is_alive(&self, process: Token) -> bool;

    fn liveness_of(&self, running: &Running) -> Liveness;

    fn others_do(&self, activity: Activity) -> bool;

    /// The jobs for which others have this activity.
    fn jobs_with(&self, activity: fn(JobId) -> Activity) -> Vec<JobId>;

    /// Whether another dispatcher's limit leaves room beside so many running jobs.
    fn others_have_room(&self, running: u32) -> bool;

    fn other_dispatchers(&self) -> usize;

    fn other_claiming_dispatchers(&self) -> usize;

    /// Whether another live process would start this job.
    fn is_served(&self, id: JobId, lane: Lane) -> bool {
        lane == Lane::Caller || self.others_do(Activity::Claiming(lane)) || self.others_do(Activity::Serving(id))
    }
}

impl Peers for Presence {
    fn this_process(&self) -> Owner {
        Owner { node: Node { boot: current_boot(), signals: Some(self.signals_id()) }, process: self.token() }
    }

    fn is_alive(&self, process: Token) -> bool {
        Presence::is_alive(self, process)
    }

    fn liveness_of(&self, running: &Running) -> Liveness {
        Presence::liveness_of(self, running)
    }

    fn others_do(&self, activity: Activity) -> bool {
        Presence::others_do(self, activity)
    }

    fn jobs_with(&self, activity: fn(JobId) -> Activity) -> Vec<JobId> {
        Presence::jobs_with(self, activity)
    }

    fn others_have_room(&self, running: u32) -> bool {
        Presence::others_have_room(self, running)
    }

    fn other_dispatchers(&self) -> usize {
        Presence::other_dispatchers(self)
    }

    fn other_claiming_dispatchers(&self) -> usize {
        Presence::other_claiming_dispatchers(self)
    }
}
