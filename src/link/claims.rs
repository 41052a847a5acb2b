//! Gives each call to one worker for good, by the server's own compare-and-set.
//!
//! The server delivers a letter again if its receiver dies between its commit and its
//! acknowledgement. Without a claim, another worker would then run the call too.

use anyhow::{Context, Result};
use async_nats::jetstream::kv::CreateErrorKind;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::hub::Hub;
use crate::model::{Ticket, WorkerId};

#[derive(Serialize, Deserialize)]
pub struct Claim {
    pub worker: WorkerId,
    /// By that worker's clock.
    pub at: Timestamp,
}

impl Hub {
    /// Gives the claim that came before this one, if one did.
    pub async fn claim(&self, ticket: &Ticket, worker: WorkerId) -> Result<Option<Claim>> {
        let (key, claim) = (ticket.run().to_string(), Claim { worker, at: Timestamp::now() });
        match self.claims.create(&key, serde_json::to_vec(&claim)?.into()).await {
            Ok(_) => Ok(None),
            Err(error) if error.kind() == CreateErrorKind::AlreadyExists => {
                let earlier =
                    self.claims.get(&key).await?.context("the claim is not to be found")?;
                Ok(Some(serde_json::from_slice(&earlier)?))
            }
            Err(error) => Err(error.into()),
        }
    }
}
