//! Makes programs that end: a method calls later ones, or any while `n` is small and grows.

use fastrand::Rng;

use super::program::{Callee, Comparison, ENTITIES, Line, Program, Statement, Text};

const METHODS: usize = 6;

pub fn program(rng: &mut Rng) -> Program {
    let mut generator = Generator { rng, ids: 0, method: 0, bound: Vec::new() };
    Program {
        methods: (0..METHODS).map(|method| generator.method(method)).collect(),
        concurrency: [(); ENTITIES].map(|()| rng.usize(1..4)),
        resumes: [(); ENTITIES].map(|()| rng.usize(..5) == 0),
        max_activations: if rng.bool() { rng.u64(1..20) } else { 100_000 },
    }
}

struct Generator<'a> {
    rng: &'a mut Rng,
    ids: usize,
    method: usize,
    /// The moustaches that the next line may use.
    bound: Vec<String>,
}

impl Generator<'_> {
    fn one_in(&mut self, chances: usize) -> bool {
        self.rng.usize(..chances) == 0
    }

    fn id(&mut self) -> usize {
        self.ids += 1;
        self.ids
    }

    fn moustache(&mut self) -> String {
        let recent = if self.rng.bool() { self.bound.len().saturating_sub(5) } else { 0 };
        self.rng.choice(&self.bound[recent..]).unwrap().clone()
    }

    fn later_method(&mut self) -> Option<usize> {
        self.rng.choice(self.method + 1..METHODS)
    }

    fn method(&mut self, method: usize) -> Vec<Line> {
        (self.method, self.bound) = (method, vec!["n".into(), "v".into()]);
        let mut lines = Vec::new();
        for _ in 0..self.rng.usize(0..3) + (METHODS - method) / 2 {
            if !matches!(lines.last(), Some(Line::Text(_))) && self.rng.bool() {
                lines.push(Line::Text(self.text()));
            } else if self.one_in(4) {
                lines.push(Line::Do(self.statement(true, true)));
            } else {
                lines.push(Line::Haves(self.haves()));
            }
        }
        if !matches!(lines.last(), Some(Line::Text(_))) && self.rng.bool() {
            lines.push(Line::Text(self.text()));
        }
        if self.one_in(5) {
            lines.push(Line::Do(self.statement(true, false)));
        }
        lines
    }

    fn text(&mut self) -> Text {
        let is_for_person = self.one_in(6);
        let is_code = !is_for_person;
        let text = Text {
            id: self.id(),
            is_for_person,
            reads: (0..self.rng.usize(..3)).map(|_| self.moustache()).collect(),
            retries: if is_code && self.rng.bool() { self.rng.u32(1..4) } else { 0 },
            resumes: self.one_in(4).then(|| self.rng.bool()),
            flaky: if is_code && self.one_in(8) { self.rng.u32(1..4) } else { 0 },
            is_broken: self.one_in(10),
            sends: self.later_method().filter(|_| is_code && self.one_in(6)),
        };
        self.bound.push("output.text".into());
        text
    }

    fn haves(&mut self) -> Vec<Statement> {
        let count = if self.one_in(3) { self.rng.usize(2..4) } else { 1 };
        let have = |_| {
            let is_guarded = self.one_in(4);
            self.statement(false, is_guarded)
        };
        let haves: Vec<_> = (0..count).map(have).collect();
        self.bound.extend(["reply.text", "reply.statuses", "status"].map(String::from));
        for name in haves.iter().filter_map(|have| have.name.as_ref()) {
            self.bound.extend(["text", "statuses", "status"].map(|it| format!("{name}.{it}")));
        }
        haves
    }

    fn comparison(&mut self) -> Comparison {
        let left = self.moustache();
        let is_number = left == "n" || left.ends_with("status") || self.one_in(10);
        let (verbs, values): (&[_], &[_]) = match is_number {
            true => (&["is", "is not", "<", "<=", ">", ">="], &["0", "1", "2"]),
            false => (&["is", "is not", "contains"], &["YES", "no", "3", "x", "0"]),
        };
        (left, *self.rng.choice(verbs).unwrap(), *self.rng.choice(values).unwrap())
    }

    fn statement(&mut self, is_do: bool, is_guarded: bool) -> Statement {
        let id = self.id();
        let entity = if is_do { self.method } else { self.rng.usize(..ENTITIES) };
        let reachable = |n: &usize| !is_do || n % ENTITIES == entity % ENTITIES;
        let later =
            self.rng.choice((self.method + 1..METHODS).filter(reachable).collect::<Vec<_>>());
        let mut callee = match later {
            Some(later) if !self.one_in(8) => Callee::Method(later),
            _ if self.one_in(5) => Callee::Fail(entity),
            _ => Callee::Receive(entity),
        };
        let (mut guard, mut increment) = (Vec::new(), self.rng.i64(0..2));
        if is_guarded && self.one_in(4) {
            let earlier: Vec<_> = (0..=self.method).filter(reachable).collect();
            (callee, increment) = (Callee::Method(self.rng.choice(earlier).unwrap()), 1);
            guard.push(vec![("n".into(), "<", "2")]);
        } else if is_guarded {
            for _ in 0..self.rng.usize(1..3) {
                guard.push((0..self.rng.usize(1..3)).map(|_| self.comparison()).collect());
            }
        }
        Statement {
            id,
            guard,
            callee,
            increment,
            passes: self.moustache(),
            each: (!is_do && self.one_in(4)).then(|| self.moustache()),
            after_seconds: if self.one_in(6) { self.rng.u64(1..100) } else { 0 },
            name: (!is_do && self.one_in(3)).then(|| format!("r{id}")),
        }
    }
}
