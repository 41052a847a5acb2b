use std::ops::Add;
use std::time::Duration;

use jiff::Timestamp;

use crate::model::{
    Activation, ActivationId, Call, Cost, EntityName, HopKind, RunEnd, RunId, Seq, Spent, Total,
};
use crate::protocol::{Active, AwayCall};

/// Names a row while others come and go around it. Rows are in the order of their keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Key {
    /// An entry of history, and which of its rows.
    Past(Seq, usize),
    Live(usize),
}

impl Key {
    /// History is cut into passages at fixed places. Lanes move only as one enters or leaves the view.
    pub fn passage(self) -> Seq {
        match self {
            Self::Past(seq, _) => seq / 32,
            Self::Live(_) => Seq::MAX,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Row {
    pub key: Key,
    pub at: Timestamp,
    pub run: RunId,
    /// `None` is the world outside. A row from a lane to itself is a mark; any other is an arrow.
    pub from: Option<EntityName>,
    pub to: Option<EntityName>,
    pub kind: Kind,
    /// The activation that it is, or that set it off.
    pub activation: Option<ActivationId>,
    /// How many like it were folded into it.
    pub times: usize,
    /// What the agents of the rows that were folded into it used.
    pub folded: Option<Spent>,
    /// More were folded than `times` says, because history was taken up in mid-fan-out.
    pub partial: bool,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Step {
        activation: Activation,
        took: Duration,
    },
    Hop(HopKind),
    /// With its text, if `receive` filed it.
    Notice(String),
    End(RunEnd, Option<Total>),
    Running(Active),
    /// A call that another garden has not returned.
    Away(AwayCall),
    /// An open decision, by the method that asks.
    Deciding(String),
    /// What a step would perform.
    Next(Call),
}

impl Row {
    pub fn mark(
        key: Key,
        at: Timestamp,
        run: RunId,
        lane: Option<&EntityName>,
        kind: Kind,
    ) -> Self {
        let (from, to) = (lane.cloned(), lane.cloned());
        Self {
            key,
            at,
            run,
            from,
            to,
            kind,
            activation: None,
            times: 1,
            folded: None,
            partial: false,
        }
    }

    /// `None` unless an agent ran it.
    pub fn cost(&self) -> Option<Cost> {
        match &self.kind {
            Kind::Step { activation, .. } => activation.cost,
            Kind::Running(active) => active.cost,
            _ => None,
        }
    }

    /// With the rows that were folded into it. At the end of a run, all that the run used.
    pub fn spent(&self) -> Option<Spent> {
        if let Kind::End(_, total) = &self.kind {
            return total.as_ref()?.spent;
        }
        self.folded.into_iter().chain(self.cost().map(Spent::from)).reduce(Add::add)
    }

    pub fn lanes(&self) -> impl Iterator<Item = &EntityName> {
        self.from.iter().chain(&self.to)
    }

    /// The entity that it is most about.
    pub fn entity(&self) -> Option<&EntityName> {
        self.from.as_ref().or(self.to.as_ref())
    }
}

/// Rows during which an entity waits.
#[derive(Clone, Debug, PartialEq)]
pub struct Stretch {
    pub entity: EntityName,
    pub wait: Wait,
    /// Ends at `usize::MAX` while it still waits.
    pub rows: std::ops::Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Wait {
    Return,
    Person,
}
