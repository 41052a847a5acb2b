//! The guard of a statement.

use std::cmp::Ordering;

use super::amount::Number;
use super::cursor::Cursor;
use super::operand::{Operand, QUOTES};
use super::{Fault, Names, Scope};
use crate::model::fold;

/// Alternatives joined by `or`, each of comparisons joined by `and`.
#[derive(Debug)]
pub struct Condition(Vec<Vec<Comparison>>);

#[derive(Debug)]
pub struct Comparison {
    pub left: Operand,
    pub relation: Relation,
    pub right: Operand,
}

#[derive(Clone, Copy, Debug)]
pub enum Relation {
    Is,
    IsNot,
    Contains,
    /// `<`, `<=`, `>` or `>=`, as the orderings that satisfy it.
    Order(fn(Ordering) -> bool),
}

impl Condition {
    pub fn parse(cursor: &mut Cursor, names: &Names) -> Result<Self, Fault> {
        let mut alternatives = Vec::new();
        while alternatives.is_empty() || cursor.keyword("or") {
            let mut all = Vec::new();
            while all.is_empty() || cursor.keyword("and") {
                all.push(Comparison::parse(cursor, names)?);
            }
            alternatives.push(all);
        }
        Ok(Self(alternatives))
    }

    pub fn comparisons(&self) -> impl Iterator<Item = &Comparison> {
        self.0.iter().flatten()
    }

    /// Stops as soon as the answer is known, so one comparison can protect the next.
    pub fn holds(&self, scope: &Scope) -> Result<bool, String> {
        'alternatives: for all in &self.0 {
            for comparison in all {
                if !comparison.holds(scope)? {
                    continue 'alternatives;
                }
            }
            return Ok(true);
        }
        Ok(false)
    }
}

/// Whether braces come next, bare or in quotes.
pub fn sees_moustache(mut cursor: Cursor) -> bool {
    let rest = cursor.skip_space().rest;
    rest.strip_prefix(QUOTES.map(|(open, _)| open)).unwrap_or(rest).starts_with("{{")
}

impl Comparison {
    fn parse(cursor: &mut Cursor, names: &Names) -> Result<Self, Fault> {
        if !sees_moustache(*cursor) {
            return Err(cursor.expected("a moustache to compare"));
        }
        let left = Operand::parse_until(cursor, Some(names), "a moustache", &['<', '>', '='])?;
        let relation = Relation::parse(cursor)?;
        let right = Operand::parse(cursor, Some(names), "a value to compare with")?;
        Ok(Self { left, relation, right })
    }

    fn holds(&self, scope: &Scope) -> Result<bool, String> {
        let fill = |operand: &Operand| operand.fill(scope.root, |name| scope.value(name));
        let (left, right) = (fill(&self.left)?, fill(&self.right)?);
        self.relation.holds(&left.resolve(scope.root), &right.resolve(scope.root))
    }
}

impl Relation {
    fn parse(cursor: &mut Cursor) -> Result<Self, Fault> {
        let words = [("is not", Self::IsNot), ("is", Self::Is), ("contains", Self::Contains)];
        let signs = [
            ("<=", Self::Order(Ordering::is_le)),
            ("<", Self::Order(Ordering::is_lt)),
            (">=", Self::Order(Ordering::is_ge)),
            (">", Self::Order(Ordering::is_gt)),
        ];
        let word = words.into_iter().find(|(word, _)| cursor.keyword(word));
        let found = word.or_else(|| signs.into_iter().find(|(sign, _)| cursor.sign(sign)));
        found.map(|(_, relation)| relation).ok_or_else(|| {
            cursor
                .expected("a comparison")
                .suggest("compare with `is`, `is not`, `contains`, `<`, `<=`, `>` or `>=`")
        })
    }

    pub fn holds(self, left: &str, right: &str) -> Result<bool, String> {
        let (left, right) = (left.trim(), right.trim());
        let order = || Ok::<_, String>(Number::parse(left)?.compare(Number::parse(right)?));
        let same = || order().map_or_else(|_| fold(left) == fold(right), Ordering::is_eq);
        Ok(match self {
            Self::Is => same(),
            Self::IsNot => !same(),
            Self::Contains => fold(left).contains(&fold(right)),
            Self::Order(satisfies) => satisfies(order()?),
        })
    }
}
