//! What is known of a segment before it runs: its settings, and whether it starts an agent.

use std::borrow::Cow;

use indexmap::IndexSet;

use super::setting::Key;
use super::{Agent, Entity, Fault, Limits, Protocol, Reading, Segment, Settings};
use crate::model::{Animator, Budget, Place};

pub struct Forecast<'a> {
    segment: &'a Segment,
    entity: &'a Entity,
    settings: Cow<'a, Settings>,
    /// The settings that are wrong, or known only when it runs.
    open: Vec<Key>,
    pub faults: Vec<Fault>,
}

impl<'a> Forecast<'a> {
    pub fn of(segment: &'a Segment, entity: &'a Entity) -> Self {
        let (mut settings, mut open, mut faults) = (segment.inherited(entity), vec![], vec![]);
        for setting in segment.own_settings(entity) {
            let constant = setting.constant(&entity.casts);
            let is_constant = constant.is_some();
            let items = constant.or_else(|| setting.sketch());
            let fault = items.and_then(|items| setting.apply(items, settings.to_mut()).err());
            open.extend((!is_constant || fault.is_some()).then_some(setting.key));
            faults.extend(fault);
        }
        Self { segment, entity, settings, open, faults }
    }

    /// Empty when any text will do, or when they are not known yet.
    pub fn choices(&self) -> &[String] {
        if self.open.contains(&Key::Choices) { &[] } else { &self.settings.choices }
    }

    /// `None` if its animators are not known yet.
    pub fn reading(&self) -> Option<Result<Reading, Vec<Fault>>> {
        (!self.open.contains(&Key::Animator)).then(|| self.segment.read(&self.settings))
    }

    /// The agent that it is sure to start.
    pub fn agent(&self) -> Option<Agent> {
        match self.reading()? {
            Ok(Reading::Agent(agent)) => Some(agent),
            _ => None,
        }
    }

    /// Where its text starts.
    pub fn place(&self) -> Place {
        let start = Place { line: self.segment.lines.start, ..Place::START };
        self.segment.passages.first().map_or(start, |passage| passage.place)
    }

    /// A budget over a plain command, which reports no usage at all.
    pub fn unmetered(&self, limits: &Limits) -> Option<Fault> {
        let Agent::Own { name, protocol: Protocol::Plain | Protocol::Embedded, .. } =
            self.agent()?
        else {
            return None;
        };
        let own = self.settings.budget.as_ref().map(|own| own.limit);
        own.or(limits.run_budget).or(limits.daily_budget)?;
        let why = format!("no budget can hold `{name}`, since a plain command reports no usage");
        Some(
            Fault::warning(self.place(), why)
                .suggest("bound it with `timeout` and `max-agent-activations`"),
        )
    }

    /// A budget in dollars that its agent would never be seen to spend.
    pub fn unpriced(&self, limits: &Limits) -> Option<Fault> {
        let agent = self.agent().filter(|agent| !agent.reports_dollars())?.animator();
        if self.settings.price.is_some() || self.open.contains(&Key::Price) {
            return None;
        }
        let own = self.settings.budget.as_ref().filter(|_| !self.open.contains(&Key::Budget));
        let budgets = [
            own.map(|own| (own.limit, format!("the budget at {}", own.source))),
            limits.run_budget.map(|limit| (limit, "the `budget` in garden.md".into())),
            limits.daily_budget.map(|limit| (limit, "the `daily-budget` in garden.md".into())),
        ];
        let (_, budget) =
            budgets.into_iter().flatten().find(|(limit, _)| matches!(limit, Budget::Dollars(_)))?;
        let why = self.entity.unpriced(&budget, &agent);
        let place = self.segment.setting(Key::Animator).map_or(self.place(), |set| set.place);
        Some(Fault::new(place, why).suggest(
            "set `price` to the dollars for a million input and output tokens, as in `price: 3, 15`",
        ))
    }
}

/// Who reads an entity's segments, and whether that could be an agent.
pub fn animators(entity: &Entity) -> (Vec<Animator>, bool) {
    let (mut agents, mut others, mut is_open) = (IndexSet::new(), IndexSet::new(), false);
    for segment in entity.methods.values().flat_map(|method| &method.segments) {
        match Forecast::of(segment, entity).reading() {
            None => is_open = true,
            Some(Ok(Reading::Nobody) | Err(_)) => {}
            Some(Ok(Reading::Agent(agent))) => _ = agents.insert(agent.animator()),
            Some(Ok(other)) => _ = others.insert(other.animator()),
        }
    }
    let has_agents = is_open || !agents.is_empty();
    let found: Vec<_> = agents.into_iter().chain(others).collect();
    (if found.is_empty() { entity.settings.animators.clone() } else { found }, has_agents)
}
