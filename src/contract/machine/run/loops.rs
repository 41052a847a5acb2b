//! Loops, and the other statements that can stand for a value.

use std::ops::ControlFlow;

use futures_util::future::{FutureExt, LocalBoxFuture};

use super::parallel::Work;
use super::statements::returned;
use super::value::Value;
use super::{Flow, Here, Stop};
use crate::contract::script::syntax::{Body, Compound, Each, Expression, Guard, Name, Range};

/// The values of a loop's rounds.
struct Rounds {
    values: Vec<Value>,
    is_value: bool,
    is_wanted: bool,
}

impl Rounds {
    fn take(&mut self, end: Flow) -> Flow<ControlFlow<()>> {
        match if self.is_value { returned(end) } else { end } {
            Ok(value) => self.values.extend(self.is_wanted.then_some(value)),
            Err(Stop::Continue) => {}
            Err(Stop::Break) => return Ok(ControlFlow::Break(())),
            Err(stop) => return Err(stop),
        }
        Ok(ControlFlow::Continue(()))
    }
}

impl<'a> Here<'a> {
    pub(super) fn compound(
        self,
        compound: &'a Compound,
        is_value: bool,
        is_wanted: bool,
    ) -> LocalBoxFuture<'a, Flow> {
        let rounds = Rounds { values: Vec::new(), is_value, is_wanted };
        match compound {
            Compound::Do(body) => {
                let end = self.body(body, Vec::new(), is_wanted);
                end.map(move |end| if is_value { returned(end) } else { end }).boxed_local()
            }
            Compound::Parallel { join, branches } => {
                let works = branches.iter().map(Work::branch).collect();
                self.side_by_side(works, *join, is_value, is_wanted).boxed_local()
            }
            Compound::Each(each) => self.each(each, rounds).boxed_local(),
            Compound::Loop { guard, most, counter, body } => self
                .open_loop(guard.as_ref(), most.as_ref(), counter.as_ref(), body, rounds)
                .boxed_local(),
        }
    }

    pub(super) fn count(self, expression: &Expression) -> Flow<usize> {
        let value = self.operand(expression)?;
        let count = self.text(&value)?.trim().parse();
        count.map_err(|_| {
            self.unreadable(&value, format!("{} is not a whole number", value.glimpse()))
        })
    }

    fn bound(self, most: Option<&Expression>) -> Flow<usize> {
        most.map_or(Ok(usize::MAX), |most| self.count(most))
    }

    async fn each(self, each: &Each, mut rounds: Rounds) -> Flow {
        let (count, items) = match &each.range {
            Range::Times(times) => (self.count(times)?, Vec::new()),
            Range::Items(list) => {
                let items = self.items(&self.value(list).await?)?;
                (items.len(), items)
            }
        };
        let count = count.min(self.bound(each.most.as_ref())?);
        let given = |round: usize| {
            let item = each.item.as_ref().zip(items.get(round).cloned());
            let index = each.index.as_ref().map(|name| (name, round.into()));
            let counter = each.counter.as_ref().map(|name| (name, (round + 1).into()));
            let given = [item, index, counter].into_iter().flatten();
            given.map(|(name, value)| (name.text.as_str(), value)).collect()
        };
        if let Some(join) = each.join {
            self.spend(count)?;
            let works =
                (0..count).map(|round| Work::round(&each.body, &each.callees, given(round)));
            return self
                .side_by_side(works.collect(), join, rounds.is_value, rounds.is_wanted)
                .await;
        }
        for round in 0..count {
            if rounds.take(self.body(&each.body, given(round), rounds.is_wanted).await)?.is_break()
            {
                break;
            }
        }
        self.list(rounds.values)
    }

    async fn open_loop(
        self,
        guard: Option<&Guard>,
        most: Option<&Expression>,
        counter: Option<&Name>,
        body: &Body,
        mut rounds: Rounds,
    ) -> Flow {
        let most = self.bound(most)?;
        // The condition sees the variables of the round before.
        let mut scope = self.scope.child();
        for round in 0..most {
            if let Some(guard) = guard.filter(|guard| round > 0 || !guard.follows_body)
                && (Here { scope: &scope, ..self }).holds(&guard.condition).await? == guard.is_until
            {
                break;
            }
            scope = self.scope.child();
            let here = Here { scope: &scope, ..self };
            counter.iter().for_each(|name| here.declare(&name.text, (round + 1).into()));
            if rounds.take(here.statements(body, rounds.is_wanted).await)?.is_break() {
                break;
            }
        }
        self.list(rounds.values)
    }
}
