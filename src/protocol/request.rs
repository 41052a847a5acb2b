//! Each request is a type that knows the type of its answer.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tokio::sync::oneshot;

use super::debug::{Amendment, Breakpoint, NamedFile, PreviewView, Reach};
use super::menu::{MenuView, RunView};
use super::rest::Rest;
use super::rows::{Row, Rows};
use super::view::{
    ActivationView, Answered, AskView, EntityView, Entry, HopperView, Pruned, Roll, Sent,
    StatusView, Stepped, Waiting,
};
use crate::model::{self, ActivationId, AskId, EntityName, MessageId, RunId, Seq};

/// Why a request was not carried out. Nothing was changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
pub enum Refusal {
    #[error("{0}")]
    Because(String),
    /// The runtime stopped before it came to the request, which can be put to the next one.
    #[error("the runtime has stopped")]
    Stopped,
    /// The one refusal that leaves it open whether the request was carried out.
    #[error(
        "the runtime went away before it answered, so this may or may not have been done; `garden status` shows how things stand"
    )]
    Lost,
}

impl Refusal {
    /// For a request that does no harm if it is carried out twice.
    pub fn of_repeatable(self) -> Self {
        if self == Self::Lost { Self::Stopped } else { self }
    }
}

pub type Respond = oneshot::Sender<Result<Response, Refusal>>;

/// A request on its way to a runtime.
pub struct Envelope {
    pub request: Request,
    pub respond: Respond,
}

impl From<String> for Refusal {
    fn from(reason: String) -> Self {
        Self::Because(reason)
    }
}

pub trait Question: Into<Request> {
    type Answer;
    fn answer(response: Response) -> Option<Self::Answer>;
}

macro_rules! requests {
    ($($name:ident => $answer:ty,)*) => {
        #[derive(Clone, Debug, Serialize, Deserialize)]
        pub enum Request {
            $($name($name),)*
        }

        #[derive(Clone, Debug, Serialize, Deserialize)]
        pub enum Response {
            $($name($answer),)*
        }

        $(
            impl From<$name> for Request {
                fn from(request: $name) -> Self {
                    Self::$name(request)
                }
            }

            impl Question for $name {
                type Answer = $answer;
                fn answer(response: Response) -> Option<$answer> {
                    match response {
                        Response::$name(answer) => Some(answer),
                        _ => None,
                    }
                }
            }
        )*
    };
}

requests! {
    Status => Box<StatusView>,
    Entities => Vec<EntityView>,
    Roster => Roll,
    Hopper => HopperView,
    OnHold => Vec<Waiting>,
    Inbox => Vec<AskView>,
    History => Vec<Entry>,
    Show => Box<ActivationView>,
    Printed => String,
    Rows => Vec<Row>,
    Brief => String,
    Chirp => Sent,
    Begin => Sent,
    Answer => Box<Answered>,
    Cancel => RunId,
    Retry => RunId,
    Pause => (),
    Step => Stepped,
    Settle => Box<Rest>,
    Preview => Box<PreviewView>,
    Amend => (),
    Break => (),
    Attend => (),
    Files => Vec<NamedFile>,
    Reshow => (),
    Prune => Pruned,
    Menu => Option<MenuView>,
    Offer => Sent,
    Outlook => Box<RunView>,
    Dispatch => Option<String>,
    Reassign => usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Status;

/// In the order of their names, so that an entity comes before those inside it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entities;

/// The entities that have changed since this edition. Zero asks for them all.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Roster {
    pub since: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hopper {
    pub entity: EntityName,
    pub limit: usize,
}

/// The messages that a person has held, oldest first.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OnHold;

/// The oldest open decisions and notices.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Inbox {
    pub limit: usize,
    /// Order them by urgency before age.
    pub urgent_first: bool,
}

/// Up to `limit` entries, oldest first.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct History {
    /// An ID or a unique prefix, as wherever a request names an ID by a string.
    pub run: Option<String>,
    pub since: Option<Timestamp>,
    pub window: Window,
    pub limit: usize,
    /// Cut long arguments short.
    pub clip: bool,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Window {
    After(Seq),
    Before(Seq),
    Latest,
}

/// An activation that has finished or is running.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Show {
    pub id: String,
}

/// The last `bytes` that an activation printed, raw. While it runs, the two streams come in the
/// order that they arrived; afterwards, standard error follows standard output.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Printed {
    pub id: ActivationId,
    pub bytes: usize,
}

/// A message as a person types it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Typed {
    pub entity: String,
    /// `do METHOD with …`
    pub statement: String,
    /// Further arguments, taken as they are.
    pub args: Vec<(String, String)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Brief(pub Typed);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Chirp {
    pub message: Typed,
    pub key: Option<String>,
}

/// A chirp whose sender means to wait for its run. A step may not, since the run could be waiting
/// for that step.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Begin(pub Typed);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Answer {
    pub id: String,
    /// For a notice, `None` performs its suggested chirp if it has one. Anything else dismisses it.
    pub text: Option<String>,
    pub status: i32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cancel {
    pub run: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Retry {
    pub run: String,
}

/// A paused runtime lets running activations finish and starts none.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pause(pub bool);

/// Goes on in a paused runtime, and answers when it has arrived or has to wait for a person.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Step {
    /// `None` for the one that the status names as next.
    pub message: Option<MessageId>,
    pub reach: Reach,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Preview(pub MessageId);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Amend(pub MessageId, pub Amendment);

/// Sets or clears a breakpoint.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Break(pub Breakpoint, pub bool);

/// Stays open for as long as a console does. Breakpoints go when the last one closes, so that a
/// console that has died stops nothing.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Attend;

/// The files that a decision is about, then others that it names.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Files(pub AskId);

/// Puts a question again if the files that it is about have changed since they were shown.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reshow(pub AskId);

/// Drops what is left of the runs that ended before this time.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Prune {
    pub before: Timestamp,
}

/// Answers when nothing more can happen without a person.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Settle {
    /// Report on this run alone.
    pub run: Option<RunId>,
    /// Wait for the other runs too.
    pub whole_garden: bool,
}

/// The methods that can be called. There is no answer if this is still their edition.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Menu {
    pub known: Option<u64>,
}

/// A chirp from a program that works for a person, and may not decide for them. It is refused if a
/// notice suggests it, if its entity is broken, or if the garden waits to be run for the first time.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Offer(pub model::Chirp);

/// How a run stands now.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outlook {
    pub run: String,
}

/// Answers when the server has the run's calls to other gardens, or else with why it has not.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Dispatch(pub RunId);

/// Gives up on a worker of another garden, and sends each call that it has taken again.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reassign {
    pub worker: String,
}
