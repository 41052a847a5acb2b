//! Turns the files that were dropped in hoppers into messages.

use std::time::Instant;

use anyhow::Result;
use jiff::Timestamp;

use super::Runtime;
use crate::engine::{Incoming, Input};
use crate::language::parse_message;
use crate::model::{Args, Call, Chirp, Message, Record, folder};
use crate::store::Dropped;

impl Runtime {
    pub(super) fn scan_hoppers(&mut self) {
        let entities = self.engine.garden().entities.keys();
        self.intake.scan(&Vec::from_iter(entities.filter(|entity| self.trusts_hopper_of(entity))));
    }

    pub(super) fn drops_due(&self) -> Option<Instant> {
        self.intake.due().filter(|_| self.store.may_take_drops())
    }

    pub(super) fn take_dropped_files(&mut self) -> Result<()> {
        if !self.store.may_take_drops() {
            return Ok(());
        }
        let mut warnings = Vec::new();
        for dropped in self.intake.take(&mut |warning| warnings.push(warning))? {
            let taken = Some(dropped.claim.clone());
            let input = Input::Receive(self.incoming(dropped));
            match self.engine.decide(input, Timestamp::now()) {
                Ok(record) => self.stage(Record { taken, ..record }),
                Err(reason) => warnings.push(reason),
            }
        }
        warnings.into_iter().for_each(|warning| self.warn(warning));
        self.commit()
    }

    /// A file that is no good is a message too: it fails in its turn, alone, and history keeps it.
    fn incoming(&self, Dropped { entity, name, text, .. }: Dropped) -> Incoming {
        match text.as_deref().map_err(String::clone).and_then(parse_message) {
            Ok(call) => {
                let accepted = self.engine.address(None, entity.as_str(), call.clone());
                accepted.unwrap_or(Chirp { entity, call }).into()
            }
            Err(why) => {
                let unreadable =
                    Some(format!("{entity}/{}/{name} is not a message: {why}", folder::HOPPER));
                let args = Args::from_iter(
                    [("file", Ok(name)), ("text", text)]
                        .into_iter()
                        .filter_map(|(name, value)| Some((name.to_owned(), value.ok()?.into()))),
                );
                let call = Call { method: Message::UNREADABLE.into(), args };
                Incoming { unreadable, ..Chirp { entity, call }.into() }
            }
        }
    }
}
