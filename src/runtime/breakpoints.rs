//! Pausing, breakpoints, and the consoles for whose sake they stand.

use std::collections::HashSet;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use futures_util::stream::FuturesUnordered;

use super::Runtime;
use crate::engine::Stride;
use crate::model::{Change, Item, Message, MessageId, Outcome, Record, Stage, fold};
use crate::protocol::{Breakpoint, DebugView, Event, Reach, Respond};
use crate::store;

#[derive(Default)]
pub(super) struct Breakpoints {
    set: Vec<Breakpoint>,
    stopped_by: Option<Breakpoint>,
    /// The garden was running when one stopped it, and nobody has asked for a pause since.
    hold_the_pause: bool,
    /// Messages that have stopped the garden, and will not again before they begin.
    passed: HashSet<MessageId>,
    /// Each ends when its console does.
    pub attending: FuturesUnordered<LocalBoxFuture<'static, Whence>>,
}

/// Where a request comes from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Whence {
    ThisProcess,
    Socket,
}

impl Breakpoints {
    pub fn attend(&self, mut respond: Respond, whence: Whence) {
        self.attending.push(async move { respond.closed().map(|()| whence).await }.boxed_local());
    }

    pub fn begun(&mut self, message: MessageId) {
        if !self.passed.is_empty() {
            self.passed.remove(&message);
        }
    }
}

impl Runtime {
    pub(super) fn set_paused(&mut self, paused: bool) {
        if !paused {
            store::trust(self.engine.root());
            store::mark_as_started(self.engine.root());
            self.is_untried = false;
            self.go_on();
        }
        (self.paused, self.wary, self.breakpoints.hold_the_pause) = (paused, false, false);
        self.engine.abandon_goal();
        // So that an agent which has to wait is next in its turn, and a step says so.
        self.engine.unstall();
        self.publish(Event::Changed);
    }

    /// Leaves the place where the garden stopped.
    pub(super) fn go_on(&mut self) {
        self.breakpoints.stopped_by = None;
        self.engine.focus_on(None);
    }

    pub(super) fn set_breakpoint(&mut self, point: Breakpoint, is_set: bool) -> Result<(), String> {
        let spelled = self.spelled(&point);
        let point = if is_set { spelled? } else { spelled.unwrap_or(point) };
        self.breakpoints.set.retain(|other| !is_same(other, &point));
        self.breakpoints.set.extend(is_set.then_some(point));
        self.publish(Event::Changed);
        Ok(())
    }

    /// With its entity's full name. One that nothing could ever match is refused.
    fn spelled(&self, point: &Breakpoint) -> Result<Breakpoint, String> {
        let garden = self.engine.garden();
        Ok(match point {
            Breakpoint::Entity(entity) => {
                Breakpoint::Entity(garden.resolve(None, entity.as_str())?.name.clone())
            }
            Breakpoint::Method(entity, label) => {
                let entity = garden.resolve(None, entity.as_str())?;
                let (folded, callable) = (fold(label), entity.signatures());
                let continued = folded.rsplit_once('+').filter(|(_, n)| n.parse::<usize>().is_ok());
                let name = continued.map_or(folded.as_str(), |(name, _)| name);
                let is_known = entity.methods.contains_key(name)
                    || callable.iter().any(|(built_in, _)| built_in == name);
                if !is_known && entity.problems.is_empty() {
                    return Err(format!("`{}` has no method `{label}`", entity.name));
                }
                Breakpoint::Method(entity.name.clone(), label.clone())
            }
            Breakpoint::Failure | Breakpoint::Agent => point.clone(),
        })
    }

    /// Pauses the garden if a breakpoint stands before this message, and says whether one did.
    pub(super) fn breaks_before(&mut self, message: &Arc<Message>) -> bool {
        let Breakpoints { set, passed, .. } = &self.breakpoints;
        if set.is_empty() || message.is_under_way() || passed.contains(&message.id) {
            return false;
        }
        let stands = |point: &&Breakpoint| match point {
            Breakpoint::Entity(entity) => *entity == message.entity,
            Breakpoint::Method(entity, label) => {
                *entity == message.entity && fold(label) == fold(&message.label())
            }
            Breakpoint::Agent => self.engine.needs_agent(message),
            Breakpoint::Failure => false,
        };
        let Some(point) = set.iter().find(stands).cloned() else { return false };
        self.breakpoints.passed.insert(message.id);
        self.stop_at(point, Some(message.id));
        true
    }

    pub(super) fn break_after(&mut self, record: &Record) {
        let activation = || record.moment.as_ref()?.activation.as_ref();
        let has_failed =
            |outcome| matches!(outcome, Outcome::Failed | Outcome::Gate | Outcome::Timeout);
        if self.breakpoints.set.contains(&Breakpoint::Failure)
            && activation().is_some_and(|activation| has_failed(activation.outcome))
        {
            let retry_or_continuation = record.changes.iter().find_map(|change| match change {
                Change::Put(Item::Message(next)) if next.stage != Stage::Failed => Some(next.id),
                _ => None,
            });
            self.stop_at(Breakpoint::Failure, retry_or_continuation);
        }
    }

    fn stop_at(&mut self, point: Breakpoint, next: Option<MessageId>) {
        self.breakpoints.hold_the_pause |= !self.paused;
        (self.paused, self.breakpoints.stopped_by) = (true, Some(point));
        self.engine.abandon_goal();
        self.engine.focus_on(next);
        self.publish(Event::Changed);
    }

    pub(super) fn console_left(&mut self, whence: Whence) {
        if !self.breakpoints.attending.is_empty() {
            return;
        }
        // A console in this process takes the runtime with it, so nothing may start now.
        if self.breakpoints.hold_the_pause && whence == Whence::Socket {
            self.set_paused(false);
        }
        self.breakpoints = Breakpoints::default();
        self.engine.abandon_goal();
        self.go_on();
        self.publish(Event::Changed);
    }

    pub(super) fn debug_view(&self) -> DebugView {
        DebugView {
            breakpoints: self.breakpoints.set.clone(),
            stopped_by: self.breakpoints.stopped_by.clone(),
            reaching: self.engine.stride().map(|stride| match stride {
                Stride::Over => Reach::Over,
                Stride::Out => Reach::Out,
            }),
        }
    }
}

fn is_same(one: &Breakpoint, other: &Breakpoint) -> bool {
    match (one, other) {
        (Breakpoint::Method(entity, label), Breakpoint::Method(its_entity, its_label)) => {
            entity == its_entity && fold(label) == fold(its_label)
        }
        _ => one == other,
    }
}
