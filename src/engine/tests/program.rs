//! A generated program as data, how it is written out, and what its animators do.

use std::fmt::{self, Display};
use std::hash::{DefaultHasher, Hash, Hasher};

pub const ENTITIES: usize = 3;

pub struct Program {
    /// Each takes `n`, a number; `t`, the trail of statements that led to it; and `v`, anything.
    pub methods: Vec<Vec<Line>>,
    pub concurrency: [usize; ENTITIES],
    /// Which entities have `on-failure: resume`.
    pub resumes: [bool; ENTITIES],
    pub max_activations: u64,
}

pub enum Line {
    Text(Text),
    Do(Statement),
    /// A Have, and each `And have` beside it.
    Haves(Vec<Statement>),
}

pub struct Text {
    pub id: usize,
    pub is_for_person: bool,
    /// Its moustaches, without their braces.
    pub reads: Vec<String>,
    pub retries: u32,
    pub resumes: Option<bool>,
    /// How many attempts fail before one succeeds.
    pub flaky: u32,
    /// Every attempt fails, until the run is retried.
    pub is_broken: bool,
    pub sends: Option<usize>,
}

pub struct Statement {
    pub id: usize,
    /// Joined by `or`, and within each by `and`. Empty when there is no guard.
    pub guard: Vec<Vec<Comparison>>,
    pub callee: Callee,
    /// What is added to `n`.
    pub increment: i64,
    /// The moustache that gives `v`.
    pub passes: String,
    /// The moustache that gives its list.
    pub each: Option<String>,
    pub after_seconds: u64,
    pub name: Option<String>,
}

pub type Comparison = (String, &'static str, &'static str);

#[derive(Clone, Copy)]
pub enum Callee {
    Method(usize),
    Receive(usize),
    Fail(usize),
}

impl Callee {
    pub fn entity(self) -> usize {
        let (Self::Method(n) | Self::Receive(n) | Self::Fail(n)) = self;
        n % ENTITIES
    }
}

impl Text {
    /// The status and output of an attempt that is given these values.
    pub fn animate(
        &self,
        values: &[String],
        failures: u32,
        is_mended: bool,
    ) -> (i32, &'static str) {
        const OUTPUTS: [&str; 8] = ["", " \n", "1", "3.0", "yes", " No\n", "a\n\nb", r#"["x", 2]"#];
        let mut hasher = DefaultHasher::new();
        (self.id, values).hash(&mut hasher);
        let pick = hasher.finish() as usize % OUTPUTS.len();
        if failures < self.flaky || self.is_broken && !is_mended {
            return (2 + pick as i32, OUTPUTS[pick.max(2)]);
        }
        (0, OUTPUTS[pick])
    }
}

pub fn on_failure(resumes: bool) -> &'static str {
    if resumes { "on-failure: resume" } else { "on-failure: propagate" }
}

impl Program {
    pub fn text(&self, id: usize) -> &Text {
        let found = self.methods.iter().flatten().find_map(|line| match line {
            Line::Text(text) if text.id == id => Some(text),
            _ => None,
        });
        found.unwrap()
    }

    pub fn source(&self, entity: usize) -> String {
        let methods = self.methods.iter().enumerate().skip(entity).step_by(ENTITIES);
        let method = |(n, lines): (usize, &Vec<Line>)| {
            let body: String = lines.iter().map(|line| format!("{line}\n")).collect();
            format!("# To m{n} with n, t, v\n\n{body}")
        };
        methods.map(method).collect()
    }
}

impl Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Text(text) => text.fmt(f),
            Self::Do(statement) => statement.write(f, ""),
            Self::Haves(haves) => haves.iter().enumerate().try_for_each(|(index, have)| {
                let and = if index == 0 { "Have" } else { "And have" };
                have.write(f, &format!("{and} e{} ", have.callee.entity()))
            }),
        }
    }
}

impl Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let reads: String = self.reads.iter().map(|read| format!("{{{{{read}}}}}|")).collect();
        match self.is_for_person {
            true => writeln!(f, "Say |{}|{reads}\n\n```settings\nanimator: human", self.id)?,
            false => writeln!(f, "```sh\n: '|{}|{reads}'\n```\n\n```settings", self.id)?,
        }
        let resumes = self.resumes.map_or("", on_failure);
        writeln!(f, "retries: {}\n{resumes}\n```", self.retries)
    }
}

impl Statement {
    fn write(&self, f: &mut fmt::Formatter, have: &str) -> fmt::Result {
        let Self { id, increment, passes, .. } = self;
        let compare =
            |(left, verb, right): &Comparison| format!("{{{{{left}}}}} {verb} \"{right}\"");
        let all = |all: &Vec<Comparison>| all.iter().map(compare).collect::<Vec<_>>().join(" and ");
        if !self.guard.is_empty() {
            write!(f, "If {}, ", self.guard.iter().map(all).collect::<Vec<_>>().join(" or "))?;
        }
        let trail =
            format!("\"{{{{t}}}}.{id}{}\"", if self.each.is_some() { ":{{i}}" } else { "" });
        match self.callee {
            Callee::Method(n) => write!(
                f,
                "{have}Do m{n} with n = {{{{n}}}} + {increment}, t = {trail}, v = {{{{{passes}}}}}"
            ),
            Callee::Receive(_) => write!(f, "{have}Do receive with channel = c, text = {trail}"),
            Callee::Fail(_) => write!(f, "{have}Do fail with text = {trail}"),
        }?;
        self.each.iter().try_for_each(|list| write!(f, " for each i in {{{{{list}}}}}"))?;
        if self.after_seconds > 0 {
            write!(f, " after {}s", self.after_seconds)?;
        }
        self.name.iter().try_for_each(|name| write!(f, " as {name}"))?;
        writeln!(f)
    }
}
