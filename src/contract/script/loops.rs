//! `parallel`, `for`, `repeat` and `loop`.

use super::parser::{Parsed, Parser};
use super::syntax::{
    Branch, Compound, Each, Expression, Guard, Join, Name, OnFail, Quorum, Range, words,
};
use crate::language::{Fault, quoted};
use crate::model::Place;

impl Parser<'_> {
    pub fn compound(&mut self, keyword: &Name) -> Parsed<Compound> {
        match keyword.text.as_str() {
            "loop" if self.at.eat_word("for") => self.loop_for_each(keyword.place),
            "loop" => self.open_loop(keyword.place),
            "parallel" => match self.at.peek_word() {
                Some(word @ ("for" | "repeat")) if self.at.eat(word) => self.each(word, true),
                _ => self.parallel(keyword.place),
            },
            word => self.each(word, false),
        }
    }

    fn parallel(&mut self, place: Place) -> Parsed<Compound> {
        let (join, mut branches, mut lines) = (self.join()?, Vec::new(), 0);
        self.under_colon(|parser| {
            lines += 1;
            let (statement, callees) = parser.with_callees(Self::statement)?;
            branches.push(Branch { statement, callees });
            Ok(())
        })?;
        match join.quorum {
            Quorum::Any(count) if count > lines => Err(Fault::new(
                place,
                format!("`count` is {count}, but there are {lines} branches"),
            )),
            _ => Ok(Compound::Parallel { join, branches }),
        }
    }

    fn each(&mut self, keyword: &str, is_parallel: bool) -> Parsed<Compound> {
        let mut each = if keyword == "for" { self.items()? } else { self.times()? };
        if is_parallel {
            each.join = Some(self.join()?);
        } else if self.at.peek() == Some('(') {
            let mut after = self.at;
            if !(after.eat("(") && after.eat_word("max")) {
                return Err(Fault::new(
                    self.at.place(),
                    "only a `parallel` loop takes these modifiers",
                ));
            }
            each.most = self.most()?;
        }
        self.rounds(each)
    }

    fn times(&mut self) -> Parsed<Each> {
        let place = self.at.place();
        let range = Range::Times(count(self.operand()?, place)?);
        Ok(Each { counter: self.alias()?, ..Each::over(range) })
    }

    fn items(&mut self) -> Parsed<Each> {
        let item = Some(self.at.name()?);
        let index = self.at.eat(",").then(|| self.at.name()).transpose()?;
        self.at.expect_word("in")?;
        let place = self.at.place();
        match self.value()? {
            Expression::Null
            | Expression::Flag(_)
            | Expression::Number(_)
            | Expression::Object(_) => Err(Fault::new(place, "this is not a list")),
            items => Ok(Each { item, index, ..Each::over(Range::Items(items)) }),
        }
    }

    fn rounds(&mut self, each: Each) -> Parsed<Compound> {
        let item = each.item.as_ref().map(|item| item.text.as_str());
        let (body, callees) = self.with_callees(|parser| parser.body_with(item))?;
        Ok(Compound::Each(Each { body, callees, ..each }))
    }

    fn loop_for_each(&mut self, place: Place) -> Parsed<Compound> {
        self.at.expect_word("each")?;
        let each = self.items()?;
        let Some(most) = self.most()? else {
            return Err(
                Fault::new(place, "`loop for each` needs a bound").suggest("add `(max: N)`")
            );
        };
        let counter = self.alias()?;
        self.rounds(Each { most: Some(most), counter, ..each })
    }

    fn open_loop(&mut self, place: Place) -> Parsed<Compound> {
        let is_until = self.at.eat_word("until");
        let header = (is_until || self.at.eat_word("while")).then_some(self.at);
        let mut condition = header.map(|_| self.loop_condition()).transpose()?;
        let after_condition = self.at.rest;
        let (most, mut counter) = (self.most()?, self.alias()?);
        let start = self.at.rest;
        let body = self.body()?;
        // In `loop until it is marked as done:`, the body shows that `done` is no counter.
        let source = &start[..start.len() - self.at.rest.len()];
        if let (Some(header), Some(name), None) = (header, &counter, &most)
            && !header.rest[..header.rest.len() - after_condition.len()].ends_with('*')
            && !words(source).any(|word| word == name.text)
            && condition.as_ref().is_some_and(|condition| condition.tests.is_none())
        {
            condition
                .iter_mut()
                .for_each(|condition| condition.text += &format!(" as {}", name.text));
            counter = None;
        }
        if most.is_none() {
            self.faults
                .push(Fault::warning(place, "this loop has no bound").suggest("add `(max: N)`"));
        }
        let guard = condition.map(|condition| Guard { condition, is_until, follows_body: false });
        Ok(Compound::Loop { guard, most, counter, body })
    }

    fn most(&mut self) -> Parsed<Option<Expression>> {
        if !self.at.eat("(") {
            return Ok(None);
        }
        self.at.expect_word("max")?;
        self.at.expect(":")?;
        let place = self.at.place();
        let most = count(self.operand()?, place)?;
        self.at.expect(")")?;
        Ok(Some(most))
    }

    fn join(&mut self) -> Parsed<Join> {
        let place = self.at.place();
        let (mut strategy, mut count, mut on_fail) = (None, None, None);
        if self.at.eat("(") {
            self.bracketed(")", |parser| {
                let name = parser.name_or_string()?;
                let is_repeated = match name.text.as_str() {
                    "all" | "first" | "any" => strategy.replace(name.text.clone()).is_some(),
                    "count" => count.replace(parser.quorum()?).is_some(),
                    "on-fail" => on_fail.replace(parser.on_fail()?).is_some(),
                    other => {
                        let fault =
                            Fault::new(name.place, format!("{} is no modifier", quoted(other)));
                        return Err(fault
                            .suggest(r#"there are "all", "first", "any", `count` and `on-fail`"#));
                    }
                };
                match is_repeated {
                    true => Err(Fault::new(name.place, "an earlier modifier has settled this")),
                    false => Ok(()),
                }
            })?;
        }
        let quorum = match (strategy.as_deref(), count) {
            (Some("any"), Some(count)) => Quorum::Any(count),
            (_, Some(_)) => return Err(Fault::new(place, r#"`count` needs "any""#)),
            (Some("first" | "any"), None) => Quorum::First,
            _ => Quorum::All,
        };
        Ok(Join { quorum, on_fail })
    }

    fn quorum(&mut self) -> Parsed<usize> {
        self.at.expect(":")?;
        let place = self.at.place();
        let count = self.at.take_while(|character| character.is_ascii_digit()).parse().ok();
        count.filter(|&count| count > 0).ok_or_else(|| Fault::new(place, NOT_A_COUNT))
    }

    fn on_fail(&mut self) -> Parsed<OnFail> {
        self.at.expect(":")?;
        let name = self.name_or_string()?;
        match name.text.as_str() {
            "fail-fast" => Ok(OnFail::FailFast),
            "continue" => Ok(OnFail::Continue),
            "ignore" => Ok(OnFail::Ignore),
            _ => Err(Fault::new(name.place, r#"`on-fail` is "fail-fast", "continue" or "ignore""#)),
        }
    }
}

impl Each {
    fn over(range: Range) -> Self {
        let (item, index, counter, most, join, body, callees) = Default::default();
        Self { range, item, index, counter, most, join, body, callees }
    }
}

const NOT_A_COUNT: &str = "expected a whole number, of at least 1";

/// A count is written out, or is in a variable.
pub fn count(value: Expression, place: Place) -> Parsed<Expression> {
    match &value {
        Expression::Number(text) if text.parse::<usize>().is_ok_and(|count| count > 0) => Ok(value),
        Expression::Path(_) => Ok(value),
        _ => Err(Fault::new(place, NOT_A_COUNT)),
    }
}
