//! Statements, and the definitions of blocks and agents.

use super::parser::{Parsed, Parser};
use super::syntax::{Block, Body, Deed, Expression, Name, Path, Statement, Step, Target};
use crate::language::{Fault, quoted};

impl Parser<'_> {
    /// A definition goes into the program, wherever it stands.
    pub fn top_item(&mut self) -> Parsed<Option<Statement>> {
        let Some(keyword @ ("agent" | "block")) = self.keyword() else {
            return self.statement().map(Some);
        };
        self.at.eat(keyword);
        let Name { text: name, place } = self.at.name()?;
        if self.program.agents.contains_key(&name) || self.program.blocks.contains_key(&name) {
            return Err(Fault::new(place, format!("{} is defined twice", quoted(&name))));
        }
        if keyword == "agent" {
            let agent = self.agent()?;
            self.program.agents.insert(name, agent);
        } else {
            let parameters = match self.at.eat("(") {
                true => self.bracketed(")", |parser| parser.at.name())?,
                false => Vec::new(),
            };
            let body = self.body_with(parameters.iter().map(|name| name.text.as_str()))?;
            self.program.blocks.insert(name, Block { parameters, body });
        }
        Ok(None)
    }

    /// The first word, unless it is used as a variable: `output = …` is an assignment.
    fn keyword(&self) -> Option<&'static str> {
        const KEYWORDS: [&str; 21] = [
            "agent", "block", "let", "const", "return", "throw", "continue", "break", "if",
            "choice", "try", "record", "append", "use", "input", "output", "elif", "else", "catch",
            "finally", "option",
        ];
        let mut after = self.at;
        let word = after.word()?;
        let is_variable = after.rest.starts_with('.') || after.eat("=");
        let is_alone =
            after.is_at_line_end() && !matches!(word, "return" | "throw" | "continue" | "break");
        KEYWORDS.into_iter().find(|keyword| *keyword == word && !is_variable && !is_alone)
    }

    pub fn statement(&mut self) -> Parsed<Statement> {
        let place = self.at.place();
        let Some(keyword) = self.keyword() else {
            return Ok(Statement { place, deed: self.assignment_or_value()? });
        };
        self.at.eat(keyword);
        let misplaced = |complaint| Err(Fault::new(place, format!("`{keyword}` {complaint}")));
        let deed = match keyword {
            "let" | "const" => self.binding(keyword == "const")?,
            "return" => Deed::Return(self.optional_value()?),
            "throw" => Deed::Throw(self.optional_value()?),
            "continue" => Deed::Continue,
            "break" => Deed::Break,
            "if" => self.conditional()?,
            "choice" => self.choice()?,
            "try" => self.attempt()?,
            "record" | "append" => {
                let value = self.value()?;
                self.at.expect_word(if keyword == "record" { "in" } else { "to" })?;
                Deed::Append { list: self.at.name()?, value }
            }
            "agent" | "block" => return misplaced("is allowed only at the top level"),
            "use" => return misplaced("is not allowed in a contract, which lists its Services"),
            "input" | "output" => {
                return misplaced("is not allowed in a contract, whose sections declare them");
            }
            "elif" | "else" => return misplaced("does not follow an `if` or an `elif`"),
            "option" => return misplaced("is not under a `choice`"),
            _ => {
                return misplaced(
                    "does not follow a `try`, which takes one `catch` and then one `finally`",
                );
            }
        };
        Ok(Statement { place, deed })
    }

    fn optional_value(&mut self) -> Parsed<Option<Expression>> {
        if self.at.is_at_line_end() { Ok(None) } else { self.value().map(Some) }
    }

    fn binding(&mut self, is_constant: bool) -> Parsed<Deed> {
        let takes_apart = self.at.eat("{");
        let names = match takes_apart {
            true => self.bracketed("}", |parser| parser.at.name())?,
            false => vec![self.at.name()?],
        };
        self.at.expect("=")?;
        let targets = names.into_iter().map(|name| Target { name, updates: false }).collect();
        Ok(Deed::Bind { targets, is_constant, takes_apart, value: self.value()? })
    }

    fn assignment_or_value(&mut self) -> Parsed<Deed> {
        let mut value = self.value()?;
        match value {
            Expression::Path(Path { root, steps }) if self.at.peek() == Some('=') => {
                self.at.eat("=");
                let field = |step| match step {
                    Step::Field(name) => Ok(name),
                    Step::Index(_) => {
                        Err(Fault::new(root.place, "an item of a list cannot be set"))
                    }
                };
                let fields = steps.into_iter().map(field).collect::<Parsed<_>>()?;
                return Ok(Deed::Assign { variable: root, fields, value: self.value()? });
            }
            // A word with more after it or under it is a sentence, or a command that we do not have.
            Expression::Path(Path { root, .. })
                if !self.at.is_at_line_end()
                    || self.line_under().is_some()
                    || root.text.ends_with("_world_model") =>
            {
                return Err(refusal(&root));
            }
            Expression::Compound { ref mut is_value, .. } => *is_value = false,
            _ => {}
        }
        Ok(Deed::Evaluate(value))
    }

    fn conditional(&mut self) -> Parsed<Deed> {
        let mut branches = vec![(self.condition()?, self.body()?)];
        while self.clause("elif") {
            branches.push((self.condition()?, self.body()?));
        }
        let otherwise = if self.clause("else") { self.body()? } else { Body::new() };
        Ok(Deed::If { branches, otherwise })
    }

    fn choice(&mut self) -> Parsed<Deed> {
        let criteria = self.condition()?;
        let (mut options, mut labels) = (Vec::new(), std::collections::HashSet::new());
        let (mut has_lines, earlier) = (false, self.faults.len());
        self.under_colon(|parser| {
            has_lines = true;
            parser.at.expect_word("option")?;
            let label = parser.plain_string()?;
            let body = parser.body()?;
            if !labels.insert(label.text.clone()) {
                let message =
                    format!("an earlier option is also {}, and is taken", quoted(&label.text));
                parser.faults.push(Fault::warning(label.place, message));
            }
            options.push((label.text, body));
            Ok(())
        })?;
        if !has_lines {
            self.faults.truncate(earlier);
            return Err(Fault::new(criteria.place, "this `choice` has no `option`"));
        }
        Ok(Deed::Choice { criteria: criteria.text, options })
    }

    fn attempt(&mut self) -> Parsed<Deed> {
        let colon = self.at.place();
        let body = self.body()?;
        let catch = match self.clause("catch") {
            true => Some((self.alias()?, self.body()?)),
            false => None,
        };
        let finally = match self.clause("finally") {
            true => self.body()?,
            false if catch.is_some() => Body::new(),
            false => return Err(Fault::new(colon, "`try` needs a `catch` or a `finally`")),
        };
        Ok(Deed::Try { body, catch, finally })
    }

    /// `as NAME`, if it is there.
    pub fn alias(&mut self) -> Parsed<Option<Name>> {
        self.at.eat_word("as").then(|| self.at.name()).transpose()
    }
}

/// For pseudocode, which only a model that plays the interpreter could follow.
pub fn refusal(name: &Name) -> Fault {
    let advice = match name.text.as_str() {
        "gate" => "ask with an English condition, and cast a person as the `judge`",
        "input" => "a declared input is a variable",
        "read_world_model" => "declare what is needed as an input",
        "write_world_model" => "`return` the outputs",
        _ => "work is done by `call`, `session` or `do`",
    };
    let message = format!("{} is not ProseScript that can be run", quoted(&name.text));
    Fault::new(name.place, message).suggest(advice)
}
