//! One attempt at one segment, while it lasts.

use std::sync::Arc;

use super::Engine;
use crate::language::code::Code;
use crate::language::{Agent, Entity, Gate, Method, OwnAnimator, Scope, Segment, Settings};
use crate::model::{Attempt, Bindings, Body, Call, Message, Resume};

pub struct Step {
    pub attempt: Attempt,
    /// As it stood in the hopper, with the account of its own `budget` added.
    pub message: Arc<Message>,
    pub entity: Arc<Entity>,
    pub method: Arc<Method>,
    pub segment: usize,
    pub bindings: Bindings,
    pub settings: Settings,
    pub gate: Gate,
    /// A person takes the place of its own animator, and is shown its brief.
    pub stands_in: bool,
}

/// What has to be done outside the engine for a step.
pub enum Task {
    Code {
        code: Arc<Code>,
        values: Vec<String>,
    },
    Piped {
        reader: OwnAnimator,
        text: String,
    },
    Agent {
        agent: Agent,
        cap_usd: Option<f64>,
    },
    /// Look at the files that a question is about, or that its gate will compare with.
    Question,
    /// Hold a person's answer against those files.
    Answer(String),
}

impl Step {
    pub fn scope<'a>(&'a self, engine: &'a Engine) -> Scope<'a> {
        engine.scope(&self.entity, self.message.run, &self.bindings)
    }

    pub fn text(&self) -> &Segment {
        &self.method.segments[self.segment]
    }

    pub fn point(&self) -> Resume {
        let results = self.bindings.results.clone();
        Resume { text: self.method.text.digest, segment: self.segment, results }
    }

    /// Its message, tied to the text that this attempt uses.
    pub fn pinned(&self) -> Message {
        let call = Call { method: self.method.name.clone(), args: self.bindings.args.clone() };
        Message {
            call,
            body: Body::Resume(self.point()),
            held: None,
            ..Message::clone(&self.message)
        }
    }

    /// Whether a person's answer depends on files.
    pub fn looks_at_files(&self) -> bool {
        !self.gate.checks.is_empty() || !self.settings.about.is_empty()
    }
}
