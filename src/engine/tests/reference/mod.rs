//! What a program does, by the language's rules alone: one call at a time, with no messages.

mod rules;
mod statements;

use std::collections::{HashMap, HashSet};

use super::program::{Callee, Line, Program, Text};
pub use rules::sent_args;
use rules::{bind, combined, keep_latest, label};

/// Stands for the wording of an error, which the language leaves open.
pub const WORDING: &str = "\u{f8ff}";
const MOST_ACTIVATIONS: usize = 400;

/// An attempt, as the log has it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Logged {
    pub entity: String,
    pub method: String,
    pub args: Vec<String>,
    pub status: i32,
}

#[derive(Clone, Default)]
pub struct Returned {
    pub status: i32,
    pub text: String,
    pub statuses: Option<Vec<i32>>,
    /// The attempts that whatever comes next must follow.
    pub after: Vec<Logged>,
}

#[derive(Clone)]
struct Call {
    callee: Callee,
    args: Vec<String>,
    /// Names it among all the calls of the run.
    path: String,
    after: Vec<Logged>,
    delay: u64,
}

/// The segment fails.
pub struct Unfit;

pub struct Reference<'a> {
    program: &'a Program,
    pub log: Vec<Logged>,
    /// Each cause, its effect, and the least number of seconds between them.
    pub order: Vec<(Logged, Logged, u64)>,
    /// The program is too large, or looks at [`WORDING`].
    pub is_void: bool,
    is_mended: bool,
    /// The first call, and each that was sent. Nobody waits for them.
    roots: Vec<Call>,
    /// The segments that succeeded and the calls that are over, which a retry leaves as they are.
    finished: HashSet<String>,
    settled: HashMap<String, Returned>,
}

pub type Bindings = HashMap<String, String>;
/// For each statement of a line, its calls, or `None` when its guard is false.
type Calls = Vec<Option<Vec<Call>>>;

impl<'a> Reference<'a> {
    pub fn new(program: &'a Program, args: Vec<String>) -> Self {
        let (callee, path) = (Callee::Method(0), String::new());
        let roots = vec![Call { callee, args, path, after: Vec::new(), delay: 0 }];
        let (log, order, finished, settled) = Default::default();
        Self { program, log, order, is_void: false, is_mended: false, roots, finished, settled }
    }

    /// What each root gives. A second time, this is a retry after the broken steps were mended.
    pub fn run(&mut self) -> Vec<Returned> {
        let mut returns = Vec::new();
        while let Some(root) = self.roots.get(returns.len()).cloned() {
            returns.push(self.call(root, String::new()));
        }
        self.is_mended = true;
        returns
    }

    /// `text` is the reply so far.
    fn call(&mut self, mut call: Call, mut text: String) -> Returned {
        self.is_void |= self.log.len() > MOST_ACTIVATIONS || text.len() > 1000;
        if let Some(settled) = self.settled.get(&call.path).filter(|_| !self.is_void) {
            return settled.clone();
        }
        let (method, status) = match call.callee {
            _ if self.is_void => return Returned::default(),
            Callee::Method(method) => return self.method(method, call, text),
            Callee::Receive(_) => ("receive", 0),
            Callee::Fail(_) => ("fail", 1),
        };
        if status != 0 {
            text = call.args[0].clone();
        }
        let is_new = status != 0 || self.finished.insert(call.path.clone());
        self.record(&mut call, method, status, is_new);
        Returned { status, text, statuses: None, after: call.after }
    }

    fn record(&mut self, call: &mut Call, method: &str, status: i32, is_new: bool) {
        let (entity, args) = (format!("e{}", call.callee.entity()), call.args.clone());
        let logged = Logged { entity, method: method.into(), args, status };
        if is_new {
            let causes = call.after.iter().map(|cause| (cause.clone(), logged.clone(), call.delay));
            self.order.extend(causes);
            self.log.push(logged.clone());
        }
        (call.after, call.delay) = (vec![logged], 0);
    }

