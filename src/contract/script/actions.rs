//! Calls, sessions and agents, with their properties.

use super::loops::count;
use super::parser::{Parsed, Parser};
use super::statements::refusal;
use super::strings::OPENING_QUOTES;
use super::syntax::{
    Agent, Backoff, Call, Compound, Expression, Name, Path, Piece, Property, Retrying, Session,
    is_name_character,
};
use super::values::distinct;
use crate::contract::Persistence;
use crate::language::{Fault, listed, quoted};

impl Parser<'_> {
    /// `None` if no action starts here. A keyword that nothing fitting follows is a variable.
    pub fn action(&mut self) -> Parsed<Option<Expression>> {
        let mut after = self.at;
        let Ok(keyword) = after.name() else { return Ok(None) };
        let next = after.peek().unwrap_or('\n');
        let has_operand = is_name_character(next) || OPENING_QUOTES.contains(&next);
        let mut beyond = after;
        let has_agent = beyond.eat(":") && beyond.word().is_some();
        let is_action = match keyword.text.as_str() {
            "call" | "for" | "repeat" => has_operand,
            "session" => has_operand || has_agent,
            "resume" => has_agent,
            "do" | "loop" | "parallel" => has_operand || matches!(next, ':' | '('),
            "gate" if has_operand || matches!(next, '{' | '[') => return Err(refusal(&keyword)),
            _ => false,
        };
        if !is_action {
            return Ok(None);
        }
        self.at = after;
        let compound =
            |compound: Compound| Expression::Compound { compound: compound.into(), is_value: true };
        self.deeper(|parser| match keyword.text.as_str() {
            "call" => parser.call(),
            "session" | "resume" => parser.session(&keyword),
            "do" if next == ':' => Ok(compound(Compound::Do(parser.body()?))),
            "do" => {
                let block = parser.at.name()?;
                let arguments = match parser.at.eat("(") {
                    true => parser.bracketed(")", Self::value)?,
                    false => Vec::new(),
                };
                Ok(Expression::Invoke { block, arguments })
            }
            _ => parser.compound(&keyword).map(compound),
        })
        .map(Some)
    }

    fn call(&mut self) -> Parsed<Expression> {
        let target = self.name_or_string()?;
        if !self.aliases.contains(&target.text) {
            self.calls.push(target.clone());
        }
        let (positional, mut named) = self.arguments()?;
        named.extend(self.properties(&[])?);
        let mut named = distinct(named)?;
        let retry = self.retrying(&mut named)?;
        Ok(Expression::Call(Call { target, positional, named, retry }.into()))
    }

    /// `(a, name: b)`, if it is there.
    fn arguments(&mut self) -> Parsed<(Vec<Expression>, Vec<Property>)> {
        let (mut positional, mut named) = (Vec::new(), Vec::new());
        if self.at.eat("(") {
            self.bracketed(")", |parser| {
                let mut after = parser.at;
                if let Some(key) = after.name().ok().filter(|_| after.eat(":")) {
                    parser.at = after;
                    named.push((key, parser.value()?));
                } else {
                    positional.push(parser.value()?);
                }
                Ok(())
            })?;
        }
        Ok((positional, named))
    }

    fn session(&mut self, keyword: &Name) -> Parsed<Expression> {
        let key = |text: &str| Name { text: text.into(), ..*keyword };
        let (mut label, mut agent, mut opening) = (None, None, Vec::new());
        if self.is_at_string() {
            opening.push((key("prompt"), Expression::Text(self.string()?)));
        } else if self.at.eat(":") {
            agent = Some(self.at.name()?);
        } else {
            let name = self.at.name()?;
            if self.at.peek() == Some('(') {
                let (positional, named) = self.arguments()?;
                let context = positional.into_iter().chain([Expression::Object(named)]).collect();
                opening.push((key("context"), Expression::List(context)));
            } else {
                self.at.expect(":")?;
                agent = Some(self.at.name()?);
            }
            label = Some(name);
        }
        let mut properties = distinct(self.properties(&["model"])?)?;
        only(&properties, &["prompt", "model", "context", "retry", "backoff"])?;
        let retry = self.retrying(&mut properties)?;
        opening.extend(properties);
        let resumes = keyword.text == "resume";
        Ok(Expression::Session(
            Session { label, agent, resumes, properties: opening, retry }.into(),
        ))
    }

    pub fn agent(&mut self) -> Parsed<Agent> {
        self.at.expect(":")?;
        let mut properties = distinct(self.properties(&["model"])?)?;
        only(&properties, &["model", "prompt", "persist", "skills", "shape"])?;
        for (key, value) in &properties {
            if let ("shape", Expression::Object(shape)) = (key.text.as_str(), value) {
                only(shape, &["self", "delegates", "prohibited"])?;
            }
        }
        let persistence = match remove(&mut properties, "persist") {
            None | Some((_, Expression::Flag(false))) => None,
            Some((_, Expression::Flag(true))) => Some(Persistence::Run),
            Some((key, value)) => match setting(&value) {
                Some("project") => Some(Persistence::Project),
                Some("user") => Some(Persistence::User),
                _ => return Err(Fault::new(key.place, "`persist` is `true`, `project` or `user`")),
            },
        };
        Ok(Agent { persistence, properties })
    }

    /// The keys in `bare` may have a word such as `gpt-5.1` for their value.
    fn properties(&mut self, bare: &[&str]) -> Parsed<Vec<Property>> {
        let mut properties = Vec::new();
        self.indented(|parser| {
            let key = parser.name_or_string()?;
            parser.at.expect(":")?;
            let value = if parser.at.is_at_line_end() {
                let line = parser.at.line;
                let nested = parser.properties(&[])?;
                if parser.at.line == line {
                    return Err(parser.at.expected("a value"));
                }
                Expression::Object(distinct(nested)?)
            } else if bare.contains(&key.text.as_str()) && !parser.is_at_string() {
                let place = parser.at.place();
                let text = parser.at.take_while(|character| !character.is_whitespace()).into();
                Expression::Word(Name { text, place })
            } else {
                parser.value()?
            };
            properties.push((key, value));
            Ok(())
        })?;
        Ok(properties)
    }

    fn retrying(&mut self, properties: &mut Vec<Property>) -> Parsed<Option<Retrying>> {
        let (retry, given) = (remove(properties, "retry"), remove(properties, "backoff"));
        let backoff = match given.as_ref().map(|(key, value)| (key, setting(value))) {
            None | Some((_, Some("none"))) => Backoff::None,
            Some((_, Some("linear"))) => Backoff::Linear,
            Some((_, Some("exponential"))) => Backoff::Exponential,
            Some((key, _)) => {
                return Err(Fault::new(
                    key.place,
                    "`backoff` is `none`, `linear` or `exponential`",
                ));
            }
        };
        if let (None, Some((key, _))) = (&retry, given) {
            self.faults.push(Fault::warning(key.place, "`backoff` does nothing without `retry`"));
        }
        let Some((key, times)) = retry else { return Ok(None) };
        Ok(Some(Retrying { times: count(times, key.place)?, backoff }))
    }
}

fn remove(properties: &mut Vec<Property>, key: &str) -> Option<Property> {
    properties.iter().position(|(name, _)| name.text == key).map(|at| properties.remove(at))
}

/// A word, with or without quotes.
fn setting(value: &Expression) -> Option<&str> {
    match value {
        Expression::Path(Path { root, steps }) if steps.is_empty() => Some(&root.text),
        Expression::Text(pieces) => match &pieces[..] {
            [Piece::Literal(text)] => Some(text),
            _ => None,
        },
        _ => None,
    }
}

fn only(properties: &[Property], known: &[&str]) -> Parsed<()> {
    let Some((key, _)) = properties.iter().find(|(key, _)| !known.contains(&&*key.text)) else {
        return Ok(());
    };
    let fault = Fault::new(key.place, format!("{} is not a property here", quoted(&key.text)));
    Err(fault.suggest(format!("there are {}", listed(known.iter().copied()))))
}
