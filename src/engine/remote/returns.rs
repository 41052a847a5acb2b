//! The caller's side: what the callee says of a call.

use std::sync::Arc;

use jiff::Timestamp;

use super::outbox::Heading;
use super::run_ledgers;
use crate::engine::Engine;
use crate::engine::draft::Draft;
use crate::model::{
    ActivationId, Animator, Attempt, Captured, Content, Delivered, EntityName, ItemKey, Ledger,
    Letter, Message, Need, Outcome, Record, Reply, Returned, Run, Spent, Stage, Trip, Way, clip,
    limit,
};

impl Engine {
    pub(super) fn hear_callee(&self, letter: Delivered, now: Timestamp) -> Record {
        // The worker that has the call may have been given another name since.
        let is_callee = |message: &&Arc<Message>| {
            let taker = message.trip().and_then(|trip| trip.taker.as_ref());
            message.remote.iter().any(|remote| remote.to.garden == letter.garden)
                || taker.is_some_and(|taker| taker.id == letter.worker.id)
        };
        let message = self.on_trip(&letter.ticket).filter(is_callee);
        let Some((message, trip)) = message.and_then(|it| Some((it, it.trip()?))) else {
            return self.hear_of_recalled(letter, now);
        };
        let has_moved = trip.taker.as_ref().is_some_and(|taker| taker.id != letter.worker.id);
        let mut trip = Trip { taker: Some(letter.worker), ..trip.clone() };
        let is_awaited = letter.attempt == message.attempts && message.stage != Stage::Failed;
        let mut draft = Draft::new(self, message.run, &message.entity, now);
        let returned = match letter.content {
            Ok(Content::Return(returned)) if is_awaited => *returned,
            // The callee keeps its answer, and a retry asks for it again.
            Err(why) if is_awaited => {
                let why = format!("the answer of {} is refused: {why}", letter.garden);
                Returned { is_kept: true, ..Returned::failure(&why) }
            }
            Ok(Content::Standing { round, need, spent }) => {
                draft.charge_trip(message, &mut trip, spent);
                if round == trip.terms.round && need > trip.need {
                    trip.need = need;
                }
                let heard = message.with_trip(Some(trip));
                if has_moved && message.stage == Stage::Away {
                    draft.post_call(&heard);
                }
                if heard == **message {
                    return Record::default();
                }
                draft.keep(heard, message.stage.clone());
                return draft.seal();
            }
            _ => return Record::default(),
        };
        self.land(message.with_trip(Some(trip)).into(), returned, now)
    }

    /// The call's run may be gone, but the day still pays for it.
    fn hear_of_recalled(&self, letter: Delivered, now: Timestamp) -> Record {
        let key = Letter::key_of(&letter.ticket, Way::ToCallee);
        let cancel = self.state.letter(key).filter(|cancel| cancel.to == letter.garden);
        let Some(cancel @ Letter { content: Content::Cancel(bill), .. }) = cancel.map(|it| &**it)
        else {
            return Record::default();
        };
        let (mut draft, worker) = (self.housekeeping(now), Some(letter.worker.id));
        match letter.content {
            Ok(Content::Return(returned)) if !returned.is_kept => {
                draft.remove(ItemKey::Letter(key));
                if let Some(more) = returned.spent.and_then(|spent| spent.beyond(bill.charged)) {
                    let (home, run) = (EntityName::remote(), self.state.run(bill.run));
                    run.into_iter().for_each(|run| draft.run = Run::clone(run));
                    let own = run
                        .into_iter()
                        .flat_map(|run| run_ledgers(run).chain(bill.ledgers.clone()));
                    own.chain([Ledger::day_id()])
                        .for_each(|id| draft.charge_ledger(id, &home, more));
                }
            }
            _ if cancel.worker != worker => {
                draft.post(Heading { worker, ..Heading::of(cancel) }, cancel.content.clone());
            }
            _ => {}
        }
        draft.seal_with(None)
    }

    /// Ends an attempt at a call, as one activation in the callee's lane.
    pub(super) fn land(&self, message: Arc<Message>, returned: Returned, now: Timestamp) -> Record {
        let mut draft = Draft::new(self, message.run, &message.entity, now);
        let (Returned { reply, reason, spent, is_kept }, mut trip) =
            (returned, message.trip().cloned());
        let (mut started, mut cost) = (now, None);
        if let Some(trip) = &mut trip {
            draft.charge_trip(&message, trip, spent);
            draft.remove(ItemKey::Letter(Letter::key_of(&trip.ticket, Way::ToCallee)));
            (started, cost) = (trip.began, trip.charged.beyond(trip.logged).map(Into::into));
            (trip.logged, trip.need) = (trip.charged, Need::Nothing);
        }
        draft.close_decision_of(&message);
        let reply = draft.brought(reply);
        let outcome = if reply.status == 0 { Outcome::Ok } else { Outcome::Failed };
        let attempt = Attempt { id: ActivationId(self.id()), animator: Animator::Remote, started };
        draft.log(&message, attempt, reply.status, outcome, cost);
        draft.show_output(&reply);
        let landed = message.with_trip(trip.filter(|_| is_kept && reply.status != 0));
        draft.landed = Some(landed.clone().into());
        if reply.status == 0 {
            draft.remove(ItemKey::Message(message.id));
            let mut caller = message.caller.clone();
            if !reply.is_blank() {
                caller.carried = Some(reply.into());
            }
            draft.succeed(&message.lane(), caller);
        } else {
            let reason = clip(&reason, limit::INLINE_BYTES);
            draft.explain(reason.lines().next_back());
            draft.record.detail.get_or_insert_default().error = Some(reason.clone());
            draft.fail(Message { attempts: message.attempts + 1, ..landed }, reply, &reason);
        }
        draft.seal()
    }
}

impl Draft<'_> {
    /// Charges what the callee has spent since it last said.
    fn charge_trip(&mut self, message: &Message, trip: &mut Trip, spent: Option<Spent>) {
        if let Some(more) = spent.and_then(|spent| spent.beyond(trip.charged)) {
            trip.charged = trip.charged + more;
            self.charge_accounts(message, more);
        }
    }

    /// A call that is over needs no more of a budget.
    fn close_decision_of(&mut self, message: &Message) {
        let state = &self.engine.state;
        if let Stage::Asked(id) = message.stage
            && state.ask(id).is_some_and(|ask| state.parked_by(ask).nth(1).is_none())
        {
            self.remove(ItemKey::Ask(id));
        }
    }

    /// The reply with nothing that another garden may not decide.
    fn brought(&mut self, Reply { status, text, file, choice, .. }: Reply) -> Reply {
        let reply = match file {
            Some(_) => Reply { text, file, ..Reply::new(status, "") },
            None => self.reply(status, text.as_deref().unwrap_or_default(), &EntityName::remote()),
        };
        Reply { choice: choice.filter(|choice| choice.len() <= limit::INLINE_BYTES), ..reply }
    }

    fn show_output(&mut self, reply: &Reply) {
        let stdout = match (&reply.text, &reply.file) {
            (Some(text), _) if text.len() <= limit::INLINE_BYTES => Captured::Inline(text.clone()),
            (text, Some(file)) => {
                let bytes = text.as_ref().map_or(limit::MESSAGE_BYTES, |text| text.len()) as u64;
                Captured::Spilled { file: file.clone(), bytes }
            }
            _ => Captured::default(),
        };
        self.record.detail.get_or_insert_default().stdout = stdout;
    }
}
