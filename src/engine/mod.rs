//! Scheduling, calls, joins and failure. Does no I/O and reads no clock.
//!
//! [`Engine::decide`] and [`Engine::begin`] say what should happen, as records. [`Engine::apply`]
//! is the only thing that changes stored state, and recovery replays records through it too.

mod amend;
mod answer;
mod begin;
mod budgets;
mod cancel;
mod conduct;
mod draft;
mod edit;
mod finish;
mod goal;
mod hoppers;
mod limits;
mod plan;
mod prospects;
mod question;
mod receive;
mod remote;
mod retry;
mod returns;
mod running;
mod state;
mod statements;
mod step;
mod stranded;
#[cfg(test)]
mod tests;

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use jiff::Timestamp;
use jiff::tz::TimeZone;

pub use answer::choice;
pub use begin::Begun;
pub use conduct::Surroundings;
pub use goal::Stride;
pub use plan::Forecast;
pub use question::Exhibits;
pub use receive::{Incoming, TriggerMark};
pub use remote::Past;
pub use state::State;
pub use step::{Step, Task};

use crate::language::{Entity, Garden, Method, Settings};
use crate::model::{
    ActivationId, AskId, Body, Change, Digest, EntityName, Item, ItemKey, Mark, Message, MessageId,
    Record, RunId, Stage, fold,
};
use budgets::Meter;
use goal::Goal;

pub enum Input {
    Receive(Incoming),
    Answer {
        ask: AskId,
        text: Option<String>,
        status: i32,
    },
    /// A crash should count this step as an attempt, and charge what it has used.
    Lasting(ActivationId),
    /// A running agent asks leave to do something.
    Permission {
        activation: ActivationId,
        text: String,
        choices: Vec<String>,
    },
    /// This message's attempt was cut short by a crash.
    Interrupted(MessageId),
    /// Remember these names with their values, and forget those that have none.
    Mark {
        entity: EntityName,
        marks: Vec<(String, Option<String>)>,
    },
    /// Timers that are due join their hoppers, limits lift, and questions time out.
    Tick,
    Cancel(RunId),
    Retry(RunId),
    /// Set a waiting message aside, or let it go on.
    Hold(MessageId, bool),
    Drop(MessageId),
    /// End its timer now.
    Hasten(MessageId),
    HandBack(MessageId),
    /// Replace a waiting message's call with this Do.
    Edit(MessageId, String),
    /// Give a waiting message to this animator, or back to its own.
    Swap(MessageId, Option<String>),
    /// Forget the method texts that no call is pinned to.
    Tidy,
}

pub struct Engine {
    root: PathBuf,
    garden: Arc<Garden>,
    /// The `When needed` methods, by entity and title.
    listeners: Vec<(EntityName, String)>,
    state: State,
    /// Never stored: after a restart their messages are simply still waiting.
    running: HashMap<ActivationId, Arc<Step>>,
    /// For those of them that are agents.
    meters: HashMap<ActivationId, Meter>,
    /// A step over or out that has not arrived.
    goal: Option<Goal>,
    /// Where the last one arrived, or where a breakpoint stopped.
    focus: Option<MessageId>,
    /// Says when a day's budget starts again.
    zone: TimeZone,
    defaults: Settings,
    ids: RefCell<fastrand::Rng>,
    /// Methods that have been edited since a call to them began.
    pinned: RefCell<HashMap<Digest, Arc<Method>>>,
    /// The machines of conducted frames. Any can be rebuilt from its frame's returns.
    conductors: RefCell<HashMap<crate::model::FrameId, conduct::Conductor>>,
    surroundings: Option<Box<dyn Surroundings>>,
}

impl Engine {
    pub fn new(root: &Path, garden: Arc<Garden>, zone: TimeZone, seed: u64) -> Self {
        let mut engine = Self {
            root: root.to_owned(),
            garden: garden.clone(),
            listeners: Vec::new(),
            state: State::new(root),
            running: HashMap::new(),
            meters: HashMap::new(),
            goal: None,
            focus: None,
            zone,
            defaults: Settings::default(),
            ids: fastrand::Rng::with_seed(seed).into(),
            pinned: RefCell::default(),
            conductors: RefCell::default(),
            surroundings: None,
        };
        engine.set_garden(garden);
        engine
    }

    /// New messages use these programs from now on.
    pub fn set_garden(&mut self, garden: Arc<Garden>) {
        let mended = garden.entities.values().filter(|entity| entity.problems.is_empty());
        self.state.hoppers.set_capacities(mended.map(|e| (&e.name, e.settings.concurrency)));
        self.state.hoppers.unstall_all();
        self.pinned.get_mut().clear();
        self.listeners = garden.entities.values().flat_map(|it| receive::listening(it)).collect();
        self.garden = garden;
    }