    fn method(&mut self, method: usize, mut call: Call, mut reply: String) -> Returned {
        let lines = &self.program.methods[method];
        let names = ["n", "t", "v"].map(String::from);
        let mut bound: Bindings = names.into_iter().zip(call.args.clone()).collect();
        let mut at = 0;
        loop {
            let (output, stop, calls) = match self.segment(method, at, &mut call, &mut bound) {
                Ok(done) => done,
                Err(failure) => return failure,
            };
            keep_latest(&mut reply, &output);
            let mut calls = calls.into_iter();
            let haves = match lines.get(stop) {
                None => return Returned { text: reply, after: call.after, ..Returned::default() },
                Some(Line::Text(_)) => {
                    at = stop;
                    continue;
                }
                Some(Line::Do(_)) => {
                    return self.call(calls.flatten().flatten().next().unwrap(), reply);
                }
                Some(Line::Haves(haves)) => haves,
            };
            at = stop + 1;
            let joins = haves.len() > 1 || haves[0].each.is_some();
            if !joins && at == lines.len() {
                return self.call(calls.next().flatten().unwrap().remove(0), reply);
            }
            let (mut all, mut is_heeded) = (Vec::new(), true);
            for (have, calls) in haves.iter().zip(calls).filter_map(|(have, it)| Some((have, it?)))
            {
                let paths: Vec<_> = calls.iter().map(|call| call.path.clone()).collect();
                let own: Vec<_> =
                    calls.into_iter().map(|it| self.call(it, String::new())).collect();
                let result = combined(&own, have.each.is_some());
                is_heeded &= result.status == 0 || self.heeds(method, at, have);
                have.name.iter().for_each(|name| bind(&mut bound, name, &result));
                all.extend(paths.into_iter().zip(own));
            }
            let mut joined =
                combined(&all.iter().map(|it| it.1.clone()).collect::<Vec<_>>(), joins);
            self.is_void |= joined.text.len() > 1000;
            joined.after.append(&mut call.after);
            self.settled.extend(all.into_iter().filter(|(_, it)| is_heeded || it.status == 0));
            if !is_heeded {
                return Returned { statuses: None, ..joined };
            }
            bind(&mut bound, "reply", &joined);
            bound.insert("status".into(), joined.status.to_string());
            keep_latest(&mut reply, &joined.text);
            call.after = joined.after;
            if at == lines.len() {
                return Returned { text: reply, after: call.after, ..Returned::default() };
            }
        }
    }

    /// Every attempt at one segment. Gives its output, the line where control leaves it, and the
    /// calls of each statement on that line whose guard holds.
    fn segment(
        &mut self,
        method: usize,
        at: usize,
        call: &mut Call,
        bound: &mut Bindings,
    ) -> Result<(String, usize, Calls), Returned> {
        let lines = &self.program.methods[method];
        let (label, path) = (label(method, lines, at), format!("{}/{at}", call.path));
        let is_new = !self.finished.contains(&path);
        let text = if let Some(Line::Text(text)) = lines.get(at) { Some(text) } else { None };
        let reads = text.iter().flat_map(|text| &text.reads);
        let values: Result<Vec<_>, _> = reads.map(|read| self.value(bound, read)).collect();
        for failures in 0.. {
            let (status, output) = match (&values, text) {
                (Err(Unfit), _) => (1, ""),
                (Ok(values), Some(text)) => text.animate(values, failures, self.is_mended),
                (Ok(_), None) => (0, ""),
            };
            if text.is_some() {
                bound.insert("output.text".into(), output.trim().into());
            }
            let first = at + usize::from(text.is_some());
            if status == 0
                && let Ok((stop, mut calls)) = self.statements(lines, first, bound, &path)
            {
                self.record(call, &label, 0, is_new);
                calls.iter_mut().flatten().flatten().for_each(|it| it.after = call.after.clone());
                if let Some(Text { id, sends: Some(sent), .. }) = text.filter(|_| is_new) {
                    let (callee, args) = (Callee::Method(*sent), sent_args(&call.args, *id));
                    self.roots.push(Call {
                        callee,
                        args,
                        path: format!("{path}!"),
                        ..call.clone()
                    });
                }
                self.finished.insert(path);
                return Ok((output.into(), stop, calls));
            }
            let status = status.max(1);
            self.record(call, &label, status, is_new);
            // A moustache without a value would have none the next time either.
            if values.is_err() || failures == text.map_or(0, |text| text.retries) {
                let text = if output.trim().is_empty() { WORDING } else { output }.into();
                return Err(Returned { status, text, statuses: None, after: call.after.clone() });
            }
            call.delay = 1 << failures;
        }
        unreachable!()
    }
}
