//! Literals, paths and pipelines.

use serde_json::value::RawValue;

use super::cursor::Cursor;
use super::parser::{Parsed, Parser};
use super::statements::refusal;
use super::strings::OPENING_QUOTES;
use super::syntax::{Expression, Name, Path, Property, Stage, Step};
use crate::language::{Fault, quoted};

impl Parser<'_> {
    pub fn value(&mut self) -> Parsed<Expression> {
        let source = self.atom()?;
        let (margin, mut stages) = (self.margin, Vec::new());
        loop {
            let goes_on = |next: &Cursor| {
                next.rest.starts_with('|')
                    && (next.column > margin || next.column == margin && !stages.is_empty())
            };
            if let Some(next) = self.at.next_line().filter(goes_on) {
                (self.at, self.margin) = (next, next.column);
            }
            if !self.at.eat("|") {
                break;
            }
            stages.push(self.stage()?);
            self.margin = margin;
        }
        Ok(if stages.is_empty() {
            source
        } else {
            Expression::Pipeline { source: source.into(), stages }
        })
    }

    fn stage(&mut self) -> Parsed<Stage> {
        let Name { text, place } = self.at.name()?;
        Ok(match text.as_str() {
            "map" | "pmap" => {
                let (body, callees) = self.with_callees(|parser| parser.body_with(["item"]))?;
                Stage::Map { body, side_by_side: (text == "pmap").then_some(callees) }
            }
            "filter" => Stage::Filter(self.body_with(["item"])?),
            "reduce" => {
                self.at.expect("(")?;
                let sum = self.at.name()?;
                self.at.expect(",")?;
                let item = self.at.name()?;
                self.at.expect(")")?;
                Stage::Reduce { body: self.body_with([item.text.as_str()])?, sum, item }
            }
            _ => {
                let fault = Fault::new(place, format!("a pipeline has no stage {}", quoted(&text)));
                return Err(fault.suggest("there are `map`, `pmap`, `filter` and `reduce`"));
            }
        })
    }

    pub fn atom(&mut self) -> Parsed<Expression> {
        if self.at.eat("[") {
            return self.bracketed("]", Self::value).map(Expression::List);
        }
        if self.at.eat("{") {
            let entries = self.bracketed("}", Self::entry)?;
            return distinct(entries).map(Expression::Object);
        }
        match self.action()? {
            Some(action) => Ok(action),
            None => self.operand(),
        }
    }

    fn entry(&mut self) -> Parsed<Property> {
        let key = self.name_or_string()?;
        let value = if self.at.eat(":") { self.value()? } else { variable(&key) };
        Ok((key, value))
    }

    /// A string, a number, a constant or a path.
    pub fn operand(&mut self) -> Parsed<Expression> {
        match self.at.peek() {
            Some(quote) if OPENING_QUOTES.contains(&quote) => self.string().map(Expression::Text),
            Some('-' | '0'..='9') => self.number(),
            _ if self.at.eat_word("null") => Ok(Expression::Null),
            _ if self.at.eat_word("true") => Ok(Expression::Flag(true)),
            _ if self.at.eat_word("false") => Ok(Expression::Flag(false)),
            _ if self.at.peek_word().is_some() => self.path().map(Expression::Path),
            _ => Err(self.at.expected("a value")),
        }
    }

    fn number(&mut self) -> Parsed<Expression> {
        let mut start = self.at;
        let text = self.at.take_while(|character| matches!(character, '-' | '.' | '0'..='9'));
        match serde_json::from_str::<&RawValue>(text) {
            Ok(_) => Ok(Expression::Number(text.into())),
            Err(_) => Err(start.expected("a number")),
        }
    }

    fn path(&mut self) -> Parsed<Path> {
        let (root, mut steps) = (self.at.name()?, Vec::new());
        loop {
            if self.at.rest.starts_with('.') {
                self.at.advance(1);
                steps.push(Step::Field(self.at.name()?.text));
            } else if self.at.rest.starts_with('[') {
                self.at.advance(1);
                steps.push(Step::Index(self.deeper(Self::operand)?));
                self.at.expect("]")?;
            } else if self.at.rest.starts_with('(') && !self.is_at_modifiers() {
                let name = match steps.pop() {
                    Some(Step::Field(text)) => Name { text, ..root },
                    _ => root,
                };
                return Err(refusal(&name));
            } else {
                return Ok(Path { root, steps });
            }
        }
    }

    fn is_at_modifiers(&self) -> bool {
        ["(max:", "(on-fail:"].iter().any(|start| self.at.rest.starts_with(start))
    }
}

pub fn variable(name: &Name) -> Expression {
    Expression::Path(Path { root: name.clone(), steps: Vec::new() })
}

pub fn distinct(properties: Vec<Property>) -> Parsed<Vec<Property>> {
    let mut seen = std::collections::HashSet::new();
    match properties.iter().find(|(key, _)| !seen.insert(&key.text)) {
        Some((key, _)) => {
            Err(Fault::new(key.place, format!("{} is given twice", quoted(&key.text))))
        }
        None => Ok(properties),
    }
}
