//! Calls to other gardens, as clients see them and act on them.

use jiff::Timestamp;

use super::{Runtime, ids};
use crate::model::{
    Diagnostic, GardenPath, Letter, Message, Need, Place, RunId, Severity, Stage, Way, folder,
};
use crate::protocol::{AwayCall, LinkState, LinkView, Whereabouts};

const CALLS_SHOWN: usize = 100;

impl Runtime {
    pub(super) fn link_view(&self) -> Option<LinkView> {
        let (name, state) = (self.engine.garden().link.as_ref()?.name.clone(), self.engine.state());
        let troubles =
            self.link.troubles.iter().filter(|(to, _)| state.unposted().contains_key(to));
        Some(LinkView {
            name,
            state: self.link.state.clone(),
            worker: self.link.worker.clone(),
            outbox: state.unposted().values().sum(),
            away: state.away_count(),
            calls: state.away().take(CALLS_SHOWN).filter_map(|it| self.away_call(it)).collect(),
            troubles: troubles.map(|(to, why)| (to.clone(), why.clone())).collect(),
        })
    }

    fn away_call(&self, message: &Message) -> Option<AwayCall> {
        let trip = message.trip()?;
        let place = match trip.taker.clone() {
            Some(worker) if trip.need >= Need::Share => Whereabouts::Unfunded(worker),
            Some(worker) => Whereabouts::Taken(worker),
            None if self.is_in_outbox(message) => Whereabouts::Outbox,
            None => Whereabouts::Server,
        };
        let (run, entity, call) = (message.run, message.lane(), message.call.clipped());
        Some(AwayCall { run, entity, call, since: trip.began, place })
    }

    fn is_in_outbox(&self, message: &Message) -> bool {
        let key = message.trip().map(|trip| Letter::key_of(&trip.ticket, Way::ToCallee));
        key.map_or(message.stage == Stage::Ready, |key| self.engine.state().letter(key).is_some())
    }

    /// The answer to a `Dispatch`, unless a call of the run may be about to leave.
    pub(super) fn dispatched(&self, run: RunId) -> Option<Option<String>> {
        let mut calls = self.engine.state().messages_of(run).filter(|it| self.is_in_outbox(it));
        let Some(to) = calls.find_map(|message| message.remote.as_ref()).map(|it| &it.to.garden)
        else {
            return Some(None);
        };
        let why = || match &self.link.state {
            LinkState::Down(why) => why.clone(),
            _ => self.link.troubles.get(to).map_or("the link is off".into(), Clone::clone),
        };
        (!self.link.reaches(to)).then(|| Some(why()))
    }

    /// Says how many calls the worker had.
    pub(super) fn reassign(&mut self, typed: &str) -> Result<usize, String> {
        // A garden's name is easily given instead, and could be the start of an ID.
        let ids = ids::range(typed).ok().filter(|_| typed.trim().len() >= 8).ok_or_else(|| {
            format!(
                "{typed:?} is not a worker, which is the eight digits that `garden status` shows"
            )
        })?;
        let taker = |message: &Message| {
            Some(message.trip()?.taker.as_ref()?.id).filter(|id| ids.contains(&id.0))
        };
        let calls =
            Vec::from_iter(self.engine.state().away().filter(|it| taker(it).is_some()).cloned());
        let Some(first) = calls.first() else {
            return Err(format!(
                "no worker {typed} has a call of this garden; `garden status` shows who has"
            ));
        };
        if calls.iter().any(|call| taker(call) != taker(first)) {
            return Err(format!("{typed} could be several workers; give more of it"));
        }
        calls.iter().for_each(|call| self.stage(self.engine.reassign(call, Timestamp::now())));
        Ok(calls.len())
    }

    /// Why a message to another garden is held, if it is.
    pub(super) fn cut_off(&self, message: &Message) -> Option<Diagnostic> {
        let is_held =
            matches!(message.stage, Stage::Ready | Stage::Away) && self.engine.is_cut_off(message);
        let name = message
            .trip()
            .map_or("`name`".into(), |trip| format!("`name: {}`", trip.ticket.garden));
        is_held.then(|| Diagnostic {
            severity: Severity::Error,
            file: GardenPath::new(folder::GARDEN_FILE),
            place: Place::START,
            message: format!("calls to other gardens wait for the settings {name} and `nats`"),
            suggestion: Some("put them back, or cancel the calls' runs".into()),
            excerpt: String::new(),
        })
    }
}
