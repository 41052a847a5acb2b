//! The calls that statements make, and the failure rule.

use super::rules::{compare, items, statements_of};
use super::{Bindings, Call, Calls, Reference, Unfit, WORDING};
use crate::engine::tests::program::{Callee, Comparison, Line, Statement};

impl Reference<'_> {
    pub(super) fn statements(
        &mut self,
        lines: &[Line],
        first: usize,
        bound: &Bindings,
        path: &str,
    ) -> Result<(usize, Calls), Unfit> {
        for (at, line) in lines.iter().enumerate().skip(first) {
            let calls = statements_of(line).iter().map(|it| self.calls(it, bound, path));
            let calls = calls.collect::<Result<Vec<_>, _>>()?;
            if matches!(line, Line::Text(_)) || calls.iter().any(Option::is_some) {
                return Ok((at, calls));
            }
        }
        Ok((lines.len(), Vec::new()))
    }

    fn calls(
        &mut self,
        statement: &Statement,
        bound: &Bindings,
        path: &str,
    ) -> Result<Option<Vec<Call>>, Unfit> {
        let Statement { id, callee, after_seconds: delay, .. } = *statement;
        if !self.holds(&statement.guard, bound)? {
            return Ok(None);
        }
        let trail = format!("{}.{id}", bound["t"]);
        let trails = match &statement.each {
            Some(list) => {
                items(&self.value(bound, list)?).iter().map(|it| format!("{trail}:{it}")).collect()
            }
            None => vec![trail],
        };
        let n = (bound["n"].parse::<i64>().unwrap() + statement.increment).to_string();
        let calls = trails.into_iter().enumerate().map(|(index, trail)| {
            let args = match callee {
                Callee::Method(_) => vec![n.clone(), trail, self.value(bound, &statement.passes)?],
                Callee::Receive(_) => vec!["c".into(), trail],
                Callee::Fail(_) => vec![trail],
            };
            Ok(Call {
                callee,
                args,
                path: format!("{path}/{id}#{index}"),
                after: Vec::new(),
                delay,
            })
        });
        calls.collect::<Result<_, _>>().map(Some)
    }

    fn holds(&mut self, guard: &[Vec<Comparison>], bound: &Bindings) -> Result<bool, Unfit> {
        'any: for all in guard {
            for (left, verb, right) in all {
                if !compare(&self.value(bound, left)?, verb, right)? {
                    continue 'any;
                }
            }
            return Ok(true);
        }
        Ok(guard.is_empty())
    }

    pub(super) fn value(&mut self, bound: &Bindings, moustache: &str) -> Result<String, Unfit> {
        let value = bound.get(moustache).ok_or(Unfit)?;
        self.is_void |= value.contains(WORDING);
        Ok(value.clone())
    }

    /// Whether the segment that starts `at` goes on although this Have failed.
    pub(super) fn heeds(&self, method: usize, at: usize, have: &Statement) -> bool {
        let (mut reads, mut resumes) = (Vec::new(), None);
        let rest = &self.program.methods[method][at..];
        for (index, line) in rest.iter().enumerate() {
            match line {
                Line::Text(_) if index > 0 => break,
                Line::Text(text) => (reads, resumes) = (text.reads.iter().collect(), text.resumes),
                _ => {}
            }
            for statement in statements_of(line) {
                let passes = matches!(statement.callee, Callee::Method(_));
                reads.extend(statement.guard.iter().flatten().map(|(left, ..)| left));
                reads.extend(statement.each.iter().chain(passes.then_some(&statement.passes)));
            }
            if matches!(line, Line::Haves(_)) {
                break;
            }
        }
        let names_it = |read: &&String| match read.split_once(".status") {
            Some((name, _)) => name == "reply" || Some(name) == have.name.as_deref(),
            None => *read == "status",
        };
        let resumes = resumes.unwrap_or(self.program.resumes[Callee::Method(method).entity()]);
        !rest.is_empty() && (resumes || reads.iter().any(names_it))
    }
}
