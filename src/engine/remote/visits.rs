//! The callee's side: a call is a run, and returns when that run ends.

use jiff::Timestamp;

use super::outbox::Heading;
use crate::engine::Engine;
use crate::engine::draft::Draft;
use crate::engine::receive::within_limit;
use crate::model::{
    Address, Body, Chirp, Content, Delivered, EntityName, Failure, HopKind, Item, Letter, Need,
    Record, RemoteCall, Reply, Returned, RunEnd, RunId, Spent, Terms, Ticket, Visit, Way, clip,
    limit,
};

/// What history knows of a call that is not under way.
pub enum Past {
    Unknown,
    Answered(Box<Returned>),
    /// It may have been among the runs that were pruned.
    Pruned,
}

const CANCELLED: &str =
    "its run was cancelled in the garden that was called, so a retry starts it from the beginning";
const FORGOTTEN: &str = "has no history of this call any more, so it may or may not have run";

impl Engine {
    pub fn is_visit(&self, run: RunId) -> bool {
        self.state.run(run).is_some_and(|run| run.visit.is_some())
    }

    /// The return that waits in the outbox, which history may not have yet.
    pub fn unposted_return(&self, ticket: &Ticket) -> Option<Box<Returned>> {
        match &self.state.letter(Letter::key_of(ticket, Way::ToCaller))?.content {
            Content::Return(returned) => Some(returned.clone()),
            _ => None,
        }
    }

    pub(super) fn hear_caller(&self, letter: Delivered, past: Past, now: Timestamp) -> Record {
        let Delivered { garden, worker, ticket, attempt, content, .. } = letter;
        let (run, caller) = (ticket.run(), worker.id);
        let mut draft = Draft::new(self, run, &EntityName::remote(), now);
        if let Some(visit) = &mut draft.run.visit {
            let is_retry = attempt > visit.attempt;
            (visit.caller, visit.attempt) = (caller, visit.attempt.max(attempt));
            return draft.revisit(content, is_retry, past);
        }
        let (lane, (depth, terms, need)) =
            (EntityName::new(&format!("@{garden}")), Default::default());
        let visit = Visit { ticket, caller, lane, attempt, depth, terms, need };
        let own = self.garden.link.as_ref().map(|link| link.name.to_string()).unwrap_or_default();
        match (past, content) {
            (Past::Answered(returned), _) => {
                draft.post_return(&visit, Returned { is_kept: false, ..*returned });
                draft.seal_with(None)
            }
            // It overtook its call, which is a repeat from now on.
            (_, Ok(Content::Cancel(_))) => {
                draft.post_return(&visit, Returned::failure(CANCELLED));
                draft.seal_with(Some(RunEnd::Cancelled))
            }
            (_, Err(why)) => draft.turn_away(visit, None, &format!("{own} refuses it: {why}")),
            (Past::Unknown, Ok(Content::Call(call))) if self.state.run(run).is_none() => {
                let admitted = within_limit(&call.call)
                    .and_then(|()| self.garden.admit(call.entity.as_str(), &call.call));
                let from = call.from.as_ref().map(|from| format!("{}@{garden}", from.leaf()));
                let from = from.and_then(|from| Address::parse(&from)?.ok());
                let visit = Visit { lane: from.map_or(visit.lane, |it| it.lane()), ..visit };
                match admitted {
                    Ok(chirp) => draft.welcome(visit, *call, chirp),
                    Err(why) => {
                        draft.turn_away(visit, Some(&call), &format!("{own} refuses it: {why}"))
                    }
                }
            }
            // It may only be a reminder that has crossed the return, so history is spared it.
            _ => {
                let forgotten = Returned::failure(&format!("{own} {FORGOTTEN}"));
                draft.post_return(&visit, forgotten);
                draft.seal_with(None)
            }
        }
    }
}

fn heading(Visit { ticket, caller, attempt, .. }: &Visit) -> Heading {
    let to = ticket.garden.clone();
    Heading { to, worker: Some(*caller), ticket: ticket.clone(), attempt: *attempt }
}

