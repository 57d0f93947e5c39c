//! The peers that are queues, behind one way to start, fill and wait for them.

use crate::place::{Background, Place, find, until};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// With a following drain, as the others have their servers.
    Padq,
    TaskSpooler,
    Nq,
    Pueue,
}

pub struct Server {
    kind: Kind,
    daemon: Option<Background>,
    pub place: Place,
}

impl Kind {
    pub fn installed() -> impl Iterator<Item = Self> {
        let all = [(Self::Padq, "padq"), (Self::TaskSpooler, "tsp"), (Self::Nq, "nq"), (Self::Pueue, "pueued")];
        all.into_iter().filter(|(_, program)| find(program).is_some()).map(|(kind, _)| kind)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Padq => "padq",
            Self::TaskSpooler => "task-spooler",
            Self::Nq => "nq",
            Self::Pueue => "pueue",
        }
    }

    /// pueue starts jobs only every 300 ms, so it gets fewer.
    pub fn scale(self, jobs: usize) -> usize {
        if self == Self::Pueue { jobs / 100 + 4 } else { jobs }
    }

    /// nq always has one slot.
    pub fn start(self, slots: usize) -> Server {
        let place = Place::new();
        let mut daemon = None;
        match self {
            Self::Padq => {
                place.time(&format!("padq config set parallel {slots}"));
                daemon = Some(place.background("padq drain -q --follow"));
                until(|| place.status()["dispatchers"] == 1);
            }
            Self::TaskSpooler => _ = place.time(&format!("tsp -S {slots}")),
            Self::Nq => {}
            Self::Pueue => {
                daemon = Some(place.background("pueued"));
                until(|| place.command(&format!("pueue parallel {slots}")).status().unwrap().success());
            }
        }
        Server { kind: self, daemon, place }
    }
}

impl Server {
    pub fn add(&self, command: &str) -> f64 {
        let verb = match self.kind {
            Kind::Padq => "padq enqueue --",
            Kind::TaskSpooler => "tsp",
            Kind::Nq => "nq",
            Kind::Pueue => "pueue add --",
        };
        self.place.time(&format!("{verb} {command}"))
    }

    /// Returns when the last job has ended.
    pub fn wait(&self) {
        self.place.time(match self.kind {
            Kind::Padq => "padq wait --all",
            Kind::TaskSpooler => "tsp -w",
            Kind::Nq => "nq -w",
            Kind::Pueue => "pueue wait",
        });
    }

    pub fn pid(&self) -> Option<u32> {
        self.daemon.as_ref().map(|daemon| daemon.0.id())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        match self.kind {
            Kind::TaskSpooler => _ = self.place.command("tsp -K").status(),
            Kind::Nq => self.wait(),
            _ => {}
        }
    }
}
