//! How a garden stands with the others of its cluster.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::model::{Call, EntityName, GardenName, RunId, Worker};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LinkView {
    pub name: GardenName,
    pub state: LinkState,
    /// Once it has tried to connect.
    pub worker: Option<Worker>,
    /// Letters that wait for the server.
    pub outbox: usize,
    /// Calls to other gardens that have not returned, and the oldest of them.
    pub away: usize,
    pub calls: Vec<AwayCall>,
    /// Why letters to some gardens wait although the link is up.
    pub troubles: Vec<(GardenName, String)>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LinkState {
    /// No runtime is up, the user has not run the garden yet, or it is a fork.
    #[default]
    Off,
    Connecting,
    /// To these servers.
    Up(String),
    /// For this reason.
    Down(String),
}

/// Its call is clipped.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AwayCall {
    pub run: RunId,
    pub entity: EntityName,
    pub call: Call,
    pub since: Timestamp,
    pub place: Whereabouts,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Whereabouts {
    Outbox,
    Server,
    Taken(Worker),
    /// Its agent waits for a share of a budget of this garden.
    Unfunded(Worker),
}

impl LinkState {
    pub fn word(&self) -> &'static str {
        match self {
            Self::Off => "off",
            Self::Connecting => "connecting",
            Self::Up(_) => "up",
            Self::Down(_) => "down",
        }
    }
}

impl LinkView {
    /// Why letters wait, if anything is in their way.
    pub fn trouble(&self) -> Option<&str> {
        match &self.state {
            LinkState::Down(why) => Some(why),
            _ => self.troubles.first().map(|(_, why)| why.as_str()),
        }
    }
}

impl fmt::Display for Whereabouts {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Outbox => f.write_str("in the outbox"),
            Self::Server => f.write_str("not taken yet"),
            Self::Taken(worker) => write!(f, "with {worker}"),
            Self::Unfunded(worker) => write!(f, "with {worker}, waiting for budget"),
        }
    }
}