impl Draft<'_> {
    fn welcome(mut self, visit: Visit, call: RemoteCall, chirp: Chirp) -> Record {
        let RemoteCall { suggests, depth, terms, .. } = call;
        self.run.entity = chirp.entity.clone();
        let hop = HopKind::Chirp { call: chirp.call.clipped(), trigger: None };
        self.hop(Some(&visit.lane), &chirp.entity, hop);
        self.run.visit = Some(Visit { depth, terms, ..visit }.into());
        // One key would perform it, so it may not reach past `exposes` to an entity here.
        let suggests = suggests.filter(|it| {
            within_limit(&it.call).is_ok()
                && self.engine.address_of(&it.entity).is_some_and(|to| to.lane() == it.entity)
        });
        let mut message = self.message(chirp);
        message.body = suggests.map_or(Body::New, |chirp| Body::Suggesting(chirp.into()));
        message.caller.leads_run = true;
        self.send(message, None);
        self.post_standing();
        self.seal()
    }

    /// History keeps the refusal, so a repeat gets the same answer whatever is exposed by then.
    fn turn_away(mut self, visit: Visit, call: Option<&RemoteCall>, why: &str) -> Record {
        let returned = Returned::failure(why);
        let method = call.map_or("call".into(), |it| clip(&it.call.method, 80));
        let reason = returned.reason.clone();
        let failure = Failure { entity: visit.lane.clone(), method, status: 1, reason };
        self.note(&visit.lane, HopKind::Refused { reason: returned.reason.clone() });
        self.post_return(&visit, returned);
        self.seal_with(Some(RunEnd::Failed(failure.into())))
    }

    /// A letter about a call that is under way here, or that failed and is kept.
    fn revisit(self, content: Result<Content, String>, is_retry: bool, past: Past) -> Record {
        let terms = match content {
            Ok(Content::Cancel(_)) => return self.cancel(),
            Ok(Content::Call(call)) => call.terms,
            Ok(Content::Terms(terms)) => terms,
            Ok(_) => return Record::default(),
            Err(why) => {
                let why = format!("a later letter about it was refused: {why}");
                return self.answer_again(Returned { is_kept: true, ..Returned::failure(&why) });
            }
        };
        let is_live = self.engine.state.live_in(self.run.id) > 0;
        let answer = match past {
            _ if is_live => None,
            Past::Answered(returned) if !is_retry => Some(*returned),
            _ if is_retry => {
                let mut again = Draft::new(self.engine, self.run.id, &self.run.entity, self.now);
                again.run = self.run.clone();
                match again.take_up_failed() {
                    Ok(()) => return again.go_on_under(terms),
                    Err(why) => Some(Returned { is_kept: true, ..Returned::failure(&why) }),
                }
            }
            _ => self.run.failure.clone().map(|it| self.returned(&RunEnd::Failed(it))),
        };
        match answer {
            Some(answer) => self.answer_again(answer),
            None => self.go_on_under(terms),
        }
    }

    fn answer_again(mut self, answer: Returned) -> Record {
        if let Some(visit) = self.run.visit.clone() {
            self.post_return(&visit, answer);
        }
        self.put(Item::Run(self.run.clone().into()));
        self.seal_with(None)
    }

    fn go_on_under(mut self, terms: Terms) -> Record {
        match self.run.visit.as_mut().filter(|visit| terms.round > visit.terms.round) {
            Some(visit) => {
                (visit.terms, visit.need) = (terms, Need::Using);
                self.wake_unfunded();
            }
            None => self.post_standing(),
        }
        self.seal()
    }

    fn spent(&self) -> Option<Spent> {
        self.total()?.spent
    }

    fn post_return(&mut self, visit: &Visit, returned: Returned) {
        self.post(heading(visit), Content::Return(returned.into()));
    }

    pub(super) fn post_standing(&mut self) {
        let Some(visit) = self.run.visit.as_deref() else { return };
        let (round, need, spent) = (visit.terms.round, visit.need, self.spent());
        self.post(heading(visit), Content::Standing { round, need, spent });
    }

    fn returned(&self, end: &RunEnd) -> Returned {
        let reply = self.run.reply.clone();
        let returned = match end {
            RunEnd::Done(_) => {
                let reply = reply.unwrap_or_else(|| Reply::new(0, ""));
                Returned { reply, reason: String::new(), spent: None, is_kept: false }
            }
            RunEnd::Failed(failure) => {
                let is_first = failure.entity == self.run.entity && self.run.activations <= 1;
                let reason = if is_first { failure.reason.clone() } else { failure.to_string() };
                let reason = clip(&reason, limit::INLINE_BYTES / 2);
                let reply = reply.filter(|reply| reply.status != 0);
                let reply = reply.unwrap_or_else(|| Reply::new(failure.status, &reason));
                let reply = Reply { failure: None, statuses: None, ..reply };
                Returned { reply, reason, spent: None, is_kept: true }
            }
            RunEnd::Cancelled => Returned::failure(CANCELLED),
        };
        let running = self.engine.spending_in(self.run.id);
        Returned { spent: self.spent().into_iter().chain(running).reduce(|a, b| a + b), ..returned }
    }

    /// Call it as the run ends.
    pub fn answer_visit(&mut self, end: &RunEnd) {
        let Some(visit) = self.run.visit.take() else { return };
        let returned = self.returned(end);
        let hop =
            HopKind::Return { status: returned.reply.status, returned: 1, of: 1, resumes: None };
        self.hop(Some(&self.run.entity.clone()), &visit.lane, hop);
        let is_kept = returned.is_kept;
        self.post_return(&visit, returned);
        self.run.visit = is_kept.then(|| Visit { need: Need::Nothing, ..*visit }.into());
    }
}
