//! Conditions and choices. Only English goes to the judge.

use std::cmp::Ordering;

use indexmap::IndexSet;

use super::value::Value;
use super::{Flow, Here};
use crate::contract::machine::evidence;
use crate::contract::machine::log::inert;
use crate::contract::script::syntax::{Body, Condition, Test, words};
use crate::language::Number;

/// How many variables the judge is shown, when a condition names none.
const MOST_SHOWN: usize = 64;
/// How much of a text is searched for a denial, in bytes.
const OPENING: usize = 256;
const DENIALS: [&str; 6] = ["false", "no", "none", "null", "reject", "rejected"];

impl Here<'_> {
    pub(super) async fn holds(self, condition: &Condition) -> Flow<bool> {
        let here = Here { line: condition.place.line, ..self };
        let Some(alternatives) = &condition.tests else {
            let question =
                format!("Is this true?\n\n{}{}", condition.text, here.evidence(&condition.text)?);
            let is_so = here.strand.is_so(question).await?;
            here.log_verdict(&condition.text, if is_so { "yes" } else { "no" });
            return Ok(is_so);
        };
        'alternatives: for tests in alternatives {
            for test in tests {
                if here.passes(test)? == test.is_negated {
                    continue 'alternatives;
                }
            }
            return Ok(true);
        }
        Ok(false)
    }

    fn passes(self, test: &Test) -> Flow<bool> {
        let left = self.operand(&test.left)?;
        let Some((orderings, right)) = &test.comparison else {
            return Ok(self.opened(&left)?.is_true());
        };
        let right = self.operand(right)?;
        let texts = (self.text(&left)?, self.text(&right)?);
        let (one, other) = (texts.0.trim(), texts.1.trim());
        let is_ordered =
            orderings.contains(&Ordering::Less) != orderings.contains(&Ordering::Greater);
        let either = |is: fn(&Value) -> bool| is(&left) || is(&right);
        // Two texts are compared as texts, so that version 1.10 is not version 1.1.
        let as_numbers = is_ordered || either(|value| matches!(value, Value::Number(_)));
        let ordering = match numerically(one, other).filter(|_| as_numbers) {
            Some(ordering) => ordering,
            None if is_ordered => {
                return Err(self.misfit(format!(
                    "{} and {} are not both numbers",
                    left.glimpse(),
                    right.glimpse()
                )));
            }
            None if either(|value| matches!(value, Value::Flag(_))) => {
                one.to_lowercase().cmp(&other.to_lowercase())
            }
            None => one.cmp(other),
        };
        Ok(orderings.contains(&ordering))
    }

    pub(super) async fn choose<'o>(
        self,
        criteria: &str,
        options: &'o [(String, Body)],
    ) -> Flow<&'o Body> {
        let labels: IndexSet<&str> = options.iter().map(|(label, _)| label.as_str()).collect();
        let labels: Vec<&str> = labels.into_iter().collect();
        let mut chosen = labels[0];
        if labels.len() > 1 {
            let question =
                format!("Choose one option, by this:\n\n{criteria}{}", self.evidence(criteria)?);
            chosen = labels[self.strand.judge(question, &labels).await?];
            self.log_verdict(criteria, chosen);
        }
        Ok(&options[options.iter().position(|(label, _)| label == chosen).unwrap_or(0)].1)
    }

    fn log_verdict(self, question: &str, verdict: &str) {
        self.strand.log(&format!("[judge] {}: {}", inert(question), inert(verdict)));
    }

    /// The variables that some English names, or else those in scope.
    fn evidence(self, english: &str) -> Flow<String> {
        let known = |names: IndexSet<&str>| -> Vec<(String, Value)> {
            let found =
                names.into_iter().filter_map(|name| Some((name.to_owned(), self.find(name)?)));
            found.filter(|(_, value)| !matches!(value, Value::Slot(_))).take(MOST_SHOWN).collect()
        };
        let mut shown = known(words(english).collect());
        if shown.is_empty() {
            shown = known(self.scope.names().iter().map(String::as_str).collect());
        }
        let texts = shown.iter().map(|(name, value)| Ok((name, self.text(value)?)));
        Ok(evidence::clipped(texts.collect::<Flow<Vec<_>>>()?))
    }
}

fn numerically(one: &str, other: &str) -> Option<Ordering> {
    Some(Number::parse(one).ok()?.compare(Number::parse(other).ok()?))
}

impl Value {
    /// Agents answer in words, so `No, the total is wrong.` is false too.
    pub(super) fn is_true(&self) -> bool {
        match self.structure() {
            Self::Null | Self::Failure(_) => false,
            Self::Flag(flag) => flag,
            Self::Number(digits) => numerically(&digits, "0") != Some(Ordering::Equal),
            Self::List(items) => !items.inner.is_empty(),
            Self::Object(fields) => !fields.inner.is_empty(),
            Self::Slot(_) => true,
            Self::Text(text) => !is_denial(&text.text[..text.text.floor_char_boundary(OPENING)]),
        }
    }
}

fn is_denial(text: &str) -> bool {
    let text = text
        .trim_start_matches(|mark: char| mark.is_whitespace() || "\u{feff}*_`#\"".contains(mark));
    let (word, rest) =
        text.split_at(text.find(|letter: char| !letter.is_alphanumeric()).unwrap_or(text.len()));
    let stands_alone = match rest.trim_start_matches(['*', '`', '"']).as_bytes() {
        [b'.' | b':', next, ..] => next.is_ascii_whitespace() || *next == b'*',
        [] | [b'.' | b':' | b',' | b';' | b'!' | b'\r' | b'\n', ..] => true,
        _ => {
            let rest = rest.trim_start_matches(['*', '`', '"', ' ', '\t']);
            rest.is_empty()
                || rest.starts_with(['\r', '\n', '—', '–', '('])
                || rest.starts_with("- ")
        }
    };
    text.is_empty()
        || stands_alone && DENIALS.iter().any(|denial| word.eq_ignore_ascii_case(denial))
}