    /// For a state that lacks some items: none of those has this place in line, or a later one.
    pub fn number_from(&mut self, order: u64) {
        self.state.number_from(order);
    }

    pub fn into_parts(self) -> (Arc<Garden>, State) {
        (self.garden, self.state)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn garden(&self) -> &Arc<Garden> {
        &self.garden
    }

    pub fn state(&self) -> &State {
        &self.state
    }

    pub fn running(&self) -> &HashMap<ActivationId, Arc<Step>> {
        &self.running
    }

    pub fn is_agent(&self, id: ActivationId) -> bool {
        self.meters.contains_key(&id)
    }

    pub fn has_agents(&self) -> bool {
        !self.meters.is_empty()
    }

    /// An error means that the input is refused, and says why.
    pub fn decide(&self, input: Input, now: Timestamp) -> Result<Record, String> {
        match input {
            Input::Receive(incoming) => Ok(self.receive(incoming, now)),
            Input::Answer { ask, text, status } => self.answer(ask, text, status, now),
            Input::Lasting(id) => Ok(self.lasting(id)),
            Input::Permission { activation, text, choices } => {
                self.permission(activation, text, choices, now)
            }
            Input::Interrupted(message) => Ok(self.interrupted(message, now)),
            Input::Mark { entity, marks } => Ok(self.mark(&entity, marks)),
            Input::Tick => Ok(self.tick(now)),
            Input::Cancel(run) => self.cancel(run, now),
            Input::Retry(run) => self.retry(run, now),
            Input::Hold(message, is_held) => self.hold(message, is_held),
            Input::Hasten(message) => self.hasten(message),
            Input::HandBack(message) => self.hand_back(message, now),
            Input::Drop(message) => self.discard(message, now),
            Input::Edit(message, text) => self.edit(message, &text),
            Input::Swap(message, name) => self.swap(message, name.as_deref()),
            Input::Tidy => Ok(self.tidy()),
        }
    }

    pub fn apply(&mut self, changes: &[Change]) {
        for change in changes {
            match change {
                Change::Put(item) => self.state.put(item.clone()),
                Change::Drop(key) => self.state.remove(*key),
            }
        }
    }

    /// The method in the text that `digest` names, whatever the files say now.
    fn method(&self, entity: &Entity, name: &str, digest: Digest) -> Result<Arc<Method>, String> {
        let current = entity.methods.get(&fold(name)).filter(|method| method.text.digest == digest);
        if let Some(method) =
            current.cloned().or_else(|| self.pinned.borrow().get(&digest).cloned())
        {
            return Ok(method);
        }
        let text = self.state.text(digest).ok_or_else(|| {
            format!(
                "the text in which this call to {name} began is gone from {}/waiting",
                entity.name
            )
        })?;
        let method = Arc::new(entity.pinned(text.clone())?);
        self.pinned.borrow_mut().insert(digest, method.clone());
        Ok(method)
    }

    fn id(&self) -> u64 {
        self.ids.borrow_mut().u64(..)
    }

    fn mark(&self, entity: &EntityName, marks: Vec<(String, Option<String>)>) -> Record {
        let news = marks
            .into_iter()
            .filter(|(name, value)| self.state.mark(entity, name) != value.as_deref());
        let changes = news.map(|(name, value)| match value {
            Some(value) => {
                Change::Put(Item::Mark(Mark { entity: entity.clone(), name, value }.into()))
            }
            None => Change::Drop(ItemKey::Mark(Mark::key(entity, &name))),
        });
        Record { changes: changes.collect(), ..Record::default() }
    }

    fn tick(&self, now: Timestamp) -> Record {
        let due = self.state.timers().take_while(|(due, _)| *due <= now);
        let changes = due.zip(self.state.next_order()..).map(|((_, message), order)| {
            let ready = Message { stage: Stage::Ready, order, ..Message::clone(message) };
            Change::Put(Item::Message(ready.into()))
        });
        let lifted = self.state.overdue(now).flat_map(|ask| self.lift(ask));
        Record { changes: changes.chain(lifted).collect(), ..Record::default() }
    }

    fn tidy(&self) -> Record {
        let pinned: HashSet<Digest> = (self.state.items())
            .filter_map(|item| match item {
                Item::Frame(frame) => Some(frame.resume.text),
                Item::Message(message) => match &message.body {
                    Body::Resume(resume) => Some(resume.text),
                    _ => None,
                },
                _ => None,
            })
            .collect();
        let unused = (self.state.items().map(Item::key))
            .filter(|key| matches!(key, ItemKey::Text(digest) if !pinned.contains(digest)));
        Record { changes: unused.map(Change::Drop).collect(), ..Record::default() }
    }
}
