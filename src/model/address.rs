//! The names of other gardens, and of the entities in them.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{EntityName, WorkerId, clip, fold};

/// What a garden is called in a cluster. The workers of a pool share one.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct GardenName(Arc<str>);

impl GardenName {
    const LONGEST: usize = 64;

    /// Whether it can stand in a NATS subject, and in the name of a stream.
    pub fn is_plain(name: &str) -> bool {
        (1..=Self::LONGEST).contains(&name.len())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    }
}

impl FromStr for GardenName {
    type Err = String;
    fn from_str(name: &str) -> Result<Self, String> {
        Self::is_plain(name).then(|| Self(fold(name).into())).ok_or_else(|| {
            format!(
                "{:?} cannot be a garden's name, which is up to {} of a-z, 0-9, `-` and `_`",
                clip(name, 80),
                Self::LONGEST
            )
        })
    }
}

impl TryFrom<String> for GardenName {
    type Error = String;
    fn try_from(name: String) -> Result<Self, String> {
        name.parse()
    }
}

impl fmt::Display for GardenName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// `builder@lab`
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Address {
    /// Folded. Only its own garden knows which entity it means.
    pub entity: EntityName,
    pub garden: GardenName,
}

impl Address {
    /// `None` unless it has the look of one.
    pub fn parse(text: &str) -> Option<Result<Self, String>> {
        const LONGEST_ENTITY: usize = 1024;
        let (entity, garden) = text.trim().rsplit_once('@')?;
        let entity = Some(entity.trim().trim_end_matches('/')).filter(|it| !it.is_empty())?;
        if entity.len() > LONGEST_ENTITY || entity.contains(char::is_control) {
            return Some(Err(format!("{:?} cannot be an entity's name", clip(entity, 80))));
        }
        let entity = EntityName::new(&fold(entity));
        Some(garden.trim().parse().map(|garden| Self { entity, garden }))
    }

    /// How history names it.
    pub fn lane(&self) -> EntityName {
        EntityName::new(&self.to_string())
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}@{}", self.entity, self.garden)
    }
}

/// One folder on one machine, among those that share a garden's name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Worker {
    pub id: WorkerId,
    /// For people only.
    host: String,
}

impl Worker {
    pub fn new(id: WorkerId, host: &str) -> Self {
        Self { id, host: host.into() }
    }

    /// Fit to be shown, whoever sent it.
    pub fn host(&self) -> String {
        self.host.chars().filter(char::is_ascii_graphic).take(64).collect()
    }
}

impl fmt::Display for Worker {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "worker {} on {}", self.id.short(), self.host())
    }
}
