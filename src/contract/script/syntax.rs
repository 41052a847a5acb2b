//! A script, parsed.

use indexmap::IndexMap;

use crate::contract::Persistence;
use crate::model::Place;

#[derive(Debug, Default)]
pub struct Program {
    pub body: Body,
    pub blocks: IndexMap<String, Block>,
    pub agents: IndexMap<String, Agent>,
}

pub type Body = Vec<Statement>;

#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub place: Place,
}

#[derive(Debug)]
pub struct Block {
    pub parameters: Vec<Name>,
    pub body: Body,
}

#[derive(Debug)]
pub struct Agent {
    pub persistence: Option<Persistence>,
    /// Its model, prompt, skills and shape.
    pub properties: Vec<Property>,
}

pub type Property = (Name, Expression);

#[derive(Debug)]
pub struct Statement {
    pub place: Place,
    pub deed: Deed,
}

#[derive(Debug)]
pub enum Deed {
    Bind { targets: Vec<Target>, is_constant: bool, takes_apart: bool, value: Expression },
    Assign { variable: Name, fields: Vec<String>, value: Expression },
    Append { list: Name, value: Expression },
    Evaluate(Expression),
    Return(Option<Expression>),
    Throw(Option<Expression>),
    Continue,
    Break,
    If { branches: Vec<(Condition, Body)>, otherwise: Body },
    Choice { criteria: String, options: Vec<(String, Body)> },
    Try { body: Body, catch: Option<(Option<Name>, Body)>, finally: Body },
}

#[derive(Debug)]
pub struct Target {
    pub name: Name,
    /// In a pattern's loop, `let` sets the variable outside the loop. The checker finds this out.
    pub updates: bool,
}

#[derive(Debug)]
pub enum Expression {
    Null,
    Flag(bool),
    Number(String),
    Text(Vec<Piece>),
    /// A model's name without quotes, unless a variable has that name.
    Word(Name),
    Path(Path),
    List(Vec<Expression>),
    Object(Vec<Property>),
    Call(Box<Call>),
    Session(Box<Session>),
    Invoke {
        block: Name,
        arguments: Vec<Expression>,
    },
    Pipeline {
        source: Box<Expression>,
        stages: Vec<Stage>,
    },
    /// Where it stands for a value, `return` inside it gives the value of one round or branch.
    Compound {
        compound: Box<Compound>,
        is_value: bool,
    },
}

#[derive(Debug)]
pub enum Piece {
    Literal(String),
    Path(Path),
}

#[derive(Debug)]
pub struct Path {
    pub root: Name,
    pub steps: Vec<Step>,
}

#[derive(Debug)]
pub enum Step {
    Field(String),
    Index(Expression),
}

#[derive(Debug)]
pub struct Call {
    pub target: Name,
    pub positional: Vec<Expression>,
    pub named: Vec<Property>,
    pub retry: Option<Retrying>,
}

#[derive(Debug)]
pub struct Session {
    pub label: Option<Name>,
    pub agent: Option<Name>,
    pub resumes: bool,
    /// Its prompts, model and context.
    pub properties: Vec<Property>,
    pub retry: Option<Retrying>,
}

#[derive(Debug)]
pub struct Retrying {
    pub times: Expression,
    pub backoff: Backoff,
}

#[derive(Clone, Copy, Debug)]
pub enum Backoff {
    None,
    Linear,
    Exponential,
}

#[derive(Debug)]
pub enum Compound {
    Do(Body),
    Parallel { join: Join, branches: Vec<Branch> },
    Each(Each),
    Loop { guard: Option<Guard>, most: Option<Expression>, counter: Option<Name>, body: Body },
}

#[derive(Debug)]
pub struct Branch {
    pub statement: Statement,
    pub callees: Vec<String>,
}

/// `for`, `repeat` and `loop for each`.
#[derive(Debug)]
pub struct Each {
    pub range: Range,
    pub item: Option<Name>,
    pub index: Option<Name>,
    pub counter: Option<Name>,
    pub most: Option<Expression>,
    /// If its rounds run side by side.
    pub join: Option<Join>,
    pub body: Body,
    pub callees: Vec<String>,
}

#[derive(Debug)]
pub enum Range {
    Times(Expression),
    Items(Expression),
}

#[derive(Debug)]
pub struct Guard {
    pub condition: Condition,
    pub is_until: bool,
    /// It speaks of what a round brings about, so the first round always runs. Set by the checker.
    pub follows_body: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Join {
    pub quorum: Quorum,
    pub on_fail: Option<OnFail>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Quorum {
    #[default]
    All,
    First,
    Any(usize),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OnFail {
    FailFast,
    Continue,
    Ignore,
}

#[derive(Debug)]
pub enum Stage {
    /// `map`, or `pmap`, which has the names that it calls.
    Map {
        body: Body,
        side_by_side: Option<Vec<String>>,
    },
    Filter(Body),
    Reduce {
        sum: Name,
        item: Name,
        body: Body,
    },
}

#[derive(Debug)]
pub struct Condition {
    pub text: String,
    pub place: Place,
    /// Alternatives, each of tests that must all hold, if it can be read so. The checker removes
    /// this if its names are not variables, which leaves English.
    pub tests: Option<Vec<Vec<Test>>>,
}

#[derive(Debug)]
pub struct Test {
    pub is_negated: bool,
    pub left: Expression,
    /// The orderings under which it holds, and the other side.
    pub comparison: Option<(&'static [std::cmp::Ordering], Expression)>,
}

impl Statement {
    /// The variables that it declares, with those of a `parallel` block's branches.
    pub fn declared(&self) -> Vec<&str> {
        let (targets, value) = match &self.deed {
            Deed::Bind { targets, value, .. } => (&targets[..], value),
            Deed::Assign { value, .. } | Deed::Evaluate(value) => (&[][..], value),
            _ => return Vec::new(),
        };
        let own = targets.iter().filter(|target| !target.updates);
        let mut names: Vec<&str> = own.map(|target| target.name.text.as_str()).collect();
        if let Expression::Compound { compound, .. } = value
            && let Compound::Parallel { branches, .. } = &**compound
        {
            names.extend(branches.iter().flat_map(|branch| branch.statement.declared()));
        }
        names
    }
}

pub fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '-')
}

/// The words of some English that could be variables.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character| !is_name_character(character)).filter(|word| !word.is_empty())
}
