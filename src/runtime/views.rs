//! The present state, as clients see it.

use super::Runtime;
use crate::engine::{Engine, Step};
use crate::language::Entity;
use crate::model::{
    Ask, AskKind, Diagnostic, EntityName, Frame, Message, Place, Severity, Stage, folder,
};
use crate::protocol::request::{Hopper, Inbox};
use crate::protocol::{
    Active, AskView, AskViewKind, EntityState, EntityView, HopperView, Signature, StatusView,
    Urgency, Waiting,
};

impl Runtime {
    pub(super) fn status(&self) -> StatusView {
        let state = self.engine.state();
        let mut active: Vec<_> =
            self.engine.running().values().map(|step| active(&self.engine, step)).collect();
        active.sort_by_key(|step| (step.started, step.id));
        let next = self.engine.next_to_step();
        StatusView {
            root: self.engine.root().to_owned(),
            works: self.works,
            paused: self.paused,
            awaits_first_run: self.is_untried && !self.triggers.are_served(),
            active,
            queued: state.hoppers.queued() + state.tallies().map(|tally| tally.held).sum::<usize>(),
            timers: state.timer_count(),
            next_timer: (state.timers().find(|(_, message)| !message.is_held))
                .map(|(_, message)| waiting(&self.engine, message, false)),
            decisions: state.tallies().map(|tally| tally.decisions).sum(),
            notices: state.tallies().map(|tally| tally.notices + tally.failures).sum(),
            next: next.map(|message| waiting(&self.engine, message, false)),
            debug: self.debug_view(),
            head: self.store.journal.head(),
            spent: self.engine.spent_today(jiff::Timestamp::now()),
            daily_budget: self.engine.garden().limits.daily_budget,
            hooks: self.triggers.hooks_address(),
            link: self.link_view(),
            warnings: (self.warnings.iter().cloned())
                .chain(self.recorder.as_ref().and_then(|it| it.telemetry.warning()))
                .collect(),
        }
    }

    /// Its state, and how many of its messages have not started.
    pub(super) fn standing(&self, entity: &Entity) -> (EntityState, usize) {
        let (state, name) = (self.engine.state(), &entity.name);
        let tally = state.tally(name);
        let states = [
            (!entity.problems.is_empty(), EntityState::Broken),
            (state.hoppers.is_running(name), EntityState::Running),
            (tally.failures > 0, EntityState::Failed),
            (tally.decisions + tally.notices > 0, EntityState::NeedsYou),
            (tally.frames > 0, EntityState::Awaiting),
        ];
        let first = states.iter().find(|(holds, _)| *holds);
        let hopper = state.hoppers.waiting(name).len() + tally.held + self.intake.pending(name);
        (first.map_or(EntityState::Passive, |(_, state)| *state), hopper)
    }

    pub(super) fn entity(&self, entity: &Entity) -> EntityView {
        let (state, hopper) = self.standing(entity);
        let signature = |(method, params)| Signature { method, params };
        EntityView {
            entity: entity.name.clone(),
            state,
            hopper,
            animators: entity.animators.clone(),
            methods: entity.signatures().into_iter().map(signature).collect(),
            graph: entity.contract.as_ref().map(|it| it.graph.clone()).unwrap_or_default(),
            problems: entity.problems.clone(),
        }
    }

    pub(super) fn entities(&self) -> Vec<EntityView> {
        let entities = self.engine.garden().entities.values();
        let mut views: Vec<_> = entities.map(|entity| self.entity(entity)).collect();
        views.sort_by(|one, other| {
            one.entity.as_str().split('/').cmp(other.entity.as_str().split('/'))
        });
        views
    }

    pub(super) fn hopper(&self, Hopper { entity, limit }: &Hopper) -> HopperView {
        let (engine, state) = (&self.engine, self.engine.state());
        let steps = engine.running().values().filter(|step| step.entity.name == *entity);
        let mut running: Vec<_> = steps.map(|step| &step.message).collect();
        running.sort_by_key(|message| message.order);
        let timed = state.timers_of(entity);
        let ready = state.hoppers.waiting(entity);
        let total = running.len() + ready.len() + state.tally(entity).held + timed.len();
        let held = state.held().filter(|held| held.entity == *entity && held.stage == Stage::Ready);
        let mut line: Vec<_> =
            ready.filter_map(|id| state.message(id)).take(*limit).chain(held).collect();
        line.sort_by_key(|message| message.order);
        let later = line
            .into_iter()
            .chain(timed.filter_map(|id| state.message(id)))
            .map(|message| (message, false));
        let all = running.into_iter().map(|message| (message, true)).chain(later);
        let messages = all.take(*limit).map(|(message, running)| waiting(engine, message, running));
        HopperView { messages: messages.collect(), total }
    }

