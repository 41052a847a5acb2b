//! The shape of a contract.

use serde::{Deserialize, Serialize};

use super::EntityName;

/// Each comes after those that it waits for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GraphNode {
    pub entity: EntityName,
    /// Places among the nodes.
    pub after: Vec<usize>,
}
