//! A call's reply goes back up: into a join, on to a continuation, or out of the run.
//!
//! A failure leaves the message and the frames that it passes through where they are, marked as
//! failed, so that the run can be retried from that point. They go once a caller handles it.

use std::sync::Arc;

use serde::Serializer;

use super::Engine;
use super::draft::Draft;
use crate::language::{Method, OnFailure};
use crate::model::{
    AskKind, Bindings, Caller, Chirp, EntityName, Failure, Frame, HopKind, Item, ItemKey, Message,
    Reply, Resume, Return, Stage, Wreck, clip, limit,
};

/// A reply on its way to a caller.
pub(super) struct Returning {
    pub from: EntityName,
    pub caller: Caller,
    pub reply: Reply,
    pub wreck: Option<Wreck>,
}

impl Returning {
    pub fn success(from: &EntityName, mut caller: Caller) -> Self {
        let reply = caller.carried.take().map_or_else(|| Reply::new(0, ""), |reply| *reply);
        let reply = Reply { status: 0, statuses: None, failure: None, ..reply };
        Self { from: from.clone(), caller, reply, wreck: None }
    }
}

impl Engine {
    /// A reply that waits for its join leaves a long text to its file.
    fn without_long_text(&self, mut reply: Reply) -> Reply {
        if let Some((world, file)) = self.surroundings.as_ref().zip(reply.file.as_ref()) {
            reply.text.take_if(|text| text.len() > limit::INLINE_BYTES && world.has_reply(file));
        }
        reply
    }

    fn with_text(&self, reply: &Reply) -> Reply {
        let read = || self.surroundings.as_ref()?.reply_text(reply.file.as_ref()?);
        Reply { text: reply.text.clone().or_else(read), ..reply.clone() }
    }
}