    pub(super) fn on_hold(&self) -> Vec<Waiting> {
        self.engine.state().held().map(|message| waiting(&self.engine, message, false)).collect()
    }

    pub(super) fn inbox(&self, &Inbox { limit, urgent_first }: &Inbox) -> Vec<AskView> {
        let mut open: Vec<_> = self.engine.state().inbox().collect();
        if urgent_first {
            open.sort_by_key(|open| urgency(&open.kind));
        }
        open.into_iter().take(limit).map(|open| ask(&self.engine, open)).collect()
    }
}

pub(super) fn active(engine: &Engine, step: &Step) -> Active {
    Active {
        id: step.attempt.id,
        run: step.message.run,
        entity: step.entity.name.clone(),
        call: step.pinned().labelled().clipped(),
        animator: step.attempt.animator.clone(),
        attempt: step.message.attempts + 1,
        started: step.attempt.started,
        cost: engine.cost_so_far(step.attempt.id),
    }
}

pub(super) fn waiting(engine: &Engine, message: &Message, running: bool) -> Waiting {
    let frame = message.caller.return_to.and_then(|to| engine.state().frame(to.frame));
    Waiting {
        id: message.id,
        run: message.run,
        entity: message.lane(),
        call: message.labelled().clipped(),
        running,
        is_held: message.is_held,
        swapped: message.swap.as_ref().map(ToString::to_string),
        due: match message.stage {
            Stage::Timed(due) => Some(due),
            _ => None,
        },
        then: frame.map(|frame| (frame.entity.clone(), frame.resume.label(&frame.call.method))),
    }
}

pub(super) fn ask(engine: &Engine, ask: &Ask) -> AskView {
    let (subject, suggests) = match &ask.kind {
        AskKind::Question { message, .. }
        | AskKind::Interrupted { message }
        | AskKind::Intrusion { message } => (
            engine.state().message(*message).map(|message| message.label()).unwrap_or_default(),
            None,
        ),
        AskKind::Limit { .. } => ("limit".into(), None),
        AskKind::Permission { .. } => ("permission".into(), None),
        AskKind::Notice { channel, suggests } => (channel.clone(), suggests.clone()),
        AskKind::Failure => ("failure".into(), None),
    };
    AskView {
        id: ask.id,
        is_swapped: matches!(ask.kind, AskKind::Question { message, .. }
            if engine.state().message(message).is_some_and(|it| it.swap.is_some())),
        message: ask.kind.message(),
        run: ask.run,
        kind: if ask.kind.is_decision() { AskViewKind::Decision } else { AskViewKind::Notice },
        entity: ask.entity.clone(),
        text: ask.text.resolve(engine.root()).into(),
        choices: ask.kind.choices(),
        subject,
        suggests,
        failure: ask.kind == AskKind::Failure,
        urgency: urgency(&ask.kind),
        at: ask.at,
    }
}

fn urgency(kind: &AskKind) -> Urgency {
    match kind {
        AskKind::Notice { suggests: None, .. } => Urgency::News,
        AskKind::Failure => Urgency::Failure,
        _ => Urgency::Waiting,
    }
}

/// Why an entity holds its messages.
pub(super) fn problems(engine: &Engine, entity: &EntityName) -> Vec<Diagnostic> {
    let gone = || Diagnostic {
        severity: Severity::Error,
        file: entity.file(folder::ENTITY_FILE),
        place: Place::START,
        message: format!("{entity} is gone, and messages wait for it"),
        suggestion: Some("put it back, or cancel their runs".into()),
        excerpt: String::new(),
    };
    engine
        .garden()
        .entities
        .get(entity)
        .map_or_else(|| vec![gone()], |entity| entity.problems.clone())
}

pub(super) fn stranded(frame: &Frame) -> Diagnostic {
    Diagnostic {
        severity: Severity::Error,
        file: frame.entity.file(folder::ENTITY_FILE),
        place: Place::START,
        message: format!(
            "`{}` waits for a call whose files are gone from the garden",
            frame.call.method
        ),
        suggestion: Some(format!(
            "put back the folder of the entity that it called, or end the run with `garden cancel {}`",
            frame.run.short()
        )),
        excerpt: String::new(),
    }
}
