//! Performs the statements after a segment that succeeded.

use std::time::Duration;

use super::Step;
use super::draft::Draft;
use super::receive::within_limit;
use crate::language::{Filled, ME, Performed, Scope, Statement};
use crate::model::{
    Animator, Bindings, Body, Call, Caller, Chirp, EntityName, Finished, Frame, FrameId, HopKind,
    Item, ItemKey, Message, Reply, Resume, Slot, Value, limit,
};

/// Where control goes. It is worked out in full before anything is sent, because a statement that
/// cannot be performed fails the whole segment.
enum Next {
    Goto(Sending),
    /// `resume` is past the last segment when the Haves are the last thing in the method.
    Calls {
        haves: Vec<Sending>,
        joins: bool,
        resume: usize,
    },
    /// Every guard was false, and there is text below.
    Segment(usize),
    Return,
}

/// A statement, filled in and addressed.
struct Sending {
    messages: Vec<Message>,
    slot: Slot,
    after: Option<Duration>,
}

impl Draft<'_> {
    /// On an error nothing has been sent.
    pub fn perform(&mut self, step: &Step, finished: &mut Finished) -> Result<(), String> {
        if step.text().plan.is_some() {
            return self.conduct(step);
        }
        let (engine, entity) = (self.engine, &step.entity.name);
        let mut output = chosen(step, finished.output())?;
        let mut bindings = step.bindings.clone();
        if step.method.uses_output && step.attempt.animator != Animator::None {
            output = self.filed(output, entity);
            bindings.results.insert(Bindings::OUTPUT.into(), output.clone());
        }
        let sends =
            finished.sends.drain(..).map(|(to, call)| engine.address(Some(entity), &to, call));
        let sends = sends.collect::<Result<Vec<_>, _>>()?;
        let scope = engine.scope(&step.entity, self.run.id, &bindings);
        let sent = sends.iter().map(|chirp| limit::ENVELOPE_BYTES + chirp.call.bytes());
        scope.count(sent.chain(finished.effects.iter().map(|effect| effect.text.len())).sum())?;
        let next = self.next(step, &scope)?;

        self.remove(ItemKey::Message(step.message.id));
        let sender = step.message.caller.sender_after(step.attempt.id);
        let accounts = step.message.caller.accounts.clone();
        let nobody = Caller { accounts, sender, ..Caller::default() };
        for chirp in sends {
            self.hop(
                Some(entity),
                &chirp.entity,
                HopKind::Send { method: chirp.call.method.clone() },
            );
            self.send(
                Message {
                    body: engine.body_of(&chirp, Some(entity)),
                    caller: nobody.clone(),
                    ..self.new_call(Some(entity), chirp)
                },
                None,
            );
        }
        let mut caller = step.message.caller.clone();
        if !output.is_blank() {
            caller.carried = Some(output.into());
        }
        let call = Call { method: step.method.name.clone(), args: bindings.args };
        let point =
            |segment| Resume { text: step.method.text.digest, segment, results: bindings.results };
        match next {
            Next::Return => self.succeed(entity, caller),
            Next::Goto(Sending { messages, after, .. }) => {
                for message in messages {
                    self.note(entity, HopKind::Do { method: message.label(), after });
                    self.send(Message { caller: caller.clone(), ..message }, after);
                }
            }
            Next::Segment(segment) => {
                let resume = point(segment);
                self.note(entity, HopKind::Do { method: resume.label(&call.method), after: None });
                self.resume(Chirp { entity: entity.clone(), call }, resume, caller);
            }
            Next::Calls { haves, joins: false, resume } if resume == step.method.segments.len() => {
                self.call(entity, haves, None, |_| Caller { sender, ..caller.clone() });
            }
            Next::Calls { haves, joins, resume } => {
                let rides = (resume < step.method.segments.len())
                    .then(|| format!("{}+{resume}", call.method));
                let frame = Frame {
                    id: FrameId(step.attempt.id.0),
                    run: self.run.id,
                    entity: entity.clone(),
                    call,
                    resume: point(resume),
                    slots: haves.iter().map(|have| have.slot.clone()).collect(),
                    joins,
                    caller,
                    failed: false,
                    conducted: None,
                };
                self.call(entity, haves, rides, |call| frame.caller_of(call));
                match frame.calls() {
                    0 => self.join_nothing(frame),
                    _ => self.put(Item::Frame(frame.into())),
                }
            }
        }
        Ok(())
    }

    pub fn resume(&mut self, chirp: Chirp, resume: Resume, caller: Caller) {
        self.send(Message { body: Body::Resume(resume), caller, ..self.message(chirp) }, None);
    }

    fn call(
        &mut self,
        from: &EntityName,
        haves: Vec<Sending>,
        rides: Option<String>,
        caller: impl Fn(usize) -> Caller,
    ) {
        let mut index = 0;
        for Sending { messages, after, .. } in haves {
            for alike in messages.chunk_by(|one, next| one.lane() == next.lane()) {
                let (method, calls) = (alike[0].label(), alike.len());
                self.hop(
                    Some(from),
                    &alike[0].lane(),
                    HopKind::Have { method, calls, rides: rides.clone(), after },
                );
            }
            for message in messages {
                self.send(Message { caller: caller(index), ..message }, after);
                index += 1;
            }
        }
    }

    fn next(&self, step: &Step, scope: &Scope) -> Result<Next, String> {
        for (index, segment) in step.method.segments.iter().enumerate().skip(step.segment) {
            if index > step.segment && !segment.blank {
                return Ok(Next::Segment(index));
            }
            for goto in &segment.gotos {
                if let Some(sending) = self.fill(goto, step, scope)? {
                    return Ok(Next::Goto(sending));
                }
            }
            let haves =
                segment.haves.iter().filter_map(|have| self.fill(have, step, scope).transpose());
            let haves = haves.collect::<Result<Vec<_>, _>>()?;
            if haves.is_empty() {
                continue;
            }
            let joins =
                segment.haves.len() > 1 || haves.iter().any(|have| have.slot.each.is_some());
            let parks = joins || index + 1 < step.method.segments.len();
            if parks && step.message.caller.depth >= limit::CALL_DEPTH {
                return Err(format!(
                    "{} calls already wait in this chain, which is the limit; a loop made with Do \
                     leaves none waiting",
                    limit::CALL_DEPTH
                ));
            }
            return Ok(Next::Calls { haves, joins, resume: index + 1 });
        }
        Ok(Next::Return)
    }

    /// `None` when the statement's guard is false.
    fn fill(
        &self,
        statement: &Statement,
        step: &Step,
        scope: &Scope,
    ) -> Result<Option<Sending>, String> {
        let Some(Performed { entity, method, calls, each, after }) = statement.perform(scope)?
        else {
            return Ok(None);
        };
        let sender = &step.entity.name;
        let placed =
            |reason| format!("{}:{}: {reason}", step.method.text.file, statement.place.line);
        let slot = Slot { name: statement.result.clone(), each: each.then_some(calls.len()) };
        let (garden, mut abroad) = (&self.engine.garden, None);
        let messages = calls.into_iter().enumerate().map(|(index, mut filled)| {
            let name = filled.entity.as_ref().or(entity.as_ref());
            let entity = match name.map(|name| (name, garden.remote(Some(sender), name))) {
                Some((name, None)) => garden.resolve(Some(sender), name)?.name.clone(),
                Some((_, Some(address))) => {
                    if abroad.is_none() {
                        abroad = Some(self.filled_for_abroad(statement, step, scope)?);
                    }
                    filled = abroad
                        .iter()
                        .flat_map(|all| all.get(index))
                        .next()
                        .map_or(filled, Filled::clone);
                    address?.lane()
                }
                None => sender.clone(),
            };
            let call = Call { method: method.clone(), args: filled.args };
            within_limit(&call)?;
            let body = self.engine.suggesting(filled.suggests, Some(sender));
            Ok(Message { body, ..self.new_call(Some(sender), Chirp { entity, call }) })
        });
        let messages = messages.collect::<Result<_, String>>().map_err(placed)?;
        Ok(Some(Sending { messages, slot, after }))
    }

    /// The statement's calls with `me` as an address, which is what it is to another garden.
    /// Empty if that changes nothing.
    fn filled_for_abroad(
        &self,
        statement: &Statement,
        step: &Step,
        scope: &Scope,
    ) -> Result<Vec<Filled>, String> {
        let me = scope.casts.get(ME).filter(|_| step.method.casts.iter().any(|cast| cast == ME));
        let me = me.map(Value::relative).filter(|me| self.engine.garden.remote(None, me).is_none());
        let Some((me, link)) = me.zip(self.engine.garden.link.as_ref()) else {
            return Ok(Vec::new());
        };
        let mut casts = scope.casts.clone();
        casts.insert(ME.into(), format!("{me}@{}", link.name).into());
        let performed =
            statement.perform(&Scope::new(scope.root, scope.run, scope.bindings, &casts))?;
        Ok(performed.map(|performed| performed.calls).unwrap_or_default())
    }
}

/// Holds the output to the segment's `choices`.
fn chosen(step: &Step, output: Reply) -> Result<Reply, String> {
    if step.settings.choices.is_empty() {
        return Ok(output);
    }
    let text = output.text.as_deref().unwrap_or_default();
    let choice = step.settings.choose(text).ok_or_else(|| {
        let first: String =
            text.trim().lines().next().unwrap_or_default().chars().take(80).collect();
        format!(
            "the output starts with {first:?}, not with one of: {}",
            step.settings.choices.join(", ")
        )
    })?;
    Ok(Reply { choice: Some(choice.into()), ..output })
}