impl Draft<'_> {
    pub fn succeed(&mut self, entity: &EntityName, caller: Caller) {
        self.deliver(Some(Returning::success(entity, caller)));
    }

    pub fn fail(&mut self, message: Message, reply: Reply, reason: &str) {
        let reason = clip(reason, limit::INLINE_BYTES / 2);
        let (from, caller, wreck) =
            (message.lane(), message.caller.clone(), Wreck::Message(message.id));
        let failure =
            Failure { entity: from.clone(), method: message.label(), status: reply.status, reason };
        let reply = Reply { failure: Some(failure.into()), ..reply };
        self.keep(message, Stage::Failed);
        self.deliver(Some(Returning { from, caller, reply, wreck: Some(wreck) }));
    }

    /// A `for each` over an empty list returns at once.
    pub fn join_nothing(&mut self, frame: Frame) {
        let returning = self.join(&frame, &frame.entity, Vec::new());
        self.deliver(returning);
    }

    /// A loop, not recursion: a failure can pass through ten thousand frames.
    pub fn deliver(&mut self, mut next: Option<Returning>) {
        while let Some(Returning { from, caller, reply, wreck }) = next.take() {
            let state = &self.engine.state;
            let Some((to, frame)) =
                caller.return_to.and_then(|to| Some((to, state.frame(to.frame)?)))
            else {
                return self.leave_run(&from, &caller, reply);
            };
            if frame.conducted.is_some() {
                next = self.conduct_return(frame, to, Returning { from, caller, reply, wreck });
                continue;
            }
            let (returned, of, status) =
                (state.returned(frame.id) + 1, frame.calls(), reply.status);
            let reply = if returned < of { self.engine.without_long_text(reply) } else { reply };
            self.put(Item::Return(
                Return { to, entity: frame.entity.clone(), reply, wreck, arrival: None }.into(),
            ));
            if returned < of {
                let hop = HopKind::Return { status, returned, of, resumes: None };
                return self.hop(Some(&from), &frame.entity, hop);
            }
            let mut returns = self.returns_of(frame.id);
            returns.sort_by_key(|returned| returned.to);
            next = self.join(frame, &from, returns);
        }
    }

    fn leave_run(&mut self, from: &EntityName, caller: &Caller, reply: Reply) {
        let failure = match (&reply.failure, caller.return_to) {
            (Some(failure), _) => Some(failure.clone()),
            (None, Some(lost)) => Some(Arc::new(Failure {
                entity: from.clone(),
                method: "its return".into(),
                status: 1,
                reason: format!("the caller's frame {} is gone from waiting/", lost.frame),
            })),
            (None, None) => None,
        };
        // Another garden's call gets the output of a failure too.
        if caller.leads_run && self.run.visit.is_some() {
            self.run.reply = None;
            if failure.is_some() && !reply.is_blank() {
                self.run.reply = Some(self.filed(reply.clone(), from));
            }
        }
        match failure {
            Some(failure) if self.run.failure.is_none() => {
                self.ask(&failure.entity, failure.to_string().into(), AskKind::Failure);
                self.run.failure = Some(failure);
            }
            None if caller.leads_run && !reply.is_blank() => {
                self.run.reply = Some(self.filed(reply, from))
            }
            _ => {}
        }
    }

    /// All of the frame's calls are back. Gives its own return if it does not go on.
    fn join(
        &mut self,
        frame: &Frame,
        from: &EntityName,
        returns: Vec<Arc<Return>>,
    ) -> Option<Returning> {
        let (resume, reply) = self.bind(frame, from, &returns);
        let entity = self.engine.garden.entities.get(&frame.entity);
        let method =
            entity.and_then(|e| self.engine.method(e, &frame.call.method, resume.text).ok());
        let is_last = method.as_ref().is_some_and(|method| resume.segment >= method.segments.len());
        let handled =
            reply.status == 0 || method.is_some_and(|m| self.heeds(frame, &m, &resume, &returns));
        let resumes = (handled && !is_last).then(|| resume.label(&frame.call.method));
        let hop = HopKind::Return {
            status: reply.status,
            returned: returns.len(),
            of: returns.len(),
            resumes,
        };
        self.hop(Some(from), &frame.entity, hop);
        let mut caller = frame.caller.clone();
        if !handled {
            self.put(Item::Frame(Frame { failed: true, ..frame.clone() }.into()));
            // To the caller above, this is one call and not a join.
            let failure = reply.failure.as_ref().map(|first| self.with_tally(first, &returns));
            let reply = Reply { statuses: None, failure, ..reply };
            let wreck = Some(Wreck::Frame(frame.id));
            return Some(Returning { from: frame.entity.clone(), caller, reply, wreck });
        }
        self.clear(frame, returns);
        if !reply.is_blank() {
            caller.carried = Some(reply.into());
        }
        if is_last {
            return Some(Returning::success(&frame.entity, caller));
        }
        self.resume(
            Chirp { entity: frame.entity.clone(), call: frame.call.clone() },
            resume,
            caller,
        );
        None
    }

    /// Adds which calls of a join failed, since the first failure's own words seldom say.
    fn with_tally(&self, first: &Arc<Failure>, returns: &[Arc<Return>]) -> Arc<Failure> {
        const NAMED: usize = 5;
        if returns.len() < 2 || first.reason.len() > limit::INLINE_BYTES / 2 + 1000 {
            return first.clone();
        }
        let state = &self.engine.state;
        let failed = Vec::from_iter(returns.iter().filter(|returned| returned.reply.status != 0));
        let calls = failed.iter().take(NAMED).filter_map(|returned| match returned.wreck? {
            Wreck::Message(id) => Some(&state.message(id)?.call),
            Wreck::Frame(id) => Some(&state.frame(id)?.call),
        });
        let calls: String =
            calls.map(|call| format!("\n  {}", clip(&call.clipped().to_string(), 120))).collect();
        let more = if failed.len() > NAMED { "\n  …" } else { "" };
        let (reason, failed, all) = (first.reason.trim_end(), failed.len(), returns.len());
        let reason = format!("{reason}\n{failed} of {all} calls failed:{calls}{more}");
        Failure { reason: reason.trim_start().into(), ..Failure::clone(first) }.into()
    }

    /// Binds `reply` and each `as` name.
    fn bind(
        &mut self,
        frame: &Frame,
        from: &EntityName,
        returns: &[Arc<Return>],
    ) -> (Resume, Reply) {
        let mut resume = frame.resume.clone();
        let reply = match returns {
            [only] if !frame.joins => self.filed(self.engine.with_text(&only.reply), from),
            all => self.array(all, &frame.entity),
        };
        let mut rest = returns;
        for slot in &frame.slots {
            let Some((own, later)) = rest.split_at_checked(slot.calls()) else { break };
            rest = later;
            let Some(name) = &slot.name else { continue };
            let result = match own {
                _ if frame.slots.len() == 1 && frame.joins == slot.each.is_some() => reply.clone(),
                [only] if slot.each.is_none() => {
                    self.filed(self.engine.with_text(&only.reply), &frame.entity)
                }
                each => self.array(each, &frame.entity),
            };
            resume.results.insert(name.clone(), result);
        }
        resume.results.insert(Bindings::REPLY.into(), reply.clone());
        (resume, reply)
    }

    fn array(&mut self, returns: &[Arc<Return>], entity: &EntityName) -> Reply {
        let replies = || returns.iter().map(|returned| &returned.reply);
        // Text past a limit stays in its file, and its path stands in for it.
        let (mut room, mut is_whole) = (limit::STEP_BYTES, true);
        let texts = replies().map(|reply| {
            let reply = self.engine.with_text(reply);
            let text = reply.choice.as_deref().or(reply.text.as_deref()).map(str::trim);
            match text.filter(|text| text.len() <= room.max(limit::INLINE_BYTES)) {
                Some(text) => {
                    room = room.saturating_sub(text.len());
                    Some(text.to_owned())
                }
                None => {
                    is_whole = false;
                    Some(reply.file.as_ref()?.under(&self.engine.root).display().to_string())
                }
            }
        });
        // One at a time, so that only the array is ever whole in memory.
        let mut text = Vec::new();
        _ = serde_json::Serializer::new(&mut text).collect_seq(texts);
        let text = String::from_utf8_lossy(&text);
        let failed = replies().find(|reply| reply.status != 0);
        let reply = self.reply(failed.map_or(0, |reply| reply.status), &text, entity);
        let reply = self.filed(reply, entity);
        Reply {
            text: reply.text.filter(|_| is_whole),
            statuses: Some(replies().map(|reply| reply.status).collect()),
            failure: failed.and_then(|reply| reply.failure.clone()),
            ..reply
        }
    }

    /// The failure rule: the caller goes on only if it reads the status of each call that failed.
    fn heeds(
        &self,
        frame: &Frame,
        method: &Method,
        resume: &Resume,
        returns: &[Arc<Return>],
    ) -> bool {
        let entity = self.engine.garden.entities.get(&frame.entity);
        let Some((entity, segment)) = entity.zip(method.segments.get(resume.segment)) else {
            return false;
        };
        let bindings = resume.bindings(&frame.call.args);
        let scope = self.engine.scope(entity, frame.run, &bindings);
        let Ok(settings) = segment.settings(entity, &scope) else { return false };
        let Ok(reading) = segment.reading(&settings) else { return false };
        let slots = frame.slots.iter().flat_map(|slot| std::iter::repeat_n(slot, slot.calls()));
        let mut failed = slots.zip(returns).filter(|(_, returned)| returned.reply.status != 0);
        settings.on_failure == OnFailure::Resume
            || failed.all(|(slot, _)| segment.heeds(&reading, slot.name.as_deref()))
    }

    /// Removes a frame that is over, its returns, and what its failed calls left behind.
    pub fn clear(&mut self, frame: &Frame, returns: Vec<Arc<Return>>) {
        self.remove(ItemKey::Frame(frame.id));
        let wrecks = self.clear_returns(returns);
        self.clear_wrecks(wrecks);
    }

    pub fn clear_wrecks(&mut self, mut wrecks: Vec<Wreck>) {
        while let Some(wreck) = wrecks.pop() {
            match wreck {
                Wreck::Message(id) => self.remove(ItemKey::Message(id)),
                Wreck::Frame(id) => {
                    wrecks.extend(self.clear_returns(self.returns_of(id)));
                    self.remove(ItemKey::Frame(id));
                }
            }
        }
    }

    fn clear_returns(&mut self, returns: Vec<Arc<Return>>) -> Vec<Wreck> {
        returns.iter().for_each(|returned| self.remove(ItemKey::Return(returned.to)));
        returns.iter().filter_map(|returned| returned.wreck).collect()
    }
}
