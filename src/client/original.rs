//! Reads the garden that a fork is made of, though runtimes come and go.

use anyhow::Result;

use super::{Options, Session};
use crate::protocol::request::Status;
use crate::protocol::{Question, Refusal, Rows, Table};
use crate::store::Journal;

/// The original's runtime, whichever that is at the time.
pub struct Original<'a> {
    options: &'a Options,
    session: Option<Session>,
}

impl<'a> Original<'a> {
    pub fn new(options: &'a Options) -> Self {
        Self { options, session: None }
    }

    pub async fn ask<Q: Question + Clone>(&mut self, question: Q) -> Result<Q::Answer> {
        loop {
            let session = match &self.session {
                Some(session) => session,
                None => self.session.insert(Session::open(self.options, false).await?),
            };
            match session.client.ask(question.clone()).await {
                Err(Refusal::Stopped | Refusal::Lost) => self.leave().await?,
                answer => return Ok(answer?),
            }
        }
    }

    pub async fn leave(&mut self) -> Result<()> {
        match self.session.take() {
            Some(session) => session.close().await,
            None => Ok(()),
        }
    }

    pub async fn download(&mut self, into: &mut Journal) -> Result<()> {
        let head = self.ask(Status).await?.head;
        // The horizon comes last, so that it shows any pruning that went on meanwhile.
        for table in [Table::Censuses, Table::Records, Table::Horizons] {
            let mut after = 0;
            while table != Table::Records || after < head {
                let rows = self.ask(Rows { table, after }).await?;
                let Some(last) = rows.last() else { break };
                after = last.place;
                into.add_rows(table, &rows)?;
            }
        }
        Ok(())
    }
}
