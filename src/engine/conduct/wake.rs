//! A wake's turn has come: it is skipped, passed on, or given all that its node is to work on.

use serde_json::value::RawValue;

use super::receipt::{self, Status, Texts, Ticket};
use crate::contract::Course;
use crate::contract::Plan;
use crate::contract::reactor::{Reaction, Work, fingerprint};
use crate::engine::Step;
use crate::engine::draft::Draft;
use crate::language::quoted;
use crate::model::wake::{self, Cause};
use crate::model::{
    Args, Call, Caller, Chirp, Frame, FrameId, HopKind, Item, ItemKey, Message, Stage, Wreck,
};

/// The events of further wakes are left for the next turn.
const MERGED_BYTES: usize = 1 << 20;
/// In a receipt, the events count as an input of this name.
const EVENTS: &str = "@events";

impl Draft<'_> {
    /// The message with its inputs filled in, or `None` if it has been dealt with.
    pub(super) fn wake(
        &mut self,
        step: &Step,
        mut message: Message,
    ) -> Result<Option<Message>, String> {
        let Some(cause) = Cause::of(&message.call) else { return Ok(Some(message)) };
        let plan = serde_json::from_str(step.text().plan.as_deref().unwrap_or_default());
        let Ok(Plan { course: Course::Standing(reaction), file, .. }) = plan else {
            return Err("the plan in which it began cannot be read".into());
        };
        if self.engine.state.turn_holder(&reaction.node).is_some() {
            self.keep(message, Stage::Ready);
            return Ok(None);
        }
        let head = self.head(&reaction.node);
        if head.frame.is_some_and(|it| it.to_string() == self.argument(&message.call, wake::MERGED))
        {
            self.dismiss(message, &Texts::new());
            return Ok(None);
        }

        let mut given = self.remembered(&reaction.node, receipt::GIVEN);
        let mut inputs = Texts::new();
        for it in &reaction.given {
            let text = self.argument(&message.call, &it.name);
            if cause.is_by_hand() && !(it.is_optional && text.is_empty()) {
                given.insert(it.name.clone(), text);
            }
            let cast = || Some(step.entity.casts.get(&it.name)?.resolve(&self.engine.root).into());
            match given.get(&it.name).cloned().or_else(cast) {
                Some(text) => drop(inputs.insert(it.name.clone(), text)),
                None if it.is_optional => {}
                None => {
                    return Err(format!(
                        "{file}:{}: nothing has given {}; cast it in garden.md, or give it once with `garden run`",
                        it.line,
                        quoted(&it.name)
                    ));
                }
            }
        }
        if cause.is_by_hand() {
            self.remember(&reaction.node, receipt::GIVEN, &given);
        }
        let mut ticket = Ticket::new(cause);
        for (name, text) in &inputs {
            ticket.inputs.insert(name.clone(), fingerprint::of(text, &[]));
        }
        for feed in &reaction.feeds {
            let moved = self.head(&feed.producer).fingerprints.remove(&feed.facet);
            ticket.inputs.extend(moved.map(|it| (feed.input.clone(), it)));
        }
        ticket.basis =
            fingerprint::of(&receipt::json(&(&reaction.fingerprint, &ticket.inputs)), &[]);

        let frame = FrameId(step.attempt.id.0);
        let mut events = self.events(&message.call);
        if reaction.work != Work::Relay {
            self.merge(&message, frame, &mut events, &mut ticket);
        }
        if !events.is_empty() {
            ticket.inputs.insert(EVENTS.into(), fingerprint::of(&receipt::json(&events), &[]));
        }
        let previous = self.remembered(&reaction.node, receipt::STATE);
        let asks_judge = cause == Cause::Caller && matches!(reaction.work, Work::Judged { .. });
        if events.is_empty() && (reaction.needs_event || head.basis == ticket.basis && !asks_judge)
        {
            self.file_receipt(
                &reaction,
                &ticket,
                Status::Skipped,
                head,
                Some(frame).filter(|_| ticket.causes.len() > 1),
            );
            self.dismiss(message, &previous);
        } else if reaction.work == Work::Relay {
            let event = self.argument(&message.call, wake::EVENT);
            let state = reaction.parts.iter().map(|it| (it.name.clone(), event.clone())).collect();
            self.commit(&reaction, &ticket, &state, (&message.call, &message.caller), None);
            self.dismiss(message, &state);
        } else {
            inputs.extend(reaction.feeds.iter().map(|it| (it.input.clone(), self.fed(it))));
            let unless = |is_empty: bool, text: String| if is_empty { String::new() } else { text };
            inputs.insert(wake::EVENTS.into(), unless(events.is_empty(), receipt::json(&events)));
            inputs.insert(
                wake::PREVIOUS.into(),
                unless(previous.is_empty(), receipt::json(&previous)),
            );
            inputs.insert(wake::TICKET.into(), receipt::json(&ticket));
            inputs.insert(wake::EVENT.into(), String::new());
            message.call.args.extend(inputs.into_iter().map(|(name, text)| (name, text.into())));
            return Ok(Some(message));
        }
        Ok(None)
    }

    pub(super) fn argument(&self, call: &Call, name: &str) -> String {
        call.args.get(name).map(|it| it.resolve(&self.engine.root).into()).unwrap_or_default()
    }

    /// Each as JSON: a payload that is not JSON is a string.
    fn events(&self, call: &Call) -> Vec<Box<RawValue>> {
        if let Ok(gathered) = serde_json::from_str(&self.argument(call, wake::EVENTS)) {
            return gathered;
        }
        let event = self.argument(call, wake::EVENT);
        if event.is_empty() && !matches!(Cause::of(call), Some(Cause::Post | Cause::Relayed)) {
            return Vec::new();
        }
        let json =
            serde_json::from_str(&event).or_else(|_| serde_json::value::to_raw_value(&event));
        json.into_iter().collect()
    }

    /// The wakes that wait behind this one stay in line, in case it is cancelled.
    fn merge(
        &mut self,
        first: &Message,
        frame: FrameId,
        events: &mut Vec<Box<RawValue>>,
        ticket: &mut Ticket,
    ) {
        let (engine, mut bytes) = (self.engine, 0);
        for other in engine.state.wakes_of(&first.entity).filter(|it| it.id != first.id) {
            let Some(cause) = Cause::of(&other.call).filter(|it| !it.is_by_hand()) else { break };
            bytes += other.call.bytes();
            if bytes > MERGED_BYTES {
                break;
            }
            events.extend(self.events(&other.call));
            ticket.merge(cause);
            let mut other = Message::clone(other);
            other.call.args.insert(wake::MERGED.into(), frame.to_string().into());
            self.put(Item::Message(other.into()));
        }
    }

    fn dismiss(&mut self, message: Message, state: &Texts) {
        let Message { id, entity, mut caller, .. } = message;
        self.remove(ItemKey::Message(id));
        if caller.return_to.is_some() {
            caller.carried = Some(self.reply(0, &receipt::json(state), &entity).into());
        }
        self.succeed(&entity, caller);
    }

    /// Nobody waits for it, but what it spends counts against the budgets of its cause.
    pub(super) fn send_wake(&mut self, reaction: &Reaction, to: Chirp, cause: &Caller) {
        let hop = HopKind::Have { method: wake::METHOD.into(), calls: 1, rides: None, after: None };
        self.hop(Some(&reaction.node), &to.entity, hop);
        let caller = Caller { accounts: cause.accounts.clone(), ..Caller::default() };
        self.send(Message { caller, ..self.message(to) }, None);
    }

    /// A failed wake goes on from where it failed only if nothing has happened to its node since.
    /// Otherwise it gets back in line with its events. Says whether it did.
    pub(super) fn wake_again(&mut self, failed: &Frame) -> bool {
        let Some(cause) = Cause::of(&failed.call) else { return false };
        let (engine, node) = (self.engine, &failed.entity);
        let method = engine.garden.entities.get(node).and_then(|it| it.methods.get(wake::METHOD));
        if method.is_some_and(|it| it.text.digest == failed.resume.text)
            && failed.conducted.as_ref().is_some_and(|it| !it.culprits.is_empty())
            && self.head(node).frame == Some(failed.id)
            && engine.state.turn_holder(node).is_none()
        {
            return false;
        }
        let is_taken = |name: &str| method.is_some_and(|it| it.parameters().any(|it| it.0 == name));
        let is_kept = |name: &str| match name {
            wake::CAUSE | wake::EVENTS => true,
            wake::PREVIOUS | wake::TICKET | wake::MERGED => false,
            _ => cause.is_by_hand() && is_taken(name),
        };
        let args = failed.call.args.iter().filter(|(name, _)| is_kept(name));
        let args: Args = args.map(|(name, value)| (name.clone(), value.clone())).collect();
        self.clear_wrecks(vec![Wreck::Frame(failed.id)]);
        self.note(node, HopKind::Retry { method: wake::METHOD.into(), attempt: 1, after: None });
        let chirp =
            Chirp { entity: node.clone(), call: Call { method: wake::METHOD.into(), args } };
        self.send(Message { caller: failed.caller.clone(), ..self.message(chirp) }, None);
        true
    }
}
